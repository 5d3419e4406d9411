//! Keeps values that are nested too deeply from PHP's serializer, which would overflow the stack on them.

use larder::{Error, ErrorKind};
use rapidhash::RapidHashSet;

use crate::zend::{View, Zval};

/// PHP's default `unserialize_max_depth`. A deeper value could be stored, but never fetched.
const MAX_DEPTH: usize = 4096;

pub fn check(value: &Zval) -> larder::Result<()> {
    if fits(value, MAX_DEPTH, &mut RapidHashSet::default()) {
        return Ok(());
    }
    let message = format!("the value is nested more than {MAX_DEPTH} levels deep; flatten it");
    Err(Error::new(ErrorKind::Value, message))
}

/// Visits in the serializer's order. A part that it has `seen` adds no depth.
fn fits(value: &Zval, levels: usize, seen: &mut RapidHashSet<usize>) -> bool {
    match value.view() {
        View::Reference(target, _) | View::Indirect(target) => fits(target, levels, seen),
        View::Array(array) => parts_fit(array.address(), array.values(), levels, seen),
        // Only its hooks know what any other object holds.
        View::Object(object) if object.is_ordinary() && object.class().is_plain() => match object
            .property_table()
        {
            Some(table) => parts_fit(object.address(), table.values(), levels, seen),
            None => {
                parts_fit(object.address(), object.declared().map(|(_, value)| value), levels, seen)
            }
        },
        View::Object(_) => levels > 0,
        _ => true,
    }
}

fn parts_fit<'v>(
    address: usize,
    parts: impl Iterator<Item = &'v Zval>,
    levels: usize,
    seen: &mut RapidHashSet<usize>,
) -> bool {
    let Some(levels) = levels.checked_sub(1) else { return false };
    let mut nested = parts.filter(|part| part.scalar().is_none()).peekable();
    nested.peek().is_none() || !seen.insert(address) || nested.all(|part| fits(part, levels, seen))
}
