//! Expands a name to the key and the version that Rails would give it.
//!
//! Strings, symbols, integers, arrays and records are expanded here, and other parts by the store's
//! own methods. Each function answers false to leave the whole name to Rails.

use super::options::Options;
use crate::Result;
use crate::raw::{items, lend, responds_to};
use crate::value::Plain;
use magnus::value::{LazyId, ReprValue};
use magnus::{RArray, RString, Value};
use std::io::Write;

/// Rails reports deeper arrays, which may contain themselves, in its own way.
const MAX_DEPTH: usize = 16;

static CACHE_KEY: LazyId = LazyId::new("cache_key");
static CACHE_VERSION: LazyId = LazyId::new("cache_version");
static CALL: LazyId = LazyId::new("call");
static EXPANDED_KEY: LazyId = LazyId::new("expanded_key");
static EXPANDED_VERSION: LazyId = LazyId::new("expanded_version");
static TO_PARAM: LazyId = LazyId::new("to_param");
static TO_S: LazyId = LazyId::new("to_s");

/// Expands names for one `ActiveSupport::Cache::Store`.
#[derive(Clone, Copy)]
pub struct Expander(pub Value);

/// What became of a name's version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    None,
    Written,
    Unknown,
}

impl Expander {
    #[inline(always)]
    pub fn key(self, name: Value, options: &Options, out: &mut Vec<u8>) -> Result<bool> {
        out.clear();
        if let Some(namespace) = options.namespace {
            namespace_prefix(namespace, out)?;
        }
        let prefix_len = out.len();
        Ok(self.key_part(name, 0, out)? && out.len() > prefix_len)
    }

    #[inline(always)]
    fn key_part(self, part: Value, depth: usize, out: &mut Vec<u8>) -> Result<bool> {
        match Plain::of(part) {
            Plain::Array(parts) => self.key_parts(parts, depth, out),
            plain if append_scalar(plain, out) => Ok(true),
            _ if responds_to(part, &CACHE_KEY)? => {
                append_text(part.funcall(*CACHE_KEY, ())?, out).map(|()| true)
            }
            _ => {
                let expanded: Value = self.0.funcall(*EXPANDED_KEY, (part,))?;
                Ok(expanded.is_nil() || append_string(expanded, out))
            }
        }
    }

    fn key_parts(self, parts: RArray, depth: usize, out: &mut Vec<u8>) -> Result<bool> {
        for (index, part) in items(parts).enumerate() {
            if index > 0 {
                out.push(b'/');
            }
            if depth == MAX_DEPTH || !self.key_part(part, depth + 1, out)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(always)]
    pub fn version(self, name: Value, options: &Options, out: &mut Vec<u8>) -> Result<Version> {
        out.clear();
        match options.version.map(|version| append_param(version, out)).transpose()? {
            None | Some(Version::None) => self.version_part(name, 0, out),
            Some(given) => Ok(given),
        }
    }

    #[inline(always)]
    fn version_part(self, part: Value, depth: usize, out: &mut Vec<u8>) -> Result<Version> {
        match Plain::of(part) {
            Plain::String(..) | Plain::Integer(_) => Ok(Version::None),
            Plain::Array(parts) => self.version_parts(parts, depth, out),
            _ if responds_to(part, &CACHE_VERSION)? => {
                append_param(part.funcall(*CACHE_VERSION, ())?, out)
            }
            _ => Ok(append_version(self.0.funcall(*EXPANDED_VERSION, (part,))?, out)),
        }
    }

    /// An array always has a version, if only an empty one.
    fn version_parts(self, parts: RArray, depth: usize, out: &mut Vec<u8>) -> Result<Version> {
        if depth == MAX_DEPTH {
            return Ok(Version::Unknown);
        }
        let start = out.len();
        for part in items(parts) {
            match self.version_part(part, depth + 1, out)? {
                Version::None => {}
                Version::Written => out.push(b'/'),
                Version::Unknown => return Ok(Version::Unknown),
            }
        }
        out.truncate(out.len().saturating_sub(1).max(start));
        Ok(Version::Written)
    }
}

fn namespace_prefix(mut namespace: Value, out: &mut Vec<u8>) -> Result<()> {
    if !matches!(Plain::of(namespace), Plain::String(..)) && responds_to(namespace, &CALL)? {
        namespace = namespace.funcall(*CALL, ())?;
    }
    if namespace.to_bool() {
        append_text(namespace, out)?;
        out.push(b':');
    }
    Ok(())
}

#[inline(always)]
fn append_scalar(plain: Plain, out: &mut Vec<u8>) -> bool {
    match plain {
        Plain::String(_, string) => append(string, out),
        Plain::Integer(n) => return write!(out, "{n}").is_ok(),
        _ => return false,
    }
    true
}

fn append_string(value: Value, out: &mut Vec<u8>) -> bool {
    RString::from_value(value).map(|text| append(text, out)).is_some()
}

#[inline(always)]
fn append(string: RString, out: &mut Vec<u8>) {
    lend(string, |bytes| out.extend_from_slice(bytes));
}

fn append_text(value: Value, out: &mut Vec<u8>) -> Result<()> {
    if !append_scalar(Plain::of(value), out) {
        append(value.funcall(*TO_S, ())?, out);
    }
    Ok(())
}

fn append_param(value: Value, out: &mut Vec<u8>) -> Result<Version> {
    if append_scalar(Plain::of(value), out) {
        return Ok(Version::Written);
    }
    Ok(append_version(value.funcall(*TO_PARAM, ())?, out))
}

fn append_version(version: Value, out: &mut Vec<u8>) -> Version {
    match version {
        _ if version.is_nil() => Version::None,
        _ if append_string(version, out) => Version::Written,
        _ => Version::Unknown,
    }
}
