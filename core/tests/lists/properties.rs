//! Random queries and edits over random records, against the naive evaluator.

use crate::generate::{Generator, PATHS};
use crate::naive::{self, Condition, field, rank};
use crate::support::{MB, assert_clean, set, temporary};
use crate::tree::Tree;
use larder::Store;
use larder::lists::{Aggregate, Criterion, Direction, List, ListOptions, Query};
use larder::value::{Language, StringKind, Writer};
use std::cmp::Ordering;

fn query_of(conditions: &[Condition]) -> Query {
    conditions.iter().fold(Query::new(), |query, condition| match condition {
        Condition::Compare(path, operator, operand) => query.filter(
            Criterion::new(path.as_bytes(), operator.parse().unwrap(), &operand.encode()).unwrap(),
        ),
        Condition::Match(paths, text) => {
            query.filter(Criterion::matching(paths, &Tree::text(text).encode()).unwrap())
        }
        Condition::AnyOf(alternatives) => {
            query.any_of(alternatives.iter().map(|all| query_of(all)))
        }
    })
}

struct Model {
    list: List,
    has_id_field: bool,
    ids: Vec<Tree>,
    records: Vec<Tree>,
    pushed: i64,
    random: Generator,
    writer: Writer,
    seed: u64,
}

impl Model {
    fn new(store: &Store, seed: u64) -> Self {
        let mut random = Generator::new(seed);
        let (len, chunk_size) =
            random.pick(&[(0, 3), (30, 1), (90, 7), (400, 10), (700, 200), (1500, 1024)]);
        let records: Vec<Tree> = (0..len).map(|_| random.record()).collect();
        let has_id_field = random.rng.bool();
        let options = ListOptions {
            id: has_id_field.then(|| "id".into()),
            chunk_size: Some(chunk_size),
            ..Default::default()
        };
        let mut builder = store.lists().language(Language::Php).create(b"list", &options).unwrap();
        for batch in records.chunks(37) {
            builder.push(&batch[0].encode()).unwrap();
            builder.push_all(&Tree::List(batch[1..].to_vec()).encode()).unwrap();
        }
        let (list, writer) = (builder.finish().unwrap(), Writer::new());
        let mut model = Self {
            list,
            has_id_field,
            ids: vec![],
            records: vec![],
            pushed: 0,
            random,
            writer,
            seed,
        };
        records.into_iter().for_each(|record| model.add(record));
        model
    }

    fn add(&mut self, record: Tree) {
        self.ids.push(if self.has_id_field {
            field(&record, "id").clone()
        } else {
            Tree::Integer(self.pushed)
        });
        self.records.push(record);
        self.pushed += 1;
    }

    fn edit(&mut self, removals: u8) {
        let action = self.random.rng.u8(..10);
        if action >= 7 || self.records.is_empty() {
            let record = self.random.record();
            let id = Tree::decode(self.list.push(&record.encode(), &mut self.writer).unwrap());
            self.add(record);
            return assert_eq!(Some(&id), self.ids.last());
        }
        let index = self.random.rng.usize(..self.records.len());
        let id = self.ids[index].encode();
        if action < removals {
            assert!(self.list.remove(&id).unwrap());
            assert!(!self.list.has(&id).unwrap() && !self.list.remove(&id).unwrap());
            self.ids.remove(index);
            self.records.remove(index);
            return;
        }
        let changes = self.random.changes();
        assert!(self.list.update(&id, &Tree::Map(None, changes.clone()).encode()).unwrap());
        let Tree::Map(_, pairs) = &mut self.records[index] else { unreachable!() };
        for (key, value) in changes {
            match pairs.iter_mut().find(|(other, _)| *other == key) {
                Some(pair) => pair.1 = value,
                None => pairs.push((key, value)),
            }
        }
        let found = self.list.find(&id, &mut self.writer).unwrap().map(Tree::decode);
        assert_eq!(found.as_ref(), Some(&self.records[index]), "seed {}", self.seed);
    }

