//! Every instruction set of this processor must answer as the portable code does.

use super::{Bits, Choice, Codes, Isa, Padded, Probe};
use fastrand::Rng;

fn assert_all_agree<T: PartialEq + std::fmt::Debug>(run: impl Fn(Isa) -> T) {
    let expected = run(Isa(Choice::Portable));
    Isa::available()
        .into_iter()
        .flatten()
        .for_each(|isa| assert_eq!(run(isa), expected, "{isa:?}"));
}

#[test]
fn codes_are_filtered_alike() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let width = 1 << rng.usize(0..4);
        let top = u64::MAX >> (64 - 8 * width);
        let centre = [0, top / 2, top, rng.u64(..=top)][rng.usize(0..4)];
        let spread = [3, 100, top][rng.usize(0..3)];
        let mut code =
            || rng.u64(centre.saturating_sub(spread)..=centre.saturating_add(spread).min(top));
        let bytes: Vec<u8> =
            (0..1024).flat_map(|_| code().to_le_bytes()[..width].to_vec()).collect();
        let (a, b, codes) = (code(), code(), Codes { bytes: &bytes, width });
        let [rows, set] =
            [(); 2].map(|()| Bits(std::array::from_fn(|_| rng.u64(..) * rng.u64(0..2))));
        assert_all_agree(|isa| {
            let (mut within, mut among) = (rows, rows);
            isa.keep_within(codes, a.min(b), a.max(b), &mut within);
            isa.keep_among(codes, &set, &mut among);
            (within, among, isa.count(&rows))
        });
    }
}

#[test]
fn needles_are_spotted_alike_and_never_missed() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2000 {
        let len = rng.usize(1..300);
        let letters = b"aAbB\xd0\x90\xb0 \0";
        let padded: Vec<u8> = (0..len + Probe::SLACK).map(|_| letters[rng.usize(..9)]).collect();
        let (start, needle_len) = (rng.usize(..len), rng.usize(1..50));
        let probe = Probe::new(&padded[start..][..needle_len].to_ascii_lowercase()).unwrap();
        assert_all_agree(|isa| {
            let mut places = Vec::new();
            isa.search(&padded, &probe, |place| places.push(place));
            assert!(places.contains(&start) && places.iter().all(|&place| place < len));
            let (text, mut within) = (Padded { bytes: &padded, start: start / 2 }, Vec::new());
            isa.search_each(&[text], &probe, |_, place| within.push(text.start + place));
            assert!(within.iter().all(|place| places.contains(place)));
            assert!(within.contains(&start) || start + needle_len > len);
            (places, within)
        });
    }
}
