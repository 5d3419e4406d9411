//! Finds a CSV file's separator, and the signs that it is the wrong one.

use super::sample::{SAMPLE_ROWS, first_full_row, number_in, rows_of};
use csv::ByteRecord;
use csv_nose::{SampleSize, Sniffer};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// As in `Rome, Lazio, Italy`.
const MOST_PARTS_OF_A_CELL: usize = 3;

/// A file of one column has no separator, and the sniffer then names a space or the like.
pub fn sniff(sample: &[u8]) -> u8 {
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

/// With the wrong separator the header stays in one piece, or passes for a title while a record
/// takes its place, or the right one is left in every row.
pub fn is_convincing(sample: &[u8], separator: u8, rows: &[ByteRecord], titles: usize) -> bool {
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

/// Whether what looks like a title over a table may be a name over cells such as `Rossi, Mario`,
/// which a spreadsheet with another separator does not quote.
pub fn may_be_one_column(table: &[u8], separator: u8, rows: &[ByteRecord]) -> bool {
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
