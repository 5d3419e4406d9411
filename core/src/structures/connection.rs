//! What a server keeps for each client, so that Redis's client libraries can use a store.

use super::REDIS_VERSION;
use super::command::Command;
use super::commands::{Arguments, is};
use super::errors::{ensure, quoted, refusal, with_code};
use super::numbers::parse_integer;
use super::reply::Reply;
use super::transaction::Transaction;
use super::wait::Wait;
use crate::{ErrorKind, Result, Store};

/// Takes commands as a Redis server would, `MULTI` and `WATCH` among them.
///
/// What Redis would refuse, a full store included, is a [`Value::Error`](super::Value::Error) in
/// the reply. After any other failure the connection is as it was, and the call may be repeated.
#[derive(Debug)]
pub struct Connection {
    store: Store,
    transaction: Transaction,
    is_queueing: bool,
    name: Vec<u8>,
    protocol: u8,
}

impl Connection {
    /// A connection to a store's structures.
    pub fn new(store: Store) -> Self {
        Self {
            store,
            transaction: Transaction::new(),
            is_queueing: false,
            name: Vec::new(),
            protocol: 2,
        }
    }

    /// The version of RESP that `HELLO` chose. Replies have RESP2's form whichever it is.
    pub fn protocol(&self) -> u8 {
        self.protocol
    }

    /// Whether `MULTI` has been sent, and not yet ended.
    pub fn is_in_transaction(&self) -> bool {
        self.is_queueing
    }

    /// Runs a command given as its name and its arguments, and waits if it blocks.
    pub fn call(&mut self, argv: &[&[u8]], reply: &mut Reply) -> Result<()> {
        let mut wait = Wait::new();
        while !self.step(argv, &mut wait, reply)? {
            wait.sleep();
        }
        Ok(())
    }

    /// Like [`Structures::step`](super::Structures::step).
    pub fn step(&mut self, argv: &[&[u8]], wait: &mut Wait, reply: &mut Reply) -> Result<bool> {
        reply.clear();
        match self.dispatch(argv, wait, reply) {
            Err(error) if is_reply(error.kind()) => {
                reply.clear();
                reply.push_error(&error.to_string());
                Ok(true)
            }
            outcome => outcome,
        }
    }

    fn dispatch(&mut self, argv: &[&[u8]], wait: &mut Wait, reply: &mut Reply) -> Result<bool> {
        let checked = Command::resolve(argv)
            .and_then(|(command, args)| command.check_arity(args).map(|()| (command, args)));
        if checked.is_err() && self.is_queueing {
            self.transaction.spoil();
        }
        let (command, args) = checked?;
        match command.name {
            "multi" => ensure(
                !std::mem::replace(&mut self.is_queueing, true),
                "MULTI calls can not be nested",
            )?,
            "exec" => return self.exec(reply).map(|()| true),
            "discard" => {
                ensure(self.is_queueing, "DISCARD without MULTI")?;
                self.end_transaction();
            }
            "watch" => {
                ensure(!self.is_queueing, "WATCH inside MULTI is not allowed")?;
                self.store.structures().watch(&mut self.transaction, args)?;
            }
            "quit" => self.end_transaction(),
            "reset" => {
                *self = Self::new(self.store.clone());
                reply.push_status("RESET");
            }
            _ if self.is_queueing => {
                self.transaction.queue(command, args)?;
                reply.push_status("QUEUED");
            }
            "unwatch" => self.end_transaction(),
            "auth" => {
                return Err(refusal(
                    "AUTH is not needed: the store's file decides who may use it; remove the password",
                ));
            }
            "hello" => self.hello(args, reply)?,
            "client" => self.client(args, reply)?,
            _ => return self.store.structures().step(command, args, wait, reply),
        }
        if reply.mark() == 0 {
            reply.push_ok();
        }
        Ok(true)
    }

    fn end_transaction(&mut self) {
        self.is_queueing = false;
        self.transaction.clear();
    }

    fn exec(&mut self, reply: &mut Reply) -> Result<()> {
        ensure(self.is_queueing, "EXEC without MULTI")?;
        let outcome = self.store.structures().exec(&self.transaction, reply);
        if outcome.as_ref().err().is_none_or(|error| is_reply(error.kind())) {
            self.end_transaction();
        }
        outcome.map(drop)
    }

    fn hello(&mut self, args: Arguments, reply: &mut Reply) -> Result<()> {
        if let Some(version) = args.first() {
            let version = parse_integer(version)
                .ok_or_else(|| refusal("Protocol version is not an integer or out of range"))?;
            if !matches!(version, 2 | 3) {
                return Err(with_code("NOPROTO unsupported protocol version"));
            }
            let mut options = &args[1..];
            while let [word, rest @ ..] = options {
                options = match rest {
                    [_, _, rest @ ..] if is(word, "auth") => rest,
                    [name, rest @ ..] if is(word, "setname") => {
                        self.set_name(name).map(|()| rest)?
                    }
                    _ => {
                        return Err(refusal(format_args!(
                            "Syntax error in HELLO option '{}'",
                            quoted(word)
                        )));
                    }
                };
            }
            self.protocol = version as u8;
        }
        reply.push_array(14);
        for text in ["server", "redis", "version", REDIS_VERSION, "proto"] {
            reply.push_bulk(text.as_bytes());
        }
        reply.push_count(self.protocol);
        reply.push_bulk(b"id");
        reply.push_integer(std::process::id().into());
        for text in ["mode", "standalone", "role", "master", "modules"] {
            reply.push_bulk(text.as_bytes());
        }
        reply.push_array(0);
        Ok(())
    }

    fn set_name(&mut self, name: &[u8]) -> Result<()> {
        ensure(
            name.iter().all(u8::is_ascii_graphic),
            "Client names cannot contain spaces, newlines or special characters.",
        )?;
        self.name = name.to_vec();
        Ok(())
    }

    fn client(&mut self, args: Arguments, reply: &mut Reply) -> Result<()> {
        match args {
            [word, name] if is(word, "setname") => self.set_name(name)?,
            [word] if is(word, "getname") && self.name.is_empty() => reply.push_nil(),
            [word] if is(word, "getname") => reply.push_bulk(&self.name),
            [word] if is(word, "id") => reply.push_integer(std::process::id().into()),
            [word, _, _] if is(word, "setinfo") => {}
            _ => {
                let name = quoted(args[0]);
                return Err(refusal(format_args!(
                    "unknown subcommand or wrong number of arguments for '{name}': Larder supports CLIENT SETNAME, GETNAME, SETINFO and ID"
                )));
            }
        }
        Ok(())
    }
}

fn is_reply(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Command | ErrorKind::Full)
}
