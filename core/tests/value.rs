//! The value encoding against a plain tree, on seeded random values and on damaged bytes.

use fastrand::Rng;
use larder::value::{
    self, Depth, Head, Key, Language, MAX_DEPTH, Reader, ShapeTable, StringKind, Token, Writer,
};
use larder::{ErrorKind, Result};

#[derive(Clone, Debug, PartialEq)]
enum Tree {
    Null,
    Bool(bool),
    Integer(i64),
    Float(u64),
    String(StringKind, Vec<u8>),
    List(Vec<Tree>),
    Map(Option<Vec<u8>>, Vec<(Tree, Tree)>),
    EnumCase(Vec<u8>, Vec<u8>),
    SameObject(usize),
    Foreign(Language, Vec<u8>),
}

const KINDS: [StringKind; 5] = [
    StringKind::Unlabelled,
    StringKind::Utf8,
    StringKind::Binary,
    StringKind::Ascii,
    StringKind::Symbol,
];

fn random_bytes(rng: &mut Rng) -> Vec<u8> {
    let len = if rng.u8(..10) == 0 { rng.usize(..300) } else { rng.usize(..6) };
    (0..len).map(|_| rng.u8(..)).collect()
}

/// Keys come from a small set, so that shapes recur.
fn random_pairs(rng: &mut Rng, depth: usize) -> Vec<(Tree, Tree)> {
    let key = |rng: &mut Rng| match rng.u8(..4) {
        0 => Tree::Integer(rng.i64(-1..2)),
        n => Tree::String(KINDS[rng.usize(..2)], vec![b'a' + n]),
    };
    (0..rng.usize(..4)).map(|_| (key(rng), random_tree(rng, depth))).collect()
}

fn random_tree(rng: &mut Rng, depth: usize) -> Tree {
    match rng.u8(..if depth == 0 { 8 } else { 20 }) {
        0 => Tree::Null,
        1 => Tree::Bool(rng.bool()),
        2 => Tree::Integer(rng.i64(..) >> rng.u32(..64)),
        3 => Tree::Float(rng.u64(..)),
        4 => Tree::String(KINDS[rng.usize(..5)], random_bytes(rng)),
        5 => Tree::EnumCase(random_bytes(rng), random_bytes(rng)),
        6 => Tree::SameObject(rng.usize(..1000)),
        7 => Tree::Foreign(
            if rng.bool() { Language::Php } else { Language::Ruby },
            random_bytes(rng),
        ),
        8 => Tree::List((0..rng.usize(..20)).map(|_| Tree::Integer(rng.i64(-500..500))).collect()),
        9..12 => Tree::List((0..rng.usize(..9)).map(|_| random_tree(rng, depth - 1)).collect()),
        12..18 => Tree::Map(None, random_pairs(rng, depth - 1)),
        _ => Tree::Map(Some(vec![rng.u8(b'A'..b'C')]), random_pairs(rng, depth - 1)),
    }
}

fn as_key(tree: &Tree) -> Key<'_> {
    match tree {
        Tree::Integer(n) => Key::Integer(*n),
        Tree::String(kind, bytes) => Key::String(*kind, bytes),
        _ => unreachable!("keys are integers or strings"),
    }
}

fn write(writer: &mut Writer, tree: &Tree, shaped: bool) -> Result<()> {
    match tree {
        Tree::Null => writer.null(),
        Tree::Bool(value) => writer.bool(*value),
        Tree::Integer(n) => writer.integer(*n),
        Tree::Float(bits) => writer.float(f64::from_bits(*bits)),
        Tree::String(kind, bytes) => writer.string(*kind, bytes),
        Tree::EnumCase(class, case) => writer.enum_case(class, case),
        Tree::SameObject(number) => writer.same_object(*number),
        Tree::Foreign(language, bytes) => writer.foreign(*language, bytes),
        Tree::List(items) => {
            writer.list(items.len())?;
            items.iter().try_for_each(|item| write(writer, item, shaped))?;
        }
        Tree::Map(None, pairs) if !shaped => {
            writer.map(pairs.len())?;
            for (key, value) in pairs {
                writer.key(as_key(key));
                write(writer, value, shaped)?;
            }
        }
        Tree::Map(class, pairs) => {
            let keys = pairs.iter().map(|(key, _)| as_key(key));
            match class {
                Some(class) => writer.object(class, keys)?,
                None => writer.shaped_map(keys)?,
            };
            pairs.iter().try_for_each(|(_, value)| write(writer, value, shaped))?;
        }
    }
    Ok(())
}

