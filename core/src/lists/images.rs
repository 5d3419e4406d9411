//! Reading a whole list through images, one for each chunk, so that an edit spoils only one.

use super::Cursor;
use super::cursor::Rest;
use super::version::Version;
use crate::{ImageSet, Imaged, Result};
use bumpalo::Bump;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_seeded};

/// Fewer rows are decoded in about the time that mapping an image takes.
const LEAST_ROWS: usize = 64;

impl Cursor {
    /// The image of what [`Cursor::next`] and [`Cursor::ids`] would now give, if the query is
    /// the whole list. On [`Imaged::Ready`] the cursor moves past those rows.
    pub fn image(&mut self, set: &mut ImageSet) -> Result<Imaged> {
        let (Some(volume), Rest::Unsorted(next, _), true) =
            (&mut self.volume, &mut self.rest, self.query.is_whole())
        else {
            return Ok(Imaged::None);
        };
        volume.check(&self.list.store)?;
        let spill = Bump::new();
        let version = Version::open(volume, &spill)?;
        let Some((number, chunk)) = version.chunks(*next).next()? else { return Ok(Imaged::None) };
        let mut rows = 0;
        chunk.each_segment(version.source, |_, live| {
            rows += live.len();
            Ok(())
        })?;
        if rows < LEAST_ROWS {
            return Ok(Imaged::None);
        }
        // A volume is only appended to, so where a chunk's blocks are says what they hold.
        let secrets = RapidSecrets::seed(version.root.created_at_ms);
        let blocks = rapidhash_v3_seeded(bytemuck::bytes_of(&chunk), &secrets);
        let subject = [&number.to_le_bytes(), self.list.name()].concat();
        let imaged = self.list.store.image_of(&subject, [volume.info().stamp, blocks], set)?;
        if let Imaged::Ready(_) = imaged {
            *next = number.checked_add(1).ok_or_else(super::damaged)?;
        }
        Ok(imaged)
    }
}
