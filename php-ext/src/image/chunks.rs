//! Reading a whole list: each chunk's image is the pair of its rows and their ids.

use larder::lists::Cursor;

use super::{build, lend};
use crate::zend::{ArrayBuilder, Held, Lent, ListBuilder, Result, Value, View, Zval};

/// A list of rows, and perhaps a list of their ids.
type Batch = Option<(Value, Option<Value>)>;

/// The cursor's next rows, from their image or else from `decode`, which is told whether to give their ids.
pub fn next_batch(
    cursor: &mut Cursor,
    with_ids: bool,
    decode: impl FnOnce(&mut Cursor, bool) -> Result<Batch>,
) -> Result<Batch> {
    let pair = match lend(|set| cursor.image(set))? {
        Lent::None => return decode(cursor, with_ids),
        Lent::Image(pair) => pair,
        Lent::Wanted(order) => {
            let order = Held::new(order);
            let Some((rows, Some(ids))) = decode(cursor, true)? else { return Ok(None) };
            let mut pair = ListBuilder::new(2);
            pair.push(rows);
            pair.push(ids);
            let pair = pair.finish();
            build(&order, &pair)?;
            pair
        }
    };
    let mut parts = items(pair.view()).map(Zval::to_value);
    Ok(parts.next().map(|rows| (rows, parts.next().filter(|_| with_ids))))
}

/// One list of the rows of every batch.
pub fn join(mut next: impl FnMut() -> Result<Batch>) -> Result<Value> {
    let (mut batches, mut len) = (ArrayBuilder::new(), 0);
    while let Some((rows, _)) = next()? {
        len += if let View::Array(rows) = rows.view() { rows.len() } else { 0 };
        batches.push(rows);
    }
    let batches = Value::from(batches);
    let mut first_two = items(batches.view());
    match (first_two.next(), first_two.next()) {
        (None, _) => Ok(Value::empty_array()),
        (Some(only), None) => Ok(only.to_value()),
        _ => {
            let mut all = ListBuilder::new(len);
            for rows in items(batches.view()) {
                items(rows.view()).for_each(|row| all.push(row.to_value()));
            }
            Ok(all.finish())
        }
    }
}

fn items(list: View<'_>) -> impl Iterator<Item = &Zval> {
    let list = if let View::Array(list) = list { Some(list) } else { None };
    list.into_iter().flat_map(|list| list.values())
}
