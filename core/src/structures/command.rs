//! What is known about a command without running it.

use super::commands::{Arguments, Call, is, sorted_sets};
use super::errors::{quoted, refusal, wrong_arity};
use super::numbers::parse_integer;
use super::table::{GROUPS, UNSUPPORTED};
use crate::{Error, Result};

/// What a reply stands for, so that a named method can return the host language's own types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `OK`, or the word that `TYPE` or `PING` answers.
    Status,
    /// An integer.
    Integer,
    /// The integer 0 or 1.
    Boolean,
    /// A bulk string.
    Text,
    /// A float, or a bulk string that reads as one.
    Float,
    /// An array of bulk strings and nils.
    List,
    /// An array of integers and nils.
    Integers,
    /// An array of 0 and 1.
    Booleans,
    /// An array of floats and nils.
    Floats,
    /// Field, value, field, value…
    Map,
    /// Member, score, member, score…
    Scores,
    /// A cursor and a [`Self::List`].
    Scan,
    /// A cursor and a [`Self::Map`].
    ScanMap,
    /// A cursor and [`Self::Scores`].
    ScanScores,
    /// To be converted as it comes.
    Mixed,
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any bytes, or a number written as text.
    Text,
    /// An integer.
    Integer,
    /// A float.
    Float,
}

/// A parameter of a command's named method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// In snake case.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Whether it may be left out.
    pub is_optional: bool,
    /// Whether it takes all the remaining arguments.
    pub is_variadic: bool,
}

/// Which arguments are keys.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    None,
    /// This many, at the start.
    First(usize),
    /// From this one to the end.
    From(usize),
    /// All but a timeout at the end.
    AllButLast,
    EveryOther,
    /// As many as this argument says, after it.
    Counted(usize),
    /// A destination, and then as for `Counted(1)`.
    StoreCounted,
}

/// When a reply has another shape.
#[derive(Clone, Copy)]
pub(super) enum When {
    /// With at least this many arguments.
    Arguments(usize),
    /// With this word among the options.
    Word(&'static str),
    /// With `ZADD`'s `INCR`, which comes before the members.
    Incrementing,
}

pub(super) const WRITE: u8 = 1;
/// It may use the reserve, so that a full store can be emptied.
pub(super) const FREES: u8 = 2 | WRITE;
pub(super) const BLOCKS: u8 = 4 | FREES;
pub(super) const NULLABLE: u8 = 8;
pub(super) const CONNECTION: u8 = 16;

/// A row of the command table.
pub struct Command {
    /// In lower case.
    pub name: &'static str,
    /// As in Redis: it counts the name, and a negative one is a minimum.
    pub arity: i32,
    /// The heading under which Redis's manual lists it.
    pub group: &'static str,
    /// Its parameters: `#` marks an integer, `%` a float, `?` an optional one and `...` the rest.
    pub signature: &'static str,
    /// The shape of its reply, with no options.
    pub shape: Shape,
    pub(super) other_shapes: &'static [(When, Shape)],
    pub(super) key_positions: Keys,
    /// How many of its first arguments are each one word, so that a list there is a mistake.
    pub(super) single_arguments: usize,
    pub(super) flags: u8,
    pub(super) handler: fn(&mut Call) -> Result<()>,
}

/// Every command, group by group.
pub fn commands() -> impl Iterator<Item = &'static Command> {
    GROUPS.iter().copied().flatten()
}

/// The last required parameter is not single if the variadic one continues it, as in `key keys...`.
pub(super) const fn single_arguments(signature: &str, keys: Keys) -> usize {
    let text = signature.as_bytes();
    let [.., b'.'] = text else { return usize::MAX };
    let (mut at, mut start, mut required, mut last) = (0, 0, 0, 0);
    while at < text.len() {
        match text[at] {
            b'#' | b'%' => start = at + 1,
            b' ' if text[at - 1] == b'?' => start = at + 1,
            b' ' => (required, last, start) = (required + 1, start, at + 1),
            _ => {}
        }
        at += 1;
    }
    while required > 0 && text[last] == text[start] {
        (last, start) = (last + 1, start + 1);
    }
    let is_counted = matches!(keys, Keys::Counted(_) | Keys::StoreCounted);
    if is_counted || text[last] == b' ' { required - 1 } else { required }
}

const SLOT_BITS: u32 = 10;
const SLOTS: usize = 1 << SLOT_BITS;

/// Ignores case. A few of a name's letters and its length tell nearly all commands apart.
#[inline(always)]
const fn first_slot(name: &[u8]) -> usize {
    let [first, second, .., last] = *name else { return 0 };
    let letters = u32::from_le_bytes([first, second, name[name.len() / 2], last]) | 0x2020_2020;
    (letters.wrapping_add((name.len() as u32) << 5).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS))
        as usize
}

/// Built by the compiler, since a lock around a first use could be inherited by a fork.
static BY_NAME: [Option<&Command>; SLOTS] = {
    let (mut slots, mut group) = ([None; SLOTS], 0);
    while group < GROUPS.len() {
        let mut rest = GROUPS[group];
        while let [command, others @ ..] = rest {
            let mut slot = first_slot(command.name.as_bytes());
            while slots[slot].is_some() {
                slot = (slot + 1) % SLOTS;
            }
            (slots[slot], rest) = (Some(command), others);
        }
        group += 1;
    }
    slots
};

