//! Statistics in APCu's terms. Reads write nothing to an entry, so its hits and access time are approximate.

use larder::{Info, Scan};

use super::face;
use crate::zend::{
    ArrayBuilder, Call, Held, MapBuilder, Result, Value, check_exception, fields, warn,
};

/// An entry's details, in APCu's units.
pub struct Details {
    pub hits: u64,
    pub created: u64,
    /// Also stands for the time of the last access.
    pub modified: u64,
    pub ttl: u64,
    pub size: u64,
}

impl From<Info> for Details {
    fn from(info: Info) -> Details {
        Details {
            hits: info.recent_hits.into(),
            created: info.created_at_ms / 1000,
            modified: info.modified_at_ms / 1000,
            ttl: info
                .expires_at_ms
                .map_or(0, |at_ms| (at_ms / 1000).saturating_sub(info.created_at_ms / 1000).max(1)),
            size: info.size,
        }
    }
}

/// For deletion times and reference counts: an entry that can be seen is neither deleted nor in use.
pub const NONE: u64 = 0;

pub fn key_info(call: &Call) -> Result<Value> {
    let key = call.string(0)?;
    let Some(face) = face()? else { return Ok(Value::NULL) };
    let Some(entry) = face.cache.engine.info(key.bytes())?.map(Details::from) else {
        return Ok(Value::NULL);
    };
    let info = fields! {
        "hits" => entry.hits,
        "access_time" => entry.modified,
        "mtime" => entry.modified,
        "creation_time" => entry.created,
        "deletion_time" => NONE,
        "ttl" => entry.ttl,
        "refs" => NONE,
    };
    Ok(info.finish())
}

pub fn cache_info(call: &Call) -> Result<Value> {
    let limited = call.flag(0)?;
    let Some(face) = face()? else {
        warn(
            "No APC info available.  Perhaps APC is not enabled? Check apc.enabled in your ini file",
        )?;
        return Ok(Value::FALSE);
    };
    let stats = face.store.stats()?;
    let info = fields! {
        "num_slots" => stats.index_slots,
        "ttl" => NONE,
        "num_hits" => stats.hits as f64,
        "num_misses" => stats.misses as f64,
        "num_inserts" => stats.writes as f64,
        "num_entries" => stats.entries,
        "cleanups" => NONE,
        "defragmentations" => NONE,
        "expunges" => NONE,
        "start_time" => stats.started_at_ms / 1000,
        "mem_size" => stats.entry_bytes as f64,
        "memory_type" => "mmap",
    };
    if limited {
        return Ok(info.finish());
    }
    let (mut scan, mut entries) = (Held::new(Scan::default()), ArrayBuilder::new());
    while let Some((key, info)) = scan.next(&face.cache.engine)? {
        check_exception()?;
        entries.push(describe_entry(key, info.into()).finish());
    }
    let info =
        info.extended().with("cache_list", entries).with("deleted_list", ArrayBuilder::new());
    Ok(info.with("slot_distribution", ArrayBuilder::new()).into())
}

fn describe_entry(key: &[u8], entry: Details) -> MapBuilder {
    fields! {
        "info" => key,
        "ttl" => entry.ttl,
        "num_hits" => entry.hits as f64,
        "mtime" => entry.modified,
        "creation_time" => entry.created,
        "deletion_time" => NONE,
        "access_time" => entry.modified,
        "ref_count" => NONE,
        "mem_size" => entry.size,
    }
}

pub fn sma_info(call: &Call) -> Result<Value> {
    let limited = call.flag(0)?;
    let Some(face) = face()? else {
        warn("No APC SMA info available.  Perhaps APC is disabled via apc.enabled?")?;
        return Ok(Value::FALSE);
    };
    let (size, available) = (face.store.size() as u64, face.store.available()?);
    let info = fields! {
        "num_seg" => 1_u64,
        "seg_size" => size as f64,
        "avail_mem" => available as f64,
    };
    if limited {
        return Ok(info.finish());
    }
    // Any free page serves any value, so monitors are shown one free block, which means no fragmentation.
    let (mut blocks, mut segments) = (ArrayBuilder::new(), ArrayBuilder::new());
    blocks
        .push(fields! { "size" => available, "offset" => size.saturating_sub(available) }.finish());
    segments.push(blocks);
    Ok(info.extended().with("block_lists", segments).into())
}
