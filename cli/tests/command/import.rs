use crate::support::{Ran, Shop};

fn import(shop: &Shop, file: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Ran {
    shop.file(file, content);
    shop.run(&[&["list", "import", "l", file], options].concat())
}

#[track_caller]
fn reads(file: &str, content: impl AsRef<[u8]>, options: &[&str], expected: &str) {
    let (shop, shown) = (Shop::new(), String::from_utf8_lossy(content.as_ref()).into_owned());
    import(&shop, file, content, options).text();
    assert_eq!(
        shop.run(&["list", "query", "l", "--json"]).text().trim_end(),
        expected,
        "{shown:.300}"
    );
}

/// The old list must stay.
#[track_caller]
fn refuses(file: &str, content: impl AsRef<[u8]>, options: &[&str], cause: &str) {
    let shop = Shop::new();
    import(&shop, "old.json", "[1]", &[]).text();
    import(&shop, file, content, options).fails(3, cause);
    assert_eq!(shop.run(&["list", "query", "l", "--json"]).text(), "[1]\n");
}

const CLEAN: &str =
    "id,title,zip,price,open\n1,Caffè,007,1250.5,true\n2,\"B, \"\"C\"\"\",123,,false\n";
const RECORDS: &str = r#"[{"id":1,"title":"Caffè","zip":"007","price":1250.5,"open":true},{"id":2,"title":"B, \"C\"","zip":"123","price":null,"open":false}]"#;

#[test]
fn csv_as_people_export_it_reads_like_a_clean_file() {
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("B{by}"), "B,");
    for content in [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,,,\n"),
        CLEAN.replace("true", " TRUE ").replace("title", " title"),
        CLEAN.replace("1250.5", "\"1,250.50\"").replace("123,", "123,NULL"),
        CLEAN.replacen("2,\"", "id,title,zip,price,open\n2,\"", 1),
        separated("\t"),
        separated("|"),
        separated(";").replace("1250.5", "1.250,50"),
        separated(";").replace("1250.5", "1\u{a0}250,5"),
        format!("sep=;\n{}", separated(";")),
        format!("\u{feff}{CLEAN}"),
        format!("Places, by price\n\n{CLEAN}"),
        format!("Places,,,,\nExported,2024-01-31,,,\n,,,,\n{CLEAN}"),
    ] {
        reads("f.csv", content, &["--id", "ID"], RECORDS);
    }
    let utf16 =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    reads("f.txt", utf16, &[], RECORDS);
    let latin: Vec<u8> = CLEAN.chars().map(|letter| letter as u8).collect();
    refuses("f.csv", &latin, &[], "line 2: this is not UTF-8");
    reads("f.csv", &latin, &["--encoding", "windows-1252"], RECORDS);
}

