use crate::support::{LARDER, Ran, Shop};
use larder::Expiry;
use std::fs::File;
use std::io::Read;
use std::process::Stdio;

/// Clears the screen, rings, returns the carriage, starts a C1 sequence and reverses the text.
pub const HOSTILE: &str = "a\x1b[2J\x07\r\u{9b}\u{202e}\x7f'z";

/// Runs the command on a pseudo-terminal, and checks that nothing it shows could act on one.
pub fn shown_safely(shop: &Shop, arguments: &[&str]) -> String {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let side = || terminal.slave.try_clone().unwrap();
    let mut child =
        shop.program(LARDER).args(arguments).stdout(side()).stderr(side()).spawn().unwrap();
    drop(terminal.slave);
    let mut shown = Vec::new();
    // A terminal that nobody holds any more ends with an error.
    _ = File::from(terminal.master).read_to_end(&mut shown);
    child.wait().unwrap();
    let shown = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
    let acts = |letter: char| letter != '\n' && (letter.is_control() || letter == '\u{202e}');
    assert!(!shown.is_empty() && !shown.contains(acts), "{arguments:?} showed {shown:?}");
    shown
}

#[test]
fn users_bytes_do_not_act_on_a_terminal() {
    let shop = Shop::new();
    shop.run(&["set", HOSTILE, HOSTILE]).text();
    shop.store.cache().set_value("list", &[HOSTILE], Expiry::Never).unwrap();
    let missing = format!("--{HOSTILE}");
    for arguments in [
        &["get", HOSTILE][..],
        &["get", "list"],
        &["get", "--", &missing],
        &["get", &missing],
        &["keys", "--long"],
        &["keys", "--json"],
        &["keys", "--null"],
        &["stores", "--directory", HOSTILE],
    ] {
        shown_safely(&shop, arguments);
    }
    let json = shown_safely(&shop, &["get", HOSTILE, "--json"]);
    assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    let pasted = format!("{LARDER} get {}", shown_safely(&shop, &["keys", "a"]));
    assert_eq!(Ran::of(shop.program("bash").args(["-c", &pasted])).text(), HOSTILE);
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    let shop = Shop::new();
    shop.feed(&["set", "k"], "x".repeat(1 << 20)).text();
    for arguments in [&["get", "k"][..], &["keys"], &["--help"], &["completions", "zsh"]] {
        let (_, unread) = std::io::pipe().unwrap();
        assert_eq!(Ran::of(shop.program(LARDER).args(arguments).stdout(unread)).text(), "");
        let full = Stdio::from(File::create("/dev/full").unwrap());
        Ran::of(shop.program(LARDER).args(arguments).stdout(full)).fails(3, "cannot write");
    }
}
