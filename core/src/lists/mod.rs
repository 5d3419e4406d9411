//! Lists of records that any process can filter, sort and page, with no index to declare.
//!
//! Records, ids and operands go in as encoded [values](crate::value), and results come out the same
//! way. `docs/lists.md` gives the meaning of each operator, and `docs/lists-design.md` the layout.
//!
//! ```
//! use larder::lists::{Criterion, Direction, ListOptions, Query};
//! use larder::value::{Writer, from_json, to_json};
//! use larder::{Settings, Store};
//!
//! let store = Store::temporary(&Settings::default())?;
//! let options = ListOptions { id: Some("id".into()), ..ListOptions::default() };
//! let mut builder = store.lists().create(b"places", &options)?;
//! builder.push_all(&from_json(br#"[{"id": 1, "rate": 4}, {"id": 2, "rate": 2}, {"id": 3, "rate": 5}]"#)?)?;
//! let places = builder.finish()?;
//!
//! let query = Query::new().filter(Criterion::parse("rate > 3")?).order_by(b"rate", Direction::Descending);
//! let mut writer = Writer::new();
//! let rows = places.rows(&query.select(["id"]), &mut writer)?;
//! assert_eq!(to_json(rows)?, r#"[{"id":3},{"id":1}]"#);
//! # Ok::<(), larder::Error>(())
//! ```

mod bits;
mod builder;
mod cell;
mod chunk;
mod compaction;
mod cursor;
#[cfg(test)]
mod damage_tests;
mod edit;
mod grades;
mod ids;
mod images;
mod info;
mod kernels;
mod list;
mod loader;
mod lookup;
mod measured;
mod merge;
mod path;
mod query;
mod rewrite;
mod source;
mod storage;
mod tree;
mod version;

pub use builder::ListBuilder;
pub use cursor::Cursor;
pub use info::ListInfo;
pub use list::List;
pub use loader::{Load, Loader};
pub use query::{Aggregate, Criterion, Direction, Operator, Query};

use crate::value::Language;
use crate::{Error, ErrorKind, Expiry, Frame, Owner, Result, Store};
use storage::Storage;

/// How to create a list.
#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    /// The path of the field that identifies a record. Without one, ids are 0, 1, 2…
    pub id: Option<Vec<u8>>,
    /// When the list expires. Edits do not change it.
    pub expiry: Expiry,
    /// How long after that [`Lists::remember`] may serve it while another owner loads.
    pub stale_ms: u64,
    /// One encoded value to keep with the list.
    pub headers: Option<Vec<u8>>,
    /// The only fields that queries may name, along with whatever is inside them.
    pub fields: Option<Vec<Vec<u8>>>,
    /// Records in a chunk: 1,000 by default, and never more than 1,024.
    pub chunk_size: Option<usize>,
}

/// A store's lists. They are the same for every `release`.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    store: &'a Store,
    language: Option<Language>,
    frame: Option<&'a Frame>,
}

impl Store {
    /// The store's lists.
    pub fn lists(&self) -> Lists<'_> {
        Lists { store: self, language: None, frame: None }
    }
}

impl<'a> Lists<'a> {
    /// Makes whatever [`Lists::open`] finds or misses, and what [`Lists::remember`] fails to get, a
    /// dependency of `frame`.
    pub fn within(self, frame: Option<&'a Frame>) -> Self {
        Self { frame, ..self }
    }

    /// Results keep this language's own values. Those of any other come in a plain form.
    pub fn language(self, language: Language) -> Self {
        Self { language: Some(language), ..self }
    }

    fn handle(&self, name: &[u8]) -> List {
        List { store: self.store.clone(), name: name.into(), language: self.language, stale_ms: 0 }
    }

    /// Starts a list that will replace any other of this name.
    pub fn create(&self, name: &[u8], options: &ListOptions) -> Result<ListBuilder> {
        ListBuilder::start(self.handle(name), options, None)
    }

    /// The list of this name, unless it is missing or has expired.
    pub fn open(&self, name: &[u8]) -> Result<Option<List>> {
        self.frame.map_or(Ok(()), |frame| frame.watch_list(self.store, name))?;
        Ok(Storage::of(self.store, name)?.read(0)?.map(|_| self.handle(name)))
    }

    /// Starts getting a list that only one owner at a time may load.
    pub fn remember(&self, name: &[u8], options: &ListOptions, owner: Owner) -> Loader {
        Loader::new(self.handle(name), options, owner, self.frame)
    }

    /// Every list, in the order of their names.
    pub fn index(&self) -> Result<Vec<ListInfo>> {
        let mut index = Vec::new();
        for name in Storage::names(self.store)? {
            if let Some(volume) = Storage::of(self.store, &name)?.read(0)? {
                index.push(ListInfo::new(name, &volume)?);
            }
        }
        Ok(index)
    }

    /// Deletes a list, and answers whether there was one.
    pub fn delete(&self, name: &[u8]) -> Result<bool> {
        Storage::of(self.store, name)?.delete()
    }
}

#[inline(always)]
fn hash_short(bytes: &[u8]) -> u64 {
    rapidhash::v3::rapidhash_v3_nano_inline::<true, false>(
        bytes,
        &rapidhash::v3::DEFAULT_RAPID_SECRETS,
    )
}

#[cold]
fn damaged() -> Error {
    Error::new(ErrorKind::Damaged, "the list is damaged; create it again")
}

#[cold]
fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}

#[cold]
fn opaque(path: &path::Path) -> Error {
    invalid(format!(
        "the field {path} holds an object that cannot be queried; store a number or a string beside it"
    ))
}

#[cold]
fn duplicate_id(id: cell::Value, owner: impl std::fmt::Display) -> Error {
    invalid(format!(
        "its id, {}, is a duplicate of that of {owner}; ids must differ",
        id.describe()
    ))
}

#[cold]
fn out_of_positions() -> Error {
    let message = format!("a list may be given {} records in all; create it again", u32::MAX);
    Error::new(ErrorKind::Full, message)
}