    fn check_query(&mut self) {
        let Self { random, records, list, writer, .. } = self;
        let conditions = random.several(2, |random| random.condition(records));
        let order = random.several(2, |random| (random.pick(&PATHS), random.rng.bool()));
        let near = [
            random.rng.f64() * 180.0 - 90.0,
            random.rng.f64() * 360.0 - 180.0,
            random.pick(&[5e5, 4e6, 3e7]),
        ];
        let near = (random.rng.u8(..8) == 0).then_some(near);
        let (offset, limit) =
            (random.pick(&[0, 0, 0, 3, 150, 640]), random.pick(&[0, 1, 2, 10, 30, 5000]));
        let context =
            format!("seed {}: {conditions:?} {order:?} {near:?} {offset} {limit}", self.seed);

        let mut query = query_of(&conditions).offset(offset as u64).limit(limit as u64);
        if let Some([lat, lng, metres]) = near {
            query = query.near(b"lat", b"lng", lat, lng, metres).unwrap();
        }
        for &(path, is_descending) in &order {
            query = query.order_by(
                path.as_bytes(),
                if is_descending { Direction::Descending } else { Direction::Ascending },
            );
        }
        let distance = |record: &Tree| match near {
            Some([lat, lng, most]) => {
                naive::metres(record, lat, lng).filter(|&metres| metres <= most)
            }
            None => Some(0.0),
        };
        let matching = |ignored: Option<&str>| -> Vec<usize> {
            let is_own = |paths: Vec<&str>| {
                !paths.is_empty() && paths.iter().all(|&path| Some(path) == ignored)
            };
            let applied: Vec<_> =
                conditions.iter().filter(|condition| !is_own(condition.paths())).collect();
            let passes = |record| {
                applied.iter().all(|condition| condition.holds(record))
                    && distance(record).is_some()
            };
            (0..records.len()).filter(|&index| passes(&records[index])).collect()
        };
        let keys = |record| {
            (
                order.iter().map(|key| rank(field(record, key.0))).collect::<Vec<_>>(),
                distance(record),
            )
        };
        let mut matches: Vec<_> =
            matching(None).into_iter().map(|index| (keys(&records[index]), index)).collect();
        matches.sort_by(|(a, _), (b, _)| {
            let by_key = |key: usize| {
                if order[key].1 {
                    b.0[key].partial_cmp(&a.0[key])
                } else {
                    a.0[key].partial_cmp(&b.0[key])
                }
            };
            (0..order.len())
                .map(by_key)
                .chain([a.1.partial_cmp(&b.1)])
                .flatten()
                .fold(Ordering::Equal, Ordering::then)
        });
        let page: Vec<usize> =
            matches.iter().map(|found| found.1).skip(offset).take(limit).collect();
        let expected: Vec<Tree> = page.iter().map(|&index| records[index].clone()).collect();

        let path = random.pick(&PATHS);
        let answer = Tree::decode(list.page(&query, &[path.as_bytes()], writer).expect(&context))
            .into_items();
        assert_eq!(answer[1], Tree::Integer(matches.len() as i64), "{context}");
        assert!(answer[0] == Tree::List(expected.clone()), "{context}");
        // Rows alone take another way, which passes over chunks.
        let rows = Tree::decode(list.rows(&query, writer).expect(&context));
        assert!(rows == answer[0], "{context}");
        let values = |indexes: Vec<usize>| {
            indexes.into_iter().map(|index| field(&records[index], path)).collect::<Vec<_>>()
        };
        let context = format!("{context} on {path:?}");
        check_facets(
            answer[2].clone().into_items().remove(0),
            &values(matching(Some(path))),
            &context,
        );
        match random.rng.u8(..4) {
            0 => {
                assert_eq!(list.count(&query).unwrap(), matches.len() as u64, "{context}");
                assert_eq!(
                    list.first(&query, writer).unwrap().map(Tree::decode).as_ref(),
                    expected.first(),
                    "{context}"
                );
            }
            1 => {
                let (mut cursor, mut rows, mut ids) =
                    (list.cursor(&query).unwrap(), vec![], vec![]);
                while let Some(batch) = cursor.next(writer).unwrap() {
                    rows.extend(Tree::decode(batch).into_items());
                    ids.extend(Tree::decode(cursor.ids(writer).unwrap()).into_items());
                }
                assert!(
                    rows == expected && ids.iter().eq(page.iter().map(|&index| &self.ids[index])),
                    "{context}"
                );
            }
            2 => {
                let key = Tree::String(StringKind::Unlabelled, path.into());
                let selected = expected
                    .iter()
                    .map(|row| Tree::Map(None, vec![(key.clone(), field(row, path).clone())]));
                let rows = Tree::decode(list.rows(&query.select([path]), writer).unwrap());
                assert!(rows == Tree::List(selected.collect()), "{context}");
            }
            _ => {
                let aggregate = |kind| {
                    Tree::decode(list.aggregate(&query, kind, path.as_bytes(), writer).unwrap())
                };
                check_aggregates(aggregate, &values(matching(None)), &context);
            }
        }
    }
}

