//! The names of operators and directions.

use crate::lists::cell::text::quote;
use crate::lists::invalid;
use crate::{Error, Result};
use std::str::FromStr;

/// How a criterion compares a field with its operand. `docs/lists.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names below say which is which")]
pub enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Between,
    In,
    NotIn,
    Holds,
    HoldsAny,
    Contains,
    StartsWith,
    EndsWith,
    DateEqual,
    DateGreater,
    DateGreaterOrEqual,
    DateLess,
    DateLessOrEqual,
    Match,
}

/// An operator's first name is the one that messages use.
const OPERATORS: [(&str, Operator); 25] = [
    ("=", Operator::Equal),
    ("!=", Operator::NotEqual),
    (">", Operator::Greater),
    (">=", Operator::GreaterOrEqual),
    ("<", Operator::Less),
    ("<=", Operator::LessOrEqual),
    ("BETWEEN", Operator::Between),
    ("IN", Operator::In),
    ("NOT_IN", Operator::NotIn),
    ("IN_ARRAY_INVERSED", Operator::Holds),
    ("ARRAY_MATCH", Operator::HoldsAny),
    ("CONTAINS", Operator::Contains),
    ("STARTS_WITH", Operator::StartsWith),
    ("ENDS_WITH", Operator::EndsWith),
    ("EQUALS_DATE", Operator::DateEqual),
    ("GT_DATE", Operator::DateGreater),
    ("GTE_DATE", Operator::DateGreaterOrEqual),
    ("LT_DATE", Operator::DateLess),
    ("LTE_DATE", Operator::DateLessOrEqual),
    ("MATCH", Operator::Match),
    ("IN_ARRAY", Operator::In),
    ("ARRAY", Operator::In),
    ("ARRAY_INVERSED", Operator::Holds),
    ("==", Operator::Equal),
    ("<>", Operator::NotEqual),
];

/// Finds `name` in any case, or fails naming all the choices.
pub(super) fn look_up<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        invalid(format!(
            "unknown {what} {}; use one of {}",
            quote(name.as_bytes()),
            names.join(" ")
        ))
    })
}

impl Operator {
    /// Its name in queries.
    pub fn name(self) -> &'static str {
        OPERATORS.iter().find(|&&(_, operator)| operator == self).map_or("", |&(name, _)| name)
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        look_up("operator", name, &OPERATORS)
    }
}

/// Which way a sort key runs. Records that tie keep their order either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Null, booleans, numbers, times, then text.
    #[default]
    Ascending,
    /// The reverse.
    Descending,
}

impl FromStr for Direction {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        look_up("direction", name, &[("ASC", Self::Ascending), ("DESC", Self::Descending)])
    }
}
