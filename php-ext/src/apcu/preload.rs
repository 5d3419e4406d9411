//! `apc.preload_path`: a folder whose `KEY.data` files each hold one serialized value.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use larder::{Condition, Expiry};

use super::{Face, soften};
use crate::zend::{Held, Result, ini, runtime, warn};

/// Fills a store that nobody has written to, so that a new worker does not bring deleted keys back.
pub fn fill(face: &Face) -> Result<()> {
    let folder = Held::new(ini::text("apc.preload_path"));
    if folder.is_empty() || face.store.stats()?.writes > 0 {
        return Ok(());
    }
    let paths = match fs::read_dir(&*folder) {
        Ok(files) => Held::new(files.flatten().map(|file| file.path()).collect::<Vec<_>>()),
        Err(cause) => {
            return warn(format_args!("cannot read apc.preload_path, {}: {cause}", *folder));
        }
    };
    for path in
        paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "data"))
    {
        // As in APCu, a file that cannot be read or parsed is passed over.
        let (Some(key), Ok(mut text)) = (path.file_stem(), fs::read(path)) else { continue };
        text.push(0);
        if let Some(value) = runtime::unserialize(&Held::new(text))? {
            soften(value.with_zval(|value| {
                face.cache.put(key.as_bytes(), value, Expiry::Never, Condition::IfAbsent)
            })?)?;
        }
    }
    Ok(())
}
