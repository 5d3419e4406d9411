//! The read, publish and pin protocols under [`crate::os::model`]. Each model must pass as the code
//! is, and fail when an ordering that it relies on is taken away.

use super::bucket::{Index, MAX_FREQUENCY, Slot};
use super::read::{PatientReader, Seen};
use super::{Clock, Key, Space};
use crate::os::model::{Model, Site, Thread, Verdict, Weakening};
use crate::volumes::Append;
use crate::{Buffer, Expiry, Glance, Result, Settings, Store};
use std::sync::Arc;

const KEY: &[u8] = b"the key.";
/// Bytes that are neither an integer nor a string, in two words so that they can be torn.
const OLD: [u8; 16] = [0xf1; 16];
const NEW: [u8; 16] = [0xf2; 16];
/// Too large to share a segment, so it is written with no lock to the lowest free pages.
const LARGE: [u8; 8200] = [0xf3; 8200];

fn store() -> Store {
    Store::temporary(&Settings { size: Some(1 << 20), ..Settings::default() }).unwrap()
}

fn set(store: &Store, key: &[u8], value: &[u8]) -> Result<()> {
    store.cache().set(key, value, Expiry::Never)
}

fn saturate(store: &Store, key: &[u8]) {
    (0..MAX_FREQUENCY).for_each(|_| assert!(store.cache().get(key, &mut Buffer::new()).is_ok()));
}

/// A store in which `KEY` is the first item, and the only live one, of a closed segment.
fn with_key_alone() -> Store {
    let store = store();
    set(&store, KEY, &OLD).unwrap();
    (0..5).for_each(|filler| set(&store, &[filler], &[0; 4000]).unwrap());
    (0..4).for_each(|filler| assert!(store.cache().delete(&[filler]).unwrap()));
    saturate(&store, KEY);
    store
}

/// A thread that passes unless `work` gives an error or a complaint.
fn thread(work: impl Fn(&Store) -> Result<Option<String>> + Send + Sync + 'static) -> Thread {
    Arc::new(move |store| {
        let complaint = work(store).unwrap_or_else(|error| Some(error.to_string()));
        Box::new(|| complaint.map_or(Ok(()), Err))
    })
}

fn writer(work: impl Fn(&Store) -> Result<()> + Send + Sync + 'static) -> Thread {
    thread(move |store| work(store).map(|()| None))
}

type Allowed = &'static [Option<&'static [u8]>];

fn judge(seen: Option<&[u8]>, allowed: Allowed) -> Option<String> {
    (!allowed.contains(&seen)).then(|| format!("read {seen:x?}"))
}

fn reader(key: &[u8], allowed: Allowed) -> Thread {
    let key = key.to_vec();
    thread(move |store| Ok(judge(store.cache().get(&key, &mut Buffer::new())?, allowed)))
}

/// The bindings' short way, which may give up but never answer wrongly.
fn glancer(key: &[u8], allowed: Allowed) -> Thread {
    let key = key.to_vec();
    thread(move |store| {
        Ok(match store.cache().glance(&key) {
            Glance::Unsure => None,
            Glance::Missing => judge(None, allowed),
            Glance::Other(value) => {
                value.copy_into(&mut Buffer::new()).and_then(|value| judge(Some(value), allowed))
            }
            _ => Some("read another type".into()),
        })
    })
}

fn model(store: &Store, key: &[u8], threads: impl Into<Vec<Thread>>) -> Model {
    let key = key.to_vec();
    let forget_shortcuts = move |store: &Store| {
        let shortcuts = &store.attachment.member().unwrap().region.shortcuts;
        [&key, KEY, b"another."].iter().for_each(|key| shortcuts.of(key).forget());
    };
    let preemptions = std::env::var("PREEMPTIONS").map_or(1, |count| count.parse().unwrap());
    Model {
        store: store.clone(),
        before: Arc::new(forget_shortcuts),
        threads: threads.into(),
        preemptions,
    }
}

