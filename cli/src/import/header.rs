//! Finds a CSV file's separator and its header, from its first rows.

use super::csv::Options;
use super::source::Source;
use crate::failure::Outcome;
use csv::{ByteRecord, ReaderBuilder};
use csv_nose::{SampleSize, Sniffer};

const SAMPLE_LEN: u64 = 256 << 10;
const SAMPLE_ROWS: usize = 100;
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
        if options.separator.is_none() && !is_convincing(&sample, judged, guessed_titles) {
            return Err(source.fault("its separator is unclear; give --separator"));
        }
        Ok(Self { separator, offset: offset(&rows[titles]), titles })
    }
}

/// With the wrong separator the header stays in one piece, or passes for a title while a record
/// takes its place.
fn is_convincing(sample: &[u8], rows: &[ByteRecord], titles: usize) -> bool {
    let (header, records) = (&rows[titles], &rows[titles + 1..]);
    if header.len() == 1 {
        return !header[0].iter().any(|byte| SEPARATORS.contains(byte));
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
    separator.filter(|separator| SEPARATORS.contains(separator)).unwrap_or(b',')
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
