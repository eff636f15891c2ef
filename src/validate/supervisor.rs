//! The process that owns the throwaway servers and their folder.
//!
//! It takes [`Order`]s on one pipe and gives [`Notice`]s on another, a line of JSON each. When the
//! first pipe closes, as it does however its parent ends, it kills the servers and removes the folder.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::program;

const LOG_TAIL_LINES: usize = 8;

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Write { name: String, text: String },
    Run { program: PathBuf, args: Vec<String> },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Notice {
    Folder(PathBuf),
    Failed(String),
}

struct Server {
    name: String,
    child: Child,
}

impl Drop for Server {
    fn drop(&mut self) {
        // Its data is thrown away, and an orderly shutdown takes a second or more.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Serves `orders` until they end. With `debug`, the servers write to stderr and the folder stays.
pub fn supervise(orders: impl Read + Send + 'static, mut notices: impl Write, debug: bool) {
    if let Err(error) = serve(orders, &mut notices, debug) {
        tell(&mut notices, &Notice::Failed(format!("{error:#}")));
    }
}

fn serve(orders: impl Read + Send + 'static, notices: &mut impl Write, debug: bool) -> Result<()> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&signalled))?;
    }
    let folder = tempfile::Builder::new()
        .prefix("ekn-validate-")
        .permissions(fs::Permissions::from_mode(0o700))
        .disable_cleanup(debug)
        .tempdir()
        .context("cannot make a temporary folder; check TMPDIR")?;
    tell(notices, &Notice::Folder(folder.path().to_owned()));

    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let mut read = BufReader::new(orders).lines().map_while(Result::ok);
        read.try_for_each(|line| sender.send(line))
    });
    // Declared after the folder, so that they are gone before it is removed.
    let mut servers: Vec<Server> = Vec::new();
    while !signalled.load(Ordering::Relaxed) {
        match lines.recv_timeout(Duration::from_millis(50)) {
            Ok(line) => match serde_json::from_str(&line)? {
                Order::Write { name, text } => {
                    let path = folder.path().join(name);
                    fs::write(&path, text)
                        .with_context(|| format!("cannot write {}", path.display()))?;
                }
                Order::Run { program, args } => {
                    servers.push(start(&program, &args, folder.path(), debug)?);
                }
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        for server in &mut servers {
            if let Some(status) = server.child.try_wait()? {
                let log = log_tail(&log_of(&server.name, folder.path()));
                anyhow::bail!("{} stopped ({status}){log}", server.name);
            }
        }
    }
    Ok(())
}

fn tell(notices: &mut impl Write, notice: &Notice) {
    // A parent that no longer listens has closed the other pipe too.
    if let Ok(line) = serde_json::to_string(notice) {
        let _ = writeln!(notices, "{line}").and_then(|()| notices.flush());
    }
}

fn start(path: &Path, args: &[String], folder: &Path, debug: bool) -> Result<Server> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut command = Command::new(path);
    command.args(args).current_dir(folder).stdin(Stdio::null());
    if debug {
        command.stdout(io::stderr());
    } else {
        let log = File::create(log_of(&name, folder))?;
        command.stdout(log.try_clone()?).stderr(log);
    }
    die_with_us(&mut command);
    let child = command
        .spawn()
        .map_err(|e| program::cannot_start(path, e))?;
    let name = name.into_owned();
    Ok(Server { name, child })
}

/// For the case that this process is killed along with its parent.
#[cfg(target_os = "linux")]
fn die_with_us(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;

    // SAFETY: the hook makes one system call, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
    }
}

#[cfg(not(target_os = "linux"))]
fn die_with_us(_: &mut Command) {}

fn log_of(name: &str, folder: &Path) -> PathBuf {
    folder.join(format!("{name}.log"))
}

fn log_tail(log: &Path) -> String {
    let text = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    let tail = &lines[lines.len().saturating_sub(LOG_TAIL_LINES)..];
    tail.iter().flat_map(|line| ["\n  ", line]).collect()
}