impl Command {
    /// Looks a command up by its name, in any case.
    #[inline]
    pub fn find(name: &[u8]) -> Option<&'static Self> {
        (first_slot(name)..)
            .map_while(|slot| BY_NAME[slot % SLOTS])
            .find(|command| name == command.name.as_bytes() || is(name, command.name))
    }

    /// Splits a whole command into its row of the table and its arguments, or says why there is none.
    pub fn resolve<'a, 'b>(argv: &'a [&'b [u8]]) -> Result<(&'static Self, &'a [&'b [u8]])> {
        let (name, args) = argv.split_first().ok_or_else(|| refusal("a command needs a name"))?;
        Self::find(name).map(|command| (command, args)).ok_or_else(|| unknown(name, args))
    }

    /// Checks the number of arguments, which leave out the name.
    #[inline(always)]
    pub fn check_arity(&self, args: &[&[u8]]) -> Result<()> {
        let needed = self.arity.unsigned_abs() as usize - 1;
        if args.len() == needed || self.arity < 0 && args.len() > needed {
            Ok(())
        } else {
            Err(wrong_arity(self.name))
        }
    }

    #[inline(always)]
    pub(super) fn has(&self, flag: u8) -> bool {
        self.flags & flag == flag
    }

    /// Whether it may change anything.
    #[inline]
    pub fn is_write(&self) -> bool {
        self.has(WRITE)
    }

    /// Whether it may wait for another process.
    #[inline]
    pub fn is_blocking(&self) -> bool {
        self.has(BLOCKS)
    }

    /// Whether it may answer nil.
    pub fn is_nullable(&self) -> bool {
        self.has(NULLABLE)
    }

    /// Whether it concerns a [`Connection`](super::Connection), and so gets no named method.
    pub fn is_connection_only(&self) -> bool {
        self.has(CONNECTION)
    }

    /// The positions of the keys in `args`, which leave out the name.
    pub fn keys(&self, args: &[&[u8]]) -> impl Iterator<Item = usize> + use<> {
        let counted = |at: usize| {
            let count = args.get(at).and_then(|count| parse_integer(count)).unwrap_or(0);
            at + 1..(at + 1).saturating_add(count.max(0) as usize)
        };
        let (len, (destination, others, step)) = (
            args.len(),
            match self.key_positions {
                Keys::None => (None, 0..0, 1),
                Keys::First(count) => (None, 0..count, 1),
                Keys::From(first) => (None, first..usize::MAX, 1),
                Keys::AllButLast => (None, 0..args.len().saturating_sub(1), 1),
                Keys::EveryOther => (None, 0..usize::MAX, 2),
                Keys::Counted(at) => (None, counted(at), 1),
                Keys::StoreCounted => (Some(0), counted(1), 1),
            },
        );
        destination.into_iter().chain(others.step_by(step)).take_while(move |&index| index < len)
    }

    /// Which argument says how long a blocking command waits.
    pub(super) fn timeout_position(&self, args: Arguments) -> usize {
        if matches!(self.key_positions, Keys::Counted(_)) { 0 } else { args.len() - 1 }
    }

    /// How many of its keys a blocking command waits for: a move's second is its destination.
    pub(super) fn awaited_keys(&self) -> usize {
        if matches!(self.key_positions, Keys::First(_)) { 1 } else { usize::MAX }
    }

    /// The parameters of its named method.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> + use<> {
        self.signature.split_whitespace().map(|word| Parameter {
            name: word.trim_matches(['#', '%', '?', '.']),
            kind: match word.as_bytes()[0] {
                b'#' => Kind::Integer,
                b'%' => Kind::Float,
                _ => Kind::Text,
            },
            is_optional: word.ends_with(['?', '.']),
            is_variadic: word.ends_with('.'),
        })
    }

    /// The shape of its reply to these arguments.
    #[inline]
    pub fn shape_for(&self, args: &[&[u8]]) -> Shape {
        let applies = |when| match when {
            When::Arguments(count) => args.len() >= count,
            When::Incrementing => sorted_sets::has_increment_flag(args),
            When::Word(word) => {
                let required = self.arity.unsigned_abs() as usize - 1;
                (required..args.len())
                    .any(|index| is(args[index], word) && self.keys(args).all(|key| key != index))
            }
        };
        self.other_shapes
            .iter()
            .rfind(|(when, _)| applies(*when))
            .map_or(self.shape, |other| other.1)
    }

    /// Every shape that its reply can have.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> + use<> {
        [self.shape].into_iter().chain(self.other_shapes.iter().map(|other| other.1))
    }
}

impl std::fmt::Debug for Command {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Both messages start as Redis's does, since clients look for that before they fall back.
#[cold]
fn unknown(name: &[u8], args: &[&[u8]]) -> Error {
    if UNSUPPORTED.split_whitespace().any(|known| is(name, known)) {
        return refusal(format_args!(
            "unknown command '{}': it is not supported by Larder, and needs a Redis server",
            quoted(name)
        ));
    }
    let mut shown = String::new();
    for argument in args {
        let Some(room) = 128_usize.checked_sub(shown.len()).filter(|&room| room > 0) else { break };
        shown += &format!("'{}' ", quoted(&argument[..argument.len().min(room)]));
    }
    refusal(format_args!("unknown command '{}', with args beginning with: {shown}", quoted(name)))
}
