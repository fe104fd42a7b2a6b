//! WGSL text that knows which of its lines a person wrote, so that errors point at their files.

use std::ops::Range;

use matgraph_graph::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(super) text: String,
    /// The bytes of each hand-written line, in order, and the line in its file.
    origins: Vec<(Range<usize>, Place)>,
}

impl Listing {
    /// `attribute` is as in `@fragment`.
    pub(super) fn has_stage(&self, attribute: &str) -> bool {
        self.text
            .lines()
            .any(|line| line.split("//").next().is_some_and(|code| code.contains(attribute)))
    }

    pub(super) fn push_line(&mut self, line: &str, origin: Place) {
        self.origins.push((self.text.len()..self.text.len() + line.len(), origin));
        self.text.extend([line, "\n"]);
    }

    pub(super) fn append(&mut self, other: &Listing) {
        let shift = self.text.len();
        self.origins.extend(
            other
                .origins
                .iter()
                .map(|(range, place)| (range.start + shift..range.end + shift, place.clone())),
        );
        self.text.push_str(&other.text);
    }

    /// The hand-written lines, and where each is from.
    pub(super) fn lines(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.origins.iter().map(|(range, place)| (&self.text[range.clone()], place))
    }

    /// Where some bytes come from: just those where their line is as it was written, and else the line.
    pub(super) fn place(&self, bytes: Range<usize>) -> Option<Place> {
        let (line, origin) =
            self.origins.get(self.origins.partition_point(|entry| entry.0.end <= bytes.start))?;
        let start = bytes.start.checked_sub(line.start)?;
        let end = bytes.end.min(line.end) - line.start;
        let at = origin.range().start;
        Some(if line.len() == origin.range().len() {
            origin.source().place(at + start..at + end)
        } else {
            origin.clone()
        })
    }
}