fn read(reader: &mut Reader, depth: Depth) -> Result<Tree> {
    let token = reader.read_shaped()?.map_or_else(|| reader.read(), Ok)?;
    let (class, mut keys) = match token {
        Token::Null => return Ok(Tree::Null),
        Token::Bool(value) => return Ok(Tree::Bool(value)),
        Token::Integer(n) => return Ok(Tree::Integer(n)),
        Token::Float(value) => return Ok(Tree::Float(value.to_bits())),
        Token::String(kind, bytes) => return Ok(Tree::String(kind, bytes.into())),
        Token::EnumCase(class, case) => return Ok(Tree::EnumCase(class.into(), case.into())),
        Token::SameObject(number) => return Ok(Tree::SameObject(number)),
        Token::Foreign(language, bytes) => return Ok(Tree::Foreign(language, bytes.into())),
        Token::List(len) => {
            let inner = depth.nested()?;
            let mut items = Vec::new();
            reader.read_numbers(len, |number| match number {
                Token::Integer(n) => items.push(Tree::Integer(n)),
                Token::Float(value) => items.push(Tree::Float(value.to_bits())),
                other => panic!("{other:?} is not a number"),
            });
            while items.len() < len {
                items.push(read(reader, inner)?);
            }
            return Ok(Tree::List(items));
        }
        Token::Map(keys) => (None, keys),
        Token::Object(object) => object.open().map(|(class, keys)| (Some(class.to_vec()), keys))?,
    };
    let (inner, mut pairs) = (depth.nested()?, Vec::new());
    while let Some(key) = keys.next(reader)? {
        let key = match key {
            Key::Integer(n) => Tree::Integer(n),
            Key::String(kind, bytes) => Tree::String(kind, bytes.into()),
        };
        pairs.push((key, read(reader, inner)?));
    }
    Ok(Tree::Map(class, pairs))
}

fn encode(tree: &Tree, shaped: bool) -> Vec<u8> {
    let mut writer = Writer::new();
    write(&mut writer, tree, shaped).unwrap();
    writer.finish().unwrap().to_vec()
}

fn decode(bytes: &[u8]) -> Result<Tree> {
    let mut shapes = ShapeTable::new();
    let mut reader = Reader::new(bytes, &mut shapes);
    let tree = read(&mut reader, Depth::TOP)?;
    reader.finish().map(|()| tree)
}

fn skip(bytes: &[u8]) -> Result<()> {
    let mut shapes = ShapeTable::new();
    let mut reader = Reader::new(bytes, &mut shapes);
    reader.skip(Depth::TOP).and_then(|()| reader.finish())
}

#[test]
fn random_values_round_trip_with_and_without_shapes() {
    let mut reused = Writer::new();
    for seed in 0..2000 {
        let tree = random_tree(&mut Rng::with_seed(seed), 5);
        let (shaped, plain) = (encode(&tree, true), encode(&tree, false));
        assert_eq!(decode(&shaped).unwrap(), tree, "seed {seed}");
        assert_eq!(decode(&plain).unwrap(), tree, "seed {seed}");
        assert!(value::equal(&shaped, &plain), "seed {seed}");

        reused.reset(usize::MAX);
        write(&mut reused, &tree, true).unwrap();
        assert_eq!(reused.finish().unwrap(), shaped, "seed {seed}");
    }
}

#[test]
fn damaged_bytes_give_an_error_or_another_value() {
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = encode(&random_tree(&mut rng, 4), rng.bool());
        assert!(decode(&bytes[..rng.usize(..bytes.len())]).is_err(), "seed {seed}");
        for _ in 0..4 {
            let at = rng.usize(..bytes.len());
            bytes[at] = if rng.bool() { rng.u8(..26) } else { rng.u8(..) };
            assert_eq!(decode(&bytes).is_ok(), skip(&bytes).is_ok(), "seed {seed}");
        }
    }
}

