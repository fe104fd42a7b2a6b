//! The line on a terminal that says how far long work is. Logs and pipes get none of it.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::{Duration, Instant};

/// Work that ends sooner shows nothing.
const QUIET: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(100);
/// A line that wraps cannot be written over.
const MOST_LETTERS: usize = 70;

static LINE: Mutex<Line> = Mutex::new(Line::new());

/// A part of the work, which lasts until it is dropped. The line shows the one that began last.
pub struct Progress {
    what: String,
    /// What it counts, in the plural.
    unit: &'static str,
    done: AtomicUsize,
    all: AtomicUsize,
}

struct Line {
    parts: Vec<Weak<Progress>>,
    /// How many letters are on the screen.
    width: usize,
}

impl Progress {
    pub fn start(what: &str) -> Arc<Progress> {
        Progress::counting(what, 0, "")
    }

    pub fn counting(what: &str, all: usize, unit: &'static str) -> Arc<Progress> {
        static TICKER: Once = Once::new();
        TICKER.call_once(|| {
            if io::stderr().is_terminal() {
                std::thread::spawn(tick);
            }
        });
        line().add(what, all, unit)
    }

    /// Counts one more as done.
    pub fn step(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    pub fn set(&self, done: usize, all: usize) {
        self.done.store(done, Ordering::Relaxed);
        self.all.store(all, Ordering::Relaxed);
    }

    fn text(&self) -> String {
        let Progress { what, unit, done, all } = self;
        match all.load(Ordering::Relaxed) {
            0 => what.clone(),
            all => format!("{what}: {} of {all} {unit}", done.load(Ordering::Relaxed)),
        }
    }
}

impl Line {
    const fn new() -> Line {
        Line { parts: Vec::new(), width: 0 }
    }

    fn add(&mut self, what: &str, all: usize, unit: &'static str) -> Arc<Progress> {
        let part = Arc::new(Progress { what: what.into(), unit, done: 0.into(), all: all.into() });
        self.parts.retain(|part| part.strong_count() > 0);
        self.parts.push(Arc::downgrade(&part));
        part
    }

    fn current(&self) -> Option<Arc<Progress>> {
        self.parts.iter().rev().find_map(Weak::upgrade)
    }

    /// Covers the last text, and leaves the cursor at the start. An empty text wipes the line.
    fn show(&mut self, terminal: &mut impl Write, text: &str) {
        let text: String = text.chars().take(MOST_LETTERS).collect();
        let width = std::mem::replace(&mut self.width, text.chars().count());
        if width + self.width > 0 {
            terminal.write_all(format!("{text:width$}\r").as_bytes()).ok();
        }
    }
}

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tick() {
    let mut start = Instant::now();
    loop {
        std::thread::sleep(TICK);
        let mut line = line();
        let text = match line.current() {
            Some(_) if start.elapsed() < QUIET => continue,
            Some(part) => format!("[{} s] {}", start.elapsed().as_secs(), part.text()),
            None => {
                start = Instant::now();
                String::new()
            }
        };
        line.show(&mut io::stderr(), &text);
    }
}

/// Wipes the line, and keeps it away while `write` uses the terminal.
pub fn suspended<T>(write: impl FnOnce() -> T) -> T {
    let mut line = line();
    line.show(&mut io::stderr(), "");
    write()
}

/// Wipes the line, and forgets the work that has begun.
pub fn end() {
    let mut line = line();
    line.parts.clear();
    line.show(&mut io::stderr(), "");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_shows_the_latest_part_and_covers_what_it_showed() {
        let (mut line, mut screen) = (Line::new(), Vec::new());
        let mut show = |line: &mut Line| {
            let text = line.current().map(|part| part.text());
            line.show(&mut screen, &text.unwrap_or_default());
        };
        let whole = line.add("working", 0, "");
        let part = line.add("größe", 3, "files");
        part.step();
        show(&mut line);
        drop(part);
        show(&mut line);
        drop(whole);
        show(&mut line);
        show(&mut line);
        assert_eq!(screen, "größe: 1 of 3 files\rworking            \r       \r".as_bytes());
    }
}
