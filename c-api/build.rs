//! Names the shared library after its interface, so that a program never loads one that differs.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let interface = match env!("CARGO_PKG_VERSION_MAJOR") {
        "0" => concat!("0.", env!("CARGO_PKG_VERSION_MINOR")),
        major => major,
    };
    let argument = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => format!("-install_name,@rpath/liblarder.{interface}.dylib"),
        _ => format!("-soname,liblarder.so.{interface}"),
    };
    println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
}