/// The same model, for a process that remembers where `KEY` is.
fn with_shortcut(model: Model) -> Model {
    let forget = Arc::clone(&model.before);
    let before = move |store: &Store| {
        forget(store);
        assert!(matches!(store.cache().glance(KEY), Glance::Other(_)));
    };
    Model { before: Arc::new(before), ..model }
}

/// Gives the fences that the model passed in `file`, in the order of the source.
fn assert_passes(name: &str, model: &Model, file: &str) -> Vec<Site> {
    let explored = model.explore(None).unwrap_or_else(|failure| panic!("{name}: {failure}"));
    println!("{name}: {} executions", explored.executions);
    explored.fences.into_iter().filter(|site| site.file().ends_with(file)).collect()
}

fn assert_fails(model: &Model, weakening: Weakening) {
    assert!(model.explore(Some(weakening)).is_err(), "the model passes without {weakening:?}");
}

#[test]
fn a_new_item_is_seen_whole_or_not_at_all() {
    for read in [reader, glancer] {
        let store = with_key_alone();
        let add = writer(|store| set(store, b"another.", &NEW));
        let model = model(&store, KEY, [add, read(b"another.", &[None, Some(&NEW)])]);
        assert_passes("publishing", &model, "");
    }
}

#[test]
fn a_read_is_never_torn_by_the_reuse_of_its_memory() {
    let store = with_key_alone();
    let replace =
        writer(|store| set(store, KEY, &NEW).and_then(|()| set(store, b"another.", &LARGE)));
    let racing = |read: Thread| model(&store, KEY, [Arc::clone(&replace), read]);
    let allowed: Allowed = &[Some(&OLD), Some(&NEW)];
    for model in [
        racing(reader(KEY, allowed)),
        racing(glancer(KEY, allowed)),
        with_shortcut(racing(glancer(KEY, allowed))),
    ] {
        let fences = assert_passes("reading", &model, "table/read.rs");
        assert_fails(&model, Weakening::Fence(fences[0]));
        assert_fails(&model, Weakening::Stores);
    }
}

#[test]
fn nor_when_another_writer_reuses_it() {
    let store = with_key_alone();
    let delete = writer(|store| store.cache().delete(KEY).map(drop));
    let fill = writer(|store| {
        let table = store.table(Clock::default())?;
        let key = Key::new(table.member.region, Space::Cache, 0, b"another.");
        let draft = super::Draft::new(key, super::Body::Bytes(&LARGE[..16], &[]), super::NEVER);
        table.reserve_and_fill(draft).map(std::mem::forget)
    });
    let model = model(&store, KEY, [delete, fill, glancer(KEY, &[Some(&OLD), None])]);
    let fences = assert_passes("reading beside two writers", &model, "memory/pool.rs");
    assert_fails(&model, Weakening::Fence(fences[0]));
}

#[test]
fn nor_once_the_reader_has_lost_patience_and_pins() {
    // This reader compares no keys, so the other key must not be able to take the same slot.
    let keeps_keys_apart = |store: &Store| {
        let region = store.attachment.member().unwrap().region;
        let shape = Index::new(region, 0).shape();
        let home = |key| shape.bucket_of(Key::new(region, Space::Cache, 0, key).hash);
        home(KEY) != home(b"another.")
    };
    let store = std::iter::repeat_with(with_key_alone).find(keeps_keys_apart).unwrap();
    let disturb = writer(|store| {
        let region = store.attachment.member()?.region;
        let (index, key) = (Index::new(region, 0), Key::new(region, Space::Cache, 0, KEY));
        // As writes to the key's neighbours would.
        let home = index.home(index.shape(), key.hash)?;
        (0..2).for_each(|_| home.iter().for_each(|home| home.advance_version()));
        store.cache().delete(KEY).and_then(|_| set(store, b"another.", &LARGE))
    });
    let read = thread(|store| {
        let member = store.attachment.member()?;
        let (index, key) =
            (Index::new(member.region, 0), Key::new(member.region, Space::Cache, 0, KEY));
        let copy = |seen: Seen| seen.item.read_prefix(&mut [0; OLD.len()]).map(<[u8]>::to_vec);
        let mut complaint = None;
        let accept = |value: Vec<u8>| {
            complaint = judge(Some(&value), &[Some(&OLD)]);
            true
        };
        let is_candidate = |slot: Slot| slot.may_hold(key.hash);
        PatientReader::new(member).read_chain(
            index,
            index.shape(),
            key.hash,
            is_candidate,
            copy,
            accept,
        )?;
        Ok(complaint)
    });
    let model = model(&store, KEY, [disturb, read]);
    let fences = assert_passes("reading under a pin", &model, "memory/pins.rs");
    assert!(fences.len() > 1, "the reader never pinned");
}

