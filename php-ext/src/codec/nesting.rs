//! Keeps from PHP's serializer the values that are so deep that it would overflow the stack, and those whose
//! repeated parts it would write out until memory ends.

use larder::{Error, ErrorKind, Result};
use rapidhash::{RapidHashMap, RapidHashSet};

use crate::zend::{View, Zval, runtime};

/// PHP's default `unserialize_max_depth`. A deeper value could be stored, but never fetched.
const MAX_DEPTH: usize = 4096;
/// A little above the stack that the serializer takes for each level.
const STACK_PER_LEVEL: usize = 2048;
/// The serializer's text for an element's key and value, at its shortest: `i:0;N;`.
const LEAST_ELEMENT_LEN: usize = 6;

/// Refuses a value that is too deep, or whose text is certain to pass `limit` bytes.
pub fn check(value: &Zval, limit: usize) -> Result<()> {
    let mut walk = Walk::default();
    let stack_size = runtime::fiber_stack_size().unwrap_or(usize::MAX);
    let levels = MAX_DEPTH.min(stack_size / STACK_PER_LEVEL);
    let Some(extent) = walk.measure(value, levels) else {
        let way_out = if levels < MAX_DEPTH { ", or raise fiber.stack_size" } else { "" };
        let message =
            format!("the value is nested more than {levels} levels deep; flatten it{way_out}");
        return Err(Error::new(ErrorKind::Value, message));
    };
    if extent.len.saturating_add(walk.len_written_once) > limit {
        return Err(larder::value::too_large());
    }
    Ok(())
}

/// What the serializer spends on a part each time that it meets it.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    len: usize,
}

/// Visits in the serializer's order. That writes an object or a reference once, and an array wherever it occurs.
#[derive(Default)]
struct Walk {
    arrays: RapidHashMap<usize, Extent>,
    written: RapidHashSet<usize>,
    len_written_once: usize,
}

impl Walk {
    /// Answers `None` for a value of more than `levels`.
    fn measure(&mut self, value: &Zval, levels: usize) -> Option<Extent> {
        match value.view() {
            View::String(string) => Some(Extent { depth: 0, len: string.bytes().len() }),
            View::Indirect(target) => self.measure(target, levels),
            View::Reference(target, _) => {
                self.once(std::ptr::from_ref(target).addr(), |walk| walk.measure(target, levels))
            }
            View::Array(array) => {
                if let Some(&known) = self.arrays.get(&array.address()) {
                    return (known.depth <= levels).then_some(known);
                }
                let extent = self.parts(array.values(), levels)?;
                // Going through a few scalars again is quicker than remembering them.
                if extent.depth > 1 || array.len() > 16 {
                    self.arrays.insert(array.address(), extent);
                }
                Some(extent)
            }
            // Only its hooks know what any other object holds.
            View::Object(object) if object.is_ordinary() && object.class().is_plain() => {
                self.once(object.address(), |walk| match object.property_table() {
                    Some(table) => walk.parts(table.values(), levels),
                    None => walk.parts(object.declared().map(|(_, value)| value), levels),
                })
            }
            View::Object(_) => (levels > 0).then(Extent::default),
            _ => Some(Extent::default()),
        }
    }

    fn once(
        &mut self,
        address: usize,
        measure: impl FnOnce(&mut Self) -> Option<Extent>,
    ) -> Option<Extent> {
        if self.written.insert(address) {
            let len = measure(self)?.len;
            self.len_written_once = self.len_written_once.saturating_add(len);
        }
        Some(Extent::default())
    }

    fn parts<'v>(
        &mut self,
        parts: impl Iterator<Item = &'v Zval>,
        levels: usize,
    ) -> Option<Extent> {
        let (levels, mut whole) = (levels.checked_sub(1)?, Extent::default());
        for part in parts.filter(|part| !matches!(part.view(), View::Undefined)) {
            let Extent { depth, len } = self.measure(part, levels)?;
            whole.depth = whole.depth.max(depth);
            whole.len = whole.len.saturating_add(len).saturating_add(LEAST_ELEMENT_LEN);
        }
        Some(Extent { depth: whole.depth + 1, ..whole })
    }
}
