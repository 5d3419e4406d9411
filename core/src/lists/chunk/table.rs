//! Writing the parts of a column: its table of entries, and its codes.

use super::column::{Descriptor, flag, kind};
use crate::Result;
use crate::lists::cell::{Cell, Class, Number, Value, tag};
use crate::lists::kernels::{Isa, Probe};

/// The distinct cells of a column, in order.
pub struct Table<'c> {
    pub cells: Vec<&'c [u8]>,
    /// The first code of each class after null.
    pub starts: [u16; 6],
    pub has_ties: bool,
}

impl Table<'_> {
    /// `reach` grows to the length that scans need `out` to have.
    pub fn write(&self, out: &mut Vec<u8>, reach: &mut usize) -> Result<Descriptor> {
        let (flags, instants) = self.survey()?;
        let table = out.len();
        let instants_at = table + 4 * (self.cells.len() + 1);
        let mut offset = instants_at + 8 * instants.len();
        out.extend_from_slice(&(offset as u32).to_ne_bytes());
        out.resize(instants_at, 0);
        for (end, cell) in out[table + 4..].as_chunks_mut().0.iter_mut().zip(&self.cells) {
            offset += cell.len();
            *end = (offset as u32).to_ne_bytes();
        }
        out.extend(instants.iter().flat_map(|instant| instant.to_le_bytes()));
        self.cells.iter().for_each(|cell| out.extend_from_slice(cell));
        *reach = (*reach)
            .max(offset + Probe::SLACK)
            .max(instants_at + 8 * instants.len().next_multiple_of(64));
        let (end, table, starts) = (self.cells.len() as u64, table as u32, self.starts);
        Ok(Descriptor { end, table, starts, flags, kind: kind::TABLE, ..Descriptor::default() })
    }

    /// The flags, and the key of each entry's instant if any has one.
    fn survey(&self) -> Result<(u16, Vec<u64>)> {
        let start = |class: Class| usize::from(self.starts[class as usize - 1]);
        let (mut instants, mut previous, mut is_in_byte_order) = (Vec::new(), &[][..], true);
        for entry in start(Class::Instant)..start(Class::Container) {
            // Dates start with a digit, so the rest of the sorted text has none.
            if !is_in_byte_order && previous.first().is_some_and(u8::is_ascii_alphabetic) {
                break;
            }
            let value = Cell::Stored(self.cells[entry]).value()?;
            if let Some(instant) = value.instant() {
                instants.resize(self.cells.len(), 0);
                instants[entry] = Number::Integer(instant).key();
            }
            if let (Value::Text(text), true) = (value, is_in_byte_order) {
                is_in_byte_order = std::mem::replace(&mut previous, text.bytes) <= text.bytes;
            }
        }
        let containers = &self.cells[start(Class::Container)..];
        let facts = [
            (flag::NESTED, containers.iter().any(|cell| cell.first() != Some(&tag::SHAPE))),
            (flag::INSTANTS, !instants.is_empty()),
            (flag::BYTE_ORDER, is_in_byte_order),
            (flag::UNTIED, !self.has_ties),
            (flag::TIME_ORDER, instants.is_sorted()),
        ];
        Ok((facts.iter().map(|&(flag, holds)| flag * u16::from(holds)).sum(), instants))
    }
}

/// Ends a column with its rows' codes, in the narrowest width that they fit.
pub fn write_codes(
    mut descriptor: Descriptor,
    codes: &[u64],
    out: &mut Vec<u8>,
    reach: &mut usize,
) -> Descriptor {
    #[inline(always)]
    fn narrow<const WIDTH: usize>(codes: &[u64], out: &mut [u8]) {
        for (bytes, code) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(codes) {
            bytes.copy_from_slice(&code.to_le_bytes()[..WIDTH]);
        }
    }
    let bytes = (u64::BITS - (descriptor.end - 1).leading_zeros()).div_ceil(8) as usize;
    let (start, width) = (out.len(), if bytes == 0 { 0 } else { bytes.next_power_of_two() });
    (descriptor.codes, descriptor.width) = (start as u32, width as u8);
    *reach = (*reach).max(start + codes.len().next_multiple_of(64) * width + 8);
    out.resize(start + codes.len() * width, 0);
    Isa::best().enable(
        #[inline(always)]
        |_| match width {
            0 => {}
            1 => narrow::<1>(codes, &mut out[start..]),
            2 => narrow::<2>(codes, &mut out[start..]),
            4 => narrow::<4>(codes, &mut out[start..]),
            _ => narrow::<8>(codes, &mut out[start..]),
        },
    );
    descriptor
}
