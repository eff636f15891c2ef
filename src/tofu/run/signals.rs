//! Waits for a `tofu` that may be changing things, and lets each interrupt reach it exactly once.
//!
//! At a first interrupt OpenTofu finishes what it began and saves the state; at a second it quits
//! and loses that. So ekn must neither die before it nor repeat a signal that it already got.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, getpgrp, kill_process};
use rustix::termios::tcgetpgrp;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::program;

/// Signals this close together are one request: `timeout` sends to a process, then to its group.
const ECHO: Duration = Duration::from_millis(250);

/// While true, a signal ends ekn as usual. A handler, once installed, cannot be taken away.
static UNATTENDED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(true));
    for signal in [SIGINT, SIGTERM] {
        // If this fails, so does `Signals::new` below, which reports it.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag));
    }
    flag
});

pub(super) enum Ending {
    Exited(ExitStatus),
    Interrupted,
}

pub(super) fn supervise(command: &mut Command) -> Result<Ending> {
    UNATTENDED.store(false, Ordering::SeqCst);
    let ending = attend(command);
    UNATTENDED.store(true, Ordering::SeqCst);
    ending
}

fn attend(command: &mut Command) -> Result<Ending> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGCHLD]).context("cannot handle signals")?;
    // To prompt, `tofu` must be in the terminal's process group, where Ctrl-C reaches it directly.
    // Elsewhere it gets its own, so that a signal to ekn and one to ekn's group are alike.
    let on_a_terminal = io::stdin().is_terminal() || is_in_the_foreground();
    if !on_a_terminal {
        command.process_group(0);
    }
    let spawned = command.spawn();
    let mut child = spawned.map_err(|cause| program::cannot_start(command.get_program(), cause))?;

    let mut interrupted: Option<Instant> = None;
    loop {
        let status = child.try_wait()?;
        let arrived = match status {
            Some(_) => signals.pending(),
            None => signals.wait(),
        };
        for signal in arrived.filter(|signal| *signal != SIGCHLD) {
            let is_an_echo = interrupted.is_some_and(|last| last.elapsed() < ECHO);
            let was_typed = signal == SIGINT && on_a_terminal && is_in_the_foreground();
            interrupted = Some(Instant::now());
            if status.is_none() && !is_an_echo && !was_typed {
                // It may have just ended, which the next turn finds.
                let _ = kill_process(Pid::from_child(&child), Signal::INT);
            }
        }
        match (status, interrupted) {
            (None, _) => {}
            (Some(_), Some(_)) => return Ok(Ending::Interrupted),
            (Some(status), None) => return Ok(Ending::Exited(status)),
        }
    }
}

fn is_in_the_foreground() -> bool {
    File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))
}
