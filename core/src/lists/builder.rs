//! Creating a list from a stream of records.

use super::bits::Bits;
use super::cell::{Input, MAX_RECORD_LEN, push_item};
use super::chunk::{Chunk, Shredder};
use super::grades::Grader;
use super::ids::{IdIndex, IdSet};
use super::loader::Wanted;
use super::measured::Measured;
use super::path::Path;
use super::source::Extent;
use super::tree::Tree;
use super::version::Root;
use super::{List, ListOptions, duplicate_id, invalid, out_of_positions};
use crate::os::clock;
use crate::value::{ShapeTable, Token};
use crate::{Error, ErrorKind, Expiry, Lease, Result};

const DEFAULT_CHUNK_SIZE: usize = 1000;

/// A list that nobody sees until it is finished. Dropping it leaves the old list in place.
pub struct ListBuilder {
    list: List,
    expiry: Expiry,
    lease: Option<Lease>,
    pub(super) wanted: Wanted,
    volume: Measured,
    root: Root,
    id_path: Option<Path>,
    ids: IdSet,
    shredder: Shredder,
    chunks: Vec<(u32, Chunk)>,
    grader: Grader,
    shapes: ShapeTable,
    /// Where the root is, once the input has ended.
    sealed: Option<u64>,
    failure: Option<Error>,
}

impl ListBuilder {
    pub(super) fn start(list: List, options: &ListOptions, lease: Option<Lease>) -> Result<Self> {
        let chunk_size = match options.chunk_size.unwrap_or(DEFAULT_CHUNK_SIZE) {
            0 => return Err(invalid("the chunk size is 0; give at least 1")),
            size => size.min(Bits::CAPACITY) as u32,
        };
        let headers = options.headers.as_deref().map(Input::cell_of).transpose()?;
        let (mut id_path, mut fields) = (Vec::new(), Vec::new());
        options.id.iter().for_each(|path| push_item(&mut id_path, path));
        if let Some(names) = &options.fields {
            std::iter::once(&Vec::new()).chain(names).for_each(|name| push_item(&mut fields, name));
        }
        let mut volume = match list.storage()?.create() {
            Err(error) if error.kind() != ErrorKind::Full => return Err(error),
            volume => Measured::new(volume),
        };
        let root = Root {
            chunk_size,
            ids: IdIndex::new(),
            id_path: Extent::append(&mut volume, &id_path)?,
            fields: Extent::append(&mut volume, &fields)?,
            headers: Extent::append(&mut volume, &headers.unwrap_or_default())?,
            ..Root::default()
        };
        Ok(Self {
            list,
            expiry: options.expiry,
            lease,
            wanted: Wanted::default(),
            volume,
            root,
            id_path: options.id.as_deref().map(Path::new),
            ids: IdSet::default(),
            shredder: Shredder::default(),
            chunks: Vec::new(),
            grader: Grader::default(),
            shapes: ShapeTable::new(),
            sealed: None,
            failure: None,
        })
    }

    /// How many records it has accepted.
    pub fn len(&self) -> u64 {
        self.root.records.into()
    }

