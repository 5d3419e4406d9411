//! Lists, through their public API.

mod basics;
mod edits;
mod generate;
mod naive;
mod pages;
mod processes;
mod properties;
mod queries;
#[path = "../support/mod.rs"]
mod support;
mod tree;

use larder::lists::{List, ListOptions, Query};
use larder::value::{Writer, from_json, to_json};
use larder::{Result, Store};

fn json(text: &str) -> Vec<u8> {
    from_json(text.as_bytes()).unwrap()
}

fn by_id() -> ListOptions {
    ListOptions { id: Some("id".into()), ..ListOptions::default() }
}

fn try_create(store: &Store, options: &ListOptions, records: &str) -> Result<List> {
    let mut builder = store.lists().create(b"list", options)?;
    builder.push_all(&json(records))?;
    builder.finish()
}

fn create(options: &ListOptions, records: &str) -> List {
    try_create(&support::temporary(16 * support::MB), options, records).unwrap()
}

/// A JSON list of `count` records.
fn numbered(count: usize, record: impl Fn(usize) -> String) -> String {
    format!("[{}]", (0..count).map(record).collect::<Vec<_>>().join(","))
}

fn rows(list: &List, query: &str) -> String {
    to_json(list.rows(&Query::from_json(query).unwrap(), &mut Writer::new()).unwrap()).unwrap()
}

fn find(list: &List, id: &str) -> Option<String> {
    list.find(&json(id), &mut Writer::new()).unwrap().map(|record| to_json(record).unwrap())
}

fn push(list: &List, record: &str) -> Result<String> {
    to_json(list.push(&json(record), &mut Writer::new())?)
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
