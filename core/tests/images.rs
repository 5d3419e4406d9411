//! Images: built for popular values, shared in place, and intact for as long as they are held.

mod support;

use larder::{Buffer, Glance, ImageSet, Imaged, Store};
use support::*;

/// Reads as a binding does. The image is its own address followed by the value.
fn ask(store: &Store, key: &str, set: &mut ImageSet) -> Option<usize> {
    match look_up(store, key, set) {
        Imaged::Ready(address) => return Some(address),
        Imaged::Wanted(order) => {
            let mut buffer = Buffer::new();
            let entry = store
                .cache()
                .entry(key.as_bytes(), &mut buffer)
                .unwrap()
                .filter(|entry| order.is_for(&entry.info))?;
            let build = |address: usize, image: &mut [u8]| {
                image.copy_from_slice(&[&address.to_le_bytes(), entry.value].concat());
                true
            };
            order.fill(8 + entry.value.len(), build).unwrap();
        }
        Imaged::None => {}
    }
    None
}

fn insist(store: &Store, key: &str, set: &mut ImageSet) -> Option<usize> {
    (0..20).find_map(|_| ask(store, key, set))
}

fn assert_shows(address: usize, value: &[u8]) {
    // SAFETY: the caller's set holds an image of this value.
    let image = unsafe { std::slice::from_raw_parts(address as *const u8, 8 + value.len()) };
    assert!(image[..8] == address.to_le_bytes() && image[8..] == *value);
}

fn flood(store: &Store, bytes: usize) {
    (0..bytes / 1000).for_each(|number| set(store, number.to_string(), [0xee; 1000]));
}

#[test]
fn one_that_was_released_is_pinned_again_or_found_to_be_gone() {
    let (store, mut held) = (temporary(16 * MB), ImageSet::new(b"abi"));
    for round in 0..4 {
        let value = vec![round; 50_000];
        set(&store, "key", &value);
        set(&store, "other", &value);
        let address = insist(&store, "key", &mut held).unwrap();
        held.release(round == 1);
        assert_eq!(ask(&store, "key", &mut held), Some(address));

        store.cache().clear().unwrap();
        flood(&store, 32 * MB);
        assert_shows(address, &value);
        held.release(false);

        // Another release's `clear` takes the images and leaves these entries.
        set(&store, "other", &value);
        let address = insist(&store, "other", &mut held).unwrap();
        held.release(false);
        store.with_release(Some("next")).cache().clear().unwrap();
        assert_eq!(store.stats().unwrap().image_bytes, 0);
        let rebuilt = insist(&store, "other", &mut held).unwrap();
        assert_ne!(rebuilt, address);
        assert_shows(rebuilt, &value);
        held.release(false);
    }
    assert_nothing_leaked(&store);
}

#[test]
fn only_large_values_that_are_read_repeatedly_get_one() {
    let (store, mut held) = (temporary(16 * MB), ImageSet::new(b"abi"));
    set(&store, "small", "value");
    for round in 0..50 {
        set(&store, "changing", vec![round; 50_000]);
        assert!((0..3).all(|_| {
            ask(&store, "changing", &mut held).or(ask(&store, "small", &mut held)).is_none()
        }));
    }
    assert_eq!(store.stats().unwrap().image_bytes, 0);

    assert_shows(insist(&store, "changing", &mut held).unwrap(), &[49; 50_000]);
    assert_eq!(store.stats().unwrap().entries, 2);
    Child::spawn(|| {
        assert_shows(ask(&store, "changing", &mut ImageSet::new(b"abi")).unwrap(), &[49; 50_000]);
        assert_eq!(ask(&store, "changing", &mut ImageSet::new(b"another abi")), None);
    })
    .join();
    store.cache().delete(b"changing").unwrap();
    assert_eq!(insist(&store, "changing", &mut held), None);
    held.release(false);
    assert_nothing_leaked(&store);
}

#[test]
fn a_held_image_survives_everything_and_is_built_in_a_churned_store() {
    let (store, mut held) = (temporary(32 * MB), ImageSet::new(b"abi"));
    flood(&store, 64 * MB);
    let values = [1, 2].map(|filler| checkable(0, filler, MB));
    let addresses = values.each_ref().map(|value| {
        set(&store, "key", value);
        insist(&store, "key", &mut held).unwrap()
    });
    Child::spawn(|| {
        store.cache().clear().unwrap();
        flood(&store, 64 * MB);
        assert_clean(&store);
    })
    .join();
    addresses.iter().zip(&values).for_each(|(&address, value)| assert_shows(address, value));
    held.release(true);
    assert!(
        !std::fs::read_to_string("/proc/self/maps")
            .unwrap()
            .contains(&format!("{:x}-", addresses[0]))
    );
    assert_nothing_leaked(&store);
}

