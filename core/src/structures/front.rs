//! Running a command.

use super::command::{Command, FREES};
use super::commands::{Arguments, Call};
use super::db::Db;
use super::errors::too_long;
use super::remote::{RemoteStructures, stays_on_host};
use super::reply::{Reply, Value};
use super::wait::Wait;
use super::{LONGEST_STRING, upkeep};
use crate::{ErrorKind, Result, Store};

/// A store's structures. No call holds a lock once it returns.
///
/// What Redis would refuse is an error of the kind [`Command`](crate::ErrorKind::Command), with
/// Redis's text. A command that fails has changed nothing.
#[derive(Clone, Copy, Debug)]
pub struct Structures<'s> {
    pub(super) store: &'s Store,
}

impl Store {
    /// The keyspace of Redis's data structures.
    #[inline(always)]
    pub fn structures(&self) -> Structures<'_> {
        Structures { store: self }
    }
}

impl Structures<'_> {
    /// Runs a command given as its name and its arguments.
    pub fn call(self, argv: &[&[u8]], reply: &mut Reply) -> Result<()> {
        let (command, args) = Command::resolve(argv)?;
        self.run(command, args, reply)
    }

    /// Runs a command, and waits if it blocks.
    #[inline]
    pub fn run(self, command: &'static Command, args: &[&[u8]], reply: &mut Reply) -> Result<()> {
        let mut wait = Wait::new();
        while !self.step(command, args, &mut wait, reply)? {
            wait.sleep();
        }
        Ok(())
    }

    /// Runs a command without sleeping. False means that a blocking one found nothing and has time
    /// left: call [`Wait::sleep`], and then this again.
    pub fn step(
        self,
        command: &'static Command,
        args: &[&[u8]],
        wait: &mut Wait,
        reply: &mut Reply,
    ) -> Result<bool> {
        reply.clear();
        command.check_arity(args)?;
        if let Some(remote) = self.store.remote().filter(|_| !stays_on_host(command)) {
            return RemoteStructures::new(remote)?.step(command, args, wait, reply);
        }
        let outcome = self.change(command.is_write(), |db| {
            reply.rewind(0);
            db.is_lone_command = true;
            db.execute(command, args, reply)?;
            if !command.is_blocking() || !matches!(reply.value(), Value::Nil | Value::NilArray) {
                return Ok(true);
            }
            reply.clear();
            reply.push_nil_array();
            wait.prepare(db, command, args).map(|will_wait| !will_wait)
        });
        match outcome {
            // Somebody else's long command is no reason for an idle consumer to fail.
            Err(error) if error.kind() == ErrorKind::Timeout && wait.has_begun() => {
                reply.clear();
                reply.push_nil_array();
                Ok(wait.time_left().is_zero())
            }
            outcome => outcome,
        }
    }

    /// Locks the structures and runs `work` as one change. It may be undone and run again.
    #[inline(always)]
    pub(super) fn change<T>(
        self,
        is_write: bool,
        mut work: impl FnMut(&mut Db) -> Result<T>,
    ) -> Result<T> {
        loop {
            let table = self.store.kept_table()?;
            let mut db = Db::unlocked(&table);
            db.acquire(*table.timeout)?;
            if is_write && table.member.region.header().is_frozen() {
                db.heap.unlock();
                self.store.kept_table_to_write()?;
                continue;
            }
            let result = db.attempt(&mut work)?;
            if db.has_chores() {
                upkeep::do_chores(&mut db, *table.timeout);
            }
            return Ok(result);
        }
    }
}

impl Db<'_> {
    #[inline(always)]
    pub(super) fn execute(
        &mut self,
        command: &Command,
        args: Arguments,
        reply: &mut Reply,
    ) -> Result<()> {
        if command.is_write() {
            if args.iter().any(|argument| argument.len() > LONGEST_STRING) {
                return Err(too_long());
            }
            self.heap.allowance = if command.has(FREES) { self.reserve_pages() } else { 0 };
        }
        (command.handler)(&mut Call { db: self, name: command.name, args, reply })
    }

    /// How far past their share a move, a rename or a new expiry may take the structures.
    fn reserve_pages(&self) -> u32 {
        8 + self.heap.member.region.geometry.page_count / 256
    }
}
