//! A list on the server: its manifest under one key, and its volume's bytes under another.

use super::RemoteList;
use super::manifest::{MARK_LEN, Manifest};
use crate::remote::{Request, random, script};
use crate::volumes::NewVolume;
use crate::{Error, ErrorKind, Result};
use redis::{Value, cmd};
use std::ops::Range;
use std::time::Duration;

/// The longest string that Redis holds.
const MAX_LEN: u64 = 512 << 20;
/// What travels in one round trip, and so within one `timeout`.
pub const PIECE_LEN: u64 = 1 << 20;
/// An upload outlives its last piece by this long, should its process die.
const UPLOAD_KEPT_MS: u64 = 60_000;
/// The longest that a host which does not use its turn holds up the others.
const LONGEST_TURN: Duration = Duration::from_millis(250);

/// Reads the manifest, and drops it if the server has evicted its bytes.
macro_rules! current {
    () => {
        "local manifest = redis.call('GET', KEYS[1])
        if manifest and redis.call('GETRANGE', KEYS[2], -8, -1) ~= string.sub(manifest, 1, 8) then
            redis.call('UNLINK', KEYS[1], KEYS[2])
            manifest = false
        end\n"
    };
}

const READ: &str = concat!(current!(), "return manifest");
const DROP: &str = concat!(current!(), "redis.call('UNLINK', KEYS[1], KEYS[2]) return manifest");
/// Goes on only from the expected manifest, the first argument, unless that is empty. A host that has
/// just won is a round trip ahead of the others and would win for ever, so a loser gets the next
/// turn. The second argument names the host, and the third says how long its turn lasts.
macro_rules! in_turn {
    () => {
        concat!(
            current!(),
            "if ARGV[1] ~= '' and (manifest ~= ARGV[1] or (redis.call('GET', KEYS[3]) or ARGV[2]) ~= ARGV[2]) then
                redis.call('SET', KEYS[3], ARGV[2], 'NX', 'PX', ARGV[3])
                if KEYS[4] then redis.call('UNLINK', KEYS[4]) end
                return 0
            end\n"
        )
    };
}

const TAKE_TURN: &str =
    concat!(in_turn!(), "redis.call('SET', KEYS[3], ARGV[2], 'PX', ARGV[3]) return 1");
/// The further arguments are the new manifest, its time to live, and either the bytes to append or
/// the length of the upload that a fourth key holds. A fifth key must still name that upload.
const CHANGE: &str = concat!(
    in_turn!(),
    "if KEYS[4] then
        if KEYS[5] and redis.call('GET', KEYS[5]) ~= KEYS[4] then redis.call('UNLINK', KEYS[4]) return 0 end
        if redis.call('STRLEN', KEYS[4]) ~= tonumber(ARGV[6]) then return 0 end
        redis.call('RENAME', KEYS[4], KEYS[2])
    elseif ARGV[6] ~= '' then
        redis.call('APPEND', KEYS[2], ARGV[6])
    end
    redis.call('SET', KEYS[1], ARGV[4])
    redis.call('DEL', KEYS[3])
    for i = 1, 2 do
        if ARGV[5] == '0' then redis.call('PERSIST', KEYS[i]) else redis.call('PEXPIRE', KEYS[i], ARGV[5]) end
    end
    return 1"
);

fn check_len(len: u64) -> Result<()> {
    if len <= MAX_LEN {
        return Ok(());
    }
    let message = format!(
        "with `remote` a list may take {MAX_LEN} bytes, and this one needs {len}; split it"
    );
    Err(Error::new(ErrorKind::Full, message))
}

