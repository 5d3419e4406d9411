//! Looking at a CSV file's first rows.

use csv::{ByteRecord, ReaderBuilder};

pub const SAMPLE_ROWS: usize = 100;

pub fn reader(separator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(64 << 10);
    builder
}

fn filled(row: &ByteRecord) -> usize {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
}

pub fn rows_of(sample: &[u8], separator: u8, count: usize) -> Vec<ByteRecord> {
    let rows = reader(separator).from_reader(sample).into_byte_records().map_while(Result::ok);
    rows.filter(|row| filled(row) > 0).take(count).collect()
}

/// A title fills a cell or two, whether or not a spreadsheet pads its row. A header fills most of
/// those that records usually do.
pub fn first_full_row(rows: &[ByteRecord]) -> Option<usize> {
    let mut widths: Vec<_> = rows.iter().map(filled).collect();
    widths.sort_unstable();
    let usual = *widths.get(widths.len() * 3 / 4)?;
    // pandas and R leave the name of their first column empty.
    let named = |row: &ByteRecord| filled(row) + usize::from(row.len() == 2 && row[0].is_empty());
    rows.iter().position(|row| named(row) * 2 > usual && row.len() >= usual)
}

pub fn number_in(row: &ByteRecord) -> Option<&[u8]> {
    row.iter().map(<[u8]>::trim_ascii).find(|cell| {
        cell.iter().any(u8::is_ascii_digit)
            && cell.iter().all(|byte| byte.is_ascii_digit() || b"+-.,".contains(byte))
    })
}
