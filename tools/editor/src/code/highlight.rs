//! Colours WGSL and TOML by their tokens.

use egui::text::LayoutJob;
use egui::{Color32, FontId, TextFormat};
use matgraph_graph::script::{Token, TokenKind, tokens};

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
    let mut append = |piece: &str, color| job.append(piece, 0.0, TextFormat::simple(font(), color));
    let mut done = 0;
    match language {
        Language::Wgsl => {
            for token in tokens(text) {
                append(&text[done..token.start], theme::TEXT);
                append(token.text, wgsl_color(token, text));
                done = token.end();
            }
            append(&text[done..], theme::TEXT);
        }
        Language::Toml => {
            while done < text.len() {
                let is_line_start = done == 0 || text[..done].ends_with('\n');
                let (length, color) = toml_token(&text[done..], is_line_start);
                append(&text[done..][..length], color);
                done += length;
            }
        }
    }
    job
}

/// `text` is the code that has the token.
fn wgsl_color(token: Token<'_>, text: &str) -> Color32 {
    let word = token.text;
    match token.kind {
        TokenKind::LineComment | TokenKind::BlockComment | TokenKind::UnclosedComment => COMMENT,
        TokenKind::Directive => KEYWORD,
        TokenKind::DirectiveText => TEXT,
        TokenKind::Number => NUMBER,
        TokenKind::Symbol if word == "@" => KEYWORD,
        TokenKind::Word if word == "true" || word == "false" => NUMBER,
        TokenKind::Word if KEYWORDS.contains(&word) || text[..token.start].ends_with('@') => {
            KEYWORD
        }
        TokenKind::Word if TYPES.iter().any(|ty| word.starts_with(ty)) => TYPE,
        TokenKind::Word if text[token.end()..].starts_with('(') => CALL,
        TokenKind::Word | TokenKind::Symbol => theme::TEXT,
    }
}

/// The length and the colour of the token that `text` starts with.
fn toml_token(text: &str, is_line_start: bool) -> (usize, Color32) {
    let first = text.chars().next().unwrap_or(' ');
    let until = |is_end: &dyn Fn(char) -> bool| {
        text[first.len_utf8()..].find(is_end).map_or(text.len(), |at| at + first.len_utf8())
    };
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let line = || until(&|letter| letter == '\n');
    match first {
        '#' => (line(), COMMENT),
        '[' if is_line_start => (line(), KEYWORD),
        '"' | '\'' => {
            ((until(&|letter| letter == first || letter == '\n') + 1).min(text.len()), TEXT)
        }
        '0'..='9' => (until(&|letter| !is_word(letter) && letter != '.'), NUMBER),
        _ if is_word(first) => {
            let word = &text[..until(&|letter| !is_word(letter))];
            (word.len(), if word == "true" || word == "false" { NUMBER } else { CALL })
        }
        _ => (first.len_utf8(), theme::TEXT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_have_their_colours_and_any_text_is_kept_whole() {
        let text = "let x = mix(1.5, /* /* */ fn */ y); // é";
        let colored = |wanted: &str| {
            let token = tokens(text).find(|token| token.text.contains(wanted)).unwrap();
            wgsl_color(token, text)
        };
        assert_eq!(
            ["let", "mix", "1.5", "fn", "y", "é"].map(colored),
            [KEYWORD, CALL, NUMBER, COMMENT, theme::TEXT, COMMENT]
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
