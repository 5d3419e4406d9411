//! Prints a query's results, a chunk at a time.

use crate::failure::{Failure, Outcome};
use crate::output::{Output, to_json};
use crate::{escape, legible};
use larder::lists::Cursor;
use larder::value::{Json, Key, Reader, ShapeTable, Token, Writer, malformed};
use std::collections::HashMap;
use std::io::Write;

/// So many rows are aligned together before any is printed.
const BLOCK_ROWS: usize = 1000;
const MOST_COLUMNS: usize = 2000;

pub fn print(mut cursor: Cursor, output: &mut Output) -> Outcome {
    let mut writer = Writer::new();
    if output.wants_json {
        let mut opening = "[";
        while let Some(rows) = cursor.next(&mut writer)? {
            let array = to_json(&Json(rows))?;
            write!(output, "{opening}{}", &array[1..array.len() - 1])?;
            opening = ",";
        }
        return Ok(writeln!(output, "{}", if opening == "[" { "[]" } else { "]" })?);
    }
    let mut table = Table::default();
    while let Some(rows) = cursor.next(&mut writer)? {
        table.add(rows)?;
        if table.rows.len() >= BLOCK_ROWS {
            table.print(output)?;
        }
    }
    table.print(output)?;
    if table.heading.is_empty() && output.is_terminal {
        writeln!(output, "No records match.")?;
    }
    Ok(())
}

/// `facets` is a list of pairs.
pub fn print_facets(field: &str, facets: &[u8], output: &mut Output) -> Outcome {
    if output.wants_json {
        return output.json(&Json(facets));
    }
    let mut table = Table::default();
    table.add(facets)?;
    table.heading = vec![escape::word(field.as_bytes()).into(), "count".into()];
    table.print(output)
}

/// Records may differ in their fields, so columns are added as they appear.
#[derive(Default)]
struct Table {
    heading: Vec<String>,
    columns: HashMap<String, usize>,
    columns_printed: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn add(&mut self, encoded_rows: &[u8]) -> Outcome {
        let mut shapes = ShapeTable::new();
        let reader = &mut Reader::new(encoded_rows, &mut shapes);
        let Token::List(len) = reader.read()? else { return Err(malformed().into()) };
        for _ in 0..len {
            self.rows.push(Vec::with_capacity(self.heading.len()));
            match reader.read()? {
                Token::Map(mut keys) => {
                    while let Some(key) = keys.next(reader)? {
                        let name = match key {
                            Key::Integer(n) => n.to_string().into(),
                            Key::String(_, name) => escape::word(name),
                        };
                        self.put(&name, cell(reader.read()?, reader)?)?;
                    }
                }
                Token::List(len) => (0..len).try_for_each(|index| {
                    self.put(&index.to_string(), cell(reader.read()?, reader)?)
                })?,
                scalar => self.put("value", cell(scalar, reader)?)?,
            }
        }
        Ok(())
    }

    fn put(&mut self, name: &str, cell: String) -> Outcome {
        let Some(row) = self.rows.last_mut() else { return Ok(()) };
        let column = match self.columns.get(name) {
            Some(&column) => column,
            None if self.heading.len() == MOST_COLUMNS => {
                let message =
                    format!("a table has up to {MOST_COLUMNS} columns; use --select or --json");
                return Err(Failure::Failed(message));
            }
            None => {
                self.heading.push(name.into());
                *self.columns.entry(name.into()).or_insert(self.heading.len() - 1)
            }
        };
        row.resize(row.len().max(column + 1), String::new());
        row[column] = cell;
        Ok(())
    }

    fn print(&mut self, output: &mut Output) -> Outcome {
        let is_new = self.heading.len() > self.columns_printed;
        self.columns_printed = self.heading.len();
        output.table(is_new.then_some(&self.heading).into_iter().chain(&self.rows))?;
        self.rows.clear();
        Ok(())
    }
}

fn cell<'a>(token: Token<'a>, reader: &mut Reader<'a, '_>) -> Outcome<String> {
    Ok(match token {
        Token::Null => String::new(),
        Token::Integer(n) => n.to_string(),
        Token::Float(value) => format!("{value:?}"),
        Token::String(_, bytes) => escape::word(bytes).into(),
        _ => to_json(&Json(&legible::started(token, reader)?))?,
    })
}
