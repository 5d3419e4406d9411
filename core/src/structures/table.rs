//! The command table, from which every binding dispatches and generates its methods.

use super::collection::Collection;
use super::command::Keys::{self, AllButLast, Counted, EveryOther, First, From, StoreCounted};
use super::command::Shape::*;
use super::command::When::{Arguments, Incrementing, Word};
use super::command::{BLOCKS, CONNECTION, Command, FREES, NULLABLE, WRITE, single_arguments};
use super::commands::algebra::Operation::{Difference, Intersection, Union};
use super::commands::algebra::Outcome::{Count, Members, Stored};
use super::commands::keys::{AT_MS, AT_S, IN_MS, IN_S};
use super::commands::pops::End::{First as Head, Last as Tail};
use super::commands::pops::From::{List as Lists, Sorted};
use super::commands::ranges::By;
use super::commands::*;
use super::db::Key;
use crate::Result;

const READ: u8 = 0;
const NONE: Keys = Keys::None;
const ONE: Keys = First(1);
const TWO: Keys = First(2);
const ALL: Keys = From(0);

fn list(key: &Key) -> Result<Collection> {
    key.list().map(Collection::Tree)
}

fn hash(key: &Key) -> Result<Collection> {
    key.hash()
}

fn set(key: &Key) -> Result<Collection> {
    key.set().map(Collection::Tree)
}

fn index(key: &Key) -> Result<Collection> {
    Ok(Collection::Tree(key.sorted()?.index))
}

/// A row is: name, arity, signature, keys, flags, shapes, and a handler with its further arguments.
macro_rules! table {
    ($($group:literal {$(
        $name:literal $arity:literal $signature:literal $keys:expr, $flags:expr,
        $shape:ident $(| $other:ident if $when:ident $(($detail:literal))?)* => $($handler:ident)::+ ($($argument:expr),*);
    )*})*) => {
        pub static GROUPS: &[&[Command]] = &[$(&[$(Command {
            name: $name,
            arity: $arity,
            group: $group,
            signature: $signature,
            shape: $shape,
            other_shapes: &[$(($when $(($detail))?, $other)),*],
            key_positions: $keys,
            single_arguments: single_arguments($signature, $keys),
            flags: $flags,
            handler: |call| $($handler)::+(call, $($argument),*),
        }),*]),*];
    };
}

