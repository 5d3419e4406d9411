//! Drives the target that `FUZZ_TARGET` names, after adding its seeds to the folder `FUZZ_CORPUS`.

#![no_main]

use larder_fuzz::Target;
use std::cell::RefCell;
use std::path::PathBuf;

thread_local! {
    static TARGET: RefCell<Box<dyn Target>> =
        RefCell::new(larder_fuzz::target(&std::env::var("FUZZ_TARGET").expect("set FUZZ_TARGET")));
}

fn plant_seeds() {
    let Some(corpus) = std::env::var_os("FUZZ_CORPUS").map(PathBuf::from) else { return };
    for (number, seed) in TARGET.with_borrow(|target| target.seeds()).iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: plant_seeds(), |input: &[u8]| {
    TARGET.with_borrow_mut(|target| larder_fuzz::run(target.as_mut(), input));
});
