//! The meaning of queries, one record at a time, sharing no code with the engine.

use crate::tree::Tree;
use std::cmp::Ordering;

/// Midnight on 1 March 2024, in UTC. Generated dates are in that month.
pub const MARCH: i64 = 1_709_251_200;

#[derive(Clone, Debug)]
pub enum Condition {
    Compare(&'static str, &'static str, Tree),
    Match(Vec<&'static str>, String),
    AnyOf(Vec<Vec<Condition>>),
}

pub fn name(key: &Tree) -> String {
    String::from_utf8(bytes(key).map(<[u8]>::to_vec).or_else(|| spelling(key)).unwrap()).unwrap()
}

fn descend<'t>(tree: &'t Tree, path: &str) -> Option<&'t Tree> {
    let step = |name: String, child: &'t Tree| match path.strip_prefix(&name)? {
        "" => Some(child),
        rest => descend(child, rest.strip_prefix('.')?),
    };
    match tree {
        Tree::Map(_, pairs) => pairs.iter().find_map(|(key, child)| step(name(key), child)),
        Tree::List(items) => {
            items.iter().enumerate().find_map(|(index, child)| step(index.to_string(), child))
        }
        _ => None,
    }
}

pub fn field<'t>(record: &'t Tree, path: &str) -> &'t Tree {
    if path.is_empty() { record } else { descend(record, path).unwrap_or(&Tree::Null) }
}

pub fn bytes(value: &Tree) -> Option<&[u8]> {
    match value {
        Tree::String(_, bytes) => Some(bytes),
        Tree::Enum(case) => Some(case.as_bytes()),
        _ => None,
    }
}

/// The whole part and the fraction, which compare exactly whatever the number's type.
type Exact = (i128, f64);

pub fn number(value: &Tree) -> Option<Exact> {
    let of_float = |x: f64| {
        (!x.is_nan()).then(|| (x.floor() as i128, if x.is_finite() { x - x.floor() } else { 0.0 }))
    };
    let of_text = |text: &str| match text.parse::<i64>() {
        Ok(n) => Some((n.into(), 0.0)),
        Err(_) => of_float(text.parse().ok().filter(|x: &f64| x.is_finite())?),
    };
    match value {
        Tree::Integer(n) => Some(((*n).into(), 0.0)),
        Tree::Float(bits) => of_float(f64::from_bits(*bits)),
        Tree::Decimal(digits) => of_text(digits),
        _ => of_text(str::from_utf8(bytes(value)?).ok()?),
    }
}

fn long_integer(value: &Tree) -> Option<i128> {
    str::from_utf8(bytes(value)?).ok()?.parse().ok().filter(|&n| i64::try_from(n).is_err())
}

fn spelling(value: &Tree) -> Option<Vec<u8>> {
    match value {
        Tree::Integer(n) => Some(n.to_string().into()),
        Tree::Float(bits) => number(value).map(|_| f64::from_bits(*bits).to_string().into()),
        Tree::Decimal(digits) => Some(digits.parse::<f64>().unwrap().to_string().into()),
        _ => bytes(value).map(<[u8]>::to_vec),
    }
}

/// The first and last second of a time, or of `2024-03-DD`, `…THH:00:00Z` or `…THH:00:00+02:00`.
fn period(value: &Tree) -> Option<(i64, i64)> {
    if let Tree::Time(seconds) = value {
        return Some((*seconds, *seconds));
    }
    let rest = str::from_utf8(bytes(value)?).ok()?.strip_prefix("2024-03-")?;
    let day = MARCH + (rest.get(..2)?.parse::<i64>().ok()? - 1) * 86_400;
    let Some(hour) = rest.get(3..5) else { return Some((day, day + 86_399)) };
    let time =
        day + (hour.parse::<i64>().ok()? - if rest.ends_with("+02:00") { 2 } else { 0 }) * 3600;
    Some((time, time))
}

pub fn is_null(value: &Tree) -> bool {
    matches!(value, Tree::Null) || matches!(value, Tree::Float(_)) && number(value).is_none()
}

pub fn equal(a: &Tree, b: &Tree) -> bool {
    match (a, b) {
        _ if is_null(a) || is_null(b) => is_null(a) && is_null(b),
        (Tree::Bool(a), Tree::Bool(b)) => a == b,
        (Tree::Bool(flag), other) | (other, Tree::Bool(flag)) => match bytes(other) {
            Some(text) => text == if *flag { b"1" } else { b"0" },
            None => number(other) == Some(((*flag).into(), 0.0)),
        },
        _ if bytes(a).is_some() && bytes(b).is_some() => bytes(a) == bytes(b),
        (Tree::Time(time), other) | (other, Tree::Time(time)) => {
            period(other).is_some_and(|other| other.0 == *time)
        }
        _ => number(a).is_some() && number(a) == number(b),
    }
}

fn compare(value: &Tree, operand: &Tree) -> Option<Ordering> {
    match (value, operand) {
        _ if long_integer(value).and(long_integer(operand)).is_some() => {
            Some(long_integer(value).cmp(&long_integer(operand)))
        }
        _ if number(operand).is_some() => number(value)?.partial_cmp(&number(operand)?),
        (Tree::Time(_), _) | (_, Tree::Time(_)) => Some(period(value)?.0.cmp(&period(operand)?.0)),
        _ => Some(bytes(value)?.cmp(bytes(operand)?)),
    }
}

/// These two know only the letters that the generator uses.
fn without_case(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_lowercase().replace('ß', "ss").replace('ς', "σ")
}

