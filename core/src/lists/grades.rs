//! The order of a list's chunks by each column's least value, and by its greatest.
//!
//! A chunk's *grade* is the number of distinct such values that sort before its own. Grades are
//! written when a list is created or compacted, after the bases that they describe. They say nothing
//! about patches, nor about bases that were written later.
//!
//! ```text
//! header | each column's path hash:64 | for each column: grades by least:16…, by greatest:16…
//! ```

use super::cell::{Cell, Class, sort_ranks, tag};
use super::chunk::{Chunk, Segment};
use super::path::Path;
use super::source::{Block, Extent, Source};
use super::version::Version;
use crate::Result;
use crate::volumes::Append;
use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};

/// Fewer chunks than this are all opened in less time than it takes to choose among them.
const LEAST_CHUNKS: usize = 8;
const MAX_COLUMNS: usize = 64;
/// A column whose extremes are longer than this holds documents, and is not graded.
const MAX_CELL_LEN: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    first_chunk: u32,
    chunks: u16,
    columns: u16,
}

pub struct Grades<'a> {
    source: Source<'a>,
    offset: u32,
    header: Header,
}

pub struct ColumnGrades<'a> {
    grades: &'a [[u8; 2]],
    first_chunk: u32,
    offset: u32,
}

impl<'a> Grades<'a> {
    pub fn open(version: &Version<'a>) -> Result<Option<Self>> {
        let (source, offset) = (version.source, version.root.grades);
        (offset != 0).then(|| Ok(Self { source, offset, header: source.read(offset)? })).transpose()
    }

    /// `None` unless every graded base has all its values for `path` in a column.
    pub fn of(&self, path: &Path, is_descending: bool) -> Result<Option<ColumnGrades<'a>>> {
        let Header { first_chunk, chunks, columns } = self.header;
        let (start, len) = (self.offset as usize + size_of::<Header>(), 2 * usize::from(chunks));
        let hashes = self.source.get(start, 8 * usize::from(columns))?;
        let find = |hash: u64| hashes.as_chunks().0.iter().position(|it| *it == hash.to_ne_bytes());
        let is_complete = path.ancestors().iter().all(|&hash| find(hash).is_some());
        let Some(column) = find(path.hash).filter(|_| is_complete) else { return Ok(None) };
        let start = start + hashes.len() + (2 * column + usize::from(is_descending)) * len;
        let grades = self.source.get(start, len)?.as_chunks().0;
        Ok(Some(ColumnGrades { grades, first_chunk, offset: self.offset }))
    }
}

impl ColumnGrades<'_> {
    /// The grade of a chunk's base, unless that is newer.
    #[inline(always)]
    pub fn get(&self, number: u32, chunk: &Chunk) -> Option<u16> {
        let grade = self.grades.get(number.wrapping_sub(self.first_chunk) as usize)?;
        (chunk.base.offset < self.offset).then_some(u16::from_le_bytes(*grade))
    }
}

/// Collects the extremes of the first base's columns, from every base.
#[derive(Default)]
pub struct Grader {
    /// Each base's chunk.
    numbers: Vec<u32>,
    columns: Vec<Extremes>,
}

/// The least and then the greatest cell of each base.
#[derive(Default)]
struct Extremes {
    hash: u64,
    cells: Vec<u8>,
    ends: Vec<usize>,
    is_spoilt: bool,
}

impl Grader {
    /// Takes the bytes of a base. They come in the order of their chunks.
    pub fn note(&mut self, number: u32, base: &[u8]) -> Result<()> {
        let spill = Bump::new();
        let segment = Segment::of(Block::detached(base, &spill))?;
        if self.numbers.is_empty() {
            let hashes = segment.hashes().iter().take(MAX_COLUMNS).copied().map(u64::from_ne_bytes);
            self.columns = hashes.map(|hash| Extremes { hash, ..Extremes::default() }).collect();
        }
        self.numbers.push(number);
        if self.span() > u16::MAX.into() {
            self.columns.clear();
        }
        self.columns.iter_mut().try_for_each(|column| column.note(&segment))?;
        self.columns.retain(|column| !column.is_spoilt);
        Ok(())
    }

    fn span(&self) -> usize {
        let ends = self.numbers.first().zip(self.numbers.last());
        ends.map_or(0, |(first, last)| (last - first) as usize + 1)
    }

    /// Gives the offset of the grades, or 0 if they are not worth having.
    pub fn write(&self, out: &mut dyn Append) -> Result<u32> {
        let span = self.span();
        if self.columns.is_empty() || self.numbers.len() < LEAST_CHUNKS.max(span / 8) {
            return Ok(0);
        }
        let (first_chunk, columns) = (self.numbers[0], self.columns.len() as u16);
        let header = Header { first_chunk, chunks: span as u16, columns };
        let mut bytes = bytemuck::bytes_of(&header).to_vec();
        bytes.extend(self.columns.iter().flat_map(|column| column.hash.to_ne_bytes()));
        for column in &self.columns {
            for is_descending in [false, true] {
                let mut grades = vec![[0; 2]; span];
                for (number, grade) in self.numbers.iter().zip(column.grades(is_descending)?) {
                    grades[(number - first_chunk) as usize] = grade.to_le_bytes();
                }
                bytes.extend_from_slice(grades.as_flattened());
            }
        }
        Ok(Extent::append(out, &bytes)?.offset)
    }
}

impl Extremes {
    fn note(&mut self, segment: &Segment) -> Result<()> {
        let column = segment.column_by_hash(self.hash)?;
        self.is_spoilt |= column.has_nested();
        for code in [false, true].map(|is_descending| column.first_code(is_descending)) {
            match column.decode(code)? {
                // All containers sort alike.
                _ if code >= column.class(Class::Container).start => self.cells.push(tag::LIST),
                Cell::Stored(cell) if cell.len() > MAX_CELL_LEN => self.is_spoilt = true,
                cell => cell.append_to(&mut self.cells),
            }
            self.ends.push(self.cells.len());
        }
        Ok(())
    }

    fn grades(&self, is_descending: bool) -> Result<Vec<u16>> {
        let mut ranks = Vec::with_capacity(self.ends.len() / 2);
        for index in (usize::from(is_descending)..self.ends.len()).step_by(2) {
            let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
            ranks.push(Cell::Stored(&self.cells[start..self.ends[index]]).rank()?);
        }
        let (order, mut grades) =
            (sort_ranks(&ranks, is_descending, usize::MAX), vec![0; ranks.len()]);
        let ties = order.chunk_by(|&a, &b| ranks[a as usize] == ranks[b as usize]);
        for (grade, tied) in ties.enumerate() {
            tied.iter().for_each(|&base| grades[base as usize] = grade as u16);
        }
        Ok(grades)
    }
}
