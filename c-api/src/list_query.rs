//! Queries, which come and go as JSON.

use crate::arguments::{Text, Texts, handle, required};
use crate::buffer::Buffer;
use crate::list::{ListHandle, reading};
use crate::status::{Status, guard};
use crate::store::close;
use larder::Result;
use larder::lists::{Cursor, List, Query};
use larder::value::Writer;
use std::mem::MaybeUninit;

fn parsed(query: Text) -> Result<Query> {
    query.optional().map_or(Ok(Query::new()), |_| Query::from_json(query.utf8("query")?))
}

fn answer(
    list: Option<&ListHandle>,
    query: Text,
    json: Option<&mut Buffer>,
    run: impl for<'w> FnOnce(&List, &Query, &'w mut Writer) -> Result<Option<&'w [u8]>>,
) -> Status {
    guard(|| {
        required("json", json)?.fill_json(|writer| run(reading(list)?, &parsed(query)?, writer))
    })
}

/// The matching records, as a JSON array. A query is NULL for all records, or JSON such as
/// `{"where": [["rate", ">", 3]], "orderBy": ["title"], "limit": 30}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_query(
    list: Option<&ListHandle>,
    query: Text,
    json: Option<&mut Buffer>,
) -> Status {
    answer(list, query, json, |list, query, writer| list.rows(query, writer).map(Some))
}

/// The first matching record, or LARDER_MISS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_first(
    list: Option<&ListHandle>,
    query: Text,
    json: Option<&mut Buffer>,
) -> Status {
    answer(list, query, json, |list, query, writer| list.first(query, writer))
}

/// The number of matches, whatever the limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_count(
    list: Option<&ListHandle>,
    query: Text,
    count: Option<&mut MaybeUninit<u64>>,
) -> Status {
    guard(|| {
        required("count", count)?.write(reading(list)?.count(&parsed(query)?)?);
        Ok(())
    })
}

/// `[[value, count], ...]` for a field among the matches, ignoring that field's own criteria.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_facets(
    list: Option<&ListHandle>,
    query: Text,
    field: Text,
    json: Option<&mut Buffer>,
) -> Status {
    answer(list, query, json, |list, query, writer| {
        list.facets(query, field.bytes("field")?, writer).map(Some)
    })
}

/// `[records, total, [facets, ...]]`, from one version of the list. `facets` is NULL, or fields
/// followed by NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_page(
    list: Option<&ListHandle>,
    query: Text,
    facets: Texts,
    json: Option<&mut Buffer>,
) -> Status {
    answer(list, query, json, |list, query, writer| {
        let fields: Vec<_> = facets.iter().filter_map(Text::optional).collect();
        list.page(query, &fields, writer).map(Some)
    })
}

/// The "sum", "min", "max" or "avg" of a field among the matches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_aggregate(
    list: Option<&ListHandle>,
    query: Text,
    function: Text,
    field: Text,
    json: Option<&mut Buffer>,
) -> Status {
    answer(list, query, json, |list, query, writer| {
        let function = function.utf8("function")?.parse()?;
        list.aggregate(query, function, field.bytes("field")?, writer).map(Some)
    })
}

/// A walk over a query's results.
pub struct Rows(Cursor);

/// Starts on results too many to hold at once. They all come from one version of the list, whose
/// memory stays in use until the walk ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_rows_open(
    list: Option<&ListHandle>,
    query: Text,
    rows: Option<&mut MaybeUninit<Option<Box<Rows>>>>,
) -> Status {
    guard(|| {
        let rows = handle("rows", rows)?;
        *rows = Some(Box::new(Rows(reading(list)?.cursor(&parsed(query)?)?)));
        Ok(())
    })
}

/// The next records, as a JSON array of at most a chunk's worth, or LARDER_MISS at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_rows_next(
    rows: Option<&mut Rows>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| required("json", json)?.fill_json(|writer| required("rows", rows)?.0.next(writer)))
}

/// Ends a walk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_rows_close(rows: Option<Box<Rows>>) {
    close(rows);
}
