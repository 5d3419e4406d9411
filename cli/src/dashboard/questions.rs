//! What the page may ask. Nothing here reaches sessions, apart from their count and size.

use super::keys::{self, Page};
use super::structures;
use crate::escape;
use crate::legible;
use crate::processes;
use crate::query::with_order;
use crate::stores::Summary;
use larder::lists::{Criterion, Query};
use larder::value::{self, Writer};
use larder::{Buffer, Error, ErrorKind, Result, Store};
use serde::Deserialize;
use serde_json::{Value, json};

pub const LONGEST_VALUE_SHOWN: usize = 64 << 10;
const ROWS_ON_A_PAGE: u64 = 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Question {
    Stats,
    /// What changes slowly, or takes a while to find out.
    Survey,
    Lists,
    Keys {
        of: Keyspace,
        containing: String,
        after: Option<Vec<u8>>,
    },
    Value {
        of: Keyspace,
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

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keyspace {
    Cache,
    Structures,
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
            Self::Lists => lists(store),
            Self::Keys { of, containing, after } => match of {
                Keyspace::Cache => keys::page(store, Page::new(&containing, after.as_deref())),
                Keyspace::Structures => {
                    structures::page(store, Page::new(&containing, after.as_deref()))
                }
            },
            Self::Value { of, key } => {
                let text = match of {
                    Keyspace::Cache => preview(store, &key)?,
                    Keyspace::Structures => structures::preview(store.structures(), &key)?,
                };
                Ok(json!({ "text": text.ok_or_else(|| missing("key", &key))? }))
            }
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
    // The keys of a remote are on its server, which is not to be walked every few seconds.
    let usage = (!store.is_remote()).then(|| keys::usage(store)).transpose()?;
    Ok(json!({ "processes": store.path().map(processes::using), "usage": usage }))
}

fn lists(store: &Store) -> Result<Value> {
    let lists = store.lists().index()?.into_iter().map(|list| {
        json!({ "name": list.name, "text": escape::word(&list.name), "records": list.records })
    });
    Ok(lists.collect())
}

fn missing(what: &str, name: &[u8]) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no {what} {} any more", escape::word(name)))
}

fn legible_json(encoded: &[u8]) -> Result<String> {
    value::to_json(&legible::value(encoded)?)
}

fn preview(store: &Store, key: &[u8]) -> Result<Option<String>> {
    // A look must move neither the hit rate nor the order of eviction.
    let mut buffer = Buffer::new();
    let Some(entry) = store.cache().peek(key, &mut buffer)? else { return Ok(None) };
    Ok(Some(match value::as_string(entry.value) {
        Some((_, bytes)) => keys::abridged(bytes, LONGEST_VALUE_SHOWN, escape::text),
        None => match legible_json(entry.value) {
            Ok(json) => keys::abridged(json.as_bytes(), LONGEST_VALUE_SHOWN, escape::text),
            Err(error) => format!("({error})"),
        },
    }))
}

fn run_query(store: &Store, name: &[u8], query: &Query) -> Result<Value> {
    let list = store.lists().open(name)?.ok_or_else(|| missing("list", name))?;
    // As text, so that the page can keep the order of fields and the digits of long numbers.
    let page = legible_json(list.page(query, &[], &mut Writer::new())?)?;
    Ok(json!({ "page": page, "rows_on_a_page": ROWS_ON_A_PAGE }))
}
