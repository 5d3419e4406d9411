//! What a comparison with Redis cannot show: time, scale, chance, and Larder's own interface.

use crate::support::{MB, assert_clean, temporary, wait_until};
use crate::wire::Resp;
use crate::{call, fill, transaction, try_call, words};
use larder::ErrorKind;
use larder::structures::{Command, Connection, Reply, Transaction, Value, Wait, float_text};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

#[test]
fn an_unsupported_command_says_so_by_name() {
    let store = temporary(MB);
    for name in ["EVAL", "xadd", "Subscribe"] {
        let error = try_call(&store, &format!("{name} a b")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Command);
        assert!(error.to_string().contains(&format!("'{name}': it is not supported")), "{error}");
    }
    assert!(try_call(&store, "multi").unwrap_err().to_string().contains("`transaction`"));
    assert!(try_call(&store, "").is_err());
}

#[test]
fn a_connection_greets_client_libraries() {
    let (mut connection, mut reply) = (Connection::new(temporary(MB)), Reply::new());
    let mut ask =
        |line| connection.call(&words(line), &mut reply).map(|()| Resp::of(&reply)).unwrap();
    assert_eq!(
        ask("hello 3 setname me").into_items()[4..6],
        [Resp::Bulk("proto".into()), Resp::Integer(3)]
    );
    assert_eq!(ask("client getname").into_bytes(), b"me");
    assert!(
        matches!(ask("auth secret"), Resp::Error(text) if text.contains("remove the password"))
    );
    assert_eq!(ask("quit").into_bytes(), b"OK");
    let info = String::from_utf8(ask("info server MEMORY").into_bytes()).unwrap();
    assert!(
        info.starts_with("# Server\r\nredis_version:7.")
            && info.ends_with("maxmemory_policy:noeviction\r\n"),
        "{info}"
    );
}

#[test]
fn rust_callers_get_their_own_types() -> larder::Result<()> {
    let store = temporary(4 * MB);
    let db = store.structures();
    assert!(db.hset("user", "name", b"\xff")? && db.hset("user", "age", 7)?);
    assert_eq!(db.hget("user", "age")?, Some(7_i64));
    assert_eq!(db.hgetall::<HashMap<String, Vec<u8>>>("user")?["name"], [0xff]);
    assert_eq!(db.hget::<String>("user", "name").unwrap_err().kind(), ErrorKind::Value);
    assert!(db.zadd("board", 0.5, "ann")? && db.zadd("board", f64::INFINITY, 9)?);
    let top: Vec<(String, f64)> = db.query("zrevrange", &[&"board", &0, &-1, &"withscores"])?;
    assert_eq!(top, [("9".into(), f64::INFINITY), ("ann".into(), 0.5)]);
    assert_eq!(
        (db.rpush("q", 1)?, db.blpop("q", 0.0)?, db.lpop::<i64>("q")?),
        (1, Some((b"q".to_vec(), 1_u64)), None)
    );
    assert_eq!(db.incr("user").unwrap_err().kind(), ErrorKind::Command);
    Ok(())
}

#[test]
fn floats_are_written_as_briefly_as_they_can_be() {
    let texts =
        [3.0, -0.1, 1e30, 1.5e-7, f64::NEG_INFINITY].map(|number| float_text(number).to_owned());
    assert_eq!(texts, ["3", "-0.1", "1e+30", "1.5e-7", "-inf"]);
}

#[test]
fn small_collections_keep_the_order_that_redis_keeps() {
    let store = temporary(MB);
    call(&store, "hset h z 1 a 2 m 3 a longer");
    call(&store, "sadd s 10 -4 9");
    assert_eq!(
        store.structures().hgetall::<Vec<String>>("h").unwrap(),
        ["z", "1", "a", "longer", "m", "3"]
    );
    assert_eq!(store.structures().smembers::<i64>("s").unwrap(), [-4, 9, 10]);
}

