//! `APCUIterator`. It holds one entry at a time, and no lock.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use larder::{Cache, Info};

use super::info::{Details, NONE};
use super::search::{Cursor, Search};
use super::{Face, face, soften};
use crate::zend::module::Startup;
use crate::zend::{
    Call, Class, Fields, Function, Held, NativeClass, Object, OwnedStr, Result, Type, Value, throw,
    warn,
};

const ACTIVE: i64 = 1;
const DELETED: i64 = 2;
const ALL: i64 = 0xffff_ffff;
/// The fields of an item. Each one's place is its bit in the format.
const FIELDS: [(&CStr, &str); 11] = [
    (c"APC_ITER_TYPE", "type"),
    (c"APC_ITER_KEY", "key"),
    (c"APC_ITER_VALUE", "value"),
    (c"APC_ITER_NUM_HITS", "num_hits"),
    (c"APC_ITER_MTIME", "mtime"),
    (c"APC_ITER_CTIME", "creation_time"),
    (c"APC_ITER_DTIME", "deletion_time"),
    (c"APC_ITER_ATIME", "access_time"),
    (c"APC_ITER_REFCOUNT", "ref_count"),
    (c"APC_ITER_MEM_SIZE", "mem_size"),
    (c"APC_ITER_TTL", "ttl"),
];
const VALUE: i64 = 1 << 2;

static ITEM: Fields = Fields::new();
static CLASS: NativeClass<State> = NativeClass::new();

pub fn register(startup: &Startup) {
    startup.constant(c"APC_LIST_ACTIVE", ACTIVE);
    startup.constant(c"APC_LIST_DELETED", DELETED);
    for (bit, (name, _)) in FIELDS.iter().enumerate() {
        startup.constant(name, 1 << bit);
    }
    startup.constant(c"APC_ITER_NONE", 0);
    startup.constant(c"APC_ITER_ALL", ALL);

    let methods = vec![
        Function::new(c"__construct", construct, Type::UNTYPED)
            .optional(c"search", Type::UNTYPED, c"null")
            .optional(c"format", Type::INT, c"APC_ITER_ALL")
            .optional(c"chunk_size", Type::INT, c"0")
            .optional(c"list", Type::INT, c"APC_LIST_ACTIVE"),
        Function::new(c"rewind", rewind, Type::VOID),
        Function::new(c"next", next, Type::VOID),
        Function::new(c"valid", |call| Ok(CLASS.this(call).item()?.is_some().into()), Type::BOOL),
        Function::new(c"key", |call| Ok(required_item(call, "key")?.key), Type::STRING | Type::INT),
        Function::new(c"current", |call| Ok(required_item(call, "current")?.fields), Type::MIXED),
        Function::new(
            c"getTotalHits",
            |call| Ok(CLASS.this(call).totals()?.hits.into()),
            Type::INT,
        ),
        Function::new(
            c"getTotalSize",
            |call| Ok(CLASS.this(call).totals()?.size.into()),
            Type::INT,
        ),
        Function::new(
            c"getTotalCount",
            |call| Ok(CLASS.this(call).totals()?.count.into()),
            Type::INT,
        ),
    ];
    let class = Class::register(c"APCUIterator", None, methods);
    CLASS.bind(class, || &CLASS);
    class.implement(Class::iterator());
}

/// No cell stays borrowed while PHP code runs, since `__wakeup` may use this very iterator.
#[derive(Default)]
struct State {
    /// None until the constructor has run.
    search: RefCell<Option<Search>>,
    format: Cell<i64>,
    cursor: RefCell<Cursor>,
    item: RefCell<Option<Item>>,
    totals: Cell<Option<Totals>>,
}

#[derive(Clone)]
struct Item {
    key: Value,
    fields: Value,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    count: u64,
    size: u64,
    hits: u64,
}

fn construct(call: &Call) -> Result<Value> {
    let (format, chunk_size, list) =
        (call.integer(1, ALL)?, call.integer(2, 0)?, call.integer(3, ACTIVE)?);
    if chunk_size < 0 {
        return Err(throw(Class::value_error(), "APCUIterator chunk size must be 0 or greater"));
    }
    enabled_face()?;
    if format > ALL {
        return Err(throw(
            Class::value_error(),
            "APCUIterator format is invalid; combine the APC_ITER_* constants",
        ));
    }
    let search = match list {
        ACTIVE => Search::new(call.optional(0))?,
        // A deleted entry is freed at once.
        DELETED => Search::Keys(Vec::new()),
        _ => return warn("APCUIterator invalid list type").map(|()| Value::NULL),
    };
    let this = CLASS.this(call);
    this.search.replace(Some(search));
    this.format.set(format);
    this.totals.set(None);
    this.restart();
    Ok(Value::NULL)
}

