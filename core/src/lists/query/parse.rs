//! Criteria as people type them: `rate > 3`, `title contains "da Mario"`, `group_id in 1,2,3`.

use super::{Criterion, Operator};
use crate::Result;
use crate::lists::cell::text::quote;
use crate::lists::invalid;
use crate::value::{from_json, to_vec};
use serde_json::Value;

const SYMBOLS: [char; 4] = ['=', '!', '<', '>'];

impl Criterion {
    /// Reads `FIELD OPERATOR VALUE`. A field or a value may be in single or double quotes, and the
    /// value may be `null`, `true`, `false` or a JSON list. Operators that take several values, and
    /// `MATCH` for its fields, split them at commas.
    pub fn parse(text: &str) -> Result<Self> {
        let unreadable = || {
            let text = quote(text.as_bytes());
            invalid(format!(
                "cannot read the criterion {text}; write FIELD OPERATOR VALUE, as in 'rate > 3'"
            ))
        };
        let (field, is_quoted, name, operand) = split(text).ok_or_else(unreadable)?;
        let operator: Operator = name.parse()?;
        if has_another_criterion(operand) {
            let text = quote(text.as_bytes());
            return Err(invalid(format!(
                "{text} looks like several criteria; give each by itself, or quote the value"
            )));
        }
        let operand = match operator {
            Operator::In | Operator::NotIn | Operator::HoldsAny | Operator::Between => {
                match operand {
                    _ if operand.starts_with('[') => from_json(operand.as_bytes())?,
                    _ => to_vec(&several(unbracketed(operand)).ok_or_else(unreadable)?)?,
                }
            }
            _ => match take(operand, |_| false).ok_or_else(unreadable)? {
                (text, is_quoted, "") => {
                    to_vec(&literal(text, is_quoted || is_about_text(operator)))?
                }
                _ => return Err(unreadable()),
            },
        };
        match operator {
            Operator::Match if !is_quoted => Self::matching(field.split(','), &operand),
            _ => Self::new(field.as_bytes(), operator, &operand),
        }
    }
}

/// The field, whether it is quoted, the operator's name and the operand.
fn split(text: &str) -> Option<(&str, bool, &str, &str)> {
    let (field, is_quoted, rest) = take(text, |c| c.is_whitespace() || SYMBOLS.contains(&c))?;
    let is_symbol = rest.starts_with(SYMBOLS);
    let end = rest.find(|c: char| c.is_whitespace() || SYMBOLS.contains(&c) != is_symbol);
    let (name, operand) = rest.split_at(end.unwrap_or(rest.len()));
    let is_whole = !name.is_empty() && !operand.trim().is_empty();
    (is_whole && (is_quoted || !field.is_empty())).then_some((
        field,
        is_quoted,
        name,
        operand.trim(),
    ))
}

/// `3 and rate < 9` would otherwise be compared as text.
fn has_another_criterion(operand: &str) -> bool {
    let is_criterion =
        |text| split(text).is_some_and(|(_, _, name, _)| name.parse::<Operator>().is_ok());
    !operand.starts_with(['"', '\'', '['])
        && [" and ", " or ", " AND ", " OR "]
            .into_iter()
            .any(|word| operand.split_once(word).is_some_and(|(_, rest)| is_criterion(rest)))
}

/// SQL puts the values of `IN` in brackets.
fn unbracketed(operand: &str) -> &str {
    operand.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(operand)
}

fn is_about_text(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Contains | Operator::StartsWith | Operator::EndsWith | Operator::Match
    )
}

/// Splits off quoted text, or else the text before `is_end`. Also tells which, and what follows.
fn take(text: &str, is_end: impl Fn(char) -> bool) -> Option<(&str, bool, &str)> {
    let text = text.trim_start();
    let (taken, is_quoted, rest) = match text.chars().next() {
        Some(mark @ ('"' | '\'')) => {
            text[1..].split_once(mark).map(|(taken, rest)| (taken, true, rest))?
        }
        _ => {
            let (taken, rest) = text.split_at(text.find(is_end).unwrap_or(text.len()));
            (taken.trim_end(), false, rest)
        }
    };
    Some((taken, is_quoted, rest.trim_start()))
}

/// Digits stay text, which equals the number that it spells and still tells `007` from `7`.
fn literal(text: &str, is_text: bool) -> Value {
    match text {
        "null" if !is_text => Value::Null,
        "true" | "false" if !is_text => Value::Bool(text == "true"),
        _ => text.into(),
    }
}

fn several(mut text: &str) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    loop {
        let (value, is_quoted, rest) = take(text, |c| c == ',')?;
        values.push(literal(value, is_quoted));
        if rest.is_empty() {
            return Some(values);
        }
        text = rest.strip_prefix(',')?;
    }
}
