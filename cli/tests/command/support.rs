use larder::{Settings, Store};
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

pub const LARDER: &str = env!("CARGO_BIN_EXE_larder");

/// A folder with one store, `shop`, which commands use unless told otherwise.
pub struct Shop {
    pub folder: TempDir,
    pub store: Store,
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Shop {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let (store, directory) = (Some("shop".into()), folder.path().into());
        let settings = Settings { store, directory, size: Some(16 << 20), ..Settings::default() };
        Self { store: Store::open(&settings).unwrap(), folder }
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("LARDER_STORE", "shop").env("LARDER_DIRECTORY", self.folder.path());
        command.env_remove("LARDER_RELEASE").current_dir(&self.folder);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.program(LARDER).args(arguments))
    }

    pub fn feed(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let input = File::open(self.file("input", input)).unwrap();
        Ran::of(self.program(LARDER).args(arguments).stdin(input))
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), stdout: output.stdout, stderr }
    }

    /// What a successful run printed.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        String::from_utf8(self.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: i32, cause: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(cause), "{self:?}");
    }
}

/// A command that goes on until it is dropped.
pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(shop: &Shop, arguments: &[&str]) -> Self {
        let mut child =
            shop.program(LARDER).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub fn line(&mut self) -> String {
        self.lines.next().unwrap().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
