//! The committed header is what cbindgen makes of the source.

use std::path::Path;

#[test]
fn the_header_is_fresh() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let bindings = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap();
    let mut generated = Vec::new();
    bindings.write(&mut generated);
    // The types that are renamed to pointers come with a space after the star.
    let fresh = String::from_utf8(generated).unwrap().replace(" * ", " *");

    let header = root.join("include/larder.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&header, &fresh).unwrap();
    }
    assert!(
        std::fs::read_to_string(header).unwrap() == fresh,
        "larder.h is out of date; run `UPDATE_HEADER=1 cargo test --package larder-c`"
    );
}
