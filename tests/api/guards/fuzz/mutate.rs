//! Changes inputs in ways that often leave them well formed.

use fastrand::Rng;

const NUMBERS: [&str; 14] = [
    "0",
    "1",
    "2",
    "3",
    "4",
    "7",
    "64",
    "256",
    "65536",
    "4294967296",
    "0.5",
    "1e-45",
    "3e38",
    "1e39",
];
const MARKS: [&str; 22] = [
    "(", ")", ",", ".", "=", "==", "-", "*", "/", "%", "<", "&&", "!", "'", "`", "#", "\n", " ",
    "é", "\r", "\0", "/*",
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Number,
    Mark,
}

fn class(token: &str) -> Class {
    match token.chars().next() {
        Some('0'..='9') => Class::Number,
        Some(first) if first.is_alphabetic() || first == '_' => Class::Word,
        _ => Class::Mark,
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let parts = text.split_inclusive(|letter| !is_word(letter)).flat_map(|part| {
        let (word, mark) = part.split_at(part.trim_end_matches(|letter| !is_word(letter)).len());
        [word, mark]
    });
    parts.filter(|token| !token.is_empty()).collect()
}

/// `other` is another input, and `words` are the format's own.
pub fn text(rng: &mut Rng, input: &str, other: &str, words: &[&str]) -> String {
    if rng.u8(..4) == 0 {
        let [own, others] =
            [input, other].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        return spliced(rng, own, &others).concat();
    }
    let (mut own, others) = (tokens(input), tokens(other));
    if own.is_empty() || rng.u8(..6) == 0 {
        return spliced(rng, own, &others).concat();
    }
    let wanted =
        [Class::Word, Class::Word, Class::Word, Class::Number, Class::Mark][rng.usize(..5)];
    let places: Vec<usize> = (0..own.len()).filter(|&at| class(own[at]) == wanted).collect();
    let at = rng.choice(&places).copied().unwrap_or(0);
    // A word that follows the same tokens elsewhere is likely to fit here.
    let context = &own[at.saturating_sub(3)..at];
    let alike = [&own, &others]
        .map(|all| all.windows(context.len() + 1).filter(|run| run.starts_with(context)));
    let alike: Vec<&str> = alike.into_iter().flatten().map(|run| run[context.len()]).collect();
    let (old, pool) = match (wanted, rng.u8(..4)) {
        (Class::Number, _) => (own[at], &NUMBERS[..]),
        (Class::Mark, _) => (own[at], &MARKS[..]),
        (_, 0) => (own[at], &others[..]),
        (_, 1) => (own[at], words),
        _ => (own[at], &alike[..]),
    };
    let new = rng.choice(pool).copied().unwrap_or_default();
    let is_everywhere = rng.u8(..4) == 0;
    for entry in
        own.iter_mut().enumerate().filter(|entry| entry.0 == at || is_everywhere && *entry.1 == old)
    {
        *entry.1 = new;
    }
    own.concat()
}

pub fn bytes(rng: &mut Rng, input: &[u8], other: &[u8]) -> Vec<u8> {
    let mut own = input.to_vec();
    let Some(at) = rng.choice(0..own.len()) else { return other.to_vec() };
    // Most bytes are letters of names. The small ones are counts, indices and kinds.
    let small = (at..own.len()).find(|&at| own[at] < 32).unwrap_or(at);
    match rng.u8(..8) {
        0 => return spliced(rng, own, other),
        1 => own[at] ^= 1 << rng.u8(..8),
        2 => own[at] = [0, 0x7f, 0x80, 0xff][rng.usize(..4)],
        3 | 4 => own[small] = own[small].wrapping_add_signed(if rng.bool() { 1 } else { -1 }),
        _ => own[small] = rng.u8(..16),
    }
    own
}

/// Puts a short run of `other` in place of one of `own`. Either may be empty.
fn spliced<T: Copy>(rng: &mut Rng, mut own: Vec<T>, other: &[T]) -> Vec<T> {
    let [removed, added] = [own.len(), other.len()].map(|length| {
        let start = rng.usize(..=length);
        start..length.min(start + rng.usize(..5))
    });
    own.splice(removed, other[added].iter().copied());
    own
}
