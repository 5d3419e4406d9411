//! A handle to a list, and the ways to read through it.

use super::cell::{Audience, Cell, Detached, Input, Output, Record, Value, text};
use super::chunk::PREFETCH_STEPS;
use super::path::Path;
use super::query::Run;
use super::storage::Storage;
use super::version::Version;
use super::{Aggregate, Cursor, ListInfo, Query, merge};
use crate::value::{Language, Writer};
use crate::volumes::Volume;
use crate::{Error, ErrorKind, Expiry, Frame, Result, Store};
use bumpalo::Bump;
use std::sync::Arc;

/// Whichever list has this name at the time of each call. A call sees one version of it throughout.
///
/// Results are encoded in a [`Writer`] that the caller lends.
#[derive(Clone)]
pub struct List {
    pub(super) store: Store,
    pub(super) name: Arc<[u8]>,
    pub(super) language: Option<Language>,
    /// How long after its expiry this handle still reads it.
    pub(super) stale_ms: u64,
}

#[allow(clippy::len_without_is_empty, reason = "bindings only count")]
impl List {
    /// The list's name.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Makes the list, as it is now, a dependency of `frame`. Call it before each read.
    #[inline]
    pub fn within(&self, frame: Option<&Frame>) -> Result<&Self> {
        frame.map_or(Ok(()), |frame| frame.watch_list(&self.store, &self.name))?;
        Ok(self)
    }

    #[cold]
    pub(super) fn gone(&self) -> Error {
        let name = text::quote(&self.name);
        let message = format!("the list {name} has expired or been dropped; create it again");
        Error::new(ErrorKind::NotFound, message)
    }

    pub(super) fn output<'w>(&self, writer: &'w mut Writer) -> Output<'w> {
        Output::new(writer, Audience::Reader(self.language))
    }

    #[inline]
    pub(super) fn storage(&self) -> Result<Storage<'_>> {
        Storage::of(&self.store, &self.name)
    }

    fn volume(&self) -> Result<Volume> {
        self.storage()?.read(self.stale_ms)?.ok_or_else(|| self.gone())
    }

    #[inline]
    fn read<T>(&self, read: impl FnOnce(&Version) -> Result<T>) -> Result<T> {
        read(&Version::open(&self.volume()?, &Bump::new())?)
    }

    /// Runs a query, and gives what `write` encodes.
    fn answer<'w>(
        &self,
        query: &Query,
        out: &'w mut Writer,
        write: impl FnOnce(&Run, &mut Output) -> Result<()>,
    ) -> Result<&'w [u8]> {
        let mut out = self.output(out);
        self.read(|version| write(&Run::new(version, query)?, &mut out))?;
        out.finish()
    }

    /// Its size, expiry and the like.
    pub fn info(&self) -> Result<ListInfo> {
        ListInfo::new(self.name.to_vec(), &self.volume()?)
    }

    /// How many records it has.
    pub fn len(&self) -> Result<u64> {
        self.read(|version| Ok(version.root.records.into()))
    }

    /// The headers that it was created with, or an empty map.
    pub fn headers<'w>(&self, out: &'w mut Writer) -> Result<&'w [u8]> {
        let mut out = self.output(out);
        self.read(|version| match version.root.headers.bytes(version.source)? {
            [] => out.writer.map(0),
            cell => out.cell(Cell::Stored(cell), &Detached),
        })?;
        out.finish()
    }

    /// The record whose id equals the encoded `id`.
    pub fn find<'w>(&self, id: &[u8], out: &'w mut Writer) -> Result<Option<&'w [u8]>> {
        let (id, mut out) = (Input::comparable(id)?, self.output(out));
        let found = self.read(|version| {
            let Some((_, found)) = version.find(Cell::Stored(&id).value()?)? else {
                return Ok(None);
            };
            (1..PREFETCH_STEPS).try_for_each(|step| found.segment.prefetch(found.row, step))?;
            found.row().write(&mut out).map(Some)
        })?;
        found.map(|()| out.finish()).transpose()
    }

    /// What [`List::update`] would make of a record that is a PHP object, which only PHP can check
    /// against its class. `None` for any other record.
    pub fn updated_object<'w>(
        &self,
        id: &[u8],
        changes: &[u8],
        out: &'w mut Writer,
    ) -> Result<Option<&'w [u8]>> {
        let (id, mut out) = (Input::comparable(id)?, self.output(out));
        let merged = self.read(|version| {
            let Some((_, found)) = version.find(Cell::Stored(&id).value()?)? else {
                return Ok(None);
            };
            match found.row().cell(0)?.value()? {
                Value::Map(old) if old.fields.is_object => {
                    let changes = Input::cell_of(changes)?;
                    merge::write(&found.row(), Cell::Stored(&changes), &mut out).map(Some)
                }
                _ => Ok(None),
            }
        })?;
        merged.map(|()| out.finish()).transpose()
    }

    /// Whether a record's id equals the encoded `id`.
    pub fn has(&self, id: &[u8]) -> Result<bool> {
        let id = Input::comparable(id)?;
        self.read(|version| Ok(version.find(Cell::Stored(&id).value()?)?.is_some()))
    }

    /// Sets a new expiry, and answers whether the list was there.
    pub fn expire(&self, expiry: Expiry) -> Result<bool> {
        self.storage()?.touch(expiry)
    }

    /// Deletes the list, and answers whether it was there.
    pub fn delete(&self) -> Result<bool> {
        self.storage()?.delete()
    }

    /// The query's rows, as a list.
    pub fn rows<'w>(&self, query: &Query, out: &'w mut Writer) -> Result<&'w [u8]> {
        self.answer(query, out, |run, out| run.write_list(&run.hits(query.window())?, out))
    }

    /// The first of the query's rows.
    pub fn first<'w>(&self, query: &Query, out: &'w mut Writer) -> Result<Option<&'w [u8]>> {
        let window = query.window();
        let window = window.start..window.end.min(window.start.saturating_add(1));
        let row = self.answer(query, out, |run, out| run.write_rows(&run.hits(window)?, out))?;
        Ok(Some(row).filter(|row| !row.is_empty()))
    }

    /// How many records match, whatever the limit.
    pub fn count(&self, query: &Query) -> Result<u64> {
        self.read(|version| Run::new(version, query)?.count())
    }

    /// A `[value, count]` pair for each value of `field` among the records that match the criteria
    /// on other fields, in the values' sort order.
    pub fn facets<'w>(&self, query: &Query, field: &[u8], out: &'w mut Writer) -> Result<&'w [u8]> {
        self.answer(query, out, |run, out| run.write_facets(&Path::new(field), None, out))
    }

    /// The list `[rows, count, [facets of each field]]`.
    pub fn page<'w>(
        &self,
        query: &Query,
        facets: &[&[u8]],
        out: &'w mut Writer,
    ) -> Result<&'w [u8]> {
        self.answer(query, out, |run, out| run.write_page(facets, out))
    }

    /// One value worked out from `field` in all the records that match, whatever the limit.
    pub fn aggregate<'w>(
        &self,
        query: &Query,
        aggregate: Aggregate,
        field: &[u8],
        out: &'w mut Writer,
    ) -> Result<&'w [u8]> {
        self.answer(query, out, |run, out| run.write_aggregate(aggregate, &Path::new(field), out))
    }

    /// Starts going through the query's rows, a chunk's worth at a time.
    pub fn cursor(&self, query: &Query) -> Result<Cursor> {
        Cursor::new(self.clone(), self.volume()?, query.clone())
    }
}
