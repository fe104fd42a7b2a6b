//! Text that was read, and places in it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A file's text, shared by every place that points into it.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    path: PathBuf,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// A range of a file, for a message to point at.
#[derive(Clone)]
pub struct Place {
    source: Source,
    start: u32,
    end: u32,
}

impl Source {
    /// Wraps the text of the file at `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Source {
        let (path, text) = (path.into(), text.into());
        Source(Arc::new(Text { path, text, line_starts: OnceLock::new() }))
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of a range of bytes, moved to whole characters within the text.
    pub fn place(&self, range: Range<usize>) -> Place {
        let start = self.text().floor_char_boundary(range.start);
        let end = self.text().floor_char_boundary(range.end).max(start);
        Place { source: self.clone(), start: start as u32, end: end as u32 }
    }

    /// Each line's bytes and text, without its line break.
    #[doc(hidden)]
    pub fn lines(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.line_starts()
            .iter()
            .zip(self.text().lines())
            .map(|(&start, line)| (start..start + line.len(), line))
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let after_breaks = self.text().match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }
}

impl Place {
    /// The file.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The bytes of the file's text.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The line of the start, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.start as usize)
    }

    /// The column of the start, in characters counted from 1.
    pub fn column(&self) -> usize {
        self.source.text()[self.line_range().start..self.start as usize].chars().count() + 1
    }

    /// The bytes of the line that holds the start, without its line break.
    pub(crate) fn line_range(&self) -> Range<usize> {
        let (starts, line) = (self.source.line_starts(), self.line());
        let end = starts.get(line).map_or(self.source.text().len(), |next| next - 1);
        starts[line - 1]..end
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({})", self.path().display())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.path().display(), self.line(), self.column())
    }
}
