//! Undo and redo of a text. A step holds only the bytes that it changed.

#[derive(Default)]
pub struct History {
    done: Vec<Step>,
    undone: Vec<Step>,
    /// Whether the next change belongs to the last step, as the moves of one drag do.
    is_open: bool,
}

/// Puts `text` in place of `length` bytes.
struct Step {
    start: usize,
    length: usize,
    text: String,
}

impl Step {
    fn between(from: &str, to: &str) -> Step {
        let same_start = from.bytes().zip(to.bytes()).take_while(|(a, b)| a == b).count();
        let start = from.floor_char_boundary(same_start);
        let (from, to) = (&from[start..], &to[start..]);
        let same_end = from.bytes().rev().zip(to.bytes().rev()).take_while(|(a, b)| a == b).count();
        let length = from.ceil_char_boundary(from.len() - same_end);
        Step { start, length, text: to[..to.len() - (from.len() - length)].to_owned() }
    }

    /// Gives the step that leads back.
    fn take(self, text: &mut String) -> Step {
        let range = self.start..self.start + self.length;
        let back = Step {
            start: self.start,
            length: self.text.len(),
            text: text[range.clone()].to_owned(),
        };
        text.replace_range(range, &self.text);
        back
    }
}

impl History {
    pub fn record(&mut self, old: &str, new: &str) {
        let mut earlier = old.to_owned();
        if let Some(last) = self.done.pop_if(|_| self.is_open) {
            last.take(&mut earlier);
        }
        self.is_open = earlier != new;
        self.done.extend(self.is_open.then(|| Step::between(new, &earlier)));
        self.undone.clear();
    }

    pub fn seal(&mut self) {
        self.is_open = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.done.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    pub fn undo(&mut self, text: &mut String) -> bool {
        self.seal();
        self.done.pop().map(|step| self.undone.push(step.take(text))).is_some()
    }

    pub fn redo(&mut self, text: &mut String) -> bool {
        self.seal();
        self.undone.pop().map(|step| self.done.push(step.take(text))).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::History;

    #[test]
    fn random_edits_are_undone_and_redone() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut history = History::default();
        let mut texts = vec![String::new()];
        while texts.len() < 300 {
            // These share their first or their last bytes.
            let text: String = (0..random.usize(..6))
                .filter_map(|_| random.choice(['a', 'é', 'è', 'ĩ']))
                .collect();
            if text != texts[texts.len() - 1] {
                history.record(&texts[texts.len() - 1], "on the way");
                history.record("on the way", &text);
                history.seal();
                texts.push(text);
            }
        }
        let mut text = texts[texts.len() - 1].clone();
        for earlier in texts.iter().rev().skip(1) {
            assert!(history.undo(&mut text) && text == *earlier);
        }
        assert!(!history.undo(&mut text));
        for later in &texts[1..] {
            assert!(history.redo(&mut text) && text == *later);
        }
    }
}
