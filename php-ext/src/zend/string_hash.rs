//! PHP's hash of a key (times 33, plus the next byte), computed eight bytes at a time.

const POWERS: [u64; 9] = {
    let mut powers = [1; 9];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 33;
        exponent += 1;
    }
    powers
};

/// The hash, or 0 (not yet known) unless the key is ASCII: PHP adds other bytes with or without a sign, by processor.
#[inline(always)]
pub fn hash(key: &[u8]) -> u64 {
    let (mut hash, mut all_bits) = (5381_u64, 0);
    let mut add = |word: u64, len: usize| {
        all_bits |= word;
        hash = hash.wrapping_mul(POWERS[len]).wrapping_add(weigh(word));
    };
    // A last, partial word has its bytes at the top, since zeros before them weigh nothing.
    if let Some(last) = key.last_chunk() {
        let (whole, _) = key[..key.len() - 1].as_chunks();
        whole.iter().for_each(|word| add(u64::from_le_bytes(*word), 8));
        let spare = key.len().wrapping_neg() % 8;
        add(u64::from_le_bytes(*last) & u64::MAX << (8 * spare), 8 - spare);
    } else if let (Some(first), Some(last)) = (key.first_chunk(), key.last_chunk()) {
        let (first, last) =
            (u64::from(u32::from_le_bytes(*first)), u64::from(u32::from_le_bytes(*last)));
        add(first << (64 - 8 * key.len()) | last << 32, key.len());
    } else {
        add(key.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56), key.len());
    }
    if all_bits & 0x8080_8080_8080_8080 == 0 { hash | 1 << 63 } else { 0 }
}

/// The sum of the eight bytes, each times 33 for every byte after it.
#[inline(always)]
fn weigh(word: u64) -> u64 {
    let pairs = (word & 0x00ff_00ff_00ff_00ff) * POWERS[1] + (word >> 8 & 0x00ff_00ff_00ff_00ff);
    let quads = (pairs & 0x0000_ffff_0000_ffff) * POWERS[2] + (pairs >> 16 & 0x0000_ffff_0000_ffff);
    (quads & 0xffff_ffff) * POWERS[4] + (quads >> 32)
}