#[test]
fn an_expired_key_is_gone_for_every_command() {
    let store = temporary(4 * MB);
    let (db, mut watcher, mut reply) = (store.structures(), Transaction::new(), Reply::new());
    call(&store, "set lasting 1");
    let setup = ["rpush q a b", "set n 5", "sadd s a", "pexpire q 1", "pexpire n 1", "pexpire s 1"];
    assert!(db.exec(&transaction(&setup), &mut reply).unwrap());
    std::thread::sleep(Duration::from_millis(30));

    let checks =
        ["dbsize", "keys *", "randomkey", "ttl s", "incr n", "ttl n", "sadd q x", "smembers q"];
    assert!(db.exec(&transaction(&checks), &mut reply).unwrap());
    assert_eq!(
        format!("{:?}", Resp::of(&reply)),
        r#"8[1, 1["lasting"], "lasting", -2, 1, -1, 1, 1["x"]]"#
    );
    assert_eq!(
        store.stats().unwrap().structure_keys,
        3,
        "the call that followed removed the last one"
    );

    call(&store, "set brief 1");
    call(&store, "pexpire brief 200");
    db.watch(&mut watcher, &[b"brief"]).unwrap();
    let was_seen = db.exists("brief").unwrap();
    wait_until("it expires", || !db.exists("brief").unwrap());
    assert!(!was_seen || !db.exec(&watcher, &mut reply).unwrap());
    assert_clean(&store);
}

#[test]
fn watching_notices_a_key_that_came_and_went() {
    let store = temporary(MB);
    let (db, mut reply) = (store.structures(), Reply::new());
    for (meanwhile, is_noticed) in [
        (&["get a", "del a"][..], false),
        (&["set a 1", "del a"], true),
        (&["set a 1", "flushdb"], true),
    ] {
        let mut watcher = transaction(&["ping"]);
        db.watch(&mut watcher, &[b"a"]).unwrap();
        meanwhile.iter().for_each(|line| drop(call(&store, line)));
        assert_eq!(db.exec(&watcher, &mut reply).unwrap(), !is_noticed, "{meanwhile:?}");
    }
}

#[test]
fn watching_a_missing_key_ignores_other_keys_and_other_watchers() {
    let store = temporary(4 * MB);
    let (db, mut reply) = (store.structures(), Reply::new());
    let watching = |key: &str| {
        let mut watcher = transaction(&["ping"]);
        db.watch(&mut watcher, &[key.as_bytes()]).map(|()| watcher).unwrap()
    };
    let watch_others = || (0..3000).for_each(|number| drop(watching(&format!("other{number}"))));

    let first = watching("a");
    fill(&store, "mset", 0..3000, |number| format!("{number} 1"));
    let second = watching("a");
    assert!(db.exec(&first, &mut reply).unwrap());
    watch_others();
    assert!(db.exec(&second, &mut reply).unwrap());

    ["set a 1", "del a"].into_iter().for_each(|line| drop(call(&store, line)));
    let third = watching("a");
    let outcomes = [first, second, third].map(|watcher| db.exec(&watcher, &mut reply).unwrap());
    assert_eq!(outcomes, [false, false, true]);
}

