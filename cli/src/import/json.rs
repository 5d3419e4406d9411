//! Records in JSON: an array, an array inside an object, or one value after another.

use super::Format;
use super::source::{NOT_TEXT, Source};
use super::tokens::Tokens;
use crate::failure::Outcome;
use larder::value::Encoder;

/// What APIs call the array that their answer wraps.
const ENVELOPES: [&str; 9] =
    ["data", "docs", "features", "hits", "items", "records", "results", "rows", "value"];

/// Records are not sought inside more objects than this.
const DEEPEST_PATH: usize = 16;

pub enum Layout {
    Values,
    /// The array at this path. The empty path is the whole file.
    Array(String),
}

impl Layout {
    pub fn examine(source: &Source, format: Format, path: Option<&str>) -> Outcome<Self> {
        match (path, format, source.first_byte()?) {
            (Some(path), ..) => Ok(Self::Array(path.into())),
            (_, Format::Json, b'[') => Ok(Self::Array(String::new())),
            (_, Format::Json, b'{') => Self::of_objects(source),
            _ => Ok(Self::Values),
        }
    }

    /// A file that starts with an object is JSON Lines, unless that object is all there is.
    fn of_objects(source: &Source) -> Outcome<Self> {
        let (mut tokens, mut has_scalars) = (Tokens::new(source, "checking")?, false);
        // Arrays of objects, and those that have only their name to speak for them.
        let (mut arrays, mut doubtful) = (Vec::new(), Vec::new());
        walk(&mut tokens, "", 0, &mut |tokens, path| {
            if tokens.peek()? != Some(b'[') {
                has_scalars |= !path.contains('.');
                return tokens.value().map(drop);
            }
            let found = match pass_array(tokens)? {
                true => &mut arrays,
                false if is_envelope_name(path) => &mut doubtful,
                false => return Ok(()),
            };
            if found.len() < 100 {
                found.push(path.to_owned());
            }
            Ok(())
        })?;
        if tokens.peek()?.is_some() || (arrays.is_empty() && doubtful.is_empty() && has_scalars) {
            return Ok(Self::Values);
        }
        let is_alone = arrays.len() == 1 && doubtful.is_empty() && !has_scalars;
        let is_envelope = |path: &&String| is_envelope_name(path) || is_alone;
        if let [path] = arrays.iter().filter(is_envelope).collect::<Vec<_>>()[..] {
            return Ok(Self::Array(path.clone()));
        }
        arrays.append(&mut doubtful);
        let remedy = match arrays.as_slice() {
            [] => "put the records in an array".to_owned(),
            paths => format!("say where the records are, with --path {}", paths.join(" or ")),
        };
        Err(source.fault(format_args!(
            "it is one JSON object; {remedy}, or give --format jsonl if it is the only record"
        )))
    }

    pub fn read(
        &self,
        source: &Source,
        mut push: impl FnMut(&[u8]) -> larder::Result<()>,
    ) -> Outcome {
        let (mut tokens, mut encoder) = (Tokens::new(source, "importing")?, Encoder::new());
        let mut record = |tokens: &mut Tokens| {
            let (offset, json) = tokens.value()?;
            encoder.encode_json(json).and_then(&mut push).map_err(|error| {
                match str::from_utf8(json) {
                    Ok(_) => source.fault_at(offset, error),
                    Err(invalid) => {
                        source.fault_at(offset + invalid.valid_up_to() as u64, NOT_TEXT)
                    }
                }
            })
        };
        let Self::Array(wanted) = self else {
            while tokens.peek()?.is_some() {
                record(&mut tokens)?;
                // An array whose brackets were cut off.
                tokens.take(b',')?;
            }
            return Ok(());
        };
        let mut found = false;
        walk(&mut tokens, "", 0, &mut |tokens, path| match tokens.peek()? {
            Some(b'[') if path == wanted => {
                found = true;
                tokens.items(&mut record)
            }
            Some(b'[') => pass_array(tokens).map(drop),
            _ => tokens.value().map(drop),
        })?;
        if !found {
            return Err(source.fault(format_args!("it has no array at --path {wanted}")));
        }
        match tokens.peek()? {
            None => Ok(()),
            Some(_) => Err(tokens.fault(
                "more follows the end of the JSON; if each line is a record, give --format jsonl",
            )),
        }
    }

    pub fn note(&self) -> String {
        match self {
            Self::Array(path) if !path.is_empty() => format!(" They came from {path:?}."),
            _ => String::new(),
        }
    }
}

fn is_envelope_name(path: &str) -> bool {
    path.split('.').all(|key| ENVELOPES.contains(&key))
}

pub fn is_one_array(source: &Source) -> Outcome<bool> {
    let mut tokens = Tokens::new(source, "checking")?;
    Ok(pass_array(&mut tokens)? && tokens.peek()?.is_none())
}

/// Passes over an array, and answers whether all its items are objects.
fn pass_array(tokens: &mut Tokens) -> Outcome<bool> {
    let mut holds_records = true;
    tokens.items(|tokens| tokens.value().map(|(_, item)| holds_records &= item[0] == b'{'))?;
    Ok(holds_records)
}

/// Goes down through objects, and has `visit` take each other value.
fn walk(
    tokens: &mut Tokens,
    path: &str,
    depth: usize,
    visit: &mut dyn FnMut(&mut Tokens, &str) -> Outcome,
) -> Outcome {
    if tokens.peek()? != Some(b'{') || depth == DEEPEST_PATH {
        return visit(tokens, path);
    }
    tokens.items(|tokens| {
        let key = tokens.key()?;
        walk(tokens, &if depth == 0 { key } else { format!("{path}.{key}") }, depth + 1, visit)
    })
}
