//! The name of a framework's store when its user gives none.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MAX_WORD_LEN: usize = 40;

/// A name such as `shop-production-3f9c0a71d2b4`, which every release of one application shares
/// and no other has. `root` is the application's folder; a trailing `releases/<id>` or `current`
/// does not count.
pub fn derived_name(application: &str, environment: &str, root: &Path) -> String {
    let home = without_release(root);
    let home = home.canonicalize().unwrap_or_else(|_| home.components().collect::<PathBuf>());
    let parts = [application.as_bytes(), environment.as_bytes(), home.as_os_str().as_bytes()];
    let hash = rapidhash::v3::rapidhash_v3(&parts.join(&0));
    format!("{}-{}-{:012x}", word(application), word(environment), hash >> 16)
}

fn without_release(root: &Path) -> &Path {
    let is_called = |path: &&Path, name| path.file_name() == Some(OsStr::new(name));
    let releases = root.parent().filter(|parent| is_called(parent, "releases"));
    let last = releases.or(Some(root).filter(|root| is_called(root, "current")));
    last.and_then(Path::parent).unwrap_or(root)
}

/// Only for people to read: the hash is what tells applications apart.
fn word(text: &str) -> String {
    let letters = text.chars().map(|letter| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_ascii_lowercase(),
        _ => '_',
    });
    let word: String = letters.take(MAX_WORD_LEN).collect();
    if word.is_empty() { "app".to_owned() } else { word }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::checked_name;

    fn shop(root: impl AsRef<Path>) -> String {
        derived_name("Shop", "production", root.as_ref())
    }

    #[test]
    fn every_release_has_the_same_name() {
        for root in ["/srv/shop/", "/srv/shop/current", "/srv/shop/releases/2", "/srv//shop/."] {
            assert_eq!(shop(root), shop("/srv/shop"), "{root}");
        }
        assert!(shop("/srv/shop").starts_with("shop-production-"));
    }

    #[test]
    fn a_link_to_the_folder_has_the_same_name() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        std::fs::create_dir(&real).unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        assert_eq!(shop(link.join("current")), shop(real.join("releases/1")));
    }

    #[test]
    fn other_applications_have_other_names() {
        let others = [
            shop("/srv/shop2"),
            shop("/srv/shop/releases"),
            shop("/srv/shop/releases/2/admin"),
            derived_name("SHOP", "production", Path::new("/srv/shop")),
            derived_name("Shop", "staging", Path::new("/srv/shop")),
        ];
        assert!(!others.contains(&shop("/srv/shop")), "{others:?}");
    }

    #[test]
    fn any_text_gives_a_valid_name() {
        for text in ["", "../Café::App\0", &"long".repeat(100)] {
            checked_name(&derived_name(text, text, Path::new(text))).unwrap();
        }
    }
}