#[test]
fn a_child_keeps_its_images_after_its_parent_is_killed_and_the_pins_go() {
    let (store, value) = (temporary(16 * MB), checkable(0, 1, MB));
    set(&store, "key", &value);
    let flags = temporary(MB);
    let parent = Child::spawn(|| {
        let mut held = ImageSet::new(b"abi");
        let address = insist(&store, "key", &mut held).unwrap();
        std::mem::forget(Child::spawn(|| {
            set(&flags, "forked", "");
            wait_until("the pages are reused", || get(&flags, "flooded").is_some());
            assert_shows(address, &value);
            set(&flags, "intact", "");
        }));
        std::thread::sleep(std::time::Duration::from_secs(600));
    });
    wait_until("the child runs", || get(&flags, "forked").is_some());
    parent.kill();
    assert_nothing_leaked(&store);
    flood(&store, 32 * MB);
    set(&flags, "flooded", "");
    wait_until("the child has looked", || get(&flags, "intact").is_some());
}

#[test]
fn a_request_that_never_ends_stays_within_its_budget() {
    let (store, mut held) = (temporary(32 * MB), ImageSet::new(b"abi"));
    let mut imaged = 0;
    for round in 0..100 {
        set(&store, "key", vec![round; MB]);
        imaged += usize::from(insist(&store, "key", &mut held).is_some());
    }
    assert!(imaged == 3 && held.bytes() < 4 * MB, "{imaged}");
    Child::spawn(|| {
        set(&store, "large", vec![0; 12 * MB]);
        assert!(insist(&store, "key", &mut ImageSet::new(b"abi")).is_some());
    })
    .join();
}

#[test]
fn only_one_of_those_who_want_an_image_at_once_takes_memory_for_it() {
    let (store, mut held) = (temporary(16 * MB), ImageSet::new(b"abi"));
    set(&store, "key", vec![7; 50_000]);
    let mut orders = (0..100).filter_map(|_| match look_up(&store, "key", &mut held) {
        Imaged::Wanted(order) => Some(order),
        _ => None,
    });
    let (first, second) = (orders.next().unwrap(), orders.next().unwrap());
    let is_kept_out = |_, _: &mut [u8]| !second.fill(MB, |_, _| panic!("both build")).unwrap();
    assert!(first.fill(MB, is_kept_out).unwrap());

    set(&store, "other", vec![8; 50_000]);
    assert!(insist(&store, "other", &mut held).is_some());
}

#[test]
fn unused_images_give_way_to_popular_ones() {
    let store = temporary(32 * MB);
    for number in 0..9 {
        let key = number.to_string();
        set(&store, &key, vec![1; MB]);
        wait_until("there is room for its image", || {
            ask(&store, &key, &mut ImageSet::new(b"abi")).is_some()
        });
        assert!(store.stats().unwrap().image_bytes <= 8 * MB as u64);
    }
}

#[test]
fn a_store_that_fills_up_sheds_images_even_in_use() {
    let (store, mut held) = (temporary(16 * MB), ImageSet::new(b"abi"));
    let keys: Vec<_> = (0..20).map(|number| format!("popular {number}")).collect();
    let mut count_images = || {
        let has_one = |key: &&String| {
            let imaged = look_up(&store, key, &mut held);
            held.release(false);
            matches!(imaged, Imaged::Ready(_))
        };
        keys.iter().filter(has_one).count()
    };
    for key in &keys {
        set(&store, key, vec![7; 150_000]);
        insist(&store, key, &mut ImageSet::new(b"abi")).unwrap();
    }
    assert_eq!(count_images(), 20);
    for number in 0..30_000 {
        set(&store, number.to_string(), [0xee; 1000]);
        if number % 100 == 0 {
            count_images();
        }
    }
    assert!((1..=4).contains(&count_images()));
}

fn look_up(store: &Store, key: &str, set: &mut ImageSet) -> Imaged {
    let (cache, key) = (store.cache(), key.as_bytes());
    match cache.glance_again(key).unwrap() {
        Glance::Large(large) if large.deserves_image(1000) => {
            cache.image(key, &large, set).unwrap()
        }
        _ => Imaged::None,
    }
}
