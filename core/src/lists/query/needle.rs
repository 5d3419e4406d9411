//! Searching text for a substring or a word, ignoring ASCII case.

use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Class;
use crate::lists::cell::text::is_word_character;
use crate::lists::chunk::Column;
use crate::lists::kernels::{Isa, Probe};
use crate::value::string_head;
use std::ops::Range;

/// A cell up to this long is copied whole with what follows it, which takes no call.
const SHORT: usize = 32;
/// Gathered cells are searched once they have this many bytes.
const GATHERED: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Needle {
    bytes: Box<[u8]>,
    probe: Option<Probe>,
    starts_word: bool,
    ends_word: bool,
    /// Finding it only shows that a cell is worth checking.
    is_hint: bool,
}

/// What to make of a place at which a cell's bytes resemble the needle.
enum Verdict {
    Match,
    NotHere,
    /// The cell is more than a string, so it has to be decoded.
    Unsure,
}

impl Needle {
    pub fn substring(folded: &[u8]) -> Self {
        let bytes = folded.to_ascii_lowercase().into_boxed_slice();
        Self {
            probe: Probe::new(&bytes),
            bytes,
            starts_word: false,
            ends_word: false,
            is_hint: false,
        }
    }

    pub fn hint(bytes: &[u8]) -> Self {
        Self { is_hint: true, ..Self::substring(bytes) }
    }

    /// One for each word, longest first since it is likely the rarest. The last may be a prefix.
    pub fn words(plain: &[u8]) -> Vec<Self> {
        let words =
            plain.utf8_chunks().flat_map(|chunk| chunk.valid().split(|c| !is_word_character(c)));
        let whole = |word: &str| Self {
            starts_word: true,
            ends_word: true,
            ..Self::substring(word.as_bytes())
        };
        let mut needles: Vec<Self> = words.filter(|word| !word.is_empty()).map(whole).collect();
        needles.iter_mut().rev().take(1).for_each(|last| last.ends_word = false);
        needles.sort_by_key(|needle| std::cmp::Reverse(needle.bytes.len()));
        needles
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        let Some(&first) = self.bytes.first() else { return true };
        let mut starts = memchr::memchr2_iter(first, first.to_ascii_uppercase(), text);
        starts.any(|at| self.is_spelt_at(text, at) && self.is_bounded_at(text, at))
    }

    #[inline(always)]
    fn is_spelt_at(&self, text: &[u8], at: usize) -> bool {
        let same =
            |text: &[u8]| text.iter().zip(&self.bytes).all(|(a, &b)| a.to_ascii_lowercase() == b);
        text.get(at..at + self.bytes.len()).is_some_and(same)
    }

    #[inline(always)]
    fn is_bounded_at(&self, text: &[u8], at: usize) -> bool {
        !(self.starts_word && ends_in_word(&text[..at])
            || self.ends_word && starts_in_word(&text[at + self.bytes.len()..]))
    }

    #[inline(always)]
    fn judge(&self, cell: &[u8], at: usize) -> Verdict {
        if !self.is_spelt_at(cell, at) {
            return Verdict::NotHere;
        }
        match string_head(cell).filter(|_| !self.is_hint) {
            Some((_, head, _)) if at >= head && self.is_bounded_at(&cell[head..], at - head) => {
                Verdict::Match
            }
            Some(_) => Verdict::NotHere,
            None => Verdict::Unsure,
        }
    }

    /// Visits the cells that match, and with `false` those that have to be decoded to tell. They
    /// lie one after another in `padded`, which starts at the first of `offsets`.
    fn search(&self, padded: &[u8], offsets: &[[u8; 4]], visit: &mut dyn FnMut(usize, bool)) {
        let Some(probe) = &self.probe else { return };
        let offset = |index: usize| {
            offsets.get(index).map_or(usize::MAX, |at| u32::from_ne_bytes(*at) as usize)
        };
        let (start, mut index, mut visited) = (offset(0), 0, usize::MAX);
        Isa::best().search(padded, probe, |at| {
            while offset(index + 8) <= start + at {
                index += 8;
            }
            index += (1..8).filter(|step| offset(index + step) <= start + at).count();
            let place = offset(index).wrapping_sub(start)..offset(index + 1).wrapping_sub(start);
            let Some(cell) = padded.get(place.clone()).filter(|_| index != visited) else { return };
            match self.judge(cell, at.saturating_sub(place.start)) {
                Verdict::NotHere => return,
                verdict => visit(index, matches!(verdict, Verdict::Match)),
            }
            visited = index;
        });
    }