fn rewind(call: &Call) -> Result<Value> {
    let this = CLASS.this(call);
    this.restart();
    this.item().map(|_| Value::NULL)
}

fn next(call: &Call) -> Result<Value> {
    let this = CLASS.this(call);
    this.item()?;
    drop(this.item.take());
    Ok(Value::NULL)
}

fn required_item(call: &Call, method: &str) -> Result<Item> {
    CLASS.this(call).item()?.ok_or_else(|| {
        throw(Class::error(), format_args!("Cannot call {method}() on invalid iterator"))
    })
}

/// Does `apcu_delete($iterator)`, without making a PHP value of any entry.
pub fn delete_matches(iterator: Object) -> Result<bool> {
    let Some(iterator) = CLASS.state(iterator) else {
        return Err(throw(
            Class::type_error(),
            "apcu_delete() takes no object but an APCUIterator",
        ));
    };
    let deleted = iterator.with_search(|search, cache| Ok(search.delete(cache)))?;
    Ok(soften(deleted)?.is_some())
}

fn enabled_face() -> Result<&'static Face> {
    face()?.ok_or_else(|| throw(Class::error(), "APC must be enabled to use APCUIterator"))
}

impl State {
    fn restart(&self) {
        self.cursor.take();
        drop(self.item.take());
    }

    fn with_search<R>(&self, action: impl FnOnce(&Search, &Cache) -> Result<R>) -> Result<R> {
        if self.search.borrow().is_none() {
            return Err(throw(Class::error(), "Trying to use uninitialized APCUIterator"));
        }
        let face = enabled_face()?;
        action(self.search.borrow().as_ref().expect("checked above"), &face.cache.engine)
    }

    /// The entry that the iterator is at. It stays the same until `next`, whatever happens to its key.
    fn item(&self) -> Result<Option<Item>> {
        while self.item.borrow().is_none() {
            let Some((key, info)) = self.with_search(|search, cache| {
                Ok(search.next(&mut self.cursor.borrow_mut(), cache, |key, info| {
                    (OwnedStr::new(key), info)
                })?)
            })?
            else {
                return Ok(None);
            };
            let item = self.read(key, info)?;
            drop(self.item.replace(item));
        }
        Ok(self.item.borrow().clone())
    }

    /// None if the entry has just gone, or if PHP cannot read its value.
    fn read(&self, key: OwnedStr, info: Info) -> Result<Option<Item>> {
        let format = self.format.get();
        let (value, entry) = match format & VALUE {
            0 => (Value::NULL, Details::from(info)),
            _ => match enabled_face()?.cache.peek(key.bytes())? {
                Some((Some(value), info)) => (value, info.into()),
                _ => return Ok(None),
            },
        };
        let key = Value::from(key);
        let numbers = [
            entry.hits,
            entry.modified,
            entry.created,
            NONE,
            entry.modified,
            NONE,
            entry.size,
            entry.ttl,
        ];
        let values = ["user".into(), key.clone(), value];
        let values = values.into_iter().chain(numbers.map(Value::from)).zip(0..);
        let chosen = values.map(|(value, bit)| (format & (1 << bit) != 0).then_some(value));
        let fields = ITEM.array(FIELDS.map(|(_, name)| name), chosen).finish();
        Ok(Some(Item { key, fields }))
    }

    fn totals(&self) -> Result<Totals> {
        let count = |search: &Search, cache: &Cache| {
            let (mut cursor, mut totals) = (Held::new(Cursor::default()), Totals::default());
            while let Some(entry) =
                search.next(&mut cursor, cache, |_, info| Details::from(info))?
            {
                totals = Totals {
                    count: totals.count + 1,
                    size: totals.size + entry.size,
                    hits: totals.hits + entry.hits,
                };
            }
            Ok(totals)
        };
        let totals = self.totals.get().map_or_else(|| self.with_search(count), Ok)?;
        self.totals.set(Some(totals));
        Ok(totals)
    }
}
