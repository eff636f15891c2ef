//! Runs programs apart from the user's home, kubeconfig, git settings and secrets, and checks what they print.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs, thread};

use serde_json::Value;

/// All that a program inherits, besides PATH.
const INHERITED: &[&str] = &[
    "EKN_HOST_NIXPKGS",
    "NIX_CONF_DIR",
    "NIX_PATH",
    "NIX_REMOTE",
    "NIX_SSL_CERT_FILE",
    "TMPDIR",
];

const FIXED: &[(&str, &str)] = &[
    ("GIT_AUTHOR_EMAIL", "test@example.org"),
    ("GIT_AUTHOR_NAME", "Test"),
    ("GIT_CEILING_DIRECTORIES", env!("CARGO_TARGET_TMPDIR")),
    ("GIT_COMMITTER_EMAIL", "test@example.org"),
    ("GIT_COMMITTER_NAME", "Test"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    (
        "NIX_CONFIG",
        "extra-experimental-features = nix-command flakes",
    ),
    ("NO_COLOR", "1"),
    ("SOPS_DISABLE_VERSION_CHECK", "1"),
];

pub fn ekn() -> Cmd {
    program(env!("CARGO_BIN_EXE_ekn"))
}

pub fn ekn_build() -> Cmd {
    program(env!("CARGO_BIN_EXE_ekn-build"))
}

pub fn nix() -> Cmd {
    program("nix")
}

pub fn git() -> Cmd {
    program("git")
}

/// Where a program is on the tests' own PATH.
pub fn which(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(name));
    candidates.find(|file| file.is_file())
}

/// Any program. It starts in a stand-in home folder, with our binaries first on PATH.
pub fn program(name: impl AsRef<OsStr>) -> Cmd {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    fs::create_dir_all(&home).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_ekn-build")).parent().unwrap();

    let mut command = Command::new(name);
    command
        .env_clear()
        .envs(
            INHERITED
                .iter()
                .filter_map(|name| Some((name, env::var_os(name)?))),
        )
        .envs(FIXED.iter().copied())
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .env("HOME", &home)
        .current_dir(&home)
        .stdin(Stdio::null());
    let stdin = None;
    Cmd { command, stdin }.first_on_path(binaries)
}

#[must_use = "nothing runs until ok, fails, exits or run"]
pub struct Cmd {
    command: Command,
    stdin: Option<Vec<u8>>,
}

impl Cmd {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Adds each word as an argument: `.words("render --output json")`.
    pub fn words(self, words: &str) -> Self {
        self.args(words.split_whitespace())
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn first_on_path(self, folder: impl AsRef<Path>) -> Self {
        let path = self.command.get_envs().find(|(name, _)| *name == "PATH");
        let rest = env::split_paths(path.and_then(|(_, value)| value).unwrap());
        let path = env::join_paths([folder.as_ref().into()].into_iter().chain(rest));
        self.env("PATH", path.unwrap())
    }

    pub fn dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.stdin = Some(bytes.as_ref().to_vec());
        self
    }

    /// For a test that spawns the process itself.
    pub fn into_std(self) -> Command {
        self.command
    }

    /// Runs it to its end, whatever its exit status.
    #[track_caller]
    pub fn run(self) -> Output {
        let Self { mut command, stdin } = self;
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let line = words
            .map(OsStr::to_string_lossy)
            .collect::<Vec<_>>()
            .join(" ");
        if stdin.is_some() {
            command.stdin(Stdio::piped());
        }
        let mut child = match command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
        {
            Ok(child) => child,
            Err(error) => panic!("cannot start `{line}`: {error}"),
        };
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(stdin) {
            // The program may stop reading early, and that is for the test to judge.
            thread::spawn(move || pipe.write_all(&bytes));
        }
        let output = child.wait_with_output().unwrap();
        Output {
            line,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            bytes: output.stdout,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        let output = self.run();
        assert!(
            output.code == Some(code),
            "expected exit {code} of {output}"
        );
        output
    }

    #[track_caller]
    pub fn ok(self) -> Output {
        self.exits(0)
    }

    /// Exit 1: not a usage error, a panic or a signal.
    #[track_caller]
    pub fn fails(self) -> Output {
        self.exits(1)
    }
}

#[derive(Debug)]
pub struct Output {
    line: String,
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The exact bytes of stdout.
    pub bytes: Vec<u8>,
}

impl Output {
    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected {text:?} from {self}");
        self
    }

    /// Asserts that neither stdout nor stderr holds `text`.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "expected no {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}) from {self}"),
        }
    }

    /// Stdout without the white space around it.
    pub fn trimmed(&self) -> String {
        self.stdout.trim().to_owned()
    }

    fn holds(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}`, which exited with {:?}\n--- stdout\n{:.8000}\n--- stderr\n{:.16000}",
            self.line, self.code, self.stdout, self.stderr
        )
    }
}
