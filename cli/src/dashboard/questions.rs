//! What the page may ask. Nothing here reaches sessions, apart from their count and size.

use super::keys;
use crate::escape;
use crate::processes;
use crate::query::with_order;
use crate::stores::Summary;
use larder::lists::{Criterion, Query};
use larder::value::{self, Writer};
use larder::{Buffer, Error, ErrorKind, Result, Store};
use serde::Deserialize;
use serde_json::{Value, json};

const LONGEST_VALUE_SHOWN: usize = 64 << 10;
const ROWS_ON_A_PAGE: u64 = 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Question {
    Stats,
    /// What changes slowly, or takes a while to find out.
    Survey,
    Keys {
        containing: String,
        after: Option<Vec<u8>>,
    },
    Value {
        key: Vec<u8>,
    },
    Delete {
        key: Vec<u8>,
    },
    Query {
        list: Vec<u8>,
        criteria: Vec<String>,
        order: String,
        offset: u64,
    },
}

impl Question {
    pub fn is_change(&self) -> bool {
        matches!(self, Self::Delete { .. })
    }

    pub fn answer(self, store: &Store, is_writable: bool) -> Result<Value> {
        match self {
            Self::Stats => {
                let release = &store.settings().release;
                Ok(
                    json!({ "store": Summary::of(store)?, "release": release, "is_writable": is_writable }),
                )
            }
            Self::Survey => survey(store),
            Self::Keys { containing, after } => {
                keys::page(store, containing.as_bytes(), after.as_deref())
            }
            Self::Value { key } => show_value(store, &key),
            Self::Delete { key } => Ok(json!({ "deleted": store.cache().delete(&key)? })),
            Self::Query { list, criteria, order, offset } => {
                let criteria = criteria.iter().map(|text| Criterion::parse(text));
                let query = criteria
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .fold(Query::new(), Query::filter);
                let keys = order.split(',').map(str::trim).filter(|key| !key.is_empty());
                run_query(
                    store,
                    &list,
                    &keys.fold(query, with_order).offset(offset).limit(ROWS_ON_A_PAGE),
                )
            }
        }
    }
}

fn survey(store: &Store) -> Result<Value> {
    let lists = store.lists().index()?;
    let lists = lists
        .iter()
        .map(|list| json!({ "name": list.name, "text": escape::word(&list.name), "records": list.records }));
    Ok(json!({
        "lists": lists.collect::<Vec<_>>(),
        "processes": store.path().map(processes::using),
        "usage": keys::usage(store)?,
    }))
}

fn missing(what: &str, name: &[u8]) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no {what} {} any more", escape::word(name)))
}

fn show_value(store: &Store, key: &[u8]) -> Result<Value> {
    // A look must move neither the hit rate nor the order of eviction.
    let mut buffer = Buffer::new();
    let entry = store.cache().peek(key, &mut buffer)?.ok_or_else(|| missing("key", key))?;
    let text = match value::as_string(entry.value) {
        Some((_, bytes)) => keys::abridged(bytes, LONGEST_VALUE_SHOWN, escape::text),
        None => match value::to_json(entry.value) {
            Ok(json) => keys::abridged(json.as_bytes(), LONGEST_VALUE_SHOWN, escape::text),
            Err(error) => format!("({error})"),
        },
    };
    Ok(json!({ "text": text }))
}

fn run_query(store: &Store, name: &[u8], query: &Query) -> Result<Value> {
    let list = store.lists().open(name)?.ok_or_else(|| missing("list", name))?;
    // As text, so that the page can keep the order of fields and the digits of long numbers.
    let page = value::to_json(list.page(query, &[], &mut Writer::new())?)?;
    Ok(json!({ "page": page, "rows_on_a_page": ROWS_ON_A_PAGE }))
}
