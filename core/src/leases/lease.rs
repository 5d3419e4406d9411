//! Holding a lease, and ending it.

use super::Subject;
use crate::memory::ProcessId;
use crate::memory::lock::LIVENESS_INTERVAL;
use crate::os::unshared;
use crate::remote::Holding;
use crate::table::Condition;
use crate::{Encoded, ErrorKind, Result, WriteOptions};

/// The right to compute a key. Dropping it lets a waiter compute instead.
pub struct Lease {
    pub(super) subject: Subject,
    pub(super) grant: Grant,
}

/// A lease, apart from the key that it is on.
pub(super) enum Grant {
    Local {
        stamp: u64,
        /// The process that is to end the lease. None for a reentrant one, and once it has ended.
        releaser: Option<ProcessId>,
    },
    Remote(Holding),
}

impl Lease {
    /// Stores the computed value and ends the lease. Answers false, storing nothing, if the key was
    /// written or deleted meanwhile.
    ///
    /// After a takeover the value is still stored, until the successor's replaces it. Otherwise a
    /// computation that always takes longer than `wait` would never be cached.
    pub fn commit<'v>(
        mut self,
        value: impl Into<Encoded<'v>>,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        self.grant.commit(&self.subject, value.into(), options.into())
    }

    pub(crate) fn condition(&self) -> Condition {
        Condition::Leased(if let Grant::Local { stamp, .. } = self.grant { stamp } else { 0 })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.grant.abandon(&self.subject);
    }
}

impl Grant {
    pub fn commit(
        &mut self,
        subject: &Subject,
        value: Encoded,
        options: WriteOptions,
    ) -> Result<bool> {
        match self {
            Self::Remote(holding) => subject
                .remote()
                .map_or(Ok(false), |remote| holding.commit(remote, &subject.key, value, options)),
            Self::Local { stamp, releaser } => subject
                .cache()
                .write(&subject.key, value, options, Condition::Leased(*stamp))
                .inspect(|_| *releaser = None),
        }
    }

    /// If this fails, waiters take over after `wait`.
    pub fn abandon(&mut self, subject: &Subject) {
        match *self {
            Self::Remote(ref mut holding) => {
                let _ = subject.remote().map(|remote| holding.abandon(remote, &subject.key));
            }
            Self::Local { stamp, releaser: Some(releaser) } => {
                if is_stuck(&release(subject, stamp, releaser)) {
                    let subject = subject.clone();
                    release_later(move || release(&subject, stamp, releaser));
                }
            }
            Self::Local { releaser: None, .. } => {}
        }
    }
}

fn release(subject: &Subject, stamp: u64, releaser: ProcessId) -> Result<()> {
    let (table, key) = subject.locate()?;
    // A forked child inherits the value, but not the lease.
    if table.member.id != releaser {
        return Ok(());
    }
    table.edit(&key, |editor| {
        let ours = editor.find(&key.lease())?.filter(|lease| lease.item.stamp() == stamp);
        Ok(ours.map_or(Ok(()), |lease| editor.remove(lease))?)
    })
}

/// Whether a stopped process has the shard.
pub(crate) fn is_stuck<T>(outcome: &Result<T>) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Timeout)
}

/// Repeats a release that [is stuck](is_stuck), on a thread of its own. Giving up would keep others
/// waiting after the stopped process has gone on.
pub(crate) fn release_later<T>(release: impl Fn() -> Result<T> + Send + 'static) {
    let _ = unshared::spawn("larder-release", move || {
        while is_stuck(&release()) {
            std::thread::sleep(LIVENESS_INTERVAL);
        }
    });
}
