//! The names of the files that the command writes.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::{PathBufValueParser, TypedValueParser};
use matgraph::Texture;

/// Which of these lower-case endings a path has, in any letter case.
pub fn ending(path: &Path, endings: &[&'static str]) -> Option<&'static str> {
    let name = path.to_string_lossy().to_ascii_lowercase();
    endings.iter().copied().find(|ending| name.ends_with(ending))
}

/// As [`ending`], for a path that must have one.
pub fn required_ending(path: &Path, endings: &[&'static str]) -> anyhow::Result<&'static str> {
    ending(path, endings)
        .with_context(|| format!("`{}` must end in {}", path.display(), endings.join(" or ")))
}

/// Refuses an argument with another ending, before any work is done.
pub fn ending_in(endings: &'static [&'static str]) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| required_ending(&path, endings).map(|_| path))
}

/// The ending for an embedded image's file. A material chooses it, so it is only a short word.
pub fn image_ending(texture: &Texture) -> String {
    let is_word = |word: &&str| {
        (1..=8).contains(&word.len()) && word.chars().all(|letter| letter.is_ascii_alphanumeric())
    };
    let own = texture.path().extension().and_then(|word| word.to_str()).filter(is_word);
    format!(".{}", own.unwrap_or("png"))
}
