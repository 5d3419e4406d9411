//! Records in CSV. One pass checks the rows and settles each column's type, and a second encodes.

use super::column::{Evidence, Type};
use super::number::Mark;
use super::rows::{Rows, cells};
use super::source::Source;
use crate::escape;
use crate::failure::Outcome;
use crate::output::counted;
use clap::Args;
use csv::StringRecord;
use larder::value::{Key, StringKind, Writer};
use std::collections::HashSet;

#[derive(Args, Default, PartialEq)]
#[group(id = "csv")]
#[command(next_help_heading = "CSV")]
pub struct Options {
    /// The character between fields, or `tab` [default: , ; | or tab, as the file shows]
    #[arg(long, value_name = "CHARACTER", value_parser = parse_separator)]
    pub separator: Option<u8>,
    /// The line that names the columns [default: the first below any title]
    #[arg(long, value_name = "LINE", value_parser = clap::value_parser!(u64).range(1..=1000))]
    pub header_line: Option<u64>,
    /// The columns' names, for a file with no header
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "header_line")]
    pub columns: Vec<String>,
    /// Leave out this many rows at the end, such as totals
    #[arg(long, value_name = "ROWS")]
    pub skip_last: Option<usize>,
    /// Columns to keep as text although they look like numbers
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    text: Vec<String>,
    /// The decimal mark, where the file leaves it unclear
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
}

fn parse_separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[separator] if !b"\"\r\n".contains(&separator) => Ok(separator),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

struct Column {
    index: usize,
    name: String,
    kind: Type,
}

pub struct Table<'s> {
    source: &'s Source,
    rows: Rows<'s>,
    /// The header's cells.
    heading: Vec<String>,
    columns: Vec<Column>,
}

impl<'s> Table<'s> {
    pub fn examine(source: &'s Source, options: &Options) -> Outcome<Self> {
        let rows = Rows::find(source, options)?;
        let mut table = Self { source, rows, heading: Vec::new(), columns: Vec::new() };
        let (mut names, mut evidence, mut totals) = (options.columns.clone(), Vec::new(), None);
        table.rows.each("checking", |row, offset| {
            if names.is_empty() {
                names = cells(row).map(String::from).collect();
                return Ok(());
            }
            if !cells(row).eq(&names) {
                check_width(row, &names).map_err(|cause| source.fault_at(offset, cause))?;
                evidence.resize_with(names.len(), Evidence::default);
                evidence.iter_mut().zip(cells(row)).for_each(|(seen, cell)| seen.add(cell, offset));
                totals = is_totals(row).then_some(offset);
            }
            Ok(())
        })?;
        if let (Some(offset), None) = (totals, options.skip_last) {
            let message =
                "this looks like a row of totals; give --skip-last 1, or --skip-last 0 to keep it";
            return Err(source.fault_at(offset, message));
        }
        evidence.resize_with(names.len(), Evidence::default);
        table.heading = names;
        table.settle_columns(&evidence, options)?;
        Ok(table)
    }

    fn settle_columns(&mut self, evidence: &[Evidence], options: &Options) -> Outcome {
        let separator = self.rows.header.separator;
        let mut marks = evidence.iter().filter_map(|seen| seen.mark(separator));
        let usual = marks.next().filter(|first| marks.all(|mark| mark == *first));
        let mut taken = HashSet::new();
        for (index, (name, seen)) in self.heading.iter().zip(evidence).enumerate() {
            let name = match name.as_str() {
                "" if !seen.is_filled => continue,
                "" => format!("column_{}", index + 1),
                name => name.to_owned(),
            };
            if !taken.insert(name.clone()) {
                let message = format!("two columns are called {name:?}; rename one");
                return Err(self.source.fault_at(self.rows.header.offset, message));
            }
            self.columns.push(Column { index, name, kind: Type::Text });
        }
        let texts: Vec<_> = options
            .text
            .iter()
            .map(|name| self.column("--text", name).map(|column| column.index))
            .collect::<Outcome<_>>()?;
        for column in self.columns.iter_mut().filter(|column| !texts.contains(&column.index)) {
            let (seen, name) = (&evidence[column.index], &column.name);
            column.kind = seen.decide(separator, options.decimal, usual).ok_or_else(|| {
                let (offset, cell) = seen.example.clone().unwrap_or_default();
                let message = format!(
                    "{cell:?} in the column {name:?} can be read in more than one way; give \
                     --decimal point, --decimal comma or --text {name:?}"
                );
                self.source.fault_at(offset, message)
            })?;
        }
        Ok(())
    }

    /// The column called `name`, in any letter case if none is exactly so.
    fn column(&self, option: &str, name: &str) -> Outcome<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        let alike = |column: &&Column| column.name.to_lowercase() == name.to_lowercase();
        exact.or_else(|| self.columns.iter().find(alike)).ok_or_else(|| {
            let names = self.names().collect::<Vec<_>>().join(", ");
            let message = format!("{option} names {name:?}, and the columns are {names}");
            self.source.fault_at(self.rows.header.offset, message)
        })
    }

    pub fn id_column(&self, name: &[u8]) -> Outcome<Vec<u8>> {
        Ok(self.column("--id", &String::from_utf8_lossy(name))?.name.clone().into())
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn read(&self, mut push: impl FnMut(&[u8]) -> larder::Result<()>) -> Outcome {
        let mut writer = Writer::new();
        let mut encode = |row: &StringRecord| {
            writer.reset(Writer::MAX_LEN);
            writer.shaped_map(
                self.names().map(|name| Key::String(StringKind::Utf8, name.as_bytes())),
            )?;
            for column in &self.columns {
                column.kind.write(row.get(column.index).unwrap_or_default().trim(), &mut writer);
            }
            push(writer.finish()?)
        };
        self.rows.each("importing", |row, offset| {
            // Files that were joined repeat their header.
            if cells(row).eq(&self.heading) {
                return Ok(());
            }
            encode(row).map_err(|error| self.source.fault_at(offset, error))
        })
    }

    /// What was decided for the user.
    pub fn note(&self) -> String {
        let mut note = match self.rows.header.titles as u64 {
            0 => String::new(),
            rows => format!(" Skipped {} above the header.", counted(rows, "row", "rows")),
        };
        for label in ["Numbers", "Booleans", "Text"] {
            let alike = self.columns.iter().filter(|column| match column.kind {
                Type::Number(_) => label == "Numbers",
                Type::Boolean => label == "Booleans",
                Type::Text => label == "Text",
            });
            let names: Vec<_> = alike.map(|column| escape::word(column.name.as_bytes())).collect();
            if !names.is_empty() {
                note += &format!("\n{label}: {}", names.join(", "));
            }
        }
        note
    }
}

fn is_totals(row: &StringRecord) -> bool {
    let label = cells(row).find(|cell| !cell.is_empty()).unwrap_or_default().trim_end_matches(':');
    ["total", "totals", "grand total", "sum"].iter().any(|word| word.eq_ignore_ascii_case(label))
}

/// Empty cells at the end of the header or of a row do not count.
fn check_width(row: &StringRecord, names: &[String]) -> Result<(), String> {
    let lacks_cells = names.iter().skip(row.len()).any(|name| !name.is_empty());
    let advice = match cells(row).skip(names.len()).any(|cell| !cell.is_empty()) {
        true => "put quotes around a field that holds the separator",
        false if lacks_cells => "complete the row, or leave out a footer with --skip-last",
        false => return Ok(()),
    };
    let fields = counted(row.len() as u64, "field", "fields");
    Err(format!("this row has {fields}, and the header has {}; {advice}", names.len()))
}
