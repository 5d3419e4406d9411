//! Searching text for a substring or a word, ignoring ASCII case.

use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Class;
use crate::lists::cell::text::is_word_character;
use crate::lists::chunk::Column;
use crate::lists::damaged;
use crate::lists::kernels::{Isa, Probe, prefetch};
use crate::value::string_head;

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

    /// The text entries of a table that match, found in one pass over all their bytes.
    pub fn entries(&self, column: &Column, matches: impl Fn(u64) -> Result<bool>) -> Result<Bits> {
        let (class, mut found) = (column.class(Class::Text), Bits::NONE);
        let (Some(probe), false) = (&self.probe, class.is_empty()) else { return Ok(found) };
        let offsets = &column.offsets()?[class.start as usize..=class.end as usize];
        let offset = |entry: usize| {
            offsets.get(entry).map_or(usize::MAX, |at| u32::from_ne_bytes(*at) as usize)
        };
        let start = offset(0);
        let padded = column.bytes(start..offset(offsets.len() - 1), Probe::SLACK)?;
        let (mut entry, mut unsure) = (0, Bits::NONE);
        Isa::best().search(padded, probe, |at| {
            while offset(entry + 8) <= start + at {
                entry += 8;
            }
            entry += (1..8).filter(|step| offset(entry + step) <= start + at).count();
            let place = offset(entry).wrapping_sub(start)..offset(entry + 1).wrapping_sub(start);
            let code = class.start as usize + entry;
            match padded
                .get(place.clone())
                .map(|cell| self.judge(cell, at.saturating_sub(place.start)))
            {
                Some(Verdict::Match) => found.add(code),
                Some(Verdict::Unsure) | None => unsure.add(code),
                Some(Verdict::NotHere) => {}
            }
        });
        found |= unsure.filter(|code| matches(code as u64))?;
        Ok(found)
    }

    /// Those rows of each table that match, for when they are few. Each step is a loop of its own,
    /// which fetches what the next will read, so that the cache misses overlap.
    pub fn rows(
        &self,
        tables: &[(Column, &Bits)],
        matches: impl Fn(&Column, u64) -> Result<bool>,
    ) -> Result<Vec<Candidate>> {
        let probe = self.probe.as_ref().ok_or_else(damaged)?;
        let (candidates, mut unsure) = Isa::best().enable(
            #[inline(always)]
            |_| Candidate::all_of(tables),
        )?;
        let mut texts = Vec::with_capacity(candidates.len());
        for candidate in &candidates {
            let text = tables[candidate.table()].0.padded(candidate.code.into())?;
            prefetch(&text.bytes[0]);
            prefetch(&text.bytes[63]);
            texts.push(text);
        }
        let (mut found, mut settled) = (Vec::with_capacity(64), usize::MAX);
        Isa::best().search_each(&texts, probe, |index, at| {
            match self.judge(texts[index].text(), at) {
                _ if index == settled => {}
                Verdict::NotHere => return,
                Verdict::Match => found.push(candidates[index]),
                Verdict::Unsure => unsure.push(candidates[index]),
            }
            settled = index;
        });
        for candidate in unsure {
            if matches(&tables[candidate.table()].0, candidate.code.into())? {
                found.push(candidate);
            }
        }
        Ok(found)
    }
}

/// A row of one of the tables that are searched together.
#[derive(Clone, Copy)]
pub struct Candidate {
    table: u32,
    row: u16,
    code: u16,
}

impl Candidate {
    /// The rows that hold text, and the others.
    #[inline(always)]
    fn all_of(tables: &[(Column, &Bits)]) -> Result<(Vec<Self>, Vec<Self>)> {
        let mut texts = Vec::with_capacity(tables.iter().map(|(_, rows)| rows.len()).sum());
        let mut others = Vec::new();
        for (table, (column, rows)) in (0..).zip(tables) {
            let (class, codes) = (column.class(Class::Text), column.reader());
            let offsets = column.adjacent_offsets();
            for row in rows.iter() {
                let code = codes.get(row)?;
                let candidate = Self { table, row: row as u16, code: code as u16 };
                offsets.get(code as usize).into_iter().for_each(prefetch);
                if class.contains(&code) { texts.push(candidate) } else { others.push(candidate) }
            }
        }
        Ok((texts, others))
    }

    pub fn table(self) -> usize {
        self.table as usize
    }

    pub fn row(self) -> usize {
        self.row.into()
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
