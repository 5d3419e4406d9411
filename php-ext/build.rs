//! Compiles the C shim, and tells the code which PHP it is built for. `PHP` and `PHP_CONFIG` select that PHP.

use std::{env, error::Error, fs, io, process::Command};

use ext_php_rs_build::{
    PHPInfo, emit_check_cfg, emit_php_cfg_flags, emit_rerun_if_env_changed, find_php,
};

/// The parts of PHP's API that exist only as macros, or that differ between its versions.
const SHIM: &str = "src/zend/shim";

fn main() -> Result<(), Box<dyn Error>> {
    let php = PHPInfo::get(&find_php()?)?;
    emit_rerun_if_env_changed();
    emit_check_cfg();
    emit_php_cfg_flags(php.zend_version()?.try_into()?);

    let php_config = env::var_os("PHP_CONFIG").unwrap_or_else(|| "php-config".into());
    let includes = String::from_utf8(Command::new(php_config).arg("--includes").output()?.stdout)?;
    let prefix_includes = includes.split_whitespace().filter_map(|flag| flag.strip_prefix("-I"));
    println!("cargo:rerun-if-changed={SHIM}");
    let mut files: Vec<_> =
        fs::read_dir(SHIM)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    files.sort();
    cc::Build::new()
        .files(files)
        // A PHP outside the system's prefix has PCRE's header beside its own `php` folder.
        .includes(
            prefix_includes.flat_map(|path| [Some(path), path.strip_suffix("/php")]).flatten(),
        )
        .define("_GNU_SOURCE", None)
        .flag("-Wno-unused-parameter")
        .try_compile("larder_shim")?;

    if env::var("CARGO_CFG_TARGET_OS")? == "macos" {
        println!("cargo:rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup");
    }
    Ok(())
}
