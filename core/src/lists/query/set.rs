//! The operands of `=` and `IN`, arranged so that a value or a column can be checked against many.

use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Class, Number, Rank, Value};
use crate::lists::chunk::Column;
use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

/// Up to this many numbers are each scanned for. More are looked up by the low bits of their codes.
const FEW_NUMBERS: usize = 3;

/// Each list is sorted. [`Value::equals`] says what must equal what.
#[derive(Clone, Debug, Default)]
pub struct Set {
    has_null: bool,
    booleans: [bool; 2],
    /// With whether it was given as a number, and so equals numeric strings too.
    numbers: Vec<(Number, bool)>,
    /// With whether it was given as a time, and so equals ISO 8601 strings too.
    instants: Vec<(i64, bool)>,
    texts: Vec<OwnedText>,
}

#[derive(Debug)]
struct OwnedText {
    bytes: Box<[u8]>,
    /// The form without case or accents, where it differs.
    plain: Option<Box<[u8]>>,
    /// Its code in the last table. A list's tables are much alike, so the next search starts there.
    last_code: AtomicU16,
}

impl OwnedText {
    fn new(bytes: &[u8], plain: &[u8]) -> Self {
        let plain = (plain != bytes).then(|| plain.into());
        Self { bytes: bytes.into(), plain, last_code: u16::MAX.into() }
    }

    fn plain(&self) -> &[u8] {
        self.plain.as_ref().unwrap_or(&self.bytes)
    }

    fn codes(&self, column: &Column) -> Result<Range<u64>> {
        let rank = Rank::of_text(&self.bytes, self.plain());
        let codes = column.bounds_near(&rank, self.last_code.load(Relaxed).into())?;
        self.last_code.store(codes.start as u16, Relaxed);
        Ok(codes)
    }
}

impl Clone for OwnedText {
    fn clone(&self) -> Self {
        Self::new(&self.bytes, self.plain())
    }
}

fn has<T: Ord + Copy>(sorted: &[(T, bool)], value: T, must_be_typed: bool) -> bool {
    let found = sorted.binary_search_by_key(&value, |&(value, _)| value);
    found.is_ok_and(|index| sorted[index].1 || !must_be_typed)
}

fn arrange<T: Ord + Copy>(values: &mut Vec<(T, bool)>) {
    values.sort_unstable_by_key(|&(value, is_typed)| (value, !is_typed));
    values.dedup_by_key(|&mut (value, _)| value);
}

impl Set {
    pub fn new(values: &[Value]) -> Self {
        let mut set = Self::default();
        for &value in values {
            set.has_null |= matches!(value, Value::Null);
            for flag in [false, true] {
                set.booleans[usize::from(flag)] |= value.equals(Value::Bool(flag));
            }
            set.numbers.extend(value.number().map(|n| (n, matches!(value, Value::Number(_)))));
            set.instants
                .extend(value.instant().map(|time| (time, matches!(value, Value::Instant(_)))));
            match value {
                Value::Text(text) => set.texts.push(OwnedText::new(text.bytes, text.plain())),
                Value::Bool(flag) => {
                    set.numbers.push((Number::Integer(flag.into()), false));
                    let digit = [b'0' + u8::from(flag)];
                    set.texts.push(OwnedText::new(&digit, &digit));
                }
                _ => {}
            }
        }
        arrange(&mut set.numbers);
        arrange(&mut set.instants);
        set.texts.sort_unstable_by(|a, b| a.bytes.cmp(&b.bytes));
        set
    }

    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        match value {
            Value::Null => self.has_null,
            Value::Bool(flag) => self.booleans[usize::from(flag)],
            Value::Number(number) => has(&self.numbers, number, false),
            Value::Instant(time) => has(&self.instants, time, false),
            Value::Text(text) => {
                self.texts.binary_search_by(|member| (*member.bytes).cmp(text.bytes)).is_ok()
                    || !self.numbers.is_empty()
                        && value.number().is_some_and(|n| has(&self.numbers, n, true))
                    || !self.instants.is_empty()
                        && value.instant().is_some_and(|time| has(&self.instants, time, true))
            }
            _ => false,
        }
    }

    /// The one member that a column of numbers can have, if there is just one.
    #[inline(always)]
    pub fn only_number(&self) -> Option<Number> {
        match self.numbers[..] {
            [(number, _)] if !self.has_null => Some(number),
            _ => None,
        }
    }

    /// The rows that a column of numbers has in the set.
    pub fn rows_of_numbers(&self, column: &Column, rows: &Bits) -> Result<Bits> {
        let nulls = if self.has_null { column.class(Class::Null) } else { 0..0 };
        let mut found = column.rows_in(nulls, rows)?;
        let codes = |&(number, _): &(Number, bool)| column.rounding_to(number);
        if self.numbers.len() <= FEW_NUMBERS {
            for number in &self.numbers {
                found |= column.rows_in(codes(number)?, rows)?;
            }
            return Ok(found);
        }
        let mut low_bits = Bits::NONE;
        // A set too large for the bits to tell anything leaves each row to be looked up.
        if self.numbers.len() > 4 * Bits::CAPACITY {
            low_bits = Bits::first(Bits::CAPACITY);
        } else {
            for number in &self.numbers {
                codes(number)
                    .map(|codes| low_bits.add_if(codes.start as usize, !codes.is_empty()))?;
            }
        }
        let likely = column.rows_among(&low_bits, rows)?;
        found |= match column.end() <= Bits::CAPACITY as u64
            && self.numbers.len() <= 4 * Bits::CAPACITY
        {
            true => likely,
            false => likely
                .filter(|row| Ok::<_, crate::Error>(self.contains(column.cell(row)?.value()?)))?,
        };
        Ok(found)
    }

    /// Whether [`Set::entries`] beats checking each of this many rows or entries.
    pub fn is_quicker_to_look_up(&self, rows: u64, entries: u64) -> bool {
        let searches = (self.numbers.len() + self.instants.len() + self.texts.len()) as u64;
        // A time equals strings that sort far from it.
        searches * 8 <= rows.min(entries) && !self.instants.iter().any(|&(_, is_typed)| is_typed)
    }

    /// The entries of a table that are in the set, found by searching for each member.
    pub fn entries(&self, column: &Column) -> Result<Bits> {
        let long = self.texts.iter().filter_map(|text| Rank::of_long_integer(&text.bytes));
        let instants = self.instants.iter().map(|&(time, _)| Rank::Instant(time));
        let mut entries = Bits::NONE;
        for text in &self.texts {
            text.codes(column)?.for_each(|code| entries.add(code as usize));
        }
        let mut check = |codes: Range<u64>| {
            { codes }.try_for_each(|code| {
                column
                    .decode(code)?
                    .value()
                    .map(|value| entries.add_if(code as usize, self.contains(value)))
            })
        };
        check(0..column.class(Class::Bool).end)?;
        for &(number, is_typed) in &self.numbers {
            let exact = || column.bounds(&Rank::of_number(number));
            check(if is_typed { column.rounding_to(number)? } else { exact()? })?;
        }
        long.chain(instants).try_for_each(|rank| check(column.bounds(&rank)?))?;
        Ok(entries)
    }
}