#[test]
fn a_split_hides_no_key() {
    let store = store();
    let region = store.attachment.member().unwrap().region;
    let low_bits = |key: &[u8; 4]| Key::new(region, Space::Cache, 0, key).hash % 128;
    let keys = || (0..u32::MAX).map(u32::to_le_bytes);
    // The first split moves this key from bucket 0 to bucket 64.
    let moving = keys().find(|key| low_bits(key) == 64).unwrap();
    set(&store, &moving, &OLD).unwrap();
    saturate(&store, &moving);
    keys()
        .filter(|key| low_bits(key) % 64 != 0)
        .take(267)
        .for_each(|key| set(&store, &key, b"").unwrap());

    let split = thread(|store| {
        let buckets = || Index::new(store.attachment.member().unwrap().region, 0).shape().buckets();
        set(store, KEY, &NEW).map(|()| (buckets() != 65).then(|| "nothing was split".into()))
    });
    for read in [reader, glancer] {
        let model = model(&store, &moving, [Arc::clone(&split), read(&moving, &[Some(&OLD)])]);
        assert_passes("splitting", &model, "");
        assert_fails(&model, Weakening::Stores);
        assert_fails(&model, Weakening::Loads);
    }
}

fn publish(store: &Store, name: &[u8], block: &[u8]) -> Result<()> {
    let mut volume = store.volumes().create(name)?;
    let root = volume.append(block)?;
    volume.publish(root, Expiry::Never, 0, None).map(drop)
}

/// Pins the volume, and checks its bytes only when the others have done their worst.
fn pinner(store: &Store) -> Verdict {
    let volume = store.volumes().read(KEY);
    Box::new(move || {
        let Some(volume) = volume.map_err(|error| error.to_string())? else { return Ok(()) };
        let block = volume.borrow(volume.root() as usize, OLD.len());
        judge(block, &[Some(&OLD), Some(&NEW)]).map_or(Ok(()), Err)
    })
}

#[test]
fn pinned_memory_is_never_reused() {
    // A segment's first pin leaves a hint, which takes later ones another way.
    for was_pinned_before in [false, true] {
        let store = store();
        set(&store, b"index", b"").unwrap();
        publish(&store, KEY, &OLD).unwrap();
        was_pinned_before.then(|| store.volumes().read(KEY).unwrap());
        let delete = writer(|store| {
            store.volumes().delete(KEY)?;
            set(store, b"another.", &[LARGE, LARGE].concat())
        });
        let model = model(&store, KEY, [delete, Arc::new(pinner)]);
        // The reader's two fences come first, and then the writer's.
        let fences = assert_passes("pinning", &model, "memory/pins.rs");
        let needed: &[usize] = if was_pinned_before { &[0] } else { &[1, 2] };
        needed.iter().for_each(|&fence| assert_fails(&model, Weakening::Fence(fences[fence])));
    }
}

#[test]
fn an_edit_is_published_with_its_length() {
    let store = store();
    publish(&store, KEY, &OLD).unwrap();
    drop(store.volumes().read(KEY));
    let edit = writer(|store| {
        let Some(mut edit) = store.volumes().edit(KEY)? else { return Ok(()) };
        edit.append(&NEW).and_then(|root| edit.commit(root))
    });
    let model = model(&store, KEY, [edit, Arc::new(pinner)]);
    assert_passes("editing a volume", &model, "");
    assert_fails(&model, Weakening::Stores);
}
