//! `larder list import`: a file's records become a list, or the old list stays.

mod column;
mod csv;
mod header;
mod json;
mod number;
mod rows;
mod sample;
mod separator;
mod source;
mod tokens;

use crate::arguments::parse_ttl;
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::output::{Output, bytes, counted};
use clap::{Args, ValueEnum, ValueHint};
use encoding_rs::Encoding;
use larder::lists::ListOptions;
use larder::{Expiry, Store};
use source::Source;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  larder list import places places.csv --id id
  curl -s https://example.com/places | larder list import places - --path data.places")]
pub struct Import {
    /// The list to create or replace
    name: OsString,
    /// JSON, JSON Lines or CSV; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The field that identifies a record [default: ids are 0, 1, 2…]
    #[arg(long, value_name = "FIELD")]
    id: Option<OsString>,
    /// Expire after this long: seconds, or a time such as 1h
    #[arg(long, value_name = "TIME", value_parser = parse_ttl)]
    ttl: Option<Expiry>,
    /// The file's format [default: by its name and first character]
    #[arg(long)]
    format: Option<Format>,
    /// The file's encoding, such as windows-1252 [default: UTF-8, or by its byte-order mark]
    #[arg(long, value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
    /// Where in a JSON object the array of records is, such as data.places
    #[arg(long, conflicts_with = "csv")]
    path: Option<String>,
    #[command(flatten)]
    csv: csv::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Json,
    Jsonl,
    Csv,
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a name such as windows-1252, iso-8859-2, utf-16le or shift_jis")
}

impl Import {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let source = Source::open(&self.file, self.encoding)?;
        let (lists, name) = (store.lists(), self.name.as_bytes());
        let mut options = ListOptions {
            id: self.id.clone().map(OsString::into_vec),
            expiry: self.ttl.unwrap_or_default(),
            ..ListOptions::default()
        };
        let (builder, note) = match self.format(&source)? {
            Format::Csv => {
                let table = csv::Table::examine(&source, &self.csv)?;
                options.id = options.id.map(|id| table.id_column(&id)).transpose()?;
                // A query on a misspelt column is then an error, and not an empty answer.
                options.fields = Some(table.names().map(Vec::from).collect());
                let mut builder = lists.create(name, &options)?;
                table.read(|record| builder.push(record))?;
                (builder, table.note())
            }
            _ if self.csv != csv::Options::default() => {
                let message = "the file is JSON, and an option for CSV was given; drop it, or give --format csv";
                return Err(Failure::Usage(message.into()));
            }
            format => {
                let layout = json::Layout::examine(&source, format, self.path.as_deref())?;
                let mut builder = lists.create(name, &options)?;
                layout.read(&source, |record| builder.push(record))?;
                (builder, layout.note())
            }
        };
        drop(source);
        let info = builder.finish()?.info()?;
        let (records, size) = (counted(info.records, "record", "records"), bytes(info.bytes));
        let name = escape::word(name);
        output.report(&info, format_args!("Imported {records} into {name} ({size}).{note}"))
    }

    fn format(&self, source: &Source) -> Outcome<Format> {
        let extension = self.file.extension().unwrap_or_default().to_ascii_lowercase();
        let first = source.first_byte()?;
        Ok(match (self.format, extension.as_bytes(), first) {
            (Some(format), ..) => format,
            (_, b"jsonl" | b"ndjson", b'[') if json::is_one_array(source)? => Format::Json,
            (_, b"jsonl" | b"ndjson", _) => Format::Jsonl,
            (_, b"json", _) => Format::Json,
            (.., b'<') => return Err(source.fault("it is HTML or XML; export it as CSV or JSON")),
            (_, b"csv" | b"tsv", _) => Format::Csv,
            (.., b'[' | b'{') => Format::Json,
            _ if self.path.is_some() => Format::Json,
            _ => Format::Csv,
        })
    }
}
