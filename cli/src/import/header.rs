//! Finds a CSV file's separator and its header, from its first rows.

use super::csv::Options;
use super::source::Source;
use crate::failure::Outcome;
use csv::{ByteRecord, ReaderBuilder};
use csv_nose::{SampleSize, Sniffer};

const SAMPLE_LEN: u64 = 256 << 10;
const SAMPLE_ROWS: usize = 100;
/// As in `Rome, Lazio, Italy`, which a spreadsheet that separates by semicolons does not quote.
const MOST_PARTS_OF_A_NAME: usize = 3;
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
        if options.header_line.is_none() && options.columns.is_empty() {
            let is_right_below = |title| {
                let [title, header] = [title, &rows[titles]].map(|row| source.line_at(offset(row)));
                title.is_ok_and(|title| header.is_ok_and(|header| header == title + 1))
            };
            let lone_title = rows.first().filter(|title| titles == 1 && is_right_below(title));
            let lone_title =
                lone_title.filter(|_| options.separator.is_none() && separator == b',');
            if let Some(doubt) = doubt_about(&rows[titles], &rows[titles + 1..], lone_title) {
                return Err(source.fault_at(offset(&rows[titles]), doubt));
            }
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
fn doubt_about(
    header: &ByteRecord,
    records: &[ByteRecord],
    lone_title: Option<&ByteRecord>,
) -> Option<String> {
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
    if records.iter().take(MOST_TITLES).any(|row| names_more(row) && number_in(row).is_none()) {
        return Some("this may be a title and not the header; give --header-line".into());
    }
    let may_be_one_column = lone_title.is_some_and(|title| title.len() == 1)
        && header.len() <= MOST_PARTS_OF_A_NAME
        && records.iter().all(|record| number_in(record).is_none());
    may_be_one_column.then(|| {
        "this may be the header, or a record in a file of one column; give --separator , for the \
         first, or --separator tab for the second"
            .into()
    })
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
            && !leaves_quotes(sample, other)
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
    if !leaves_quotes(sample, separator) {
        return separator;
    }
    // In a short file the sniffer may take a character from inside quoted cells.
    let splits = |other| rows_of(sample, other, 1).iter().any(|row| row.len() > 1);
    let fits = |&other: &u8| splits(other) && !leaves_quotes(sample, other);
    SEPARATORS.into_iter().find(fits).unwrap_or(separator)
}

fn leaves_quotes(sample: &[u8], separator: u8) -> bool {
    rows_of(sample, separator, SAMPLE_ROWS).iter().any(|row| row.as_slice().contains(&b'"'))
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
