//! What the command writes: messages, JSON and files.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use matgraph::{Diagnostic, Severity};

use crate::{files, progress};

/// Prints each diagnostic once, as it comes, and remembers whether one was an error.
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

/// Writes a line to stderr. If that is closed, there is nowhere to say so.
pub fn note(line: impl std::fmt::Display) {
    progress::suspended(|| writeln!(io::stderr(), "{line}")).ok();
}

/// Writes to stdout. A reader that leaves early, as `head` does, is no error.
pub fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    // From here on, a pager may own the terminal.
    progress::end();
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

/// Writes one of the command's results, unless that would replace an input or another result.
pub fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    files::guard().claim(path)?;
    write_claimed(path, bytes)
}

/// Writes a result whose path the command has claimed before its work. The work may have read more
/// files, so the path is checked again.
pub fn write_claimed(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    files::guard().check(path)?;
    Ok(matgraph::files::write_atomically(path, bytes)?)
}
