//! `Larder::Lists::List` and its `Cursor`: reading, querying and editing.

use super::plan::Plan;
use super::{answer, encoded};
use crate::Result;
use crate::error::{OrRaise, guarded};
use crate::frame;
use crate::gvl::{interruptibly, without_gvl};
use crate::store::{Name, Store, Ttl, names};
use crate::value::text;
use larder::lists::{self, ListInfo, Lists};
use larder::value::Language;
use magnus::prelude::*;
use magnus::{RArray, RHash, RModule, RString, Ruby, Value, function, method};
use std::cell::Cell;

/// A query on fewer records ends within a millisecond or so, and getting the global VM lock back
/// from a busy thread can take a hundred.
const RECORDS_WORTH_RELEASING_FOR: u64 = 200_000;

#[magnus::wrap(class = "Larder::Lists::List", free_immediately)]
pub struct List(pub lists::List);

#[magnus::wrap(class = "Larder::Lists::Cursor")]
struct Cursor(Cell<Option<lists::Cursor>>);

pub fn lists_of(store: &larder::Store) -> Lists<'_> {
    store.lists().language(Language::Ruby)
}

fn describe(ruby: &Ruby, info: &ListInfo) -> Result<RHash> {
    let figures = [("records", info.records), ("bytes", info.bytes), ("chunks", info.chunks)];
    let hash = ruby.hash_new();
    hash.aset(ruby.sym_new("name"), text(ruby, &info.name))?;
    figures.into_iter().try_for_each(|(name, figure)| hash.aset(ruby.sym_new(name), figure))?;
    hash.aset(ruby.sym_new("id"), info.id.as_deref())?;
    hash.aset(ruby.sym_new("ttl"), info.ttl())?;
    Ok(hash)
}

impl List {
    fn open(ruby: &Ruby, store: &Store, name: Name) -> Result<Option<Self>> {
        let frame = frame::current(ruby);
        let lists = lists_of(&store.0.store).within(frame.as_ref());
        let open = || name.lend(|name| lists.open(name)).or_raise(ruby);
        Ok(guarded(ruby, open)?.map(Self))
    }

    fn index(ruby: &Ruby, store: &Store) -> Result<RArray> {
        let index = store.0.at_length(ruby, |store| lists_of(store).index())?;
        ruby.ary_try_from_iter(index.iter().map(|info| describe(ruby, info)))
    }

    /// The list, for a read that an enclosing computation has to see.
    fn tracked(&self, ruby: &Ruby) -> Result<&lists::List> {
        self.0.within(frame::current(ruby).as_ref()).or_raise(ruby)
    }

    fn scan<T>(&self, ruby: &Ruby, scan: impl FnOnce() -> larder::Result<T>) -> Result<T> {
        guarded(ruby, || match self.tracked(ruby)?.len().or_raise(ruby)? {
            ..RECORDS_WORTH_RELEASING_FOR => scan().or_raise(ruby),
            _ => without_gvl(ruby, scan)?.or_raise(ruby),
        })
    }

    fn name(ruby: &Ruby, this: &Self) -> RString {
        text(ruby, this.0.name())
    }

    fn info(ruby: &Ruby, this: &Self) -> Result<RHash> {
        guarded(ruby, || describe(ruby, &this.tracked(ruby)?.info().or_raise(ruby)?))
    }

    fn headers(ruby: &Ruby, this: &Self) -> Result<Option<Value>> {
        answer(ruby, |out| this.tracked(ruby)?.headers(out).map(Some).or_raise(ruby))
    }

    fn find(ruby: &Ruby, this: &Self, id: Value) -> Result<Option<Value>> {
        let id = encoded(ruby, id)?;
        answer(ruby, |out| this.tracked(ruby)?.find(&id, out).or_raise(ruby))
    }

    fn has(ruby: &Ruby, this: &Self, id: Value) -> Result<bool> {
        guarded(ruby, || this.tracked(ruby)?.has(&encoded(ruby, id)?).or_raise(ruby))
    }

    fn push(ruby: &Ruby, this: &Self, record: Value) -> Result<Option<Value>> {
        let record = encoded(ruby, record)?;
        answer(ruby, |out| {
            interruptibly(ruby, || this.0.push(&record, out).map(drop))?.or_raise(ruby)?;
            out.finish().map(Some).or_raise(ruby)
        })
    }

