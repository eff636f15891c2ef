//! Shows an operation's events as they happen: a bar on a terminal, and lines everywhere.

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::rc::Rc;
use std::time::Duration;

use ekn::cluster::{Change, Event, Observer};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console;

/// The bar goes when the last copy does.
#[derive(Clone, Default)]
pub(crate) struct Progress(Rc<Bar>);

#[derive(Default)]
struct Bar(RefCell<Option<ProgressBar>>);

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Bar {
    fn clear(&self) {
        if let Some(bar) = self.0.take() {
            bar.finish_and_clear();
        }
    }

    fn begin(&self, stage: &'static str, steps: usize) {
        self.clear();
        if steps == 0 || !io::stderr().is_terminal() {
            return;
        }
        let style = ProgressStyle::with_template("{msg} [{bar:40}] {pos}/{len}  {elapsed}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(steps as u64).with_style(style.progress_chars("=> "));
        bar.set_message(stage);
        bar.enable_steady_tick(Duration::from_millis(250));
        self.0.replace(Some(bar));
    }

    fn aside(&self, print: impl FnOnce()) {
        match &*self.0.borrow() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Progress {
    /// `done` is given each finished barrier.
    pub(crate) fn observer(&self, done: impl Fn(&[Change]) + 'static) -> Observer {
        let bar = Rc::clone(&self.0);
        Box::new(move |event| match event {
            Event::Stage(stage, steps) => bar.begin(stage, steps),
            Event::Step => bar.0.borrow().iter().for_each(|bar| bar.inc(1)),
            Event::Done(changes) => bar.aside(|| done(changes)),
            Event::Note(text) => bar.aside(|| console::note(text)),
            Event::Warning(text) => bar.aside(|| console::warn(text)),
        })
    }

    pub(crate) fn clear(&self) {
        self.0.clear();
    }
}