table! {
    "keys" {
        "copy" -3 "source destination options..." TWO, WRITE, Boolean => keys::copy();
        "del" -2 "key keys..." ALL, FREES, Integer => keys::delete();
        "exists" -2 "key keys..." ALL, READ, Integer => keys::exists();
        "expire" -3 "key #seconds options..." ONE, FREES, Boolean => keys::expire(IN_S);
        "expireat" -3 "key #time options..." ONE, FREES, Boolean => keys::expire(AT_S);
        "expiretime" 2 "key" ONE, READ, Integer => keys::time_to_live(AT_S);
        "keys" 2 "pattern" NONE, READ, List => scans::keys();
        "persist" 2 "key" ONE, FREES, Boolean => keys::persist();
        "pexpire" -3 "key #milliseconds options..." ONE, FREES, Boolean => keys::expire(IN_MS);
        "pexpireat" -3 "key #time_ms options..." ONE, FREES, Boolean => keys::expire(AT_MS);
        "pexpiretime" 2 "key" ONE, READ, Integer => keys::time_to_live(AT_MS);
        "pttl" 2 "key" ONE, READ, Integer => keys::time_to_live(IN_MS);
        "randomkey" 1 "" NONE, NULLABLE, Text => samples::random_key();
        "rename" 3 "key new_key" TWO, FREES, Status => keys::rename(true);
        "renamenx" 3 "key new_key" TWO, FREES, Boolean => keys::rename(false);
        "scan" -2 "cursor options..." NONE, READ, Scan => scans::scan();
        "touch" -2 "key keys..." ALL, READ, Integer => keys::exists();
        "ttl" 2 "key" ONE, READ, Integer => keys::time_to_live(IN_S);
        "type" 2 "key" ONE, READ, Status => keys::type_of();
        "unlink" -2 "key keys..." ALL, FREES, Integer => keys::delete();
    }
    "strings" {
        "append" 3 "key value" ONE, WRITE, Integer => strings::append();
        "decr" 2 "key" ONE, WRITE, Integer => strings::increment(-1);
        "decrby" 3 "key #decrement" ONE, WRITE, Integer => strings::decrement_by();
        "get" 2 "key" ONE, NULLABLE, Text => strings::get();
        "getdel" 2 "key" ONE, FREES | NULLABLE, Text => strings::get_and_delete();
        "getex" -2 "key options..." ONE, FREES | NULLABLE, Text => strings::get_and_expire();
        "getrange" 4 "key #start #stop" ONE, READ, Text => strings::get_range();
        "getset" 3 "key value" ONE, WRITE | NULLABLE, Text => strings::get_and_set();
        "incr" 2 "key" ONE, WRITE, Integer => strings::increment(1);
        "incrby" 3 "key #increment" ONE, WRITE, Integer => strings::increment_by();
        "incrbyfloat" 3 "key %increment" ONE, WRITE, Float => strings::increment_by_float();
        "mget" -2 "key keys..." ALL, READ, List => strings::get_many();
        "mset" -3 "key value pairs..." EveryOther, WRITE, Status => strings::set_many(true);
        "msetnx" -3 "key value pairs..." EveryOther, WRITE, Boolean => strings::set_many(false);
        "psetex" 4 "key #milliseconds value" ONE, WRITE, Status => strings::set_expiring(IN_MS);
        "set" -3 "key value options..." ONE, WRITE | NULLABLE, Status | Text if Word("get") => strings::set();
        "setex" 4 "key #seconds value" ONE, WRITE, Status => strings::set_expiring(IN_S);
        "setnx" 3 "key value" ONE, WRITE, Boolean => strings::set_if_missing();
        "setrange" 4 "key #offset value" ONE, WRITE, Integer => strings::set_range();
        "strlen" 2 "key" ONE, READ, Integer => strings::length();
        "substr" 4 "key #start #stop" ONE, READ, Text => strings::get_range();
    }
    "bitmaps" {
        "bitcount" -2 "key range..." ONE, READ, Integer => bitmaps::count();
        "bitfield" -2 "key operations..." ONE, WRITE, Integers => bitfield::run(true);
        "bitfield_ro" -2 "key operations..." ONE, READ, Integers => bitfield::run(false);
        "bitop" -4 "operation destination key keys..." From(1), WRITE, Integer => bitmaps::combine();
        "bitpos" -3 "key #bit range..." ONE, READ, Integer => bitmaps::position();
        "getbit" 3 "key #offset" ONE, READ, Integer => bitmaps::get_bit();
        "setbit" 4 "key #offset #bit" ONE, WRITE, Integer => bitmaps::set_bit();
    }
    "lists" {
        "blmove" 6 "source destination from to %timeout" TWO, BLOCKS | NULLABLE, Text => lists::move_element(None, true);
        "blmpop" -5 "%timeout #key_count key options..." Counted(1), BLOCKS | NULLABLE, Mixed => pops::many(Lists, true);
        "blpop" -3 "key keys_and_timeout..." AllButLast, BLOCKS | NULLABLE, List => pops::blocking(Lists, Head);
        "brpop" -3 "key keys_and_timeout..." AllButLast, BLOCKS | NULLABLE, List => pops::blocking(Lists, Tail);
        "brpoplpush" 4 "source destination %timeout" TWO, BLOCKS | NULLABLE, Text => lists::move_element(Some((Tail, Head)), true);
        "lindex" 3 "key #index" ONE, NULLABLE, Text => lists::get();
        "linsert" 5 "key side pivot element" ONE, WRITE, Integer => lists::insert();
        "llen" 2 "key" ONE, READ, Integer => hashes::length(list);
        "lmove" 5 "source destination from to" TWO, FREES | NULLABLE, Text => lists::move_element(None, false);
        "lmpop" -4 "#key_count key options..." Counted(0), FREES | NULLABLE, Mixed => pops::many(Lists, false);
        "lpop" -2 "key #count?" ONE, FREES | NULLABLE, Text | List if Arguments(2) => pops::from_list(Head);
        "lpos" -3 "key element options..." ONE, NULLABLE, Integer | Integers if Word("count") => lists::position();
        "lpush" -3 "key element elements..." ONE, WRITE, Integer => lists::push(Head, true);
        "lpushx" -3 "key element elements..." ONE, WRITE, Integer => lists::push(Head, false);
        "lrange" 4 "key #start #stop" ONE, READ, List => lists::range();
        "lrem" 4 "key #count element" ONE, FREES, Integer => lists::remove();
        "lset" 4 "key #index element" ONE, WRITE, Status => lists::set();
        "ltrim" 4 "key #start #stop" ONE, FREES, Status => lists::trim();
        "rpop" -2 "key #count?" ONE, FREES | NULLABLE, Text | List if Arguments(2) => pops::from_list(Tail);
        "rpoplpush" 3 "source destination" TWO, FREES | NULLABLE, Text => lists::move_element(Some((Tail, Head)), false);
        "rpush" -3 "key element elements..." ONE, WRITE, Integer => lists::push(Tail, true);
        "rpushx" -3 "key element elements..." ONE, WRITE, Integer => lists::push(Tail, false);
    }
    "hashes" {
        "hdel" -3 "key field fields..." ONE, FREES, Integer => hashes::delete();
        "hexists" 3 "key field" ONE, READ, Boolean => hashes::exists();
        "hget" 3 "key field" ONE, NULLABLE, Text => hashes::get();
        "hgetall" 2 "key" ONE, READ, Map => hashes::list(true, true);
        "hincrby" 4 "key field #increment" ONE, WRITE, Integer => hashes::increment();
        "hincrbyfloat" 4 "key field %increment" ONE, WRITE, Float => hashes::increment_by_float();
        "hkeys" 2 "key" ONE, READ, List => hashes::list(true, false);
        "hlen" 2 "key" ONE, READ, Integer => hashes::length(hash);
        "hmget" -3 "key field fields..." ONE, READ, List => hashes::get_many();
        "hmset" -4 "key field value pairs..." ONE, WRITE, Status => hashes::set(false);
        "hrandfield" -2 "key #count? options..." ONE, NULLABLE, Text | List if Arguments(2) | Map if Arguments(3) => samples::members(hash, Some("withvalues"));
        "hscan" -3 "key cursor options..." ONE, READ, ScanMap => scans::collection(hash);
        "hset" -4 "key field value pairs..." ONE, WRITE, Integer => hashes::set(true);
        "hsetnx" 4 "key field value" ONE, WRITE, Boolean => hashes::set_if_missing();
        "hstrlen" 3 "key field" ONE, READ, Integer => hashes::value_length();
        "hvals" 2 "key" ONE, READ, List => hashes::list(false, true);
    }
    "sets" {
        "sadd" -3 "key member members..." ONE, WRITE, Integer => sets::add();
        "scard" 2 "key" ONE, READ, Integer => hashes::length(set);
        "sdiff" -2 "key keys..." ALL, READ, List => algebra::of_sets(Difference, Members);
        "sdiffstore" -3 "destination key keys..." ALL, WRITE, Integer => algebra::of_sets(Difference, Stored);
        "sinter" -2 "key keys..." ALL, READ, List => algebra::of_sets(Intersection, Members);
        "sintercard" -3 "#key_count key options..." Counted(0), READ, Integer => algebra::count_common();
        "sinterstore" -3 "destination key keys..." ALL, WRITE, Integer => algebra::of_sets(Intersection, Stored);
        "sismember" 3 "key member" ONE, READ, Boolean => sets::contains(false);
        "smembers" 2 "key" ONE, READ, List => sets::members();
        "smismember" -3 "key member members..." ONE, READ, Booleans => sets::contains(true);
        "smove" 4 "source destination member" TWO, FREES, Boolean => sets::move_member();
        "spop" -2 "key #count?" ONE, FREES | NULLABLE, Text | List if Arguments(2) => samples::pop_from_set();
        "srandmember" -2 "key #count?" ONE, NULLABLE, Text | List if Arguments(2) => samples::members(set, None);
        "srem" -3 "key member members..." ONE, FREES, Integer => sets::remove();
        "sscan" -3 "key cursor options..." ONE, READ, Scan => scans::collection(set);
        "sunion" -2 "key keys..." ALL, READ, List => algebra::of_sets(Union, Members);
        "sunionstore" -3 "destination key keys..." ALL, WRITE, Integer => algebra::of_sets(Union, Stored);
    }
    "sorted sets" {
        "bzmpop" -5 "%timeout #key_count key options..." Counted(1), BLOCKS | NULLABLE, Mixed => pops::many(Sorted, true);
        "bzpopmax" -3 "key keys_and_timeout..." AllButLast, BLOCKS | NULLABLE, Mixed => pops::blocking(Sorted, Tail);
        "bzpopmin" -3 "key keys_and_timeout..." AllButLast, BLOCKS | NULLABLE, Mixed => pops::blocking(Sorted, Head);
        "zadd" -4 "key score member more..." ONE, WRITE | NULLABLE, Integer | Float if Incrementing => sorted_sets::add(false);
        "zcard" 2 "key" ONE, READ, Integer => hashes::length(index);
        "zcount" 4 "key min max" ONE, READ, Integer => ranges::count(By::Score, false);
        "zdiff" -3 "#key_count key options..." Counted(0), READ, List | Scores if Word("withscores") => algebra::of_sorted_sets(Difference, Members);
        "zdiffstore" -4 "destination #key_count key keys..." StoreCounted, WRITE, Integer => algebra::of_sorted_sets(Difference, Stored);
        "zincrby" 4 "key %increment member" ONE, WRITE, Float => sorted_sets::add(true);
        "zinter" -3 "#key_count key options..." Counted(0), READ, List | Scores if Word("withscores") => algebra::of_sorted_sets(Intersection, Members);
        "zintercard" -3 "#key_count key options..." Counted(0), READ, Integer => algebra::of_sorted_sets(Intersection, Count);
        "zinterstore" -4 "destination #key_count key options..." StoreCounted, WRITE, Integer => algebra::of_sorted_sets(Intersection, Stored);
        "zlexcount" 4 "key min max" ONE, READ, Integer => ranges::count(By::Lex, false);
        "zmpop" -4 "#key_count key options..." Counted(0), FREES | NULLABLE, Mixed => pops::many(Sorted, false);
        "zmscore" -3 "key member members..." ONE, READ, Floats => sorted_sets::scores(true);
        "zpopmax" -2 "key #count?" ONE, FREES, Scores => pops::from_sorted(Tail);
        "zpopmin" -2 "key #count?" ONE, FREES, Scores => pops::from_sorted(Head);
        "zrandmember" -2 "key #count? options..." ONE, NULLABLE, Text | List if Arguments(2) | Scores if Arguments(3) => samples::members(index, Some("withscores"));
        "zrange" -4 "key start stop options..." ONE, READ, List | Scores if Word("withscores") => ranges::range(None, false);
        "zrangebylex" -4 "key min max options..." ONE, READ, List => ranges::range(Some((By::Lex, false)), false);
        "zrangebyscore" -4 "key min max options..." ONE, READ, List | Scores if Word("withscores") => ranges::range(Some((By::Score, false)), false);
        "zrangestore" -5 "destination source start stop options..." TWO, WRITE, Integer => ranges::range(None, true);
        "zrank" 3 "key member" ONE, NULLABLE, Integer => sorted_sets::rank(false);
        "zrem" -3 "key member members..." ONE, FREES, Integer => sorted_sets::remove();
        "zremrangebylex" 4 "key min max" ONE, FREES, Integer => ranges::count(By::Lex, true);
        "zremrangebyrank" 4 "key #start #stop" ONE, FREES, Integer => ranges::count(By::Rank, true);
        "zremrangebyscore" 4 "key min max" ONE, FREES, Integer => ranges::count(By::Score, true);
        "zrevrange" -4 "key #start #stop options..." ONE, READ, List | Scores if Word("withscores") => ranges::range(Some((By::Rank, true)), false);
        "zrevrangebylex" -4 "key max min options..." ONE, READ, List => ranges::range(Some((By::Lex, true)), false);
        "zrevrangebyscore" -4 "key max min options..." ONE, READ, List | Scores if Word("withscores") => ranges::range(Some((By::Score, true)), false);
        "zrevrank" 3 "key member" ONE, NULLABLE, Integer => sorted_sets::rank(true);
        "zscan" -3 "key cursor options..." ONE, READ, ScanScores => scans::collection(index);
        "zscore" 3 "key member" ONE, NULLABLE, Float => sorted_sets::scores(false);
        "zunion" -3 "#key_count key options..." Counted(0), READ, List | Scores if Word("withscores") => algebra::of_sorted_sets(Union, Members);
        "zunionstore" -4 "destination #key_count key options..." StoreCounted, WRITE, Integer => algebra::of_sorted_sets(Union, Stored);
    }
    "hyperloglog" {
        "pfadd" -2 "key elements..." ONE, WRITE, Boolean => hyperloglog::add();
        "pfcount" -2 "key keys..." ALL, READ, Integer => hyperloglog::count();
        "pfmerge" -2 "destination sources..." ALL, WRITE, Status => hyperloglog::merge();
    }
    "server" {
        "auth" -2 "credentials..." NONE, CONNECTION, Status => server::needs_connection();
        "client" -2 "subcommand options..." NONE, CONNECTION | NULLABLE, Mixed => server::needs_connection();
        "dbsize" 1 "" NONE, READ, Integer => server::size();
        "echo" 2 "message" NONE, READ, Text => server::ping();
        "flushall" -1 "mode?" NONE, FREES, Status => server::flush();
        "flushdb" -1 "mode?" NONE, FREES, Status => server::flush();
        "hello" -1 "options..." NONE, CONNECTION, Mixed => server::needs_connection();
        "info" -1 "sections..." NONE, READ, Text => server::info();
        "ping" -1 "message?" NONE, READ, Status | Text if Arguments(1) => server::ping();
        "quit" -1 "" NONE, CONNECTION, Status => server::needs_connection();
        "reset" 1 "" NONE, CONNECTION, Status => server::needs_connection();
        "select" 2 "#database" NONE, CONNECTION, Status => server::select();
        "time" 1 "" NONE, READ, List => server::time();
    }
    "transactions" {
        "discard" 1 "" NONE, CONNECTION, Status => server::needs_connection();
        "exec" 1 "" NONE, CONNECTION | NULLABLE, Mixed => server::needs_connection();
        "multi" 1 "" NONE, CONNECTION, Status => server::needs_connection();
        "unwatch" 1 "" NONE, CONNECTION, Status => server::unwatch();
        "watch" -2 "key keys..." ALL, CONNECTION, Status => server::needs_connection();
    }
}

/// The rest of Redis 7's commands.
pub const UNSUPPORTED: &str = "\
    acl asking bgrewriteaof bgsave cluster command config debug dump eval eval_ro evalsha \
    evalsha_ro failover fcall fcall_ro function geoadd geodist geohash geopos georadius \
    georadius_ro georadiusbymember georadiusbymember_ro geosearch geosearchstore lastsave latency \
    lcs lolwut memory migrate module monitor move object pfdebug pfselftest psubscribe psync \
    publish pubsub punsubscribe readonly readwrite replconf replicaof restore role save script \
    shutdown slaveof slowlog sort sort_ro spublish ssubscribe subscribe sunsubscribe swapdb sync \
    unsubscribe wait xack xadd xautoclaim xclaim xdel xgroup xinfo xlen xpending xrange xread \
    xreadgroup xrevrange xsetid xtrim";
