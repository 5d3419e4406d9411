//! APCu 5.1.28's API, over the default store's cache.

mod functions;
mod info;
mod iterator;
mod preload;
mod search;
mod slam;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};

use larder::{Error, ErrorKind};

use crate::cache::PhpCache;
use crate::request::Request;
use crate::settings;
use crate::zend::module::{Module, Startup};
use crate::zend::{Function, Held, Result, ini, runtime, warn};

pub const SHM_SIZE: &str = "apc.shm_size";
/// What `ini_get` shows when nothing sets it, which is the engine's default size.
const DEFAULT_SHM_SIZE: &CStr = c"256M";

/// APCu's settings that tune what Larder does not have. They exist for programs that read them.
const IGNORED_SETTINGS: [(&str, &CStr); 8] = [
    ("apc.entries_hint", c"0"),
    ("apc.gc_ttl", c"3600"),
    ("apc.ttl", c"0"),
    ("apc.smart", c"0"),
    ("apc.mmap_file_mask", c""),
    ("apc.mmap_hugepage_size", c"0"),
    ("apc.coredump_unmap", c"0"),
    ("apc.serializer", c"php"),
];

static PROVIDED: AtomicBool = AtomicBool::new(false);

/// The module that makes `extension_loaded('apcu')` true.
pub struct Apcu;

impl Module for Apcu {
    const NAME: &str = "apcu";
    const VERSION: &str = "5.1.28";

    fn functions() -> Vec<Function> {
        functions::all()
    }

    fn start(startup: &Startup) {
        PROVIDED.store(true, Ordering::Relaxed);
        startup.setting("apc.enabled", c"1");
        // A private store dies with the command, but a named one is worth reaching from the command line.
        startup.setting(
            "apc.enable_cli",
            if ini::text("larder.store").is_empty() { c"0" } else { c"1" },
        );
        startup.setting(SHM_SIZE, DEFAULT_SHM_SIZE);
        startup.setting("apc.slam_defense", c"0");
        startup.setting("apc.preload_path", c"");
        startup.script_setting("apc.use_request_time", c"0", || {
            Request::current().apcu.face.set(None)
        });
        for (name, default) in IGNORED_SETTINGS {
            startup.setting(name, default);
        }
        iterator::register(startup);
    }

    fn stop() {
        PROVIDED.store(false, Ordering::Relaxed);
    }

    fn describe() -> Vec<(&'static str, String)> {
        let support = if is_enabled() { "Enabled" } else { "Disabled" };
        vec![
            ("APCu Support", support.into()),
            ("Version", Self::VERSION.into()),
            ("Provided by", "Larder".into()),
        ]
    }
}

/// False when the real APCu is loaded, or `larder.apcu` is off.
pub fn is_provided() -> bool {
    PROVIDED.load(Ordering::Relaxed)
}

/// The value of `apc.shm_size` as a `size`, if it is ours and something has set it.
pub fn shm_size() -> Option<String> {
    let size = ini::text(SHM_SIZE);
    // APCu reads a small bare number as megabytes.
    let unit = if size.parse::<u32>().is_ok_and(|number| number < 1 << 20) { "M" } else { "" };
    (is_provided() && size.as_bytes() != DEFAULT_SHM_SIZE.to_bytes()).then(|| size + unit)
}

fn is_enabled() -> bool {
    ini::flag("apc.enabled")
        && ini::flag(settings::APCU)
        && (runtime::sapi_name() != b"cli" || ini::flag("apc.enable_cli"))
}

#[derive(Default)]
pub struct State {
    /// Set by the request's first call, unless APCu is disabled.
    face: Cell<Option<&'static Face>>,
    /// Without and with `apc.use_request_time`, which a long script may set any number of times.
    faces: [Cell<Option<&'static Face>>; 2],
    flags: ini::Derived<[bool; 3]>,
    preloaded: Cell<bool>,
    own_writes: RefCell<slam::OwnWrites>,
}

impl State {
    pub fn end_request(&self) {
        self.face.set(None);
        self.faces.iter().for_each(|face| face.set(None));
    }
}

/// The default store's cache, as the `apc.*` settings shape it.
struct Face {
    cache: PhpCache<'static>,
    store: &'static larder::Store,
    request_time_ms: Option<u64>,
    slam_defense: bool,
}

/// None when APCu is disabled. A store that cannot be opened throws.
#[inline(always)]
fn face() -> Result<Option<&'static Face>> {
    match Request::current().apcu.face.get() {
        None => open_face(),
        face => Ok(face),
    }
}

/// Whether APCu is enabled, `apc.use_request_time` and `apc.slam_defense`.
fn flags() -> Result<[bool; 3]> {
    Request::current().apcu.flags.get(|| {
        Ok([is_enabled(), ini::flag("apc.use_request_time"), ini::flag("apc.slam_defense")])
    })
}

#[cold]
fn open_face() -> Result<Option<&'static Face>> {
    let request = Request::current();
    let [true, use_request_time, slam_defense] = flags()? else {
        return Ok(None);
    };
    let handle = request.stores.default_store()?;
    let mut cache = handle.local_cache();
    let request_time_ms = use_request_time.then(runtime::request_time_ms);
    if let Some(now_ms) = request_time_ms {
        cache.engine = cache.engine.at(now_ms);
    }
    let face = Face { cache, store: &handle.local, request_time_ms, slam_defense };
    let known = &request.apcu.faces[usize::from(request_time_ms.is_some())];
    let face = known.get().unwrap_or_else(|| Held::new(face).keep());
    known.set(Some(face));
    request.apcu.face.set(Some(face));
    if !request.apcu.preloaded.replace(true) {
        preload::fill(face)?;
    }
    Ok(Some(face))
}

/// APCu's functions return false where an operation fails. Only an unusable store or value throws.
#[inline(always)]
fn soften<T>(result: larder::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => report(error).map(|()| None),
    }
}

#[cold]
fn report(error: Error) -> Result<()> {
    match error.kind() {
        ErrorKind::Full | ErrorKind::NotAnInteger => Ok(()),
        ErrorKind::Timeout | ErrorKind::Argument => warn(&*Held::new(error)),
        _ => Err(error.into()),
    }
}
