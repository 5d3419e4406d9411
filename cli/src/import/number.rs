//! Numbers as spreadsheets write them.

use clap::ValueEnum;
use larder::value::Writer;
use std::borrow::Cow;

/// More digits than this do not survive as a float.
const FLOAT_DIGITS: usize = 17;

/// What groups thousands besides a point or a comma.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The decimal mark. The other one may group thousands.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

/// What some numbers use.
#[derive(Clone, Copy, Default)]
pub struct Form {
    pub fraction: bool,
    pub groups: bool,
    /// As in `(12)` or `12-`, which could as well be a note.
    accounts: bool,
    /// As in `123 456`, which could as well be a telephone number.
    gaps: bool,
    /// Too short to be grouped, as no telephone number is.
    short: bool,
}

impl Form {
    pub fn with(self, other: Self) -> Self {
        Self {
            fraction: self.fraction | other.fraction,
            groups: self.groups | other.groups,
            accounts: self.accounts | other.accounts,
            gaps: self.gaps | other.gaps,
            short: self.short | other.short,
        }
    }

    /// Whether a column that uses all this is one of amounts.
    pub fn is_convincing(self) -> bool {
        self.fraction || (!self.accounts && (self.short || !self.gaps))
    }
}

pub struct Number<'a> {
    pub form: Form,
    /// As Rust parses it.
    plain: Cow<'a, str>,
}

impl<'a> Number<'a> {
    /// None unless `cell` is a number that loses nothing by being stored as one.
    pub fn parse(cell: &'a str, mark: Mark) -> Option<Self> {
        let (decimal, group) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
        let in_accounts = (cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')))
            .or_else(|| cell.strip_suffix('-'));
        let negative = in_accounts.or_else(|| cell.strip_prefix(['-', '−']));
        let unsigned = negative.unwrap_or(cell);

        let (first, mut rest) = split_digits(unsigned)?;
        let mut form = Form { accounts: in_accounts.is_some(), ..Form::default() };
        while let Some(after) = rest.strip_prefix(group).or_else(|| rest.strip_prefix(GAPS)) {
            form.groups = true;
            form.gaps |= !rest.starts_with(group);
            rest = split_digits(after).filter(|(three, _)| three.len() == 3 && first.len() <= 3)?.1;
        }
        form.short = first.len() <= 3 && !form.groups;
        if let Some(after) = rest.strip_prefix(decimal) {
            (form.fraction, rest) = (true, split_digits(after)?.1);
        }
        let digits = &unsigned[..unsigned.len() - rest.len()];
        let has_leading_zero = first.starts_with('0') && (first.len() > 1 || form.groups);
        if has_leading_zero || !(rest.is_empty() || is_exponent(rest, form)) {
            return None;
        }

        let is_plain = !form.groups
            && (mark == Mark::Point || !form.fraction)
            && (negative.is_none() || cell.starts_with('-'));
        let plain = if is_plain {
            Cow::from(cell)
        } else {
            let kept =
                digits.chars().filter(|&letter| letter.is_ascii_digit() || letter == decimal);
            let kept = kept.map(|letter| if letter == decimal { '.' } else { letter });
            negative.map(|_| '-').into_iter().chain(kept).chain(rest.chars()).collect()
        };
        let is_exact = if form.fraction || !rest.is_empty() {
            let significant =
                digits.trim_matches(['0', decimal]).bytes().filter(u8::is_ascii_digit);
            significant.count() <= FLOAT_DIGITS && first.len() < 20
        } else {
            plain.parse::<i64>().is_ok()
        };
        is_exact.then_some(Self { form, plain })
    }

    pub fn write(&self, writer: &mut Writer) {
        match self.plain.parse() {
            Ok(n) => writer.integer(n),
            Err(_) => writer.float(self.plain.parse().expect("it has a float's form")),
        }
    }
}

fn split_digits(text: &str) -> Option<(&str, &str)> {
    let len = text.bytes().take_while(u8::is_ascii_digit).count();
    (len > 0).then(|| text.split_at(len))
}

/// Without a sign or a fraction, as in `12E3`, it is more often a code.
fn is_exponent(text: &str, form: Form) -> bool {
    let Some(power) = text.strip_prefix(['e', 'E']) else { return false };
    (form.fraction || power.starts_with(['+', '-']))
        && power.parse().is_ok_and(|power: i16| (-280..280).contains(&power))
}
