//! The lines on a terminal that say how far long work is. Logs and pipes get none of them.

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// Work that ends sooner shows nothing.
const QUIET: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(100);

static LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A part of the work, which has a line until it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(what: &str) -> Progress {
        Progress::counting(what, 0, "")
    }

    /// `unit` is what the part counts, in the plural.
    pub fn counting(what: &str, all: usize, unit: &'static str) -> Progress {
        let what = what.to_owned();
        let write_line = move |state: &ProgressState, line: &mut dyn Write| {
            let counts = [state.pos(), state.len().unwrap_or(0)];
            line.write_str(&text(&what, unit, counts, state.elapsed())).ok();
        };
        let style = ProgressStyle::with_template("{line}").expect("the template is well formed");
        let bar = LINES.add(ProgressBar::new(all as u64));
        bar.set_style(style.with_key("line", write_line));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Progress(bar)
    }

    /// Counts one more as done.
    pub fn step(&self) {
        self.0.inc(1);
    }

    pub fn set(&self, done: usize, all: usize) {
        self.0.set_length(all as u64);
        self.0.set_position(done as u64);
    }
}

fn text(what: &str, unit: &str, [done, all]: [u64; 2], elapsed: Duration) -> String {
    let seconds = elapsed.as_secs();
    match all {
        _ if elapsed < QUIET => String::new(),
        0 => format!("[{seconds} s] {what}"),
        _ => format!("[{seconds} s] {what}: {done} of {all} {unit}"),
    }
}

/// Wipes the lines, and keeps them away while `write` uses the terminal.
pub fn suspended<T>(write: impl FnOnce() -> T) -> T {
    LINES.suspend(write)
}

/// Wipes the lines for good, before the command prints its result.
pub fn end() {
    LINES.clear().ok();
    LINES.set_draw_target(ProgressDrawTarget::hidden());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_work_has_a_line_and_only_counted_work_has_counts() {
        let line = |counts, seconds| text("loading", "files", counts, Duration::from_secs(seconds));
        assert_eq!(line([1, 3], 1), "");
        assert_eq!(line([1, 3], 2), "[2 s] loading: 1 of 3 files");
        assert_eq!(line([0, 0], 5), "[5 s] loading");
    }
}
