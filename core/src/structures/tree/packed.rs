//! Changes within a list's leaf. It has free space before its first name and after its last, so a
//! push or a pop at either end moves nothing.

use super::edit::Splice;
use super::node::{self, Form, HEADER_LEN, Node, total_span};
use crate::Result;
use crate::memory::heap::{Block, Heap, expect};

/// Like `splice_slots`. Free space is logged too, since an earlier command of the transaction may
/// have freed it.
#[inline(always)]
pub(super) fn splice(heap: &mut Heap, block: Block, splice: Splice) -> Result<Option<usize>> {
    let (node, Splice { slot, removed, item }) =
        (Node::load_as(heap, block, Form::Packed)?, splice);
    let count = splice.applied_to(node.count)?;
    if count == 0 {
        return Ok(Some(0));
    }
    let Node { address, mut low, mut garbage, mut lead, .. } = node;
    let (size, top, later) = (node.bytes.len(), node.top(slot), node.count - slot - removed);
    let gone = total_span(&node.tags()[slot..slot + removed]);
    expect((low + gone..=size).contains(&top))?;
    let (added, len) = item.map_or((0, 0), |item| (1, item.len()));
    let mut start = top - gone;
    if slot == 0 {
        if lead + removed < added || garbage + gone < len {
            return Ok(None);
        }
        (lead, garbage) = (lead + removed - added, garbage + gone - len);
    } else {
        if HEADER_LEN + lead + count + len > low + gone {
            return Ok(None);
        }
        if later > 0 {
            shift(heap, address + HEADER_LEN + lead + slot, later, [removed, added])?;
            shift(heap, address + low - len.saturating_sub(gone), start - low, gaps(gone, len))?;
        }
        (low, start) = (low + gone - len, top - len);
    }
    if let Some(item) = item {
        heap.write(address + HEADER_LEN + lead + slot, &item.tags[..1])?;
        if len > 0 {
            item.write_parts(heap.edit(address + start, len)?);
        }
    }
    heap.write(address, &node::sizes(count, low, garbage, lead))?;
    Ok(Some(HEADER_LEN + count + size.saturating_sub(low + garbage)))
}

/// The offsets from and to which lower names move, when `gone` bytes give way to `len`.
fn gaps(gone: usize, len: usize) -> [usize; 2] {
    [len.saturating_sub(gone), gone.saturating_sub(len)]
}

/// Moves `len` bytes from one offset after `address` to another.
fn shift(heap: &mut Heap, address: usize, len: usize, [from, to]: [usize; 2]) -> Result<()> {
    if from != to && len > 0 {
        heap.edit(address, len + from.max(to))?.copy_within(from..from + len, to);
    }
    Ok(())
}