    fn update(ruby: &Ruby, this: &Self, id: Value, changes: Value) -> Result<bool> {
        let (id, changes) = (encoded(ruby, id)?, encoded(ruby, changes)?);
        interruptibly(ruby, || this.0.update(&id, &changes))?.or_raise(ruby)
    }

    fn remove(ruby: &Ruby, this: &Self, id: Value) -> Result<bool> {
        let id = encoded(ruby, id)?;
        interruptibly(ruby, || this.0.remove(&id))?.or_raise(ruby)
    }

    fn expire(ruby: &Ruby, this: &Self, ttl: Ttl) -> Result<bool> {
        interruptibly(ruby, || this.0.expire(ttl.0))?.or_raise(ruby)
    }

    fn delete(ruby: &Ruby, this: &Self) -> Result<bool> {
        interruptibly(ruby, || this.0.delete())?.or_raise(ruby)
    }

    fn rows(ruby: &Ruby, this: &Self, plan: &Plan) -> Result<Option<Value>> {
        answer(ruby, |out| this.scan(ruby, || this.0.rows(&plan.0, out).map(Some)))
    }

    fn count(ruby: &Ruby, this: &Self, plan: &Plan) -> Result<u64> {
        this.scan(ruby, || this.0.count(&plan.0))
    }

    fn facets(ruby: &Ruby, this: &Self, plan: &Plan, field: Name) -> Result<Option<Value>> {
        let field = field.to_vec();
        answer(ruby, |out| this.scan(ruby, || this.0.facets(&plan.0, &field, out).map(Some)))
    }

    fn page(ruby: &Ruby, this: &Self, plan: &Plan, facets: RArray) -> Result<Option<Value>> {
        let facets = names(facets)?;
        let facets: Vec<&[u8]> = facets.iter().map(Vec::as_slice).collect();
        answer(ruby, |out| this.scan(ruby, || this.0.page(&plan.0, &facets, out).map(Some)))
    }

    fn aggregate(
        ruby: &Ruby,
        this: &Self,
        plan: &Plan,
        kind: Name,
        field: Name,
    ) -> Result<Option<Value>> {
        let (kind, field) = (kind.parse(ruby)?, field.to_vec());
        answer(ruby, |out| {
            this.scan(ruby, || this.0.aggregate(&plan.0, kind, &field, out).map(Some))
        })
    }

    fn cursor(ruby: &Ruby, this: &Self, plan: &Plan) -> Result<Cursor> {
        Ok(Cursor(Cell::new(Some(this.scan(ruby, || this.0.cursor(&plan.0))?))))
    }
}

impl Cursor {
    /// The next rows, or nil at the end.
    fn next(ruby: &Ruby, this: &Self) -> Result<Option<Value>> {
        let Some(mut cursor) = this.0.take() else { return Ok(None) };
        let rows = answer(ruby, |out| cursor.next(out).or_raise(ruby));
        this.0.set(Some(cursor));
        rows
    }

    fn close(&self) {
        self.0.take();
    }
}

pub fn define(ruby: &Ruby, module: RModule) -> Result<()> {
    let list = module.define_class("List", ruby.class_object())?;
    list.define_singleton_method("open", function!(List::open, 2))?;
    list.define_singleton_method("index", function!(List::index, 1))?;
    list.define_method("name", method!(List::name, 0))?;
    list.define_method("info", method!(List::info, 0))?;
    list.define_method("headers", method!(List::headers, 0))?;
    list.define_method("find", method!(List::find, 1))?;
    list.define_method("has?", method!(List::has, 1))?;
    list.define_method("push", method!(List::push, 1))?;
    list.define_method("update", method!(List::update, 2))?;
    list.define_method("remove", method!(List::remove, 1))?;
    list.define_method("expire", method!(List::expire, 1))?;
    list.define_method("delete", method!(List::delete, 0))?;
    list.define_method("rows", method!(List::rows, 1))?;
    list.define_method("count", method!(List::count, 1))?;
    list.define_method("facets", method!(List::facets, 2))?;
    list.define_method("page", method!(List::page, 2))?;
    list.define_method("aggregate", method!(List::aggregate, 3))?;
    list.define_method("cursor", method!(List::cursor, 1))?;

    let cursor = module.define_class("Cursor", ruby.class_object())?;
    cursor.define_method("next", method!(Cursor::next, 0))?;
    cursor.define_method("close", method!(Cursor::close, 0))
}