fn plain(text: &[u8]) -> String {
    let unaccented =
        |c| "àéłóź".chars().zip("aeloz".chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
    without_case(text).chars().map(unaccented).collect()
}

fn words(text: &[u8]) -> Vec<String> {
    plain(text)
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

pub fn elements(value: &Tree) -> Option<Vec<&Tree>> {
    match value {
        Tree::List(items) => Some(items.iter().collect()),
        Tree::Map(None, pairs) if matches!(pairs.first(), Some((Tree::Integer(_), _))) => {
            Some(pairs.iter().map(|(_, value)| value).collect())
        }
        _ => None,
    }
}

fn passes(value: &Tree, operator: &str, operand: &Tree) -> bool {
    let operands = elements(operand).unwrap_or_default();
    let text = |test: fn(&[u8], &[u8]) -> bool| {
        spelling(value).is_some_and(|text| test(&text, &spelling(operand).unwrap()))
    };
    let date = |test: fn(i64, (i64, i64)) -> bool| {
        period(value).is_some_and(|value| test(value.0, period(operand).unwrap()))
    };
    match operator {
        "=" => equal(value, operand),
        "!=" => !equal(value, operand),
        ">" => compare(value, operand).is_some_and(Ordering::is_gt),
        ">=" => compare(value, operand).is_some_and(Ordering::is_ge),
        "<" => compare(value, operand).is_some_and(Ordering::is_lt),
        "<=" => compare(value, operand).is_some_and(Ordering::is_le),
        "BETWEEN" => passes(value, ">=", operands[0]) && passes(value, "<=", operands[1]),
        "IN" => operands.iter().any(|operand| equal(value, operand)),
        "NOT_IN" => !passes(value, "IN", operand),
        "IN_ARRAY_INVERSED" => {
            elements(value).unwrap_or_default().iter().any(|item| equal(item, operand))
        }
        "ARRAY_MATCH" => operands.iter().any(|operand| passes(value, "IN_ARRAY_INVERSED", operand)),
        "CONTAINS" => text(|text, part| without_case(text).contains(&without_case(part))),
        "STARTS_WITH" => text(<[u8]>::starts_with),
        "ENDS_WITH" => text(<[u8]>::ends_with),
        "EQUALS_DATE" => date(|time, (first, last)| first <= time && time <= last),
        "GT_DATE" => date(|time, (_, last)| time > last),
        "GTE_DATE" => date(|time, (first, _)| time >= first),
        "LT_DATE" => date(|time, (first, _)| time < first),
        "LTE_DATE" => date(|time, (_, last)| time <= last),
        _ => panic!("unknown operator {operator}"),
    }
}

impl Condition {
    pub fn holds(&self, record: &Tree) -> bool {
        match self {
            Self::Compare(path, operator, operand) => {
                passes(field(record, path), operator, operand)
            }
            Self::AnyOf(alternatives) => {
                alternatives.iter().any(|all| all.iter().all(|one| one.holds(record)))
            }
            Self::Match(paths, text) => {
                let values = paths.iter().map(|path| field(record, path));
                let values = values.flat_map(|value| elements(value).unwrap_or(vec![value]));
                let present: Vec<String> =
                    values.filter_map(spelling).flat_map(|text| words(&text)).collect();
                let wanted = words(text.as_bytes());
                wanted.iter().enumerate().all(|(index, word)| {
                    present.iter().any(|other| {
                        other == word || index + 1 == wanted.len() && other.starts_with(word)
                    })
                })
            }
        }
    }

    pub fn paths(&self) -> Vec<&str> {
        match self {
            Self::Compare(path, ..) => vec![path],
            Self::Match(_, text) if words(text.as_bytes()).is_empty() => Vec::new(),
            Self::Match(paths, _) => paths.clone(),
            Self::AnyOf(alternatives) => {
                alternatives.iter().flatten().flat_map(Self::paths).collect()
            }
        }
    }
}

pub type Rank = (u8, Exact, String, Vec<u8>);

pub fn rank(value: &Tree) -> Rank {
    let simple = |class, number| (class, number, String::new(), Vec::new());
    match (value, number(value), bytes(value)) {
        _ if is_null(value) => simple(0, (0, 0.0)),
        (Tree::Bool(flag), ..) => simple(1, ((*flag).into(), 0.0)),
        (_, Some(number), _) => {
            let tie_break = long_integer(value).unwrap_or(0) ^ i128::MIN;
            (2, number, String::new(), tie_break.to_be_bytes().into())
        }
        (Tree::Time(seconds), ..) => simple(3, ((*seconds).into(), 0.0)),
        (.., Some(text)) => (4, (0, 0.0), plain(text), text.to_vec()),
        _ => simple(5, (0, 0.0)),
    }
}

pub fn as_float(value: &Tree) -> Option<f64> {
    number(value).map(|(whole, fraction)| whole as f64 + fraction)
}

/// By the angle between two unit vectors, which is not how the engine does it.
pub fn metres(record: &Tree, lat: f64, lng: f64) -> Option<f64> {
    let vector = |lat: f64, lng: f64| {
        let (lat, lng) = (lat.to_radians(), lng.to_radians());
        [lat.cos() * lng.cos(), lat.cos() * lng.sin(), lat.sin()]
    };
    let (a, b) = (
        vector(lat, lng),
        vector(as_float(field(record, "lat"))?, as_float(field(record, "lng"))?),
    );
    let chord = (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt();
    Some(2.0 * (chord / 2.0).asin() * 6_371_008.8)
}