#[test]
fn a_wait_can_be_interrupted_and_times_out() {
    let store = temporary(MB);
    let (db, mut reply, mut wait) = (store.structures(), Reply::new(), Wait::new());
    let (pop, args) = (Command::find(b"BLPOP").unwrap(), words("a b 0"));
    assert!(!db.step(pop, &args, &mut wait, &mut reply).unwrap());
    wait.interrupter().interrupt();
    wait.sleep();
    assert!(!db.step(pop, &args, &mut wait, &mut reply).unwrap());
    call(&store, "rpush b x");
    wait.sleep();
    assert_eq!(db.llen("b").unwrap(), 1, "sleeping takes nothing");
    assert!(db.step(pop, &args, &mut wait, &mut reply).unwrap());
    assert_eq!(format!("{:?}", Resp::of(&reply)), r#"2["b", "x"]"#);

    let started = std::time::Instant::now();
    db.call(&words("blpop a 0.15"), &mut reply).unwrap();
    assert!(reply.value() == Value::NilArray && started.elapsed() >= Duration::from_millis(150));
}

#[test]
fn a_scan_sees_what_stays_while_the_rest_changes() {
    let store = temporary(16 * MB);
    let (db, mut seen, mut cursor) = (store.structures(), BTreeSet::new(), 0_u64);
    fill(&store, "sadd s", 0..5000, |number| format!("stays{number} goes{number}"));
    for round in 0.. {
        let [next, members] = call(&store, &format!("sscan s {cursor} count 50 match stays*"))
            .into_items()
            .try_into()
            .unwrap();
        members.into_items().into_iter().for_each(|member| assert!(seen.insert(member)));
        fill(&store, "srem s", round * 40..round * 40 + 40, |number| format!("goes{number}"));
        fill(&store, "sadd s", round * 30..round * 30 + 30, |number| format!("comes{number}"));
        cursor = String::from_utf8(next.into_bytes()).unwrap().parse().unwrap();
        if cursor == 0 {
            break;
        }
    }
    assert_eq!(seen.len(), 5000);
    assert!(db.sismember("s", "comes0").unwrap());
}

/// Deep enough that branches split and merge, which takes more members than Redis is sent.
#[test]
fn deep_trees_agree_with_a_model_as_they_grow_and_shrink() {
    let (store, mut random) = (temporary(256 * MB), fastrand::Rng::with_seed(1));
    let (db, mut scores, mut list) =
        (store.structures(), BTreeMap::new(), std::collections::VecDeque::new());
    let name = |number: u32| format!("{number:.>56}");
    for adds_in_ten in [9, 9, 4, 0, 0] {
        for _ in 0..30_000 {
            let (number, score) = (random.u32(..60_000), random.i64(-20..20));
            if random.u8(..10) < adds_in_ten {
                assert_eq!(
                    db.zadd("z", score as f64, name(number)).unwrap(),
                    scores.insert(name(number), score).is_none()
                );
                if random.bool() {
                    list.push_front(number)
                } else {
                    list.push_back(number)
                }
                db.query::<u64>(
                    if list.back() == Some(&number) { "rpush" } else { "lpush" },
                    &[&"l", &name(number)],
                )
                .unwrap();
            } else if let Some(member) =
                scores.range(name(number)..).next().map(|(member, _)| member.clone())
            {
                assert!(db.zrem("z", &member).unwrap() && scores.remove(&member).is_some());
                assert_eq!(db.lpop("l").unwrap(), list.pop_front().map(name));
            }
        }
        let mut order =
            Vec::from_iter(scores.iter().map(|(member, score)| (*score, member.clone())));
        order.sort();
        assert!(
            db.zrange::<String>("z", 0, -1)
                .unwrap()
                .iter()
                .eq(order.iter().map(|(_, member)| member))
        );
        for (rank, (score, member)) in order.iter().enumerate().step_by(101) {
            assert_eq!(db.zrank("z", member).unwrap(), Some(rank as u64));
            assert_eq!(
                db.zcount("z", "-inf", score).unwrap() as usize,
                order.partition_point(|other| other.0 <= *score)
            );
        }
        assert!(
            db.lrange::<String>("l", 0, -1).unwrap().into_iter().eq(list.iter().copied().map(name))
        );
        assert_clean(&store);
    }
}

/// Emptying a branch's first child leaves it a first key that later entries may come before.
#[test]
fn urgent_jobs_overtake_a_queue_that_is_partly_drained() {
    let store = temporary(64 * MB);
    let db = store.structures();
    let job = |number: usize| format!("{number:0>56}");
    // Enough for one level of branches, and for two.
    for len in [1000, 40_000] {
        fill(&store, "zadd z", 0..len, |number| format!("5 {}", job(number)));
        call(&store, &format!("zpopmin z {}", len / 2));
        fill(&store, "zadd z", 0..len / 2, |number| format!("1 {}", job(number)));
        assert!(db.zrange::<String>("z", 0, -1).unwrap().into_iter().eq((0..len).map(job)));
        assert!((0..len).all(|number| db.zrem("z", job(number)).unwrap()));
    }
}

#[test]
fn keys_may_expire_sooner_than_those_that_were_deleted() {
    let store = temporary(8 * MB);
    let db = store.structures();
    (0..2000).for_each(|number| db.setex(number, 100_000 + number, "late").unwrap());
    assert!((0..400).all(|number| db.del(number).unwrap()));
    (2000..4000).for_each(|number| drop(call(&store, &format!("set {number} soon ex 50000"))));
    assert_clean(&store);
    assert!((400..4000).all(|number| db.del(number).unwrap()));
}

/// Members come and go in runs, as they do in queues and windows of time, which empties whole nodes.
#[test]
fn runs_of_members_agree_with_a_model() {
    let (store, mut random) = (temporary(64 * MB), fastrand::Rng::with_seed(1));
    let (db, mut model, mut made) = (store.structures(), BTreeSet::new(), 0);
    for round in 1..=200 {
        let len = random.usize(1..3000);
        if random.u8(..5) < 3 {
            let (first, step) = (random.i64(-30..30) * 100, random.i64(-1..=1));
            let entry = |at: usize| (first + step * at as i64, format!("{:0>50}", made + at));
            fill(&store, "zadd z", 0..len, |at| format!("{} {}", entry(at).0, entry(at).1));
            model.extend((0..len).map(entry));
            made += len;
        } else {
            let start = if random.bool() { 0 } else { random.usize(..=model.len()) };
            call(&store, &format!("zremrangebyrank z {start} {}", start + len - 1));
            let gone = Vec::from_iter(model.iter().skip(start).take(len).cloned());
            assert!(gone.iter().all(|entry| model.remove(entry)));
        }
        if round % 25 == 0 {
            for (rank, (_, member)) in (0..).zip(&model).step_by(7) {
                assert_eq!(db.zrank("z", member).unwrap(), Some(rank), "round {round}");
            }
            assert_clean(&store);
        }
    }
}

#[test]
fn a_string_of_many_megabytes_grows_and_reads_back() {
    let store = temporary(64 * MB);
    let (db, mut model) = (store.structures(), Vec::new());
    for (filler, len) in
        [100, 200, 1700, 17, 3000, 1_011_000, 64, 5_000_000].into_iter().enumerate()
    {
        model.resize(model.len() + len, filler as u8);
        assert_eq!(db.append("s", &model[model.len() - len..]).unwrap() as usize, model.len());
    }
    assert!(!db.setbit("s", 100_000_007, 1).unwrap());
    model.resize(12_500_000, 0);
    model.push(1);
    assert!(db.get("s").unwrap() == Some(model));
    assert_clean(&store);
}

#[test]
fn hyperloglog_has_a_standard_error_of_0_81_percent() {
    const SKETCHES: u64 = 100;
    const ELEMENTS: u64 = 100_000;
    let store = temporary(8 * MB);
    let (add, mut reply) = (Command::find(b"pfadd").unwrap(), Reply::new());
    let squared_error = |sketch: u64| {
        let elements =
            Vec::from_iter((0..ELEMENTS).map(|number| (sketch << 32 | number).to_le_bytes()));
        let key = sketch.to_string();
        for batch in elements.chunks(1000) {
            let args = Vec::from_iter(
                [key.as_bytes()].into_iter().chain(batch.iter().map(|element| &element[..])),
            );
            store.structures().run(add, &args, &mut reply).unwrap();
        }
        (store.structures().pfcount(&key).unwrap() as f64 / ELEMENTS as f64 - 1.0).powi(2)
    };
    let percent = ((0..SKETCHES).map(squared_error).sum::<f64>() / SKETCHES as f64).sqrt() * 100.0;
    println!("standard error: {percent:.3}%");
    // A hundred samples give it within 7%, and this allows twice that.
    assert!((0.70..0.92).contains(&percent), "{percent}");
}
