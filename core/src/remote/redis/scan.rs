//! Going through a store's keys on every primary.

use super::Redis;
use crate::Result;
use crate::remote::Kind;
use redis::cmd;

/// On a cluster, a cursor is the server's own, above the place of the primary that it belongs to.
/// A single server's may take all 64 bits.
const NODE_BITS: u32 = 10;

/// A pattern that matches exactly `text`.
pub fn escape_glob(text: &[u8]) -> Vec<u8> {
    let escaped = |&byte: &u8| br"\*?[]".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    text.iter().flat_map(escaped).collect()
}

impl Redis<'_> {
    /// Every name of one kind that matches `glob`, once. It goes through all of the server's keys.
    pub fn scan_all(self, kind: Kind, glob: &[u8]) -> Result<Vec<Vec<u8>>> {
        let (mut cursor, mut names) = (0, Vec::new());
        loop {
            let (next, found) = self.scan(kind, glob, cursor, 1000)?;
            names.extend(found);
            if next == 0 {
                names.sort_unstable();
                names.dedup();
                return Ok(names);
            }
            cursor = next;
        }
    }

    /// One step of `SCAN` over the names of one kind that match `glob`. It answers the next cursor,
    /// which is zero at the start and at the end.
    pub fn scan(
        self,
        kind: Kind,
        glob: &[u8],
        cursor: u64,
        count: usize,
    ) -> Result<(u64, Vec<Vec<u8>>)> {
        let (prefix_len, pattern) = (self.remote.key(kind, &[]).len(), self.remote.key(kind, glob));
        let node_bits = if self.is_cluster() { NODE_BITS } else { 0 };
        let command = cmd("SCAN")
            .arg(cursor >> node_bits)
            .arg("MATCH")
            .arg(pattern)
            .arg("COUNT")
            .arg(count)
            .take();
        self.remote.blocking(|| {
            let (deadline, place) = (self.remote.deadline()?, cursor % (1 << node_bits));
            let topology = self.topology(deadline)?;
            let Some(node) = topology.primaries.get(place as usize) else {
                return Ok((0, Vec::new()));
            };
            let reply = self.ask(node, self.client.greeting(), &command, deadline);
            let (next, mut keys): (u64, Vec<Vec<u8>>) =
                self.parse(reply.inspect_err(|_| self.doubt(node))?)?;
            keys.iter_mut().for_each(|key| drop(key.drain(..prefix_len.min(key.len()))));
            let next = match next {
                0 => (place + 1) % topology.primaries.len() as u64,
                next => next << node_bits | place,
            };
            Ok((next, keys))
        })
    }
}
