//! What particular queries answer, and how bad ones are refused.

use crate::{assert_refused, by_id, create, json, numbered, rows};
use larder::lists::{Aggregate, Criterion, List, ListOptions, Operator, Query};
use larder::value::{Writer, to_json};

fn scalars(values: &str) -> List {
    create(&ListOptions::default(), values)
}

#[track_caller]
fn assert_finds(values: &str, criterion: &str, expected: &str) {
    assert_eq!(rows(&scalars(values), &format!(r#"{{"where":[["",{criterion}]]}}"#)), expected);
}

#[test]
fn it_filters_then_sorts_then_limits() {
    let list =
        create(&by_id(), r#"[{"id":1,"a":1,"b":1},{"id":2,"a":1,"b":2},{"id":3,"a":1,"b":2}]"#);
    let ids = |query: &str| {
        rows(&list, &format!(r#"{{"select":["id"],{query}}}"#))
            .replace(|c: char| !c.is_numeric(), "")
    };
    assert_eq!(ids(r#""orderBy":[["id","desc"]],"limit":2"#), "32");
    assert_eq!(ids(r#""offset":2,"limit":1"#), "3");
    assert_eq!(ids(r#""limit":10"#), "123");
    assert_eq!(ids(r#""offset":18446744073709551615,"limit":10"#), "");
    assert_eq!(ids(r#""where":[["a","=",1],["b","=",2],["id","!=",3]]"#), "2");
    assert_eq!(ids(r#""where":[{"anyOf":[[["b","=",1]],[["b","=",2],["id",">",2]]]}]"#), "13");
    assert_eq!(ids(r#""orderBy":[["b","DESC"]]"#), "231");

    let (query, mut writer) =
        (Query::new().filter(Criterion::parse("b = 2").unwrap()).limit(1), Writer::new());
    assert_eq!(
        to_json(list.first(&query, &mut writer).unwrap().unwrap()).unwrap(),
        r#"{"id":2,"a":1,"b":2}"#
    );
    assert_eq!(
        to_json(list.page(&query.select(["id"]), &[b"b", b"id"], &mut writer).unwrap()).unwrap(),
        r#"[[{"id":2}],2,[[[1,1],[2,2]],[[2,1],[3,1]]]]"#
    );
}

#[test]
fn a_text_search_over_many_sorted_rows_finds_the_same_page_as_over_all() {
    // Matches of "x" are spread evenly, and those of "y" lie at one end of the order.
    let record = |row: usize| {
        let n = row * 7919 % 20_000;
        format!(
            r#"{{"n":{n},"group":{},"text":"{}{}"}}"#,
            n % 3,
            ["x", "", "", ""][n % 4],
            ["", "y"][n / 10_000]
        )
    };
    let list = create(&ListOptions::default(), &numbered(20_000, record));
    for part in ["x", "y", "xy", "z"] {
        for order in [r#""n""#, r#"["n","DESC"]"#, r#""group","n""#, r#""text""#] {
            let page = |offset| {
                let form = format!(
                    r#"{{"where":[["text","CONTAINS","{part}"]],"orderBy":[{order}],"offset":{offset},"limit":9}}"#
                );
                let whole = to_json(
                    list.page(&Query::from_json(&form).unwrap(), &[], &mut Writer::new()).unwrap(),
                );
                assert!(whole.unwrap()[1..].starts_with(&rows(&list, &form)), "{form}");
            };
            [0, 5, 300, 4995].into_iter().for_each(page);
        }
    }
}

#[test]
fn values_of_different_types_compare_as_forms_need() {
    let values = r#"[null,true,false,0,1,7,7.0,"7","007","1","N/A",""]"#;
    assert_finds(values, r#""=","7""#, r#"[7,7.0,"7"]"#);
    assert_finds(values, r#""=",7"#, r#"[7,7.0,"7","007"]"#);
    assert_finds(values, r#""=",true"#, r#"[true,1,"1"]"#);
    assert_finds(values, r#""=",null"#, "[null]");
    assert_finds(values, r#"">","3""#, r#"[7,7.0,"7","007"]"#);
    assert_finds(values, r#"">=","A""#, r#"["N/A"]"#);
    let sorted = rows(&scalars(r#"["b","É","10",2,"e",true,null,"B","f"]"#), r#"{"orderBy":[""]}"#);
    assert_eq!(sorted, r#"[null,true,2,"10","B","b","e","É","f"]"#);
}

#[test]
fn text_is_searched_in_any_script() {
    let values =
        r#"["La città","ΟΔΟΣ","Straße 12","İzmir","Łódź, Søren","Cafe\u0301 Roma","東京タワー"]"#;
    assert_finds(values, r#""CONTAINS","CITTÀ""#, r#"["La città"]"#);
    assert_finds(values, r#""CONTAINS","citta""#, "[]");
    assert_finds(values, r#""CONTAINS","οδος""#, r#"["ΟΔΟΣ"]"#);
    assert_finds(values, r#""CONTAINS","izm""#, r#"["İzmir"]"#);
    assert_finds(values, r#""CONTAINS","タワ""#, r#"["東京タワー"]"#);
    assert_finds(values, r#""MATCH","12 strass""#, r#"["Straße 12"]"#);
    assert_finds(values, r#""MATCH","strass 12""#, "[]");
    assert_finds(values, r#""MATCH","soren LODZ""#, r#"["Łódź, Søren"]"#);
    assert_finds(values, r#""MATCH","café ro""#, "[\"Cafe\u{301} Roma\"]");
    assert_finds(values, r#""STARTS_WITH","la""#, "[]");
}

#[test]
fn dates_are_read_as_iso_8601_or_by_a_format() {
    let values = r#"["2024-01-31","2024-02-01 00:30:00","2024-02-01T00:30:00+01:00","2024-02-30","soon",20240201]"#;
    assert_finds(values, r#""EQUALS_DATE","2024-02-01""#, r#"["2024-02-01 00:30:00"]"#);
    assert_finds(
        values,
        r#""LTE_DATE","2024-01-31""#,
        r#"["2024-01-31","2024-02-01T00:30:00+01:00"]"#,
    );
    assert_finds(
        r#"["31/01/2024","2/2/2024"]"#,
        r#""GT_DATE","01/02/2024","d/m/Y""#,
        r#"["2/2/2024"]"#,
    );
    assert_finds(
        r#"["Mar 1 2024 11:00 PM"]"#,
        r#""GT_DATE","2024-03-01T22:00Z","M j Y h:i A""#,
        r#"["Mar 1 2024 11:00 PM"]"#,
    );
    assert_finds("[86399,86400]", r#""EQUALS_DATE","1970-01-02","U""#, "[86400]");
    assert_finds(
        r#"["2024-02-29","2024-03-01"]"#,
        r#""EQUALS_DATE","02.2024","m.Y""#,
        r#"["2024-02-29"]"#,
    );
}

#[test]
fn near_measures_real_distances() {
    // Rome to Milan is 477 km.
    let list = scalars(r#"[[45.4642,9.19],["41.9028","12.4964"],[0,179.999],[91,12],[null,12]]"#);
    let near = |lat, lng, metres| {
        rows(
            &list,
            &format!(
                r#"{{"near":{{"latField":"0","lngField":"1","lat":{lat},"lng":{lng},"metres":{metres}}}}}"#
            ),
        )
    };
    assert_eq!(near(41.9028, 12.4964, 0), r#"[["41.9028","12.4964"]]"#);
    assert_eq!(near(41.9028, 12.4964, 476_000), r#"[["41.9028","12.4964"]]"#);
    assert_eq!(near(41.9028, 12.4964, 478_000), r#"[["41.9028","12.4964"],[45.4642,9.19]]"#);
    assert_eq!(near(0.0, -179.999, 250), "[[0,179.999]]");
}

#[test]
fn sums_are_as_exact_as_their_type_allows() {
    let aggregate = |values: &str, kind| {
        to_json(scalars(values).aggregate(&Query::new(), kind, b"", &mut Writer::new()).unwrap())
            .unwrap()
    };
    assert_eq!(aggregate(r#"[9007199254740993,"1",null,"x"]"#, Aggregate::Sum), "9007199254740994");
    assert_eq!(aggregate("[1e100,1.0,-1e100]", Aggregate::Sum), "1.0");
    assert_eq!(aggregate("[1,2]", Aggregate::Avg), "1.5");
    assert_eq!(
        [Aggregate::Sum, Aggregate::Avg, Aggregate::Min].map(|kind| aggregate("[null]", kind)),
        ["0", "null", "null"]
    );
}

#[test]
fn criteria_are_read_as_people_type_them() {
    let list = scalars(
        r#"[{"n":1,"Avg. price":"007","t":"da Mario"},{"n":4,"Avg. price":"7","t":"null, void"},{"t":"x"}]"#,
    );
    for (text, count) in [
        ("n>3", 1),
        ("n >= -1", 2),
        ("n = null", 1),
        ("n in 1, 4,5", 2),
        ("n not_in [1]", 2),
        ("n in (1,4)", 2),
        ("t != war and peace", 3),
        ("t != 'a and n > 1'", 3),
        ("n between 0,2", 1),
        ("'Avg. price' = 007", 1),
        ("t contains da mario", 1),
        ("t contains null", 1),
        (r#"t IN "null, void", x"#, 2),
        ("t,n match 4 vo", 1),
    ] {
        assert_eq!(
            list.count(&Query::new().filter(Criterion::parse(text).unwrap())).unwrap(),
            count,
            "{text}"
        );
    }
    for text in ["", "n", "n >", "> 3", "t = 'open", "t = 'a' b"] {
        assert_refused(Criterion::parse(text), "write FIELD OPERATOR VALUE");
    }
    for text in ["n > 3 and n < 9", "t = x OR t contains y"] {
        assert_refused(Criterion::parse(text), "several criteria");
    }
}

#[test]
fn bad_queries_are_refused_with_their_cause() {
    for (query, message) in [
        (r#"{"where":[["a","LIKE",1]]}"#, r#"unknown operator "LIKE""#),
        (
            r#"{"where":[["a","GT_DATE","yesterday"]]}"#,
            r#"GT_DATE on the field "a" was given "yesterday""#,
        ),
        (r#"{"where":[["a","GT_DATE","1","Q"]]}"#, "the date format"),
        (r#"{"where":[["a","BETWEEN",[1]]]}"#, "a list of two values"),
        (r#"{"where":[["a","=",[1]]]}"#, "was given a list"),
        (r#"{"where":[["a","="]]}"#, "a criterion must be"),
        (r#"{"orderBy":[["a","down"]]}"#, "unknown direction"),
        (r#"{"limt":1}"#, "unknown field `limt`"),
        (
            r#"{"near":{"latField":"a","lngField":"b","lat":91,"lng":0,"metres":1}}"#,
            "from -90 to 90",
        ),
    ] {
        assert_refused(Query::from_json(query), message);
    }
    let list = create(
        &ListOptions { fields: Some(vec!["Rate".into(), "address".into()]), ..by_id() },
        "[]",
    );
    let on = |field: &str| {
        Query::new().filter(Criterion::new(field.as_bytes(), Operator::Equal, &json("1")).unwrap())
    };
    assert_eq!(list.count(&on("address.city").any_of([on("id")])).unwrap(), 0);
    assert_refused(
        list.count(&Query::new().any_of([on("rate")])),
        r#"no field "rate"; did you mean "Rate"?"#,
    );
    assert_refused(
        list.facets(&Query::new(), b"adress", &mut Writer::new()),
        r#"did you mean "address"?"#,
    );
    let deep = (0..100_000).fold(on("id"), |query, _| Query::new().any_of([query]));
    assert_refused(list.count(&deep), "nested more than 64");
}
