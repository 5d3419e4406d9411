//! Several commands as one change, which happens only if the watched keys are as they were.

use super::command::Command;
use super::db::Db;
use super::errors::with_code;
use super::front::Structures;
use super::remote::{RemoteStructures, Watch};
use super::reply::Reply;
use crate::memory::heap::Absence;
use crate::{ErrorKind, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// A key as it was when it was watched.
#[derive(Debug)]
struct Watched {
    name: Vec<u8>,
    /// Tells a store from its successor, and from itself before it adopted other secrets.
    seed: u64,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Stamped(u64),
    Missing(Absence),
}

fn seed_of(db: &Db) -> u64 {
    db.heap.member.region.header().seed.get() ^ db.heap.secrets()[0]
}

impl Watched {
    fn new(db: &Db, name: &[u8]) -> Result<Self> {
        let key = db.find(name)?;
        let state = match key.record() {
            Some(record) => State::Stamped(record.stamp),
            None => State::Missing(db.heap.watch_missing(key.spot.hash)),
        };
        Ok(Self { name: name.to_vec(), seed: seed_of(db), state })
    }

    fn has_changed(&self, db: &Db) -> Result<bool> {
        let key = db.find(&self.name)?;
        Ok(match (self.state, key.record()) {
            _ if self.seed != seed_of(db) => true,
            (State::Stamped(stamp), Some(record)) => stamp != record.stamp,
            (State::Missing(since), None) => !db.heap.has_stayed_missing(key.spot.hash, since),
            _ => true,
        })
    }
}

/// Commands to be run together by [`Structures::exec`], and the keys that are watched.
#[derive(Debug, Default)]
pub struct Transaction {
    /// Each with its range of `arguments`, which are ranges of `bytes`.
    queued: Vec<(&'static Command, Range<usize>)>,
    arguments: Vec<Range<usize>>,
    bytes: Vec<u8>,
    watched: Vec<Watched>,
    /// In place of `watched`, on a remote.
    watch: Watch,
    is_spoiled: bool,
}

impl Transaction {
    /// An empty transaction.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a command. After a wrong number of arguments, none of the commands will run.
    pub fn queue(&mut self, command: &'static Command, args: &[&[u8]]) -> Result<()> {
        command.check_arity(args).inspect_err(|_| self.spoil())?;
        self.queued.push((command, self.arguments.len()..self.arguments.len() + args.len()));
        for argument in args {
            self.arguments.push(self.bytes.len()..self.bytes.len() + argument.len());
            self.bytes.extend_from_slice(argument);
        }
        Ok(())
    }

    /// Like [`Self::queue`], for a name followed by its arguments.
    pub fn queue_call(&mut self, argv: &[&[u8]]) -> Result<()> {
        let (command, args) = Command::resolve(argv).inspect_err(|_| self.spoil())?;
        self.queue(command, args)
    }

    pub(super) fn spoil(&mut self) {
        self.is_spoiled = true;
    }

    fn arguments(&self, range: &Range<usize>) -> impl Iterator<Item = &[u8]> {
        self.arguments[range.clone()].iter().map(|range| &self.bytes[range.clone()])
    }

    /// The commands with their arguments.
    pub fn commands(&self) -> impl Iterator<Item = (&'static Command, Vec<&[u8]>)> {
        self.queued.iter().map(|(command, range)| (*command, self.arguments(range).collect()))
    }

    /// The number of commands.
    pub fn len(&self) -> usize {
        self.queued.len()
    }

    /// Whether it has no commands.
    pub fn is_empty(&self) -> bool {
        self.queued.is_empty()
    }

    /// Forgets the commands and the watched keys.
    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Structures<'_> {
    /// Makes `transaction` depend on these keys staying as they are now.
    pub fn watch(self, transaction: &mut Transaction, keys: &[&[u8]]) -> Result<()> {
        if let Some(remote) = self.store.remote() {
            return RemoteStructures::new(remote)?.watch(&mut transaction.watch, keys);
        }
        let look =
            |db: &mut Db| keys.iter().map(|key| Watched::new(db, key)).collect::<Result<Vec<_>>>();
        transaction.watched.extend(self.change(false, look)?);
        Ok(())
    }

    /// Runs a transaction, and answers false if a watched key has changed.
    ///
    /// As in Redis, one command's own error is among the replies and stops no other. Any other
    /// failure, such as a full store, undoes them all.
    pub fn exec(self, transaction: &Transaction, reply: &mut Reply) -> Result<bool> {
        reply.clear();
        if transaction.is_spoiled {
            return Err(with_code("EXECABORT Transaction discarded because of previous errors."));
        }
        if let Some(remote) = self.store.remote() {
            return RemoteStructures::new(remote)?.exec(transaction, &transaction.watch, reply);
        }
        self.change(transaction.queued.iter().any(|(command, _)| command.is_write()), |db| {
            reply.clear();
            for key in &transaction.watched {
                if key.has_changed(db)? {
                    reply.push_nil_array();
                    return Ok(false);
                }
            }
            reply.push_array(transaction.len());
            for (command, range) in &transaction.queued {
                let (args, mark) =
                    (transaction.arguments(range).collect::<SmallVec<[_; 16]>>(), reply.mark());
                match db.execute(command, &args, reply) {
                    Err(error) if error.kind() == ErrorKind::Command => {
                        reply.rewind(mark);
                        reply.push_error(&error.to_string());
                    }
                    outcome => outcome?,
                }
            }
            Ok(true)
        })
    }
}