    /// The text entries of a table that match, found in one pass over all their bytes.
    pub fn entries(&self, column: &Column, matches: impl Fn(u64) -> Result<bool>) -> Result<Bits> {
        let class = column.class(Class::Text);
        let (mut found, mut unsure) = (Bits::NONE, Bits::NONE);
        if class.is_empty() {
            return Ok(found);
        }
        let offsets = &column.offsets()?[class.start as usize..=class.end as usize];
        let [start, end] =
            [0, offsets.len() - 1].map(|at| u32::from_ne_bytes(offsets[at]) as usize);
        self.search(column.bytes(start..end, Probe::SLACK)?, offsets, &mut |index, is_sure| {
            if is_sure { &mut found } else { &mut unsure }.add(class.start as usize + index);
        });
        found |= unsure.filter(|code| matches(code as u64))?;
        Ok(found)
    }

    /// Those rows of each table that match, for when they are few. Their cells are gathered first,
    /// in steps that are each a short loop, so that the cache misses overlap.
    pub fn rows(
        &self,
        tables: &[(Column, &Bits)],
        matches: impl Fn(&Column, u64) -> Result<bool>,
    ) -> Result<Vec<Candidate>> {
        let candidates = Candidate::list(tables);
        let column = |candidate: u32| &tables[Candidate(candidate).table()].0;
        let code = |candidate: u32| column(candidate).code(Candidate(candidate).row());
        let (mut places, mut unsure) = (vec![[0; 2]; candidates.len()], Vec::new());
        for (place, &candidate) in places.iter_mut().zip(&candidates) {
            match code(candidate)? {
                code if column(candidate).class(Class::Text).contains(&code) => {
                    let Range { start, end } = column(candidate).place(code)?;
                    *place = [start as u32, end as u32];
                }
                _ => unsure.push(candidate),
            }
        }
        let mut found = Vec::with_capacity(candidates.len());
        let mut cells = Vec::with_capacity((SHORT * places.len()).min(GATHERED) + Probe::SLACK);
        let mut offsets = Vec::with_capacity(places.len() + 1);
        let mut rest = 0..candidates.len();
        while !rest.is_empty() {
            let batch = &candidates[rest.start..];
            while cells.len() < GATHERED
                && let Some(index) = rest.next()
            {
                let [start, end] = places[index].map(|at| at as usize);
                let (padded, at) =
                    (column(candidates[index]).bytes(start..end, SHORT)?, cells.len());
                offsets.push((at as u32).to_ne_bytes());
                match padded.len() <= 2 * SHORT {
                    true => cells.extend_from_slice(&padded[..SHORT]),
                    false => cells.extend_from_slice(padded),
                }
                cells.truncate(at + padded.len() - SHORT);
            }
            offsets.push((cells.len() as u32).to_ne_bytes());
            cells.extend_from_slice(&[0; Probe::SLACK]);
            self.search(&cells, &offsets, &mut |index, is_sure| {
                if is_sure { &mut found } else { &mut unsure }.extend(batch.get(index));
            });
            cells.clear();
            offsets.clear();
        }
        for candidate in unsure {
            if matches(column(candidate), code(candidate)?)? {
                found.push(candidate);
            }
        }
        Ok(found.into_iter().map(Candidate).collect())
    }
}

/// A row of one of the tables that are searched together.
#[derive(Clone, Copy)]
pub struct Candidate(u32);

impl Candidate {
    fn list(tables: &[(Column, &Bits)]) -> Vec<u32> {
        Isa::best().enable(
            #[inline(always)]
            || {
                let mut listed =
                    vec![0; tables.iter().map(|(_, rows)| rows.len()).sum::<usize>() + 2];
                let mut len = 0;
                for (table, (_, rows)) in tables.iter().enumerate() {
                    len += rows.list((table * Bits::CAPACITY) as u32, &mut listed[len..]);
                }
                listed.truncate(len);
                listed
            },
        )
    }

    pub fn table(self) -> usize {
        self.0 as usize / Bits::CAPACITY
    }

    pub fn row(self) -> usize {
        self.0 as usize % Bits::CAPACITY
    }
}

#[inline]
fn ends_in_word(text: &[u8]) -> bool {
    match text.last() {
        Some(0x80..) => {
            let last = text[text.len().saturating_sub(4)..].utf8_chunks().last();
            last.is_some_and(|last| {
                last.invalid().is_empty() && last.valid().ends_with(is_word_character)
            })
        }
        last => last.is_some_and(u8::is_ascii_alphanumeric),
    }
}

#[inline]
fn starts_in_word(text: &[u8]) -> bool {
    match text.first() {
        Some(0x80..) => {
            let first = text[..text.len().min(4)].utf8_chunks().next();
            first.is_some_and(|first| first.valid().starts_with(is_word_character))
        }
        first => first.is_some_and(u8::is_ascii_alphanumeric),
    }
}
