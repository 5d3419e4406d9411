//! `BITFIELD`: integers of any width at any bit of a string.

use super::bitmaps::bit_offset;
use super::{Arguments, Call, Options, one_of};
use crate::Result;
use crate::structures::errors::{ensure, refusal, syntax};
use crate::structures::numbers::{integer, parse_integer};

#[derive(Clone, Copy)]
enum Overflow {
    Wrap,
    Saturate,
    Fail,
}

#[derive(Clone, Copy)]
struct Field {
    is_signed: bool,
    width: usize,
    offset: usize,
}

#[derive(Clone, Copy)]
enum Action {
    Get,
    Set(i64, Overflow),
    Add(i64, Overflow),
}

impl Field {
    fn read(args: Arguments) -> Result<Self> {
        let (is_signed, width) = match args[0] {
            [b'i', width @ ..] => {
                (true, parse_integer(width).filter(|width| (1..=64).contains(width)))
            }
            [b'u', width @ ..] => {
                (false, parse_integer(width).filter(|width| (1..=63).contains(width)))
            }
            _ => (false, None),
        };
        let advice = "Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.";
        let width = width.ok_or_else(|| refusal(advice))? as usize;
        let offset = args[1]
            .strip_prefix(b"#")
            .map_or_else(|| bit_offset(args[1], 1), |index| bit_offset(index, width))?;
        Ok(Self { is_signed, width, offset })
    }

    fn bytes(self) -> std::ops::Range<usize> {
        self.offset / 8..(self.offset + self.width).div_ceil(8)
    }

    fn least(self) -> i128 {
        if self.is_signed { -(1 << (self.width - 1)) } else { 0 }
    }

    fn wrap(self, number: i128) -> i128 {
        (number - self.least()).rem_euclid(1 << self.width) + self.least()
    }

    fn fit(self, number: i128, overflow: Overflow) -> Option<i128> {
        match overflow {
            Overflow::Wrap => Some(self.wrap(number)),
            Overflow::Saturate => Some(number.clamp(self.least(), self.wrap(self.least() - 1))),
            Overflow::Fail => (self.wrap(number) == number).then_some(number),
        }
    }
}

fn read_actions(args: Arguments) -> Result<Vec<(Field, Action)>> {
    let (mut options, mut overflow, mut actions) = (Options(args), Overflow::Wrap, Vec::new());
    while options.remain() {
        if let Some(args) = options.take("get", 2) {
            actions.push((Field::read(args)?, Action::Get));
        } else if let Some(args) = options.take("set", 3) {
            actions.push((Field::read(args)?, Action::Set(integer(args[2])?, overflow)));
        } else if let Some(args) = options.take("incrby", 3) {
            actions.push((Field::read(args)?, Action::Add(integer(args[2])?, overflow)));
        } else {
            let kind =
                one_of(options.value("overflow").ok_or_else(syntax)?, &["wrap", "sat", "fail"]);
            let kind = kind.map_err(|_| refusal("Invalid OVERFLOW type specified"))?;
            overflow = [Overflow::Wrap, Overflow::Saturate, Overflow::Fail][kind];
        }
    }
    Ok(actions)
}

pub fn run(call: &mut Call, may_write: bool) -> Result<()> {
    let actions = read_actions(&call.args[1..])?;
    let only_gets = actions.iter().all(|(_, action)| matches!(action, Action::Get));
    ensure(may_write || only_gets, "BITFIELD_RO only supports the GET subcommand")?;
    call.key(0)?.text()?;
    call.reply.push_array(actions.len());
    for (field, action) in actions {
        let (key, bytes) = (call.key(0)?, field.bytes());
        let window = u128::from_be_bytes(
            key.text()?.map_or(Ok([0; 16]), |text| text.read(&call.db.heap, bytes.start))?,
        );
        let (shift, mask) = (128 - field.offset % 8 - field.width, (1_u128 << field.width) - 1);
        let old = field.wrap((window >> shift & mask) as i128);
        let (new, answer) = match action {
            Action::Get => (None, Some(old)),
            Action::Set(number, overflow) => {
                let new = field.fit(
                    if field.is_signed { number.into() } else { (number as u64).into() },
                    overflow,
                );
                (new.or(Some(old)), new.map(|_| old))
            }
            Action::Add(amount, overflow) => {
                let new = field.fit(old + i128::from(amount), overflow);
                (new.or(Some(old)), new)
            }
        };
        // Even a write that overflows lengthens the string.
        let is_short = key.text()?.is_none_or(|text| text.len() < bytes.end);
        if let Some(new) = new.filter(|&new| new != old || is_short) {
            let window = window & !(mask << shift) | (new as u128 & mask) << shift;
            call.db.write_text(&key, bytes.start, &window.to_be_bytes()[..bytes.len()])?;
        }
        match answer {
            Some(number) => call.integer(number as i64)?,
            None => call.text(None)?,
        }
    }
    Ok(())
}