#[test]
fn nested_counts_cannot_promise_more_items_than_there_are_bytes() {
    let mut writer = Writer::new();
    writer.list(100).unwrap();
    writer.list(100).unwrap();
    (0..100).for_each(|_| writer.null());
    let mut shapes = ShapeTable::new();
    let mut reader = Reader::new(writer.finish().unwrap(), &mut shapes);
    assert_eq!(reader.read().unwrap(), Token::List(100));
    assert_eq!(reader.read().unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn a_known_shape_is_taken_only_when_the_caller_is_prepared() {
    let row = |n| Tree::Map(None, vec![(Tree::Integer(5), Tree::Integer(n))]);
    let bytes = encode(&Tree::List(vec![row(1), row(2)]), true);
    let mut shapes = ShapeTable::new();
    let mut reader = Reader::new(&bytes, &mut shapes);
    assert_eq!(reader.read().unwrap(), Token::List(2));
    assert_eq!(reader.read_known_shape(Some), None);
    reader.skip(Depth::TOP).unwrap();
    assert_eq!(reader.read_known_shape(|_| None::<()>), None);
    assert_eq!(reader.read_known_shape(Some), Some(0));
    assert_eq!(reader.read().unwrap(), Token::Integer(2));
}

#[test]
fn nesting_is_limited() {
    let nested =
        |levels| encode(&(0..levels).fold(Tree::Null, |tree, _| Tree::List(vec![tree])), true);
    assert!(skip(&nested(MAX_DEPTH)).is_ok());
    assert!(skip(&nested(MAX_DEPTH + 1)).unwrap_err().to_string().contains("512 levels"));
}

#[test]
fn keys_are_stored_once_however_many_shapes_alternate() {
    let row = |n: usize| {
        Tree::Map(
            None,
            vec![(Tree::String(KINDS[0], format!("key{}", n % 200).into()), Tree::Null)],
        )
    };
    let bytes = encode(&Tree::List((0..2000).map(row).collect()), true);
    assert_eq!(bytes.windows(3).filter(|window| window == b"key").count(), 200);
}

#[test]
fn a_value_beyond_the_limit_is_refused() {
    let mut writer = Writer::new();
    writer.reset(1000);
    writer.list(2).unwrap();
    writer.string(StringKind::Binary, &[0; 2000]);
    writer.null();
    assert_eq!(writer.finish().unwrap_err().kind(), ErrorKind::Full);
}

#[test]
fn heads_agree_with_the_writer() {
    for n in
        (0..64).flat_map(|bit| [1i64 << bit, (1i64 << bit).wrapping_sub(1)]).flat_map(|n| [n, !n])
    {
        assert_eq!(Head::integer(n).as_bytes(), encode(&Tree::Integer(n), true));
        assert_eq!(value::as_integer(Head::integer(n).as_bytes()), Some(n));
    }
    for len in [0, 127, 128, 16_384, isize::MAX as usize] {
        let head = Head::string(StringKind::Symbol, len);
        assert_eq!(
            value::string_head(head.as_bytes()),
            Some((StringKind::Symbol, head.as_bytes().len(), len))
        );
    }
}

#[test]
fn equality_ignores_only_what_some_language_cannot_tell_apart() {
    let equal = |a: &Tree, b: &Tree| value::equal(&encode(a, true), &encode(b, false));
    let text = |kind: usize, text: &str| Tree::String(KINDS[kind], text.into());
    let pair = |key, value| Tree::Map(None, vec![(key, value)]);
    assert!(equal(&pair(text(4, "a"), text(1, "b")), &pair(text(0, "a"), text(2, "b"))));
    assert!(equal(&Tree::List(vec![]), &Tree::Map(None, vec![])));
    assert!(!equal(&pair(text(0, "a"), text(0, "b")), &pair(text(0, "a"), text(0, "c"))));
    assert!(!equal(&pair(text(0, "a"), Tree::Null), &pair(text(0, "b"), Tree::Null)));
    let keyed = |key| pair(key, Tree::Null);
    assert!(equal(&keyed(Tree::Integer(-17)), &keyed(text(1, "-17"))));
    assert!(!equal(&keyed(Tree::Integer(17)), &keyed(text(1, "017"))));
    let nulls = |len| Tree::List(vec![Tree::Null; len]);
    assert!(equal(&nulls(1), &keyed(Tree::Integer(0))) && equal(&keyed(text(1, "0")), &nulls(1)));
    assert!(!equal(&nulls(1), &keyed(Tree::Integer(1))));
    assert!([0, 2].iter().all(|&len| !equal(&nulls(len), &keyed(Tree::Integer(0)))));
    assert!(!equal(&Tree::Integer(1), &text(1, "1")));
    assert!(!equal(&Tree::Integer(1), &Tree::Float(1f64.to_bits())));
    assert!(!equal(&Tree::List(vec![Tree::Null]), &Tree::List(vec![Tree::Null; 2])));
}
