//! `larder save`, `load` and `resize`.

use crate::failure::{Failure, Outcome};
use crate::output::{Output, bytes, counted, progress_bar, time};
use clap::Args;
use larder::{Contents, SaveOptions, Settings, Store};
use serde_json::json;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(after_help = "The store stays in use. The file gets mode 0600, and replaces an earlier \
one only when it is complete. A store that has never been loaded replaces no snapshot but its \
own.")]
pub struct Save {
    /// Where to write the snapshot, or - for standard output
    file: PathBuf,
    /// Also save the cache
    #[arg(long)]
    cache: bool,
    /// Also save web sessions
    #[arg(long)]
    sessions: bool,
}

impl Save {
    pub fn run(self, settings: &Settings, output: &mut Output) -> Outcome {
        let store = Store::open_to_save(settings)?;
        let options = SaveOptions { cache: self.cache, sessions: self.sessions };
        if self.file == Path::new("-") {
            if output.is_terminal {
                return Err(Failure::Usage("a snapshot is binary; name a file, or a pipe".into()));
            }
            let contents = store.save(output, options)?;
            eprint!("{}", left_out(&contents).trim_start());
            return Ok(());
        }
        let stats = store.stats()?;
        let bar = progress_bar(stats.kept_bytes + if self.cache { stats.entry_bytes } else { 0 });
        bar.set_message("saving");
        let saved = store.save_file(&self.file, options, &mut |written| bar.set_position(written));
        bar.finish_and_clear();
        let (contents, file) = (saved?, self.file.display());
        let (what, size) = (describe(&contents), bytes(contents.bytes));
        let sentence = format!("Saved {what} to {file} ({size}).{}", left_out(&contents));
        output.report(&contents, sentence.trim_end())
    }
}

fn left_out(contents: &Contents) -> String {
    match contents.entries_left_out {
        0 => String::new(),
        count => format!(
            " Left out {} that `remember` made from other entries or lists.\n",
            counted(count, "cache entry", "cache entries")
        ),
    }
}

fn describe(contents: &Contents) -> String {
    let parts = [
        (contents.lists, "list", "lists"),
        (contents.structures, "structure", "structures"),
        (contents.sessions, "session", "sessions"),
        (contents.entries, "cache entry", "cache entries"),
    ];
    let parts = parts.into_iter().filter(|(count, ..)| *count > 0);
    let parts: Vec<_> = parts.map(|(count, one, many)| counted(count, one, many)).collect();
    if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
}

#[derive(Args)]
#[command(after_help = "What the snapshot has replaces what has the same name, and other lists, \
structures and sessions stay. The cache becomes the snapshot's, or empty. A snapshot that is \
damaged or does not fit changes nothing.")]
pub struct Load {
    /// The snapshot, or - for standard input
    file: PathBuf,
    /// Do nothing if the store saved this file itself, or has been loaded before
    #[arg(long)]
    once: bool,
}

impl Load {
    pub fn run(self, settings: &Settings, output: &mut Output) -> Outcome {
        let load = |source: &mut dyn Read| match self.once {
            true => Store::load_once(settings, source),
            false => Store::load(settings, source).map(Some),
        };
        let contents = if self.file == Path::new("-") {
            if io::stdin().is_terminal() {
                return Err(Failure::Usage("name a snapshot, or send one through a pipe".into()));
            }
            load(&mut io::stdin().lock())?
        } else {
            let name = self.file.display();
            let unreadable = |cause| Failure::Failed(format!("cannot read {name}: {cause}"));
            let file = File::open(&self.file).map_err(unreadable)?;
            let bar = progress_bar(file.metadata().map_err(unreadable)?.len());
            bar.set_message("loading");
            let loaded = load(&mut bar.wrap_read(file));
            bar.finish_and_clear();
            loaded?
        };
        let Some(contents) = contents else {
            return output.report(&(), "Loaded nothing, since the store has later data.");
        };
        let (what, when) = (describe(&contents), time(contents.saved_at_ms));
        output.report(&contents, format_args!("Loaded a snapshot of {what}, saved at {when}."))
    }
}

#[derive(Args)]
#[command(
    after_help = "Lists, structures and sessions are kept, and their writers wait while they \
are copied. The cache starts empty. Change the application's `size` setting too, for the next boot."
)]
pub struct Resize {
    /// The new size, such as 1G, in place of --size
    #[arg(value_name = "SIZE")]
    new_size: Option<String>,
}

impl Resize {
    pub fn run(self, mut settings: Settings, output: &mut Output) -> Outcome {
        self.new_size.iter().try_for_each(|size| settings.set("size", size))?;
        let Some(size) = settings.size else {
            return Err(Failure::Usage("give the new size, as in `larder resize 1G`".into()));
        };
        Store::resize(&settings, size)?;
        let (name, stats) = (settings.store.as_deref(), Store::open_existing(&settings)?.stats()?);
        let (name, size, kept) =
            (name.unwrap_or_default(), bytes(stats.size), bytes(stats.kept_bytes));
        let report = json!({ "resized": name, "size": stats.size, "kept_bytes": stats.kept_bytes });
        output.report(&report, format_args!("Resized {name} to {size}, with {kept} of kept data."))
    }
}