    /// Whether it has accepted none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds one encoded record. After an error, which names the record, every call fails.
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.reading(record, Self::add)
    }

    /// Adds the records of one encoded list, which is faster than adding them one by one.
    pub fn push_all(&mut self, records: &[u8]) -> Result<()> {
        self.reading(records, |builder, input| match input.reader.read()? {
            Token::List(len) => (0..len).try_for_each(|_| builder.add(input)),
            _ => Err(invalid("the records are not in a list")),
        })
    }

    /// A call that fails with [`ErrorKind::Timeout`] has taken no record. After this, which waits
    /// again, it may be repeated.
    pub fn resume(&mut self) -> Result<()> {
        self.volume.catch_up()
    }

    #[inline]
    fn check(&self) -> Result<()> {
        self.failure.clone().map_or_else(|| self.volume.check(), Err)
    }

    fn reading(
        &mut self,
        encoded: &[u8],
        read: impl FnOnce(&mut Self, &mut Input) -> Result<()>,
    ) -> Result<()> {
        self.check()?;
        if self.sealed.is_some() {
            return Err(already_finished());
        }
        let mut shapes = std::mem::take(&mut self.shapes);
        let mut input = Input::new(encoded, &mut shapes);
        let result = read(self, &mut input).and_then(|()| input.reader.finish());
        self.shapes = shapes;
        let result = self.check_ids().and(result);
        result.map_err(|error| self.fail(&error))
    }

    fn fail(&mut self, error: &Error) -> Error {
        let error = Error::new(error.kind(), format!("record {}: {error}", self.len() + 1));
        self.failure.insert(error).clone()
    }

    fn check_ids(&mut self) -> Result<()> {
        let duplicate = self.ids.settle()?;
        self.refuse(duplicate)
    }

    fn refuse(&mut self, duplicate: Option<(u32, u32)>) -> Result<()> {
        let Some((position, earlier)) = duplicate else { return Ok(()) };
        self.root.records = position;
        Err(duplicate_id(self.ids.id(position).value()?, format_args!("record {}", earlier + 1)))
    }

    #[inline]
    fn add(&mut self, input: &mut Input) -> Result<()> {
        let start = input.reader.mark();
        input.allow(MAX_RECORD_LEN);
        self.shredder.push(input, self.shredder.rows() as u16)?;
        self.shredder.check_size()?;
        if let Some(path) = &self.id_path {
            let id = self.shredder.last_field(path);
            match self.root.ids.hash(id.value()?) {
                Some(hash) => self.ids.note(hash, id)?,
                None => {
                    // The id is unusable, or inside a value that was not given columns.
                    let mut whole = Vec::new();
                    input.allow(usize::MAX);
                    input.revisit(start, |input| input.pack(&mut whole, 0))?;
                    let (id, hash) = self.root.ids.id_to_store(&whole, path)?;
                    self.ids.note(hash, id)?;
                }
            }
        }
        if self.shredder.rows() == self.root.chunk_size as usize {
            self.check_ids()?;
            self.end_chunk()?;
        }
        self.root.records = self.root.records.checked_add(1).ok_or_else(out_of_positions)?;
        Ok(())
    }

    fn end_chunk(&mut self) -> Result<()> {
        let (number, base) = (self.chunks.len() as u32, self.shredder.finish()?);
        self.grader.note(number, base)?;
        let base = Extent::append(&mut self.volume, base)?;
        self.chunks.push((number, Chunk { base, ..Chunk::default() }));
        Ok(())
    }

    /// Replaces any list of the same name, in one step.
    pub fn finish(mut self) -> Result<List> {
        self.try_finish()
    }

    /// The same, for a caller that may [resume](Self::resume) it after a timeout.
    pub fn try_finish(&mut self) -> Result<List> {
        self.check()?;
        let root = match self.sealed {
            Some(root) => root,
            None => self.seal().inspect_err(|error| self.failure = Some(error.clone()))?,
        };
        self.sealed = Some(root);
        self.check()?;
        let terms = (root, self.expiry, self.list.stale_ms);
        match self.list.storage()?.publish(&mut self.volume.volume, terms, &mut self.lease) {
            Err(error) if error.kind() == ErrorKind::Full => {
                Err(too_large(self.volume.len, &error))
            }
            Err(error) => Err(error),
            Ok(_) => {
                (self.failure, self.lease) = (Some(already_finished()), None);
                self.wanted.meet();
                Ok(self.list.clone())
            }
        }
    }

    /// Writes the last chunk and all that leads to the chunks, and gives the root's offset.
    fn seal(&mut self) -> Result<u64> {
        let duplicate = self.ids.rounded_duplicate(&self.root.ids)?;
        self.refuse(duplicate).map_err(|error| self.fail(&error))?;
        if self.shredder.rows() > 0 {
            self.end_chunk()?;
        }
        let (volume, mut root, ids) = (&mut self.volume, self.root, std::mem::take(&mut self.ids));
        root.ids = root.ids.noting_rounded(ids.roundings());
        root.ids = root.ids.write(volume, ids.into_words())?;
        root.chunks = Tree::build(volume, &self.chunks)?;
        (root.chunk_count, root.next_position) = (self.chunks.len() as u32, root.records);
        (root.created_at_ms, root.modified_at_ms) = (clock::now_ms(), clock::now_ms());
        root.grades = self.grader.write(volume)?;
        root.live_bytes = volume.len as u32;
        root.append(volume)
    }
}

fn already_finished() -> Error {
    invalid("the list has been finished; create it again")
}

fn too_large(len: u64, cause: &Error) -> Error {
    let megabytes = len as f64 / f64::from(1 << 20);
    let message =
        format!("the list needs {len} bytes ({megabytes:.1} MB) and does not fit: {cause}");
    Error::new(ErrorKind::Full, message)
}
