//! A window that moves along a JSON file, so that only one record at a time is in memory.

use super::source::{LONGEST_RECORD, Source};
use crate::failure::{Failure, Outcome};
use serde::de::IgnoredAny;
use std::io::Read;

const STEP: usize = 256 << 10;

pub struct Tokens<'s> {
    source: &'s Source,
    text: Box<dyn Read + 's>,
    window: Vec<u8>,
    /// The window's offset in the text.
    start: u64,
    taken: usize,
}

impl<'s> Tokens<'s> {
    pub fn new(source: &'s Source, activity: &'static str) -> Outcome<Self> {
        let text = Box::new(source.text(activity)?);
        Ok(Self { source, text, window: Vec::new(), start: 0, taken: 0 })
    }

    fn offset(&self) -> u64 {
        self.start + self.taken as u64
    }

    pub fn fault(&self, cause: &str) -> Failure {
        self.source.fault_at(self.offset(), cause)
    }

    /// Answers false at the end of the text.
    fn read_more(&mut self) -> Outcome<bool> {
        self.window.drain(..self.taken);
        (self.start, self.taken) = (self.offset(), 0);
        let mut more = self.text.by_ref().take(self.window.len().max(STEP) as u64);
        Ok(more.read_to_end(&mut self.window).map_err(|cause| self.source.fault(cause))? > 0)
    }

    /// The next byte after any white space.
    pub fn peek(&mut self) -> Outcome<Option<u8>> {
        loop {
            self.taken = self.window.len() - self.window[self.taken..].trim_ascii_start().len();
            if self.taken < self.window.len() || !self.read_more()? {
                return Ok(self.window.get(self.taken).copied());
            }
        }
    }

    pub fn take(&mut self, mark: u8) -> Outcome<bool> {
        let is_next = self.peek()? == Some(mark);
        self.taken += usize::from(is_next);
        Ok(is_next)
    }

    /// One whole value, and its offset.
    pub fn value(&mut self) -> Outcome<(u64, &[u8])> {
        if self.peek()?.is_none() {
            return Err(self.fault("the file ends too early; it may have been cut short"));
        }
        loop {
            let rest = &self.window[self.taken..];
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            let (parsed, len, seen) = (values.next(), values.byte_offset(), rest.len());
            // Either outcome may be due to the window's edge.
            let is_whole = matches!(parsed, Some(Ok(_))) && len < seen;
            if !is_whole && seen < LONGEST_RECORD && self.read_more()? {
                continue;
            }
            if let Some(Err(cause)) = parsed {
                return Err(self.invalid(&cause, seen));
            }
            let offset = self.offset();
            self.taken += len;
            return Ok((offset, &self.window[self.taken - len..self.taken]));
        }
    }

    fn invalid(&self, cause: &serde_json::Error, seen: usize) -> Failure {
        if cause.is_eof() && seen >= LONGEST_RECORD {
            return self.fault("the value that starts here is over 64 MB long; split it");
        }
        // serde_json counts lines from the start of the value.
        let message = cause.to_string();
        let problem = message.rsplit_once(" at line ").map_or(message.as_str(), |parts| parts.0);
        let place = match (cause.line() as u64, self.source.line_at(self.offset())) {
            (2.., Ok(first)) => format!(" on line {}", first + cause.line() as u64 - 1),
            _ => String::new(),
        };
        let line = self.window[self.taken..]
            .split(|&byte| byte == b'\n')
            .nth(cause.line().saturating_sub(1));
        let rest = line.and_then(|line| line.get(cause.column().checked_sub(1)?..));
        let found = match rest.filter(|_| !cause.is_eof()) {
            Some(rest) => {
                format!(", at {:?}", String::from_utf8_lossy(&rest[..rest.len().min(20)]))
            }
            None => String::new(),
        };
        self.fault(&format!("invalid JSON: {problem}{place}{found}"))
    }

    /// Calls `item` at each item of the array, or each key of the object, that comes next.
    pub fn items(&mut self, mut item: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        let end = if self.take(b'{')? { b'}' } else { self.take(b'[').map(|_| b']')? };
        while !self.take(end)? {
            item(self)?;
            if !self.take(b',')? && self.peek()?.is_some_and(|next| next != end) {
                return Err(self.fault(&format!("invalid JSON: expected `,` or `{}`", end as char)));
            }
        }
        Ok(())
    }

    /// A key and its colon.
    pub fn key(&mut self) -> Outcome<String> {
        match (serde_json::from_slice(self.value()?.1), self.take(b':')?) {
            (Ok(key), true) => Ok(key),
            _ => Err(self.fault("invalid JSON: expected a key and `:`")),
        }
    }
}