fn check_facets(facets: Tree, values: &[&Tree], context: &str) {
    let key = |value: &Tree| {
        let usual = naive::number(value).map(|(whole, fraction)| match i64::try_from(whole) {
            Ok(whole) if fraction == 0.0 => whole.to_string(),
            _ => (whole as f64 + fraction).to_string(),
        });
        let text =
            naive::bytes(value).filter(|text| usual.is_some_and(|usual| usual.as_bytes() != *text));
        (rank(value), text.map(<[u8]>::to_vec))
    };
    let mut members = Vec::new();
    for (record, &value) in values.iter().enumerate() {
        let items = naive::elements(value).unwrap_or(vec![value]);
        members.extend(
            items.into_iter().map(|item| (key(item), record)).filter(|member| member.0.0.0 != 5),
        );
    }
    members.sort_by(|a, b| a.partial_cmp(b).unwrap());
    members.dedup();
    let groups = members.chunk_by(|a, b| a.0 == b.0);
    let expected: Vec<_> =
        groups.map(|group| (group[0].0.clone(), Tree::Integer(group.len() as i64))).collect();
    let facets = facets.into_items().into_iter().map(Tree::into_items);
    assert!(facets.map(|facet| (key(&facet[0]), facet[1].clone())).eq(expected), "{context}");
}

fn check_aggregates(mut aggregate: impl FnMut(Aggregate) -> Tree, values: &[&Tree], context: &str) {
    let mut ranks: Vec<_> =
        values.iter().map(|value| rank(value)).filter(|rank| (1..5).contains(&rank.0)).collect();
    ranks.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let null = rank(&Tree::Null);
    assert_eq!(&rank(&aggregate(Aggregate::Min)), ranks.first().unwrap_or(&null), "{context}");
    assert_eq!(&rank(&aggregate(Aggregate::Max)), ranks.last().unwrap_or(&null), "{context}");

    let numbers: Vec<f64> = values.iter().filter_map(|value| naive::as_float(value)).collect();
    let (sum, size) = numbers.iter().fold((0.0, 1.0), |(sum, size), x| (sum + x, size + x.abs()));
    for (kind, divisor) in [(Aggregate::Sum, 1), (Aggregate::Avg, numbers.len())] {
        match naive::as_float(&aggregate(kind)) {
            Some(result) => assert!(
                (result * divisor as f64 - sum).abs() <= size * 1e-12 || size > 1e38,
                "{context}"
            ),
            None => assert_eq!(divisor, 0, "{context}"),
        }
    }
}

/// Leaves the store's free pages in no order, so that a list's bytes are not adjacent.
fn scatter(store: &Store) {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..20_000).for_each(|_| set(store, rng.u32(..3000).to_string(), vec![0; rng.usize(..9000)]));
}

fn check(seeds: std::ops::Range<u64>, store: &Store) {
    for seed in seeds {
        let mut model = Model::new(store, seed);
        for removals in [1, 6] {
            (0..20).for_each(|_| model.check_query());
            (0..120).for_each(|_| model.edit(removals));
            assert_eq!(model.list.len().unwrap(), model.records.len() as u64);
        }
        (0..20).for_each(|_| model.check_query());
    }
    assert_clean(store);
}

fn seeds() -> u64 {
    std::env::var("LARDER_SEEDS").map_or(40, |count| count.parse().unwrap())
}

#[test]
fn queries_agree_with_a_naive_evaluator() {
    check(0..seeds(), &temporary(64 * MB));
}

#[test]
fn they_agree_in_scattered_pages_too() {
    let store = temporary(8 * MB);
    scatter(&store);
    check(seeds()..seeds() * 3 / 2, &store);
}
