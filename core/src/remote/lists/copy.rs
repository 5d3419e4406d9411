//! Keeping this host's copy of a list's volume up to date.

use super::RemoteList;
use super::manifest::{MARK_LEN, Manifest};
use super::server::PIECE_LEN;
use crate::os::clock;
use crate::volumes::{Append, NewVolume, Volume, Volumes, is_copy_name};
use crate::{Begin, Buffer, Error, ErrorKind, Expiry, Lease, Owner, Result};

/// A copy that nobody reads for this long gives its memory back.
const IDLE_MS: u64 = 5 * 60_000;

impl<'a> RemoteList<'a> {
    pub(super) fn volumes(&self) -> Volumes<'a> {
        self.remote.local.volumes()
    }

    /// The copy as it is, at whatever version.
    pub(super) fn copy(&self) -> Result<Option<Volume>> {
        self.volumes().read(&self.copy_name)
    }

    /// The version that `manifest` names, unless the server has moved on before it could be fetched.
    pub(super) fn version(&self, manifest: Manifest) -> Result<Option<Volume>> {
        let held = || Ok(self.copy()?.filter(|copy| manifest.is_within(copy)));
        let copy = match held()? {
            Some(copy) => Some(copy),
            None => self.remote.blocking(|| self.pull(manifest)).and_then(|()| held())?,
        };
        let Some(copy) = copy else { return Ok(None) };
        if copy.info().expires_at_ms.is_none_or(|time_ms| time_ms < clock::now_ms() + IDLE_MS / 2) {
            // Failing that, it is fetched again.
            let _ = self.volumes().touch(&self.copy_name, Expiry::InMs(IDLE_MS as i64));
        }
        Ok(Some(copy.at_version(manifest.len, manifest.terms())))
    }

    /// One process of the host fetches what the copy lacks, while the others wait.
    fn pull(&self, manifest: Manifest) -> Result<()> {
        self.check_fits(manifest.len)?;
        let mut attempt = self.volumes().attempt(&self.copy_name, Owner::unique()).uncounted();
        loop {
            let copy = self.copy()?;
            if copy.as_ref().is_some_and(|copy| manifest.is_within(copy)) {
                return Ok(());
            }
            copy.inspect(|copy| attempt.refuse(copy.info().stamp));
            match attempt.begin(&mut Buffer::new())? {
                Begin::Yours(lease) if !self.pull_the_rest(manifest)? => {
                    return self.pull_all(manifest, lease);
                }
                Begin::Yours(_) => return Ok(()),
                Begin::Wait => attempt.wait(),
                Begin::Hit(_) | Begin::Stale(_) => {}
            }
        }
    }

    /// Spares a download, and the other lists' copies, for one that the host could never hold.
    fn check_fits(&self, len: u64) -> Result<()> {
        let most = self.remote.local.kept_table()?.most_kept_len();
        if len <= most as u64 {
            return Ok(());
        }
        let name = self.name().escape_ascii();
        let message = format!(
            "the list \"{name}\" takes {len} bytes, and this host's store has {most} for lists; \
             raise `size`"
        );
        Err(Error::new(ErrorKind::Full, message))
    }

    /// Appends what the edits since the copy's version added. False means that it takes more.
    fn pull_the_rest(&self, manifest: Manifest) -> Result<bool> {
        let Some(copy) = self.copy()? else { return Ok(false) };
        let (start, mut rest) = (Manifest::of(&copy)?, Vec::new());
        if start.len >= manifest.len {
            return Ok(manifest.is_within(&copy));
        }
        for offset in (start.len - MARK_LEN..manifest.len).step_by(PIECE_LEN as usize) {
            let Some(piece) =
                self.download(manifest, offset..manifest.len.min(offset + PIECE_LEN))?
            else {
                return Ok(true);
            };
            rest.extend(piece);
            if !rest.starts_with(&start.mark) {
                return Ok(false);
            }
        }
        let edit = self.volumes().edit(&self.copy_name)?;
        let Some(mut edit) =
            edit.filter(|edit| edit.volume().len() == start.len && start.is_within(edit.volume()))
        else {
            return Ok(true);
        };
        match edit.extend(start.len, &rest[MARK_LEN as usize..]) {
            Err(error) if error.kind() == ErrorKind::Full => Ok(false),
            outcome => outcome.and_then(|()| edit.commit(manifest.root)).map(|()| true),
        }
    }

    fn pull_all(&self, manifest: Manifest, lease: Lease) -> Result<()> {
        let fetched = match self.fetch(manifest) {
            Err(error) if error.kind() == ErrorKind::Full => {
                let copies = self.remote.local.kept_table()?.kept_names()?;
                for name in copies.iter().filter(|name| is_copy_name(name)) {
                    self.volumes().delete(name)?;
                }
                return self
                    .fetch(manifest)?
                    .map_or(Ok(()), |volume| self.keep(volume, manifest, None));
            }
            outcome => outcome?,
        };
        fetched.map_or(Ok(()), |volume| self.keep(volume, manifest, Some(lease)))
    }

    fn fetch(&self, manifest: Manifest) -> Result<Option<NewVolume>> {
        let mut volume = self.volumes().create(&self.copy_name)?;
        while volume.len() < manifest.len {
            let start = volume.len();
            let Some(piece) =
                self.download(manifest, start..manifest.len.min(start + PIECE_LEN))?
            else {
                return Ok(None);
            };
            volume.extend(start, &piece)?;
        }
        Ok(Some(volume))
    }

    /// Makes `volume` this host's copy.
    pub(super) fn keep(&self, volume: NewVolume, of: Manifest, lease: Option<Lease>) -> Result<()> {
        volume.publish(of.root, Expiry::InMs(IDLE_MS as i64), 0, lease).map(drop)
    }
}
