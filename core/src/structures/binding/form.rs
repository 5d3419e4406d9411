//! How a reply is presented: raw, as a named method's result, or as RESP3 has it.

use crate::structures::{Command, Items, Shape, Value, float_text};

/// Makes a language's values.
#[expect(missing_docs, reason = "each method makes what it is named after")]
pub trait Builder {
    type Value;
    type Error;

    fn nil(&self) -> Built<Self>;
    fn boolean(&self, boolean: bool) -> Built<Self>;
    fn integer(&self, integer: i64) -> Built<Self>;
    fn float(&self, float: f64) -> Built<Self>;
    fn text(&self, text: &[u8]) -> Built<Self>;
    fn list(&self, items: impl ExactSizeIterator<Item = Built<Self>>) -> Built<Self>;
    fn map<'k>(
        &self,
        entries: impl ExactSizeIterator<Item = (&'k [u8], Built<Self>)>,
    ) -> Built<Self>;

    /// A reply such as `OK`.
    fn status(&self, status: &str) -> Built<Self> {
        self.text(status.as_bytes())
    }

    /// An error as a value, which only a [`Client`](super::Client) gives.
    fn error(&self, message: &str) -> Built<Self> {
        self.text(message.as_bytes())
    }
}

type Built<B> = Result<<B as Builder>::Value, <B as Builder>::Error>;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    /// As RESP2 has it, with floats as text.
    #[default]
    Raw,
    /// With floats as floats.
    Plain,
    /// With `OK` as true.
    Outcome,
    Boolean,
    Float,
    List(&'static Form),
    /// Names and values in turn, as a map.
    Map(&'static Form),
    /// Names and values in turn, as a list of pairs.
    Pairs(&'static Form),
    /// A cursor, and what was found.
    Page(&'static Form),
}

impl Form {
    #[inline]
    pub fn of_method(named: Option<&Command>, arguments: &[&[u8]]) -> Self {
        named.map_or(Self::Raw, |command| Self::of_shape(command, command.shape_for(arguments)))
    }

    #[inline]
    pub fn of_shape(command: &Command, shape: Shape) -> Self {
        // These may draw a member twice, which a map would hide.
        let repeats = || matches!(command.name, "hrandfield" | "zrandmember");
        match shape {
            Shape::Status => Self::Outcome,
            Shape::Boolean => Self::Boolean,
            Shape::Booleans => Self::List(&Self::Boolean),
            Shape::Float => Self::Float,
            Shape::Floats => Self::List(&Self::Float),
            Shape::Map if repeats() => Self::Pairs(&Self::Plain),
            Shape::Map => Self::Map(&Self::Plain),
            Shape::Scores if repeats() => Self::Pairs(&Self::Float),
            Shape::Scores => Self::Map(&Self::Float),
            Shape::ScanMap => Self::Page(&Self::Map(&Self::Plain)),
            Shape::ScanScores => Self::Page(&Self::Map(&Self::Float)),
            Shape::Integer
            | Shape::Integers
            | Shape::Text
            | Shape::List
            | Shape::Scan
            | Shape::Mixed => Self::Plain,
        }
    }

    pub fn of_resp3(command: &Command, arguments: &[&[u8]]) -> Self {
        match (command.name, Self::of_method(Some(command), arguments)) {
            ("hello", _) => Self::Map(&Self::Plain),
            ("incrbyfloat" | "hincrbyfloat", _) | (_, Self::Page(_)) => Self::Raw,
            ("zpopmin" | "zpopmax", _) if arguments.len() == 1 => Self::Plain,
            (_, Self::Map(Self::Float)) => Self::Pairs(&Self::Float),
            (_, Self::Outcome | Self::Boolean | Self::List(Self::Boolean)) => Self::Plain,
            (_, form) => form,
        }
    }

    #[inline(always)]
    pub fn build<B: Builder>(self, value: Value, builder: &B) -> Built<B> {
        match value {
            Value::Nil | Value::NilArray => builder.nil(),
            Value::Status("OK") if self == Self::Outcome => builder.boolean(true),
            Value::Status(status) => builder.status(status),
            Value::Error(message) => builder.error(message),
            Value::Integer(integer) if self == Self::Boolean => builder.boolean(integer != 0),
            Value::Integer(integer) => builder.integer(integer),
            Value::Float(float) if self == Self::Raw => builder.text(float_text(float).as_bytes()),
            Value::Float(float) => builder.float(float),
            Value::Bulk(text) => match (self == Self::Float).then(|| value.as_f64()).flatten() {
                Some(float) => builder.float(float),
                None => builder.text(text),
            },
            Value::Array(items) => self.build_array(items, builder),
        }
    }

    #[inline(never)]
    fn build_array<B: Builder>(self, items: Items, builder: &B) -> Built<B> {
        match self {
            Self::Map(form) => {
                builder.map(pairs(items).map(|(name, value)| (name, form.build(value, builder))))
            }
            Self::Pairs(form) => builder.list(pairs(items).map(|(name, value)| {
                builder.list([builder.text(name), form.build(value, builder)].into_iter())
            })),
            Self::Page(found) => build_each(items, &[Self::Raw, *found], builder),
            _ => {
                let form = if let Self::List(form) = self { *form } else { self };
                builder.list(items.map(|item| form.build(item, builder)))
            }
        }
    }
}

/// A list whose items each have a form of their own.
pub(super) fn build_each<B: Builder>(items: Items, forms: &[Form], builder: &B) -> Built<B> {
    let form = |index: usize| forms.get(index).copied().unwrap_or_default();
    builder.list(items.enumerate().map(|(index, item)| form(index).build(item, builder)))
}

#[inline(always)]
fn pairs<'r>(mut items: Items<'r>) -> impl ExactSizeIterator<Item = (&'r [u8], Value<'r>)> {
    (0..items.len() / 2).map(move |_| {
        let name = if let Some(Value::Bulk(name)) = items.next() { name } else { &[] };
        (name, items.next().unwrap_or(Value::Nil))
    })
}
