//! What clients ask of a server.

use super::{Arguments, Call, is, one_of};
use crate::Result;
use crate::memory::PAGE_SIZE;
use crate::structures::REDIS_VERSION;
use crate::structures::db::{EXPIRIES, KEYS};
use crate::structures::errors::{ensure, ensure_syntax, refusal, wrong_arity};
use crate::structures::numbers::integer;
use std::time::SystemTime;

pub fn ping(call: &mut Call) -> Result<()> {
    match call.args {
        [] => call.reply.push_status("PONG"),
        [message] => call.reply.push_bulk(message),
        _ => return Err(wrong_arity(call.name)),
    }
    Ok(())
}

/// There is only database 0.
pub fn check_database(text: &[u8]) -> Result<()> {
    let number = integer(text)?;
    ensure(
        i32::try_from(number).is_ok(),
        "value is out of range, value must between -2147483648 and 2147483647",
    )?;
    ensure(number == 0, "DB index is out of range")
}

pub fn select(call: &mut Call) -> Result<()> {
    check_database(call.args[0])?;
    call.ok()
}

pub fn size(call: &mut Call) -> Result<()> {
    call.count(call.db.len()?)
}

pub fn check_flush_mode(args: Arguments) -> Result<()> {
    ensure_syntax(args.len() <= 1)?;
    args.iter().try_for_each(|mode| one_of(mode, &["sync", "async"]).map(drop))
}

pub fn flush(call: &mut Call) -> Result<()> {
    check_flush_mode(call.args)?;
    call.db.flush()?;
    call.ok()
}

pub fn time(call: &mut Call) -> Result<()> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    call.reply.push_array(2);
    call.bulk(now.as_secs().to_string().as_bytes())?;
    call.bulk(now.subsec_micros().to_string().as_bytes())
}

/// Inside a transaction it is too late to stop watching, as in Redis.
pub fn unwatch(call: &mut Call) -> Result<()> {
    call.ok()
}

pub fn needs_connection(call: &mut Call) -> Result<()> {
    let name = call.name;
    Err(refusal(format_args!(
        "'{name}' needs a connection of its own; use `transaction`, or a Redis client on this store"
    )))
}

pub fn info(call: &mut Call) -> Result<()> {
    let (region, keys) = (call.db.heap.member.region, call.db.len()?);
    let expiring = (call.db.tree(EXPIRIES)?.len() + keys).saturating_sub(call.db.tree(KEYS)?.len());
    let uptime_s = call.db.now_ms.saturating_sub(region.header().started_at_ms.get()) / 1000;
    let (used, size, version) =
        (region.structure_pages() * PAGE_SIZE, region.geometry.size, env!("CARGO_PKG_VERSION"));
    let sections = [
        (
            "Server",
            format!(
                "redis_version:{REDIS_VERSION}\nredis_mode:standalone\nlarder_version:{version}\nuptime_in_seconds:{uptime_s}\n"
            ),
        ),
        ("Memory", format!("used_memory:{used}\nmaxmemory:{size}\nmaxmemory_policy:noeviction\n")),
        ("Persistence", "loading:0\naof_enabled:0\n".into()),
        ("Replication", "role:master\nconnected_slaves:0\n".into()),
        ("Cluster", "cluster_enabled:0\n".into()),
        (
            "Keyspace",
            if keys == 0 {
                String::new()
            } else {
                format!("db0:keys={keys},expires={expiring},avg_ttl=0\n")
            },
        ),
    ];
    let is_wanted = |title: &str| {
        call.args.is_empty()
            || call.args.iter().any(|asked| {
                [title, "all", "default", "everything"].iter().any(|word| is(asked, word))
            })
    };
    let wanted = sections.iter().filter(|(title, _)| is_wanted(title));
    let text: Vec<_> = wanted.map(|(title, fields)| format!("# {title}\n{fields}")).collect();
    call.bulk(text.join("\n").replace('\n', "\r\n").as_bytes())
}
