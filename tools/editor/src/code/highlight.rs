//! Colours WGSL and TOML by their tokens.

use egui::text::LayoutJob;
use egui::{Color32, FontId, TextFormat};

use crate::theme;

const COMMENT: Color32 = Color32::from_rgb(122, 134, 122);
const KEYWORD: Color32 = Color32::from_rgb(204, 146, 232);
const TYPE: Color32 = Color32::from_rgb(92, 200, 190);
const NUMBER: Color32 = Color32::from_rgb(236, 176, 120);
const TEXT: Color32 = Color32::from_rgb(160, 208, 130);
const CALL: Color32 = Color32::from_rgb(120, 176, 244);

#[rustfmt::skip]
const KEYWORDS: [&str; 21] = [
    "alias", "break", "case", "const", "continue", "continuing", "default", "discard", "else", "enable", "fn", "for",
    "if", "let", "loop", "override", "return", "struct", "switch", "var", "while",
];
const TYPES: [&str; 14] = [
    "f32", "i32", "u32", "bool", "vec2", "vec3", "vec4", "mat2x", "mat3x", "mat4x", "array",
    "texture_", "sampler", "Mg",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Wgsl,
    Toml,
}

pub fn font() -> FontId {
    FontId::monospace(12.5)
}

pub fn highlight(text: &str, language: Language) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut rest = text;
    let mut is_line_start = true;
    while !rest.is_empty() {
        let (length, color) = token(rest, language, is_line_start);
        let (token, after) = rest.split_at(length);
        job.append(token, 0.0, TextFormat::simple(font(), color));
        (is_line_start, rest) = (token.ends_with('\n'), after);
    }
    job
}

/// The length and the colour of the token that `text` starts with.
fn token(text: &str, language: Language, is_line_start: bool) -> (usize, Color32) {
    let first = text.chars().next().unwrap_or(' ');
    let is_wgsl = language == Language::Wgsl;
    let until = |is_end: &dyn Fn(char) -> bool| {
        text[first.len_utf8()..].find(is_end).map_or(text.len(), |at| at + first.len_utf8())
    };
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let line = || until(&|letter| letter == '\n');
    let word = || until(&|letter| !is_word(letter));
    match first {
        '/' if is_wgsl && text.starts_with("//") => (line(), COMMENT),
        '/' if is_wgsl && text.starts_with("/*") => {
            (text[2..].find("*/").map_or(text.len(), |at| at + 4), COMMENT)
        }
        '#' if !is_wgsl => (line(), COMMENT),
        '[' if !is_wgsl && is_line_start => (line(), KEYWORD),
        '#' | '@' => (word(), KEYWORD),
        '"' | '\'' => {
            ((until(&|letter| letter == first || letter == '\n') + 1).min(text.len()), TEXT)
        }
        '0'..='9' => (until(&|letter| !is_word(letter) && letter != '.'), NUMBER),
        _ if is_word(first) => {
            let (word, after) = text.split_at(word());
            let color = match word {
                "true" | "false" => NUMBER,
                _ if !is_wgsl => CALL,
                _ if KEYWORDS.contains(&word) => KEYWORD,
                _ if TYPES.iter().any(|ty| word.starts_with(ty)) => TYPE,
                _ if after.starts_with('(') => CALL,
                _ => theme::TEXT,
            };
            (word.len(), color)
        }
        _ => (first.len_utf8(), theme::TEXT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_have_their_colours_and_any_text_is_kept_whole() {
        let job = highlight("let x = mix(1.5, y); // é", Language::Wgsl);
        let colors = ["let", "mix(", "1.5", "y)", "é"]
            .map(|word| token(&job.text[job.text.find(word).unwrap()..], Language::Wgsl, false));
        assert_eq!(
            colors,
            [(3, KEYWORD), (3, CALL), (3, NUMBER), (1, theme::TEXT), (2, theme::TEXT)]
        );

        let mut random = fastrand::Rng::with_seed(2);
        for language in [Language::Wgsl, Language::Toml].repeat(300) {
            let text: String = (0..12)
                .filter_map(|_| random.choice("/*#@\"'\n1é[ —".chars().collect::<Vec<_>>()))
                .collect();
            assert_eq!(highlight(&text, language).text, text);
        }
    }
}
