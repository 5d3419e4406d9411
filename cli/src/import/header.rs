//! Finds a CSV file's header, from its first rows.

use super::csv::Options;
use super::sample::{SAMPLE_ROWS, first_full_row, number_in, rows_of};
use super::separator::{is_convincing, may_be_one_column, sniff};
use super::source::Source;
use crate::failure::Outcome;
use csv::ByteRecord;

const SAMPLE_LEN: u64 = 256 << 10;
const MOST_TITLES: usize = 5;

pub struct Header {
    pub separator: u8,
    /// Where the header's row starts, or with `--columns` the first record's.
    pub offset: u64,
    /// The rows above it that are not empty.
    pub titles: usize,
}

impl Header {
    pub fn find(source: &Source, options: &Options) -> Outcome<Self> {
        let sample = source.sample(SAMPLE_LEN)?;
        let separator = options.separator.unwrap_or_else(|| sniff(&sample));
        let rows =
            rows_of(&sample, separator, SAMPLE_ROWS + options.header_line.unwrap_or(0) as usize);
        let offset = |row: &ByteRecord| row.position().map_or(0, csv::Position::byte);
        let titles = match options.header_line {
            Some(line) => {
                rows.iter().position(|row| source.line_at(offset(row)).is_ok_and(|at| at >= line))
            }
            None if !options.columns.is_empty() => Some(0),
            None => first_full_row(&rows),
        };
        let Some(titles) = titles.filter(|titles| *titles < rows.len()) else {
            return Err(source.fault("it has no header; give --header-line or --columns"));
        };
        let (judged, guessed_titles) =
            if options.header_line.is_some() { (&rows[titles..], 0) } else { (&rows[..], titles) };
        if options.separator.is_none() && !is_convincing(&sample, separator, judged, guessed_titles)
        {
            return Err(source.fault("its separator is unclear; give --separator"));
        }
        let is_guessed = options.header_line.is_none() && options.columns.is_empty();
        let (header, records) = (&rows[titles], &rows[titles + 1..]);
        if let Some(doubt) = doubt_about(header, records).filter(|_| is_guessed) {
            return Err(source.fault_at(offset(header), doubt));
        }
        if is_guessed
            && options.separator.is_none()
            && titles == 1
            && may_be_one_column(&sample[offset(header) as usize..], separator, &rows)
            && source.line_at(offset(header))? == source.line_at(offset(&rows[0]))? + 1
        {
            let message = format!(
                "this may be the header, or a record in a file of one column; give --separator '{}' \
                 for the first, or --separator tab for the second",
                char::from(separator)
            );
            return Err(source.fault_at(offset(header), message));
        }
        Ok(Self { separator, offset: offset(&rows[titles]), titles })
    }
}

/// Taking a record for the header would lose it, and taking a title would make a record of the names.
fn doubt_about(header: &ByteRecord, records: &[ByteRecord]) -> Option<String> {
    if let Some(number) = number_in(header) {
        return Some(format!(
            "this looks like a record and not a header, for it holds {}; name the columns \
             with --columns, or the header's line with --header-line",
            number.escape_ascii()
        ));
    }
    let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
    let names_more = |row: &ByteRecord| {
        row.iter().zip(header).skip(1).any(|(below, name)| is_blank(name) && !is_blank(below))
    };
    let is_titled =
        records.iter().take(MOST_TITLES).any(|row| names_more(row) && number_in(row).is_none());
    // A title in the second of two columns looks like the header that pandas writes.
    let is_over_names = header.len() == 2
        && is_blank(&header[0])
        && matches!(records, [names, record, ..] if number_in(names).is_none() && number_in(record).is_some());
    (is_titled || is_over_names)
        .then(|| "this may be a title and not the header; give --header-line".into())
}
