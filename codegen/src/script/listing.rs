//! WGSL text that knows which of its lines a person wrote, so that errors point at their files.

use std::ops::Range;

use matgraph_graph::Place;
use matgraph_graph::script::code_tokens;

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(crate) text: String,
    /// The bytes of each hand-written line, in order, and the line in its file.
    origins: Vec<(Range<usize>, Place)>,
}

impl Listing {
    /// Whether the code has an entry point of a stage such as `fragment`.
    pub(crate) fn has_stage(&self, stage: &str) -> bool {
        self.text.contains(stage) && self.word_after("@").any(|attribute| attribute == stage)
    }

    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.text.contains(name) && self.word_after("fn").any(|function| function == name)
    }

    /// The first token of the type of each of a function's arguments.
    pub(crate) fn argument_types(&self, function: &str) -> Vec<&str> {
        let tokens: Vec<&str> = code_tokens(&self.text).map(|token| token.text).collect();
        let rest = tokens.windows(2).skip_while(|&pair| pair != ["fn", function]);
        let list = rest.take_while(|pair| pair[1] != ")");
        list.filter(|pair| pair[0] == ":").map(|pair| pair[1]).collect()
    }

    /// The name of the last struct so far.
    pub(crate) fn last_struct(&self) -> Option<&str> {
        self.word_after("struct").last()
    }

    /// The token after each occurrence of `token`.
    fn word_after(&self, token: &str) -> impl Iterator<Item = &str> {
        let mut tokens = code_tokens(&self.text).map(|token| token.text);
        std::iter::from_fn(move || tokens.find(|&found| found == token).and_then(|_| tokens.next()))
    }

    pub(crate) fn push_line(&mut self, line: &str, origin: Place) {
        self.origins.push((self.text.len()..self.text.len() + line.len(), origin));
        self.text.extend([line, "\n"]);
    }

    /// Adds lines at a byte where one starts.
    pub(crate) fn insert_lines(&mut self, at: usize, lines: &str, origin: &Place) {
        let later = self.origins.partition_point(|entry| entry.0.start < at);
        for (range, _) in &mut self.origins[later..] {
            *range = range.start + lines.len()..range.end + lines.len();
        }
        self.origins.insert(later, (at..at + lines.len(), origin.clone()));
        self.text.insert_str(at, lines);
    }

    pub(crate) fn append(&mut self, other: &Listing) {
        let shift = self.text.len();
        self.origins.extend(
            other
                .origins
                .iter()
                .map(|(range, place)| (range.start + shift..range.end + shift, place.clone())),
        );
        self.text.push_str(&other.text);
    }

    /// The bytes of each hand-written line, and where the line is from.
    pub(crate) fn hand_written_lines(&self) -> &[(Range<usize>, Place)] {
        &self.origins
    }

    /// The place in a file that some bytes come from. It is just those bytes if their line is
    /// unchanged, and otherwise the whole line.
    pub(crate) fn place(&self, bytes: Range<usize>) -> Option<Place> {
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
