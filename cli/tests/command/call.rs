use crate::support::Shop;
use crate::terminal::{HOSTILE, shown_safely};
use serde_json::json;

#[test]
fn a_pipe_gets_bare_replies_or_json() {
    let shop = Shop::new();
    assert_eq!(shop.run(&["call", "ZADD", "board", "120", "ann", "-1.5", "b\nb"]).text(), "2\n");
    assert_eq!(shop.run(&["call", "zrange", "board", "0", "-1"]).text(), "$'b\\nb'\nann\n");
    let by_score = ["call", "ZRANGEBYSCORE", "board", "-inf", "+inf", "WITHSCORES", "--json"];
    assert_eq!(shop.run(&by_score).json(), json!(["b\nb", "-1.5", "ann", "120"]));

    assert_eq!(shop.feed(&["call", "-x", "SET", "k"], b"\xff\0").text(), "OK\n");
    assert_eq!(shop.run(&["call", "GET", "k"]).stdout, b"\xff\0\n");
    assert_eq!(shop.run(&["call", "MGET", "k", "no", "--json"]).json(), json!([[255, 0], null]));
    shop.run(&["call", "RPUSH", "l", "-INF", "-", "--", "--json"]).text();
    assert_eq!(shop.run(&["call", "LRANGE", "l", "0", "-1"]).text(), "-INF\n-\n--json\n");
}

#[test]
fn a_terminal_gets_numbered_replies() {
    let shop = Shop::new();
    assert_eq!(shown_safely(&shop, &["call", "HSET", "h", "città", HOSTILE]), "(integer) 1\n");
    let shown = shown_safely(&shop, &["call", "HSCAN", "h", "0"]);
    assert!(shown.starts_with("1) \"0\"\n2) 1) \"città\"\n   2) $'a\\x1b[2J"), "{shown}");
    assert_eq!(shown_safely(&shop, &["call", "GET", "no"]), "(nil)\n");
    assert_eq!(shown_safely(&shop, &["call", "SMEMBERS", "no"]), "(empty array)\n");
    shown_safely(&shop, &["call", "HGETALL", "h", "--json"]);
    shown_safely(&shop, &["call", HOSTILE, HOSTILE]);
}

#[test]
fn the_exit_status_tells_nil_from_an_error() {
    let shop = Shop::new();
    shop.run(&["call", "LPOP", "jobs"]).fails(1, "");
    shop.run(&["call", "BLPOP", "jobs", "0.01"]).fails(1, "");
    shop.run(&["call", "GET"]).fails(3, "wrong number of arguments");
    shop.run(&["call", "SUBSCRIBE", "news"]).fails(3, "'SUBSCRIBE'");
    shop.run(&["call", "GET", "--jsno"]).fails(2, "--json");
    shop.run(&["set", "k", "-inf"]).fails(2, "unexpected");
}

#[test]
fn lines_of_input_share_a_connection() {
    let shop = Shop::new();
    let script = "MULTI\r\nINCR n\n\nRPUSH log 'a b' \"#c\"\nEXEC\nGET no";
    assert_eq!(
        shop.feed(&["call", "--json"], script).text(),
        "\"OK\"\n\"QUEUED\"\n\"QUEUED\"\n[1,2]\nnull\n"
    );
    shop.feed(&["call"], "INCR n\nINCR log\nINCR n\n").fails(3, "line 2: WRONGTYPE");
    shop.feed(&["call"], "MULTI\nINCR log\nEXEC\n").fails(3, "line 3: WRONGTYPE");
    shop.feed(&["call"], "MULTI\nINCR n\n").fails(2, "before EXEC");
    shop.feed(&["call"], "RPUSH log a #b\n").fails(2, "starts with #");
    shop.feed(&["call"], "RPUSH log $'a\\tb'\n").fails(2, "only by a shell");
    assert_eq!(shop.feed(&["call"], "ECHO '5 $'\n").text(), "5 $\n");
    shop.feed(&["call"], "RPUSH log 'a\n").fails(2, "not closed");
    assert_eq!(shop.feed(&["call"], "GET n\nLRANGE log 0 -1").text(), "2\na b\n#c\n");
}
