//! Reference eviction policies, at a fixed number of entries. Each returns its misses.

use lru::LruCache;
use std::collections::{HashMap, VecDeque};

pub fn lru(trace: &[u32], entries: usize) -> usize {
    let mut cache = LruCache::new(entries.try_into().unwrap());
    trace.iter().filter(|&&key| cache.put(key, ()).is_none()).count()
}

/// S3-FIFO as published: a tenth for the small queue, and as many ghosts as the main queue holds.
pub fn s3_fifo(trace: &[u32], entries: usize) -> usize {
    let (mut small, mut main) = (VecDeque::new(), VecDeque::new());
    let mut ghosts = LruCache::new((entries - entries / 10).try_into().unwrap());
    let (mut frequencies, mut misses) = (HashMap::<u32, u8>::new(), 0);
    for &key in trace {
        if let Some(frequency) = frequencies.get_mut(&key) {
            *frequency = 3.min(*frequency + 1);
            continue;
        }
        misses += 1;
        let was_ghost = ghosts.pop(&key).is_some();
        while frequencies.len() >= entries {
            let on_probation = small.len() >= entries / 10;
            let oldest = if on_probation { small.pop_front() } else { main.pop_front() }.unwrap();
            match frequencies.remove(&oldest).unwrap() {
                0 if on_probation => drop(ghosts.put(oldest, ())),
                0 => {}
                frequency => {
                    frequencies.insert(oldest, if on_probation { 0 } else { frequency - 1 });
                    main.push_back(oldest);
                }
            }
        }
        frequencies.insert(key, 0);
        if was_ghost { &mut main } else { &mut small }.push_back(key);
    }
    misses
}
