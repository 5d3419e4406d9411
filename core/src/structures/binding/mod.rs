//! What the bindings share: gathering a command's arguments, and turning its reply into a
//! language's own values.

mod arguments;
mod batch;
mod client;
mod form;
mod method;

pub use self::arguments::Arguments;
pub use self::batch::Batch;
pub use self::client::Client;
pub use self::form::Builder;
pub use self::method::{Method, Pairing, Returned};

use self::form::Form;
use super::{Command, Reply, Value, Wait};
use crate::{Error, ErrorKind, Result, Store};

/// One command and its reply. Reusing it reuses its memory.
#[derive(Default)]
pub struct Exchange {
    /// Where the binding puts the arguments, after [`begin`](Self::begin).
    pub arguments: Arguments,
    named: Option<&'static Command>,
    reply: Reply,
    form: Form,
}

impl Exchange {
    /// Starts on a named method, whose reply will be shaped. With none, the first argument names
    /// the command and the reply is raw.
    #[inline]
    pub fn begin(&mut self, named: Option<&'static Command>) {
        self.named = named;
        self.arguments.clear();
    }

    /// Runs the command, and answers false if it has to sleep on `wait` and be stepped again.
    #[inline]
    pub fn step(&mut self, store: &Store, wait: &mut Wait) -> Result<bool> {
        let Self { arguments, named, reply, form } = self;
        arguments.lend(|words| {
            let (command, arguments) = match *named {
                Some(command) => (command, words),
                None => Command::resolve(words)?,
            };
            *form = Form::of_method(*named, words);
            store.structures().step(command, arguments, wait, reply)
        })
    }

    /// The reply, once a step has answered true.
    #[inline]
    pub fn build<B: Builder>(&self, builder: &B) -> std::result::Result<B::Value, B::Error> {
        self.form.build(self.reply.value(), builder)
    }

    /// Gives back the memory that a large command took.
    #[inline]
    pub fn trim(&mut self) {
        self.arguments.trim();
        self.reply.trim();
    }
}

impl Reply {
    /// Turns the error that a [`Connection`](super::Connection) answered back into an `Err`.
    pub fn check(&self) -> Result<()> {
        let Value::Error(message) = self.value() else { return Ok(()) };
        let kind = if message.starts_with("OOM") { ErrorKind::Full } else { ErrorKind::Command };
        Err(Error::new(kind, message))
    }
}
