//! Standard output: sentences and tables for people, JSON for scripts.

use crate::escape;
use crate::failure::{Failure, Outcome};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::ser::Formatter;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, SystemTime};
use unicode_width::UnicodeWidthStr;

/// A longer cell pushes the rest of its own row aside, and leaves the others alone.
const WIDEST_COLUMN: usize = 60;
/// Fewer bytes are done before a progress bar could be read.
const LONG_WORK: u64 = 4 << 20;
/// The most that Linux lets any user ask for.
#[cfg(target_os = "linux")]
const WIDE_PIPE: i32 = 1 << 20;

pub struct Output {
    stdout: BufWriter<Box<dyn Write>>,
    /// Kept, so that a table printed in parts stays aligned.
    widths: Vec<usize>,
    pub wants_json: bool,
    pub is_terminal: bool,
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        Self::to(Box::new(Unbuffered), wants_json, io::stdout().is_terminal())
    }

    pub fn to(destination: Box<dyn Write>, wants_json: bool, is_terminal: bool) -> Self {
        let stdout = BufWriter::with_capacity(64 << 10, destination);
        Self { stdout, widths: Vec::new(), wants_json, is_terminal }
    }

    /// One line of JSON, or nothing if part of `value` has no JSON.
    pub fn json(&mut self, value: &impl Serialize) -> Outcome {
        Ok(writeln!(self, "{}", to_json(value)?)?)
    }

    /// What a command has done, in either form.
    pub fn report(&mut self, json: &impl Serialize, sentence: impl Display) -> Outcome {
        if self.wants_json {
            return self.json(json);
        }
        Ok(writeln!(self, "{}", escape::lines(&sentence.to_string()))?)
    }

    /// Aligns cells, which have been escaped. `rows` runs twice, so that none need be kept.
    pub fn table<Row: IntoIterator<Item: AsRef<str>>>(
        &mut self,
        rows: impl Iterator<Item = Row> + Clone,
    ) -> Outcome {
        let Self { stdout, widths, .. } = self;
        for (column, cell) in rows.clone().flat_map(|row| row.into_iter().enumerate()) {
            widths.resize(widths.len().max(column + 1), 0);
            widths[column] = widths[column].max(cell.as_ref().width().min(WIDEST_COLUMN));
        }
        for row in rows {
            let mut gap = 0;
            for (cell, width) in row.into_iter().zip(&*widths) {
                let cell = cell.as_ref();
                if !cell.is_empty() {
                    write!(
                        stdout,
                        "{:gap$}{cell}",
                        "",
                        gap = std::mem::take(&mut gap).min(1 << 15)
                    )?;
                }
                gap += width.saturating_sub(cell.width()) + 2;
            }
            writeln!(stdout)?;
        }
        Ok(())
    }
}

/// Standard output without the library's buffer, which searches all that passes for a line's end.
struct Unbuffered;

impl Write for Unbuffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Through a pipe of the usual size, the two ends would spend their time waking each other.
        #[cfg(target_os = "linux")]
        if bytes.len() > WIDE_PIPE as usize {
            _ = nix::fcntl::fcntl(io::stdout(), nix::fcntl::F_SETPIPE_SZ(WIDE_PIPE));
        }
        Ok(nix::unistd::write(io::stdout(), bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

/// Compact JSON that is safe on a terminal.
pub fn to_json(value: &impl Serialize) -> Outcome<String> {
    let failed = |cause: &dyn Display| Failure::Failed(cause.to_string());
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), Inert);
    value.serialize(&mut serializer).map_err(|cause| failed(&cause))?;
    String::from_utf8(serializer.into_inner()).map_err(|cause| failed(&cause))
}

/// JSON requires escapes only below U+0020, and terminals obey more than those.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        if fragment.bytes().fold(0, u8::max) >= 0x7f {
            for (at, letter) in
                fragment.char_indices().filter(|(_, letter)| escape::is_active(*letter))
            {
                write!(writer, "{}\\u{:04x}", &fragment[written..at], u32::from(letter))?;
                written = at + letter.len_utf8();
            }
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }
}

/// A bar for `len` bytes of work, on standard error if that is a terminal.
pub fn progress_bar(len: u64) -> ProgressBar {
    let bar = if len < LONG_WORK { ProgressBar::hidden() } else { ProgressBar::new(len) };
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {bytes}/{total_bytes}, {eta}");
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub fn bytes(count: u64) -> String {
    indicatif::HumanBytes(count).to_string()
}

/// `1 entry`, `2 entries`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", indicatif::HumanCount(count), if count == 1 { one } else { many })
}

fn time_at(time_ms: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(time_ms)
}

pub fn time(time_ms: u64) -> String {
    humantime::format_rfc3339_seconds(time_at(time_ms)).to_string()
}

pub fn time_left(expires_at_ms: Option<u64>) -> String {
    expires_at_ms.map_or("never".into(), |time_ms| {
        let left = time_at(time_ms).duration_since(SystemTime::now()).unwrap_or_default();
        format!("in {}", indicatif::HumanDuration(left))
    })
}