#[test]
fn a_column_holds_numbers_only_if_nothing_is_lost() {
    for (cells, values) in [
        ("0 -7 9223372036854775807", "0 -7 9223372036854775807"),
        ("1.0 2 1.5e3 1E-2", "1.0 2 1500.0 0.01"),
        ("−1.5 (2.50) 3-", "-1.5 -2.5 -3"),
        ("4 N/A \\N #DIV/0!", r##"4 "N/A" null "#DIV/0!""##),
        ("7 007", r#""7" "007""#),
        ("7 +39", r#""7" "+39""#),
        ("7 12E3", r#""7" "12E3""#),
        ("7 (2)", r#""7" "(2)""#),
        ("7 9223372036854775808", r#""7" "9223372036854775808""#),
        ("7 0.123456789012345678", r#""7" "0.123456789012345678""#),
        ("true 1", r#""true" "1""#),
        ("NULL NA", r#""NULL" "NA""#),
    ] {
        let records: Vec<_> =
            values.split(' ').map(|value| format!(r#"{{"n":{value}}}"#)).collect();
        reads(
            "f.csv",
            format!("n\n{}", cells.replace(' ', "\n")),
            &[],
            &format!("[{}]", records.join(",")),
        );
    }
    reads("f.csv", "a;n\nx;12\ny;1 400\n", &[], r#"[{"a":"x","n":12},{"a":"y","n":1400}]"#);
    reads("f.csv", "a;n\nx;600 123 456\n", &[], r#"[{"a":"x","n":"600 123 456"}]"#);
    reads("f.csv", "version\n1.10\n", &["--text", "version"], r#"[{"version":"1.10"}]"#);
    reads(
        "f.csv",
        "full name\nAnn Lee\nBo Ray\n",
        &[],
        r#"[{"full name":"Ann Lee"},{"full name":"Bo Ray"}]"#,
    );
    reads("f.csv", ",a\n0,x\n", &[], r#"[{"column_1":0,"a":"x"}]"#);
}

#[test]
fn an_unclear_file_is_not_guessed_at() {
    let unclear = "a;n\nx;1.234\n";
    refuses("f.csv", unclear, &[], r#"line 2: "1.234" in the column "n""#);
    reads("f.csv", unclear, &["--decimal", "comma"], r#"[{"a":"x","n":1234}]"#);
    reads("f.csv", unclear, &["--decimal", "point"], r#"[{"a":"x","n":1.234}]"#);
    reads("f.csv", "a;n\n0,5;1.234\n", &[], r#"[{"a":0.5,"n":1234}]"#);
    refuses("f.csv", "a,n\nx,\"1,5\"\n", &[], "--decimal");

    let tags = "tags\nred|new\nred|old\nblue|new\n";
    refuses("f.csv", tags, &[], "give --separator");
    reads("f.csv", "tags\na|b\n", &["--separator", ","], r#"[{"tags":"a|b"}]"#);

    let commas = "Name, first;Price, EUR\nRossi, M;1,5\nBianchi, L;2,25\n";
    refuses("f.csv", commas, &[], "give --separator");
    let names = "name\nRossi, Mario\nBianchi, Luigi\n";
    refuses("f.csv", names, &[], "line 2: this may be the header, or a record");
    let whole = r#"[{"name":"Rossi, Mario"},{"name":"Bianchi, Luigi"}]"#;
    reads("f.csv", names, &["--separator", "tab"], whole);
    reads("f.csv", "id,\"a;b\"\n1,\"x;y\"\n", &[], r#"[{"id":1,"a;b":"x;y"}]"#);
    let inches = "\"a\"|\"b, c\"\n\"5\"\" disk\"|\"Lee, A\"\n";
    reads("f.csv", inches, &[], r#"[{"a":"5\" disk","b, c":"Lee, A"}]"#);
    refuses("f.csv", "\"Size, colour\"\nS;red\nM;blue\n", &[], "a file of one column");
    let pairs = "People\nname;age\nAnn;old\n";
    refuses("f.csv", pairs, &[], "give --separator ';'");
    reads("f.csv", pairs, &["--separator", ";"], r#"[{"name":"Ann","age":"old"}]"#);
    for titled in [
        "People\nname,age\nAnn,old\n",
        "People\n\nname,age\nAnn,old\n",
        "People,\nname,age\nAnn,old\n",
    ] {
        reads("f.csv", titled, &[], r#"[{"name":"Ann","age":"old"}]"#);
    }
    reads("f.csv", "People\nname,age\nAnn,7\n", &[], r#"[{"name":"Ann","age":7}]"#);

    for title in ["Exported by,Ann,\n,,", "By,Ann,\nDept,Sales,", "Customer,,Address"] {
        refuses(
            "f.csv",
            format!("{title}\nid,name,city\n1,A,Roma\n"),
            &[],
            "line 1: this may be a title",
        );
    }
    refuses("f.csv", ",People\nid,name\n1,Ann\n", &[], "line 1: this may be a title");
    reads("f.csv", ",name\n0,Ann\n", &[], r#"[{"column_1":0,"name":"Ann"}]"#);
    reads("f.csv", "a,,c\nx,1,z\n", &[], r#"[{"a":"x","column_2":1,"c":"z"}]"#);

    refuses("f.csv", "x,1\ny,2\n", &[], "line 1: this looks like a record");
    reads("f.csv", "x,1\n", &["--columns", "a,n"], r#"[{"a":"x","n":1}]"#);
    reads("f.csv", "a,b\nc,2024\nx,1\n", &["--header-line", "2"], r#"[{"c":"x","2024":1}]"#);

    let totalled = "a,n\nx,1\nTotal,1\n";
    refuses("f.csv", totalled, &[], "line 3: this looks like a row of totals");
    reads("f.csv", totalled, &["--skip-last", "1"], r#"[{"a":"x","n":1}]"#);
    reads("f.csv", totalled, &["--skip-last", "0"], r#"[{"a":"x","n":1},{"a":"Total","n":1}]"#);
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let before = "id,note\n1,\"two\nlines\"\n\n2,b\n3,c\n";
        for (row, cause) in [
            ("4,d,e\n", "line 7: this row has 3 fields"),
            ("4\n", "line 7: this row has 1 field"),
            ("4,\"d\n5,e\n", "line 7: a quote is never closed"),
            ("2,d\n", "line 7: record 4"),
            (",d\n", "line 7: record 4"),
        ] {
            refuses(
                "f.csv",
                format!("{before}{row}").replace('\n', ending),
                &["--id", "id"],
                cause,
            );
        }
    }
    refuses("f.csv", "a,b,a\n1,2,3\n", &[], r#"two columns are called "a""#);
    refuses("f.csv", "a,b\n1,2\n", &["--id", "id"], "the columns are a, b");
    refuses("f.csv", "\n", &[], "it is empty");
    refuses("f.csv", "<html>Bad gateway</html>", &[], "HTML");
    refuses("f.xlsx", "PK\x03\x04\x14\0", &[], "spreadsheet");
}

#[test]
fn json_as_people_export_it() {
    let (one, two) = (r#"{"z":1.0,"a":[]}"#, r#"{"z":"007"}"#);
    let records = format!("[{one},{two}]");
    for (file, content) in [
        ("f.json", records.clone()),
        ("f.jsonl", records.clone()),
        ("f.json", format!("\u{feff}[\r\n {one},\r\n {two},\r\n]\r\n")),
        ("f.jsonl", format!("{one}\n\n{two}")),
        ("f", format!("{one}\n{two}\n").replace(':', ":\n  ")),
        ("f.json", format!(r#"{{"total":2,"errors":[],"data":{records},"next":null}}"#)),
        ("f.json", format!(r#"{{"response":{{"places":{records}}}}}"#)),
    ] {
        reads(file, content, &[], &records);
    }
    let two_lists = format!(r#"{{"a":{{"b":{records}}},"c":[{{}}]}}"#);
    refuses("f.json", &two_lists, &[], "--path a.b or c");
    refuses("f.json", &two_lists, &["--path", "a"], "no array at --path a");
    reads("f.json", &two_lists, &["--path", "a.b"], &records);
    let scalars = r#"{"total":2,"data":[1,2]}"#;
    refuses("f.json", scalars, &[], "--path data");
    reads("f.json", scalars, &["--path", "data"], "[1,2]");
    reads("f.json", two, &[], &format!("[{two}]"));
    reads("f.jsonl", "[1]\n[2]\n", &[], "[[1],[2]]");
    reads("f.json", "[]", &[], "[]");
    import(&Shop::new(), "f.json", "[]", &["--text", "zip"]).fails(2, "an option for CSV");
}

#[test]
fn a_bad_json_record_is_named_by_its_line() {
    for (content, cause) in [
        ("{}\n{}\n{\"a\": NaN}\n", "line 3: invalid JSON: expected value, at \"NaN}\""),
        ("[\n{},\n{\n\"a\" 1}]", "line 3: invalid JSON: expected `:` on line 4"),
        ("[\n{}\n{}]", "line 3: invalid JSON: expected `,` or `]`"),
        ("[\n{},\n{}", "line 3: the file ends too early"),
        ("[\n{},\n{\"a\":123456789012345678901}]", "line 3: the integer 123456789012345678901"),
        ("[\n{\"a\":1,\"a\":2}]", "line 2: the key \"a\" occurs twice"),
        ("[{}]\n[{}]", "line 2: more follows"),
        (&"[".repeat(100_000), "line 1"),
    ] {
        refuses("f.json", content, &[], cause);
    }
    refuses("f.jsonl", "{\"id\":7}\n\n{\"id\":\"7\"}\n", &["--id", "id"], "line 3: record 2");
    refuses("f.jsonl", b"{}\n{\"a\":\"\xe8\"}", &[], "line 2: this is not UTF-8");
}

#[test]
fn records_may_straddle_the_reader_s_window() {
    let numbers: Vec<_> = (0..100_000).map(|n| format!("{n}.25")).collect();
    let records = format!("[{},\"{}\"]", numbers.join(","), "é".repeat(400_000));
    let shop = Shop::new();
    assert!(
        shop.feed(&["list", "import", "l", "-"], &records)
            .text()
            .starts_with("Imported 100,001 records")
    );
    assert!(shop.run(&["list", "query", "l", "--json"]).text().trim_end() == records);
}
