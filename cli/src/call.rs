//! `larder call`.

use crate::arguments::{Arguments, Command};
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::reply;
use clap::{Args, Parser};
use larder::Store;
use larder::structures::{Connection, Reply, Value};
use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

#[derive(Args)]
#[command(after_help = "\
Examples:
  larder call ZADD board 120 ann
  larder call ZRANGE board -inf +inf BYSCORE WITHSCORES --json
  larder call -x SET logo <logo.png
  printf '%s\\n' MULTI 'INCR a' 'LPUSH log a' EXEC | larder call

Put -- before a word that starts with a hyphen and is not a number.")]
pub struct Call {
    /// The command and its arguments. With none, each line of standard input is a command, quoted as in a shell
    #[arg(allow_negative_numbers = true, value_name = "WORD")]
    words: Vec<OsString>,
    /// Take the last argument from standard input
    #[arg(long, short = 'x', requires = "words")]
    last_from_stdin: bool,
}

/// No real argument holds NUL, so it can hide a hyphen from the parser.
const MASKED_INFINITY: &[u8] = b"\0inf";

/// Parses a `call` that has `-inf` among its words, which the parser takes for options.
pub fn parse_with_infinity() -> Option<Arguments> {
    let mask = |word: OsString| match word.eq_ignore_ascii_case("-inf") {
        true => OsString::from_vec(MASKED_INFINITY.into()),
        false => word,
    };
    let mut arguments = Arguments::try_parse_from(std::env::args_os().map(mask)).ok()?;
    let Command::Call(call) = &mut arguments.command else { return None };
    let mut originals = std::env::args_os().filter(|word| word.eq_ignore_ascii_case("-inf"));
    for word in call.words.iter_mut().filter(|word| word.as_bytes() == MASKED_INFINITY) {
        *word = originals.next()?;
    }
    Some(arguments)
}

fn unreadable(cause: io::Error) -> Failure {
    Failure::Failed(format!("cannot read standard input: {cause}"))
}

impl Call {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        if self.words.is_empty() {
            return run_lines(store, output);
        }
        let mut words: Vec<_> = self.words.iter().map(|word| word.as_bytes()).collect();
        let (mut last, mut answer) = (Vec::new(), Reply::new());
        if self.last_from_stdin {
            io::stdin().read_to_end(&mut last).map_err(unreadable)?;
            words.push(&last);
        }
        store.structures().call(&words, &mut answer)?;
        reply::show(answer.value(), output)?;
        match answer.value() {
            Value::Nil | Value::NilArray => Err(Failure::Nil),
            _ => Ok(()),
        }
    }
}

/// The lines share a connection, so they may make a transaction. The first error ends them.
fn run_lines(store: &Store, output: &mut Output) -> Outcome {
    let (mut connection, mut answer) = (Connection::new(store.clone()), Reply::new());
    let (mut input, mut line) = (BufReader::with_capacity(64 << 10, io::stdin()), Vec::new());
    for number in 1.. {
        // Whoever writes the next line may be waiting for the last reply.
        if input.buffer().is_empty() {
            output.flush().map_err(unfinished)?;
        }
        line.clear();
        if input.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            break;
        }
        let at_line = |cause: &dyn std::fmt::Display| format!("line {number}: {cause}");
        let words = split(&line).map_err(|cause| Failure::Usage(at_line(&cause)))?;
        if words.is_empty() {
            continue;
        }
        let words: Vec<_> = words.iter().map(Vec::as_slice).collect();
        let ran = connection.call(&words, &mut answer).and_then(|()| answer.check());
        ran.map_err(|cause| Failure::Failed(at_line(&cause)))?;
        reply::show(answer.value(), output).map_err(unfinished)?;
        if let Some(cause) = first_error(answer.value()) {
            return Err(Failure::Failed(at_line(&cause)));
        }
    }
    if connection.is_in_transaction() {
        return Err(Failure::Usage(
            "the input ended before EXEC, so the transaction did not run".into(),
        ));
    }
    Ok(())
}

/// A reader that leaves early stops the commands too, which must not pass for success.
fn unfinished(failure: impl Into<Failure>) -> Failure {
    match failure.into() {
        Failure::ClosedPipe => {
            Failure::Failed("the output was closed before the input ended".into())
        }
        failure => failure,
    }
}

fn first_error<'r>(value: Value<'r>) -> Option<&'r str> {
    match value {
        Value::Error(cause) => Some(cause),
        Value::Array(mut items) => items.find_map(first_error),
        _ => None,
    }
}

fn split(line: &[u8]) -> Result<Vec<Vec<u8>>, &'static str> {
    let words = split_as_sh(line)?;
    // `shlex` would take `$'…'` literally. Made a comment, it shows whether it starts a word.
    let mut commented = Cow::from(line);
    memchr::memmem::find_iter(line, b"$'").for_each(|at| commented.to_mut()[at] = b'#');
    if *commented != *line && split_as_sh(&commented).is_err() {
        return Err("$'…' is read only by a shell; give this command as arguments");
    }
    Ok(words)
}

fn split_as_sh(line: &[u8]) -> Result<Vec<Vec<u8>>, &'static str> {
    // A last word of our own shows whether a comment has swallowed the user's.
    let line = [line.trim_ascii_end(), b" \0"].concat();
    let mut words = shlex::bytes::split(&line).ok_or("a quotation is not closed")?;
    match words.pop() {
        Some(last) if last != b"\0" => Err("a word starts with # or ends with \\; quote it"),
        _ => Ok(words),
    }
}
