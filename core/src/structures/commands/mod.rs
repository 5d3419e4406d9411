//! What each command does, one file for each of Redis's groups.
//!
//! A command checks all that Redis checks, in Redis's order, before it changes anything: inside a
//! transaction its error undoes nothing. The table has checked the number of arguments.

pub mod algebra;
pub mod bitfield;
pub mod bitmaps;
pub mod hashes;
pub mod hyperloglog;
pub mod keys;
pub mod lists;
pub mod pops;
pub mod ranges;
pub mod samples;
pub mod scans;
pub mod server;
pub mod sets;
pub mod sorted_sets;
pub mod strings;

use super::db::{Db, Key};
use super::errors::syntax;
use super::reply::Reply;
use super::stored::Stored;
use crate::Result;

pub type Arguments<'a> = &'a [&'a [u8]];

/// One run of a command.
pub struct Call<'a, 'r> {
    pub db: &'a mut Db<'r>,
    pub name: &'static str,
    pub args: Arguments<'a>,
    pub reply: &'a mut Reply,
}

impl<'a> Call<'a, '_> {
    /// The key that an argument names.
    #[inline(always)]
    fn key(&self, index: usize) -> Result<Key<'a>> {
        Ok(self.db.find(self.args[index])?)
    }

    #[inline(always)]
    fn ok(&mut self) -> Result<()> {
        self.reply.push_ok();
        Ok(())
    }

    #[inline(always)]
    fn integer(&mut self, number: i64) -> Result<()> {
        self.reply.push_integer(number);
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, count: impl Into<usize>) -> Result<()> {
        self.reply.push_count(count);
        Ok(())
    }

    #[inline(always)]
    fn text(&mut self, stored: Option<Stored>) -> Result<()> {
        Ok(self.reply.push_optional(&self.db.heap, stored)?)
    }

    fn bulk(&mut self, bytes: &[u8]) -> Result<()> {
        self.reply.push_bulk(bytes);
        Ok(())
    }

    fn nil_array(&mut self) -> Result<()> {
        self.reply.push_nil_array();
        Ok(())
    }
}

/// Whether an argument is this lower-case word, in any case.
#[inline(always)]
pub fn is(argument: &[u8], word: &str) -> bool {
    argument.eq_ignore_ascii_case(word.as_bytes())
}

/// Which of `words` an argument is.
fn one_of(argument: &[u8], words: &[&str]) -> Result<usize> {
    words.iter().position(|word| is(argument, word)).ok_or_else(syntax)
}

/// Reads the options at the end of a command.
struct Options<'a>(Arguments<'a>);

impl<'a> Options<'a> {
    /// Takes the next argument if it is `word` and at least `values` follow it.
    fn take(&mut self, word: &str, values: usize) -> Option<Arguments<'a>> {
        let (taken, rest) =
            self.0.split_at_checked(values + 1).filter(|(taken, _)| is(taken[0], word))?;
        self.0 = rest;
        Some(&taken[1..])
    }

    fn flag(&mut self, word: &str) -> bool {
        self.take(word, 0).is_some()
    }

    fn value(&mut self, word: &str) -> Option<&'a [u8]> {
        self.take(word, 1).map(|values| values[0])
    }

    fn remain(&self) -> bool {
        !self.0.is_empty()
    }
}
