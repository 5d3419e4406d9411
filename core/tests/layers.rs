//! No module of `core` uses one that docs/design.md puts above it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// Each module's row in the table of layers, counted from the top.
fn rows() -> HashMap<&'static str, usize> {
    let (_, table) = include_str!("../../docs/design.md").split_once("\ncore\n").unwrap();
    let lines = table.lines().take_while(|line| line.starts_with("  "));
    let modules = |line: &'static str| {
        let (names, _description) = line.rsplit_once("  ").unwrap();
        names.split_whitespace()
    };
    lines.enumerate().flat_map(|(row, line)| modules(line).map(move |name| (name, row))).collect()
}

/// Tests may use anything, and so may the model of memory orderings, which only they compile.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_test = |path: &PathBuf| {
        path.file_stem().unwrap().to_string_lossy().ends_with("tests") || path.ends_with("os/model")
    };
    let expand = |path: PathBuf| if path.is_dir() { files(&path) } else { vec![path] };
    paths.filter(|path| !is_test(path)).flat_map(expand).collect()
}

fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    product.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that starts at `crate::`.
fn names_used(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

#[test]
fn no_module_uses_a_layer_above_its_own() {
    let (rows, root) = (rows(), code(&Path::new(SOURCE).join("lib.rs")));
    let mut homes = HashMap::new();
    for export in root.split("pub use ").skip(1) {
        let mut names = words(export.split(';').next().unwrap());
        let module = names.next().unwrap();
        homes.extend(names.map(|name| (name, module)));
    }

    let mut upward = Vec::new();
    for file in files(Path::new(SOURCE)).iter().filter(|file| !file.ends_with("src/lib.rs")) {
        let module = file.strip_prefix(SOURCE).unwrap().with_extension("");
        let own_row = module.ancestors().find_map(|path| rows.get(path.to_str()?));
        let own_row = own_row.unwrap_or_else(|| panic!("docs/design.md gives {module:?} no layer"));
        for name in names_used(&code(file)) {
            let row = rows.get(name).or_else(|| rows.get(homes.get(name)?));
            if row.is_some_and(|row| row < own_row) {
                upward.push(format!("{} uses {name}", module.display()));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn every_form_of_path_is_seen() {
    let code = "use crate::a::{X, Y}; use crate::{Store, b::Z}; fn f() { crate::c::g(1, two) }";
    assert_eq!(names_used(code), ["a", "Store", "b", "c"]);
}
