use crate::support::{LARDER, Ran, Shop};
use larder::{Settings, Store};
use nix::unistd::Uid;
use serde_json::json;
use std::os::unix::fs::MetadataExt;

#[test]
fn a_store_is_created_examined_and_destroyed() {
    let (shop, me) = (Shop::new(), Uid::effective().to_string());
    shop.run(&["create", "blog", "--size", "8M", "--owner", &me]).text();
    shop.run(&["create", "blog", "--owner", &me]).fails(3, "exists already");
    shop.run(&["--store", "blog", "set", "k", "v"]).text();
    shop.run(&["create", "blog", "--owner", &me, "--if-absent"]).text();

    let stats = shop.run(&["stats", "--store", "blog", "--json"]).json();
    assert_eq!([&stats["size"], &stats["entries"], &stats["processes"]], [8 << 20, 1, 0]);
    assert!(shop.run(&["stats"]).text().contains("16.00 MiB"));
    assert_eq!(shop.run(&["verify", "--json"]).json()["problems"], json!([]));

    shop.file("larder-junk", "not a store");
    let stores = shop.run(&["stores", "--json"]).json();
    assert_eq!([&stores[0]["name"], &stores[2]["name"]], ["blog", "shop"]);
    assert!(stores[1]["error"].as_str().unwrap().contains("junk"));
    assert!(shop.run(&["stores"]).text().starts_with("STORE  OWNER"));

    assert_eq!(shop.run(&["destroy", "blog"]).text(), "Destroyed blog.\n");
    assert_eq!(Store::names(shop.folder.path()).unwrap(), ["junk", "shop"]);
}

#[test]
fn a_mistyped_name_creates_nothing_and_lists_the_stores() {
    let shop = Shop::new();
    for command in ["stats", "get k", "set k v", "delete k", "keys", "clear", "verify", "destroy"] {
        let arguments: Vec<_> = command.split(' ').chain(["--store", "shpo"]).collect();
        shop.run(&arguments).fails(3, "the stores there are shop");
        Ran::of(shop.program(LARDER).env_remove("LARDER_STORE").args(command.split(' ')))
            .fails(2, "are shop");
    }
    // A script's unset variable must not fall back on LARDER_STORE.
    shop.run(&["destroy", ""]).fails(2, "name a store");
    assert_eq!(Store::names(shop.folder.path()).unwrap(), ["shop"]);
}

#[test]
fn a_machine_with_no_store_says_how_one_is_made() {
    let shop = Shop::new();
    shop.run(&["destroy"]).text();
    shop.run(&["stats"]).fails(3, "`larder create`");
    assert!(shop.run(&["stores"]).text().contains("unless larder.store names it"));
}

#[test]
fn root_must_say_whose_store_it_creates() {
    let shop = Shop::new();
    if !Uid::effective().is_root() {
        return shop.run(&["create", "blog", "--owner", "root"]).fails(3, "only root");
    }
    shop.run(&["create", "blog"]).fails(2, "--owner");
    shop.run(&["create", "blog", "--owner", "no such user"]).fails(2, "a user that exists");
    shop.run(&["create", "blog", "--owner", "65534"]).text();
    shop.run(&["--store", "blog", "set", "k", "v"]).text();
    let file = shop.folder.path().join("larder-blog").metadata().unwrap();
    assert_eq!((file.uid(), file.mode() & 0o777), (65534, 0o600));
}

#[test]
fn every_setting_is_an_option() {
    let shop = Shop::new();
    let help = shop.run(&["--help"]).text();
    for name in Settings::NAMES {
        let option = format!("--{} <", name.replace('_', "-"));
        let line = help.lines().find(|line| line.contains(&option)).unwrap();
        assert!(!line.trim_end().ends_with('>'), "--{name} has no help");
    }
    shop.run(&["stats", "--timeout", "soon"]).fails(2, "`timeout` cannot be");
    shop.run(&["stast"]).fails(2, "'stats'");
}

#[test]
fn completions_work_in_bash() {
    let shop = Shop::new();
    shop.file("completions", shop.run(&["completions", "bash"]).text());
    let script = "source completions; COMP_WORDS=(larder ver); COMP_CWORD=1; \
                  _larder larder ver larder; echo $COMPREPLY";
    assert_eq!(Ran::of(shop.program("bash").args(["-c", script])).text(), "verify\n");
}
