//! The one encoding of values, which every binding writes and reads directly.
//!
//! A [`Writer`] takes a value piece by piece, and a [`Reader`] hands it back as [`Token`]s, with no tree in
//! between. Maps with the same keys share a *shape*, so their keys are stored once in each value.
//! `docs/values.md` describes the bytes.
//!
//! ```
//! use larder::value::{Key, Reader, ShapeTable, StringKind, Token, Writer};
//!
//! let mut writer = Writer::new();
//! writer.shaped_map([Key::String(StringKind::Utf8, b"id")])?;
//! writer.integer(7);
//!
//! let mut shapes = ShapeTable::new();
//! let mut reader = Reader::new(writer.finish()?, &mut shapes);
//! let Token::Map(mut keys) = reader.read()? else { panic!("not a map") };
//! assert_eq!(keys.next(&mut reader)?, Some(Key::String(StringKind::Utf8, b"id")));
//! assert_eq!(reader.read()?, Token::Integer(7));
//! reader.finish()?;
//! # Ok::<(), larder::Error>(())
//! ```

mod deserialize;
mod encoder;
mod equal;
pub(crate) mod format;
mod from_json;
mod output;
mod portable;
mod reader;
mod serialize;
mod shape_index;
mod stand_in;
mod to_json;
mod token;
mod writer;

pub use deserialize::from_slice;
pub use encoder::Encoder;
pub use equal::equal;
pub(crate) use format::{Glimpse, glimpse};
pub use format::{Head, Language, StringKind, as_integer, as_string, string_head};
pub use from_json::from_json;
pub use portable::is_foreign;
pub(crate) use reader::{Mark, split_scalar};
pub use reader::{Reader, Scalars, ShapeTable};
pub use serialize::to_vec;
pub use stand_in::StandIn;
pub use to_json::{Json, to_json, write_json};
pub use token::{Key, Keys, Object, Shape, Token};
pub use writer::{ShapeId, Writer, too_large};

use crate::{Error, ErrorKind, Result};

/// The version of the encoding. A store records it, so values do not.
pub const VERSION: u32 = 1;

/// How many lists, maps and objects may enclose a value.
pub const MAX_DEPTH: usize = 512;

/// Maps with more keys than this are rarely records, so [`Writer::map`] suits them better than a shape.
pub const MAX_SHAPE_KEYS: usize = 128;

/// How deep a recursive walk is. Whoever recurses to write or read a value passes one down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth(usize);

impl Depth {
    /// The depth of a whole value.
    pub const TOP: Depth = Depth(0);

    /// The depth of a container's items, or an error beyond [`MAX_DEPTH`].
    #[inline]
    pub fn nested(self) -> Result<Depth> {
        if self.0 < MAX_DEPTH { Ok(Depth(self.0 + 1)) } else { Err(too_deep()) }
    }

    /// The number of enclosing containers.
    #[inline]
    pub fn level(self) -> usize {
        self.0
    }
}

#[cold]
fn too_deep() -> Error {
    Error::new(
        ErrorKind::Value,
        format!("the value is nested more than {MAX_DEPTH} levels deep; flatten it"),
    )
}

/// The error for bytes that no [`Writer`] produced.
#[cold]
pub fn malformed() -> Error {
    Error::new(ErrorKind::Value, "the stored value is damaged; delete its key or store it again")
}
