//! A command as a method of PHP or Ruby.

use super::form::Form;
use crate::structures::{Command, Shape, commands};

/// The signature of a named method.
pub struct Method {
    /// The command, whose name is the method's.
    pub command: &'static Command,
    /// The names of the arguments that every call passes.
    pub required: Vec<&'static str>,
    /// Whether more may follow.
    pub takes_more: bool,
    /// What it can return.
    pub returns: Vec<Returned>,
}

/// How a map stands for a command's arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// Each key, then its value.
    KeyFirst,
    /// Each score, then its member: the map is like those that ranges return.
    ValueFirst,
}

/// A type of result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names are those of the types")]
pub enum Returned {
    Boolean,
    Integer,
    Float,
    Text,
    List(&'static [Returned]),
    /// From text.
    Map(&'static Returned),
    /// Exactly two.
    Pair(&'static Returned, &'static Returned),
    Any,
    Nil,
}

impl Method {
    /// One for each command that needs no connection.
    pub fn all() -> impl Iterator<Item = Method> {
        commands().filter(|command| !command.is_connection_only()).map(Self::of)
    }

    /// Whether the argument at `index` may be a list, which stands for its items.
    pub fn takes_list(&self, index: usize) -> bool {
        index >= first_list(self.command)
    }

    fn of(command: &'static Command) -> Self {
        let required = command.parameters().take_while(|it| !it.is_optional && !it.is_variadic);
        let mut required: Vec<_> = required.map(|parameter| parameter.name).collect();
        if Pairing::of(command).is_some() {
            // One map may stand for the first pair.
            required.truncate(first_list(command));
        }
        let results = command.shapes().map(|shape| Returned::of(command, shape));
        let mut returns: Vec<_> =
            results.chain(command.is_nullable().then_some(Returned::Nil)).collect();
        returns.sort_unstable();
        returns.dedup();
        if returns.contains(&Returned::Any) {
            returns = vec![Returned::Any];
        }
        Self { command, required, takes_more: command.arity < 0, returns }
    }
}

/// Before this argument, a list is a value that was not serialized. Spread out, its first item would
/// pass for the value, and the others for options.
pub(super) fn first_list(command: &Command) -> usize {
    match Pairing::of(command) {
        Some(_) => command.arity.unsigned_abs() as usize - 3,
        None => command.single_arguments,
    }
}

impl Pairing {
    /// None for a command that takes no pairs.
    pub fn of(command: &Command) -> Option<Self> {
        match command.name {
            "hset" | "hmset" | "mset" | "msetnx" => Some(Self::KeyFirst),
            "zadd" => Some(Self::ValueFirst),
            _ => None,
        }
    }
}

impl Returned {
    fn of(command: &Command, shape: Shape) -> Self {
        use Returned::{Any, Boolean, Float, Integer, List, Map, Nil, Pair, Text};
        let is_pairs = matches!(Form::of_shape(command, shape), Form::Pairs(_));
        match shape {
            Shape::Status if matches!(command.name, "type" | "ping") => Text,
            Shape::Status | Shape::Boolean => Boolean,
            Shape::Integer => Integer,
            Shape::Text => Text,
            Shape::Float => Float,
            Shape::List if matches!(command.name, "mget" | "hmget") => List(&[Text, Nil]),
            Shape::List => List(&[Text]),
            Shape::Integers if command.name.starts_with("bitfield") => List(&[Integer, Nil]),
            Shape::Integers => List(&[Integer]),
            Shape::Booleans => List(&[Boolean]),
            Shape::Floats => List(&[Float, Nil]),
            Shape::Map if is_pairs => List(&[Pair(&Text, &Text)]),
            Shape::Map => Map(&Text),
            Shape::Scores if is_pairs => List(&[Pair(&Text, &Float)]),
            Shape::Scores => Map(&Float),
            Shape::Scan => Pair(&Text, &List(&[Text])),
            Shape::ScanMap => Pair(&Text, &Map(&Text)),
            Shape::ScanScores => Pair(&Text, &Map(&Float)),
            Shape::Mixed => Any,
        }
    }
}
