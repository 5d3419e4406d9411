//! The file being imported, as UTF-8 that can be read more than once.

use crate::failure::{Failure, Outcome};
use crate::output::progress_bar;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

const LONGEST_PIPED: u64 = 4 << 30;

/// The most text that one record may take, so that a missing quote cannot fill the memory.
pub const LONGEST_RECORD: usize = 64 << 20;

pub const NOT_TEXT: &str = "this is not UTF-8 text; name its encoding, as in --encoding \
windows-1252, or if the file is a spreadsheet or an archive, export or unpack it first";

pub struct Source {
    name: String,
    file: File,
    encoding: Option<&'static Encoding>,
    progress: ProgressBar,
}

impl Source {
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Outcome<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let file =
            if is_stdin { copy_of(io::stdin()) } else { File::open(path).and_then(seekable) };
        let (len, file) = file
            .and_then(|file| Ok((file.metadata()?.len(), file)))
            .map_err(|cause| Failure::Failed(format!("cannot read {name}: {cause}")))?;
        let progress = progress_bar(len);
        // Decoding UTF-8 would replace the bad bytes that the readers must report.
        Ok(Self { name, file, encoding: encoding.filter(|given| *given != UTF_8), progress })
    }

    /// Starts again from the top. `activity` labels the progress bar.
    pub fn text(&self, activity: &'static str) -> Outcome<impl Read + use<'_>> {
        (&self.file).rewind().map_err(|cause| self.fault(cause))?;
        self.progress.set_message(activity);
        self.progress.reset();
        Ok(DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.progress.wrap_read(&self.file)))
    }

    /// The first `len` bytes.
    pub fn sample(&self, len: u64) -> Outcome<Vec<u8>> {
        let mut sample = Vec::new();
        let read = self.text("checking")?.take(len).read_to_end(&mut sample);
        read.map(|_| sample).map_err(|cause| self.fault(cause))
    }

    /// The first byte that is not white space.
    pub fn first_byte(&self) -> Outcome<u8> {
        let sample = self.sample(1 << 16)?;
        if sample.iter().take(8).any(|&byte| byte == 0) {
            return Err(self.fault(NOT_TEXT.replace("windows-1252", "utf-16le")));
        }
        let first = sample.trim_ascii_start().first();
        first.copied().ok_or_else(|| self.fault("it is empty"))
    }

    /// The line on which the text at `offset` starts. Only messages need it, so it reads again.
    pub fn line_at(&self, offset: u64) -> Outcome<u64> {
        let (mut line, mut previous) = (1, 0);
        for (at, byte) in (0..).zip(BufReader::new(self.text("checking")?).bytes()) {
            let byte = byte.map_err(|cause| self.fault(cause))?;
            if at >= offset && !b"\r\n".contains(&byte) {
                break;
            }
            line += u64::from(byte == b'\r' || (byte == b'\n' && previous != b'\r'));
            previous = byte;
        }
        Ok(line)
    }

    pub fn fault(&self, cause: impl Display) -> Failure {
        Failure::Failed(format!("cannot import {}: {cause}", self.name))
    }

    pub fn fault_at(&self, offset: u64, cause: impl Display) -> Failure {
        match self.line_at(offset) {
            Ok(line) => self.fault(format_args!("line {line}: {cause}")),
            Err(unreadable) => unreadable,
        }
    }
}

fn seekable(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() { Ok(file) } else { copy_of(file) }
}

fn copy_of(pipe: impl Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut pipe.take(LONGEST_PIPED), &mut copy)? == LONGEST_PIPED {
        return Err(io::Error::other("a pipe may give up to 4 GB; save the input as a file"));
    }
    Ok(copy)
}