impl RemoteList<'_> {
    fn decoded(&self, bytes: Option<Vec<u8>>) -> Result<Option<Manifest>> {
        let foreign = || {
            let message =
                "the server (`remote`) holds a list that this release cannot read; create it again";
            Error::new(ErrorKind::Damaged, message)
        };
        bytes.map(|bytes| Manifest::decode(&bytes).ok_or_else(foreign)).transpose()
    }

    /// The manifest, from shared memory while no host changes it.
    pub(super) fn mirrored_manifest(&self) -> Result<Option<Manifest>> {
        self.decoded(self.remote.mirror(&self.manifest_key)?)
    }

    pub(super) fn latest_manifest(&self) -> Result<Option<Manifest>> {
        self.decoded(self.run(&script(READ, &[&self.manifest_key, &self.bytes_key()]))?)
    }

    fn run<T: redis::FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        self.redis.parse(self.redis.call(&self.manifest_key, command)?)
    }

    /// Runs a script that writes. This host reads what it did at once, even if the reply is lost.
    fn write<T: redis::FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        let outcome = self.run(command);
        self.remote.forget_key(&self.manifest_key);
        outcome
    }

    /// Answers the manifest that it had.
    pub(super) fn drop_from_server(&self) -> Result<Option<Manifest>> {
        let bytes = self.write(&script(DROP, &[&self.manifest_key, &self.bytes_key()]))?;
        Ok(self.decoded(bytes).unwrap_or(None))
    }

    /// The start of a script that waits its turn.
    fn contest(&self, source: &str, old: Option<Manifest>, more_keys: &[Vec<u8>]) -> redis::Cmd {
        let (bytes_key, turn_key) = (self.bytes_key(), self.side_key("turn"));
        let keys: Vec<&[u8]> = [&self.manifest_key[..], &bytes_key, &turn_key]
            .into_iter()
            .chain(more_keys.iter().map(Vec::as_slice))
            .collect();
        let turn_ms = (self.remote.timeout().min(LONGEST_TURN * 4) / 4).as_millis().max(1) as u64;
        let expected = old.map(Manifest::encode).unwrap_or_default();
        script(source, &keys).arg(expected).arg(self.remote.seed()).arg(turn_ms).take()
    }

    /// Keeps other hosts' edits back for a moment, unless one has come since `old`.
    pub(super) fn take_turn(&self, old: Manifest) -> Result<bool> {
        self.run(&self.contest(TAKE_TURN, Some(old), &[]))
    }

    /// Goes from `old` to `new` by appending `bytes`, unless another version has come first.
    pub(super) fn advance(&self, old: Manifest, new: Manifest, bytes: &[u8]) -> Result<bool> {
        check_len(new.len)?;
        let mut command = self.contest(CHANGE, Some(old), &[]);
        self.write(command.arg(new.encode()).arg(new.ttl_ms()).arg(bytes))
    }

    pub(super) fn upload(&self, volume: &NewVolume, new: Manifest) -> Result<Upload> {
        check_len(new.len)?;
        let key = self.side_key(&format!("{:x}", random()?));
        for start in (0..new.len).step_by(PIECE_LEN as usize) {
            let piece = volume.bytes(start..new.len.min(start + PIECE_LEN))?;
            let commands = match start {
                0 => vec![cmd("SET").arg(&key).arg(piece).arg("PX").arg(UPLOAD_KEPT_MS).take()],
                _ => vec![
                    cmd("APPEND").arg(&key).arg(piece).take(),
                    cmd("PEXPIRE").arg(&key).arg(UPLOAD_KEPT_MS).take(),
                ],
            };
            self.send::<Value>(&key, commands)?;
        }
        Ok(Upload { keys: vec![key], new })
    }

    /// Lets [`Self::withdraw_load`] keep an upload from being installed.
    pub(super) fn offer_as_load(&self, upload: &mut Upload) -> Result<()> {
        let key = self.side_key("load");
        self.run::<()>(cmd("SET").arg(&key).arg(&upload.keys[0]).arg("PX").arg(UPLOAD_KEPT_MS))?;
        upload.keys.push(key);
        Ok(())
    }

    pub(super) fn withdraw_load(&self) -> Result<()> {
        self.run(cmd("DEL").arg(self.side_key("load")))
    }

    /// Makes an upload the list, in place of `old`, or with none of whatever is there.
    pub(super) fn install(
        &self,
        Upload { keys, new }: Upload,
        old: Option<Manifest>,
    ) -> Result<bool> {
        let mut command = self.contest(CHANGE, old, &keys);
        self.write(command.arg(new.encode()).arg(new.ttl_ms()).arg(new.len))
    }

    /// Some bytes of a version, unless the server no longer has it.
    pub(super) fn download(&self, of: Manifest, range: Range<u64>) -> Result<Option<Vec<u8>>> {
        let key = self.bytes_key();
        let get = |range: Range<u64>| {
            cmd("GETRANGE").arg(&key).arg(range.start).arg(range.end - 1).take()
        };
        // The mark is read last, so it vouches for the bytes before it.
        let commands = vec![get(range.clone()), get(of.len - MARK_LEN..of.len)];
        let mut replies = self.send::<Vec<u8>>(&key, commands)?;
        let is_there = replies.pop().is_some_and(|mark| mark == of.mark);
        Ok(replies.pop().filter(|bytes| is_there && bytes.len() as u64 == range.end - range.start))
    }

    fn send<T: redis::FromRedisValue>(
        &self,
        key: &[u8],
        commands: Vec<redis::Cmd>,
    ) -> Result<Vec<T>> {
        let requests: Vec<_> =
            commands.into_iter().map(|command| Request { key, command }).collect();
        self.redis.batch(&requests).into_iter().map(|reply| self.redis.parse(reply?)).collect()
    }
}

/// A volume's bytes on the server, which nobody sees yet.
pub struct Upload {
    /// Their key, and for a loader the key of its offer.
    keys: Vec<Vec<u8>>,
    new: Manifest,
}
