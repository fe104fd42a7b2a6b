//! What the command writes: messages, JSON and files.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use matgraph::{Diagnostic, Severity};

/// Prints each fault once, as it comes, and remembers whether one was an error.
#[derive(Default)]
pub struct Report {
    has_errors: AtomicBool,
    printed: Mutex<HashSet<String>>,
}

impl Report {
    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.has_errors.fetch_or(diagnostic.severity() == Severity::Error, Ordering::Relaxed);
            let text = format!("{diagnostic}\n");
            if self.printed.lock().expect("no thread panics while it prints").insert(text.clone()) {
                note(text);
            }
        }
    }

    /// Prints the error of a result, and returns its value.
    pub fn keep<T>(&self, result: anyhow::Result<T>) -> Option<T> {
        let print = |error| {
            self.fail();
            // A diagnostic brings its own heading, and starts a line.
            let text = format!("{error:#}").replacen(": error[", "\nerror[", 1);
            note(format_args!("{}{text}", if text.starts_with("error[") { "" } else { "error: " }));
        };
        result.map_err(print).ok()
    }

    pub fn fail(&self) {
        self.has_errors.store(true, Ordering::Relaxed);
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors.load(Ordering::Relaxed)
    }
}

/// Says how far work is, once it has taken a while: in place on a terminal, and else in lines.
pub struct Progress {
    what: String,
    done: AtomicUsize,
    due: Mutex<Instant>,
}

const QUIET: Duration = Duration::from_secs(2);

impl Progress {
    pub fn new(what: &str) -> Progress {
        Progress {
            what: what.to_owned(),
            done: AtomicUsize::new(0),
            due: (Instant::now() + QUIET).into(),
        }
    }

    /// Counts one more of `all` as done.
    pub fn step(&self, all: usize) {
        self.show(self.done.fetch_add(1, Ordering::Relaxed) + 1, all);
    }

    pub fn show(&self, done: usize, all: usize) {
        let mut due = self.due.lock().expect("no thread panics while it prints");
        if Instant::now() < *due {
            return;
        }
        let line = format!("{} {done} of {all}", self.what);
        if io::stderr().is_terminal() {
            // The next text starts over it, and the last step wipes it.
            let shown = if done < all { line } else { " ".repeat(line.len()) };
            write!(io::stderr(), "{shown}\r").ok();
        } else {
            *due = Instant::now() + QUIET;
            note(line);
        }
    }
}

/// Writes a line to stderr. If that is closed, there is nowhere to say so.
pub fn note(line: impl std::fmt::Display) {
    writeln!(io::stderr().lock(), "{line}").ok();
}

/// Writes to stdout. A reader that leaves early, as `head` does, is no error.
pub fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to stdout")
        }
        _ => Ok(()),
    }
}

/// `1 program`, `2 programs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    Ok(matgraph::files::write_atomically(path, bytes)?)
}
