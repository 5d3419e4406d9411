//! The type of a CSV column. It is judged by all its cells, so `007` keeps `123` beside it as text.

use super::number::{Form, Mark, Number};
use larder::value::{StringKind, Writer};

const NULLS: [&str; 2] = ["NULL", "\\N"];

/// What else programs write in place of a number.
const PLACEHOLDERS: [&str; 9] = ["NA", "N/A", "#N/A", "NaN", "inf", "-inf", "None", "-", "?"];

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Text,
    Boolean,
    Number(Mark),
}

/// What a column's cells have allowed so far.
#[derive(Clone)]
pub struct Evidence {
    pub is_filled: bool,
    has_values: bool,
    boolean: bool,
    /// For each mark, none once a cell was no number with it.
    forms: [Option<Form>; 2],
    /// The first cell with a point or a comma, and its row's offset.
    pub example: Option<(u64, String)>,
}

impl Default for Evidence {
    fn default() -> Self {
        let forms = [Some(Form::default()); 2];
        Self { is_filled: false, has_values: false, boolean: true, forms, example: None }
    }
}

impl Evidence {
    pub fn add(&mut self, cell: &str, offset: u64) {
        self.is_filled |= !cell.is_empty();
        let is_text = !self.boolean && self.forms.iter().all(Option::is_none);
        if is_text || is_placeholder(cell) {
            return;
        }
        self.has_values = true;
        self.boolean = self.boolean && boolean(cell).is_some();
        for (seen, mark) in self.forms.iter_mut().zip([Mark::Point, Mark::Comma]) {
            *seen = seen.and_then(|seen| Some(seen.with(Number::parse(cell, mark)?.form)));
        }
        if self.example.is_none() && cell.contains(['.', ',']) {
            self.example = Some((offset, cell.into()));
        }
    }

    fn form(&self, mark: Mark) -> Option<Form> {
        self.forms[mark as usize].filter(|form| form.is_convincing())
    }

    /// The mark that this column's numbers show by themselves.
    pub fn mark(&self, separator: u8) -> Option<Mark> {
        match (self.form(Mark::Point), self.form(Mark::Comma)) {
            (Some(point), None) if point.fraction => Some(Mark::Point),
            // Between commas, 1.234 is no thousand, and "1,5" is as likely a list as a number.
            (Some(point), _) if point.fraction && separator == b',' => Some(Mark::Point),
            (None, Some(comma)) if comma.fraction && (comma.groups || separator != b',') => {
                Some(Mark::Comma)
            }
            _ => None,
        }
    }

    /// None if its numbers could be read in two ways. `given` is the user's choice, and `usual` is
    /// the mark of the file's other columns.
    pub fn decide(&self, separator: u8, given: Option<Mark>, usual: Option<Mark>) -> Option<Type> {
        let fits = |mark: &Mark| self.form(*mark).is_some();
        if self.has_values && self.boolean {
            return Some(Type::Boolean);
        }
        if !self.has_values || !(fits(&Mark::Point) || fits(&Mark::Comma)) {
            return Some(Type::Text);
        }
        let shown = given.filter(fits).or(self.mark(separator));
        if given.is_some() {
            return Some(shown.map_or(Type::Text, Type::Number));
        }
        // Semicolons hint at decimal commas, and so at points that group thousands.
        let is_plain = self.example.is_none()
            || (separator != b';' && self.form(Mark::Point).is_some_and(|point| !point.groups));
        shown.or(usual.filter(fits)).or(is_plain.then_some(Mark::Point)).map(Type::Number)
    }
}

fn is_among(words: &[&str], cell: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

fn is_placeholder(cell: &str) -> bool {
    let is_formula_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    !cell.starts_with(|letter: char| letter.is_ascii_digit())
        && (cell.is_empty()
            || is_formula_error
            || is_among(&NULLS, cell)
            || is_among(&PLACEHOLDERS, cell))
}

fn boolean(cell: &str) -> Option<bool> {
    is_among(&["true", "false"], cell).then_some(cell.len() == "true".len())
}

impl Type {
    pub fn write(self, cell: &str, writer: &mut Writer) {
        if let Self::Number(mark) = self
            && let Some(number) = Number::parse(cell, mark)
        {
            number.write(writer);
        } else if self == Self::Boolean
            && let Some(value) = boolean(cell)
        {
            writer.bool(value);
        } else if cell.is_empty() || (self != Self::Text && is_among(&NULLS, cell)) {
            writer.null();
        } else {
            writer.string(StringKind::Utf8, cell.as_bytes());
        }
    }
}
