//! Sorting millions of keys. Comparing two of them would miss the processor's cache twice, so each
//! round sorts by seven bytes that are kept beside the key's place, and leaves ties to the next.

const DIGIT_LEN: usize = 7;
/// A key's length and its number come before it.
const HEAD_LEN: usize = 2 * size_of::<usize>();
/// So many keys are looked up together, which lets their cache misses overlap.
const GATHERED: usize = 256;

#[derive(Default)]
pub struct KeySorter {
    bytes: Vec<u8>,
    /// A digit, and where its key's head is in `bytes`.
    rows: Vec<(u64, usize)>,
}

/// Some bytes from `depth` on. The last says how many there were, and is one more if others follow.
fn digit(key: &[u8], depth: usize) -> u64 {
    let (rest, mut digit) = (&key[depth..], [0; DIGIT_LEN + 1]);
    match rest.first_chunk() {
        Some(start) => digit = *start,
        None => digit[..rest.len()].copy_from_slice(rest),
    }
    digit[DIGIT_LEN] = rest.len().min(DIGIT_LEN + 1) as u8;
    u64::from_be_bytes(digit)
}

fn key_at(bytes: &[u8], place: usize) -> (&[u8], usize) {
    let (head, rest) = bytes[place..].split_at(HEAD_LEN);
    let words = head.as_chunks().0;
    (&rest[..usize::from_ne_bytes(words[0])], usize::from_ne_bytes(words[1]))
}

impl KeySorter {
    pub fn push(&mut self, key: &[u8]) {
        let head = [key.len(), self.rows.len()].map(usize::to_ne_bytes);
        self.rows.push((digit(key, 0), self.bytes.len()));
        self.bytes.extend_from_slice(head.as_flattened());
        self.bytes.extend_from_slice(key);
    }

    /// The keys in the order of their bytes, each with the number of those pushed before it.
    pub fn sorted(&mut self) -> impl Iterator<Item = (&[u8], usize)> + Clone {
        let Self { bytes, rows } = self;
        let mut ties = vec![(&mut rows[..], 0)];
        while let Some((rows, depth)) = ties.pop() {
            rows.sort_unstable_by_key(|&(digit, _)| digit);
            for tie in rows.chunk_by_mut(|a, b| a.0 == b.0) {
                if tie.len() > 1 && usize::from(tie[0].0 as u8) > DIGIT_LEN {
                    let depth = depth + DIGIT_LEN;
                    tie.iter_mut().for_each(|row| row.0 = digit(key_at(bytes, row.1).0, depth));
                    ties.push((tie, depth));
                }
            }
        }
        let bytes = &bytes[..];
        let gather = move |rows: &[(u64, usize)]| {
            rows.iter().map(|&(_, place)| key_at(bytes, place)).collect::<Vec<_>>()
        };
        rows.chunks(GATHERED).flat_map(gather)
    }
}
