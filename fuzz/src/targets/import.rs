//! `larder list import`. The first byte chooses the options, and the rest is the file.

use crate::Target;
use crate::sample::Site;
use larder::Store;
use larder::lists::Query;

const OPTIONS: [&[&str]; 8] = [
    &[],
    &["--id", "id"],
    &["--path", "data.places"],
    &["--format", "jsonl"],
    &["--format", "csv", "--separator", ";", "--decimal", "comma"],
    &["--format", "csv", "--header-line", "2", "--text", "zip"],
    &["--encoding", "windows-1252"],
    &["--encoding", "utf-16le"],
];

pub struct Import {
    store: Store,
    site: Site,
}

impl Import {
    pub fn new() -> Self {
        let site = Site::new();
        Self { store: site.open(), site }
    }
}

impl Target for Import {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let files: [&[u8]; 8] = [
            b"\x00Places\n\nid,name,price,open\n1,\"Bar \"\"A\"\"\",\"1,200.50\",true\n2,\"B\nC\",3e2,false\n",
            b"\x01[{\"id\":1,\"a\":[1.5,\"]\"]},\n{\"id\":2,\"a\":{\"b\":null}}]",
            b"\x02{\"meta\":[1],\"data\":{\"places\":[{\"a\":\"\\\"\"},{\"a\":2}]}}",
            b"\x03{\"a\":1}\r\n\n[2]\n\"three\"\n",
            b"\x04\xef\xbb\xbfname;price\r\nTea;1.200,50\r\nJam;3,5\r\n",
            b"\x05title\nzip\tn\n00123\t1\n10115\t\n",
            b"\x06name|n\nCaf\xe9|1\nTh\xe9|2\n",
            b"\x07a\0,\0b\0\n\x001\0,\x002\0\n\0",
        ];
        files.map(Vec::from).into()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&choice, contents)) = input.split_first() else { return false };
        let (folder, file) = (self.site.folder.path(), self.site.folder.path().join("records"));
        std::fs::write(&file, contents).unwrap();
        self.store.lists().delete(b"list").unwrap();
        let [folder, file] = [folder, &file].map(|path| path.to_str().unwrap());
        let command =
            ["larder", "--store", "fuzz", "--directory", folder, "list", "import", "list", file];
        let succeeds = larder_cli::succeeds(
            &[&command, OPTIONS[usize::from(choice) % OPTIONS.len()]].concat(),
        );

        let list = self.store.lists().open(b"list").unwrap();
        assert_eq!(list.is_some(), succeeds);
        list.inspect(|list| {
            _ = list.rows(&Query::new(), &mut larder::value::Writer::new()).unwrap()
        });
        succeeds
    }
}
