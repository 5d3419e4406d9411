//! A CSV file's rows, from its header down.

use super::csv::Options;
use super::header::Header;
use super::sample;
use super::source::{LONGEST_RECORD, NOT_TEXT, Source};
use crate::failure::Outcome;
use csv::StringRecord;
use std::collections::VecDeque;
use std::io::Read;

/// Follows the text. The parser takes an unclosed quote in its stride, and then swallows this row.
const END: &str = "\n\0end";

/// Each column takes memory of its own, whatever it holds.
const MOST_FIELDS: usize = 100_000;

pub struct Rows<'s> {
    source: &'s Source,
    pub header: Header,
    /// Where the rows that `--skip-last` leaves out start.
    footer_offset: u64,
}

impl<'s> Rows<'s> {
    pub fn find(source: &'s Source, options: &Options) -> Outcome<Self> {
        let mut rows =
            Self { source, header: Header::find(source, options)?, footer_offset: u64::MAX };
        if let Some(count @ 1..) = options.skip_last {
            let mut last = VecDeque::new();
            rows.each("checking", |_, offset| {
                last.truncate(count - 1);
                last.push_front(offset);
                Ok(())
            })?;
            rows.footer_offset =
                last.back().map_or(u64::MAX, |&offset| offset.max(rows.header.offset + 1));
        }
        Ok(rows)
    }

    /// Visits each row that holds something, with its offset.
    pub fn each(
        &self,
        activity: &'static str,
        mut visit: impl FnMut(&StringRecord, u64) -> Outcome,
    ) -> Outcome {
        let text = self.source.text(activity)?.chain(END.as_bytes()).take(0);
        let mut reader = sample::reader(self.header.separator).has_headers(true).from_reader(text);
        // Given a header, the parser takes every row as a record, and keeps no copies of the first.
        reader.set_headers(StringRecord::new());
        let mut row = StringRecord::new();
        loop {
            let offset = reader.position().byte();
            reader.get_mut().set_limit(LONGEST_RECORD as u64);
            let read = reader.read_record(&mut row);
            let is_cut = reader.get_ref().limit() == 0;
            let problem = match read {
                Ok(_) if row.as_slice() == &END[1..] || offset >= self.footer_offset => {
                    return Ok(());
                }
                _ if is_cut => "this row is over 64 MB long; look for a quote that is not closed",
                _ if row.len() > MOST_FIELDS => {
                    "this row has over 100,000 fields; check that its lines end"
                }
                Ok(more) if !more || row.as_slice().ends_with(END) => "a quote is never closed",
                Ok(_) if offset < self.header.offset || cells(&row).all(str::is_empty) => continue,
                Ok(_) => {
                    visit(&row, offset)?;
                    continue;
                }
                Err(cause) if cause.is_io_error() => return Err(self.source.fault(cause)),
                Err(_) => NOT_TEXT,
            };
            return Err(self.source.fault_at(offset, problem));
        }
    }
}

pub fn cells(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(str::trim)
}
