//! Finds a CSV file's separator and its header, from its first rows.

use super::csv::Options;
use super::source::Source;
use crate::failure::Outcome;
use csv::{ByteRecord, ReaderBuilder};
use csv_nose::{SampleSize, Sniffer};

const SAMPLE_LEN: u64 = 256 << 10;
const SAMPLE_ROWS: usize = 100;
/// As in `Rome, Lazio, Italy`.
const MOST_PARTS_OF_A_CELL: usize = 3;
const MOST_TITLES: usize = 5;
const SEPARATORS: [u8; 4] = *b",;\t|";

pub struct Header {
    pub separator: u8,
    /// Where the header's row starts, or with `--columns` the first record's.
    pub offset: u64,
    /// The rows above it that are not empty.
    pub titles: usize,
}

pub fn reader(separator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(64 << 10);
    builder
}

fn filled(row: &ByteRecord) -> usize {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
}

fn rows_of(sample: &[u8], separator: u8, count: usize) -> Vec<ByteRecord> {
    let rows = reader(separator).from_reader(sample).into_byte_records().map_while(Result::ok);
    rows.filter(|row| filled(row) > 0).take(count).collect()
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

fn number_in(row: &ByteRecord) -> Option<&[u8]> {
    row.iter().map(<[u8]>::trim_ascii).find(|cell| {
        cell.iter().any(u8::is_ascii_digit)
            && cell.iter().all(|byte| byte.is_ascii_digit() || b"+-.,".contains(byte))
    })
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
    (records.iter().take(MOST_TITLES).any(|row| names_more(row) && number_in(row).is_none()))
        .then(|| "this may be a title and not the header; give --header-line".into())
}

/// Whether what looks like a title over a table may be a name over cells such as `Rossi, Mario`,
/// which a spreadsheet with another separator does not quote.
fn may_be_one_column(table: &[u8], separator: u8, rows: &[ByteRecord]) -> bool {
    let is_one_cell = |row: &ByteRecord| {
        let is_spaced = || row.iter().skip(1).all(|cell| cell.starts_with(b" "));
        row.len() <= MOST_PARTS_OF_A_CELL
            && number_in(row).is_none()
            && (separator != b',' || is_spaced())
    };
    separator != b'\t'
        && rows[0].len() == 1
        && !table.contains(&b'"')
        && rows.iter().all(is_one_cell)
}

/// With the wrong separator the header stays in one piece, or passes for a title while a record
/// takes its place, or the right one is left in every row.
fn is_convincing(sample: &[u8], separator: u8, rows: &[ByteRecord], titles: usize) -> bool {
    let (header, records) = (&rows[titles], &rows[titles + 1..]);
    if header.len() == 1 {
        return !header[0].iter().any(|byte| SEPARATORS.contains(byte));
    }
    // Names and decimals hold commas, so those prove nothing.
    let is_left_in_every_row = |other: u8| {
        let count = |row: &ByteRecord| row.as_slice().iter().filter(|&&byte| byte == other).count();
        ![separator, b','].contains(&other)
            && count(header) > 0
            && records.iter().all(|record| count(record) == count(header))
            && quotes_left(sample, other) <= quotes_left(sample, separator)
    };
    if SEPARATORS.into_iter().any(is_left_in_every_row) {
        return false;
    }
    let splits_a_title_too = |separator: u8| {
        let rows = rows_of(sample, separator, rows.len());
        let table = rows.get(titles - 1..).unwrap_or_default();
        first_full_row(&rows).is_some_and(|header| header < titles)
            && table.iter().all(|row| row.len() == table[0].len() && row.len() > 1)
    };
    let shares_a_value = |record: &ByteRecord| {
        record != header && record.iter().zip(header).any(|(a, b)| a == b && !a.is_empty())
    };
    let is_record = records.iter().any(shares_a_value) || records.iter().all(|row| row == header);
    titles == 0 || !(is_record || SEPARATORS.into_iter().any(splits_a_title_too))
}

/// A file of one column has no separator, and the sniffer then names a space or the like.
fn sniff(sample: &[u8]) -> u8 {
    let sniffed = Sniffer::new().sample_size(SampleSize::Records(SAMPLE_ROWS)).sniff_bytes(sample);
    let separator = sniffed.ok().map(|metadata| metadata.dialect.delimiter);
    let separator = separator.filter(|separator| SEPARATORS.contains(separator)).unwrap_or(b',');
    // In a short file the sniffer may take a character from inside quoted cells.
    let splits = |&other: &u8| {
        let rows = rows_of(sample, other, SAMPLE_ROWS);
        first_full_row(&rows).is_some_and(|header| rows[header].len() > 1)
    };
    let choices = [separator].into_iter().chain(SEPARATORS.into_iter().filter(splits));
    choices.min_by_key(|&choice| quotes_left(sample, choice)).unwrap_or(separator)
}

/// The wrong separator leaves the quotes around cells inside them.
fn quotes_left(sample: &[u8], separator: u8) -> usize {
    let rows = rows_of(sample, separator, SAMPLE_ROWS);
    rows.iter().flat_map(ByteRecord::as_slice).filter(|&&byte| byte == b'"').count()
}

/// A title fills a cell or two, whether or not a spreadsheet pads its row. A header fills most of
/// those that records usually do.
fn first_full_row(rows: &[ByteRecord]) -> Option<usize> {
    let mut widths: Vec<_> = rows.iter().map(filled).collect();
    widths.sort_unstable();
    let usual = *widths.get(widths.len() * 3 / 4)?;
    // pandas and R leave the name of their first column empty.
    let named = |row: &ByteRecord| filled(row) + usize::from(row.len() == 2 && row[0].is_empty());
    rows.iter().position(|row| named(row) * 2 > usual && row.len() >= usual)
}
