//! The file names of a set of UDIM tiles.

use std::path::{Path, PathBuf};

/// UDIM numbers count ten tiles to a row.
const COLUMNS: u32 = 10;
/// The rows that are asked for one by one, where a resolver cannot list its files.
const PROBED_ROWS: u32 = 10;

/// How the name of a tile spells its column and its row.
#[derive(Clone, Copy)]
enum Numbering {
    /// `1001` and up.
    Udim,
    /// `u1_v1` and up, or from `u0_v0`.
    UvTile { first: u32 },
}

const TOKENS: [(&str, Numbering); 4] = [
    ("<UDIM>", Numbering::Udim),
    ("<udim>", Numbering::Udim),
    ("<UVTILE>", Numbering::UvTile { first: 1 }),
    ("<uvtile>", Numbering::UvTile { first: 0 }),
];

impl Numbering {
    fn spell(self, [column, row]: [u32; 2]) -> String {
        match self {
            Numbering::Udim => (1001 + column + COLUMNS * row).to_string(),
            Numbering::UvTile { first } => format!("u{}_v{}", column + first, row + first),
        }
    }

    /// The tile whose number `text` starts with.
    fn read(self, text: &str) -> Option<[u32; 2]> {
        match self {
            Numbering::Udim => {
                let index = text.get(..4)?.parse::<u32>().ok()?.checked_sub(1001)?;
                Some([index % COLUMNS, index / COLUMNS])
            }
            Numbering::UvTile { first } => {
                let (column, rest) = text.strip_prefix('u')?.split_once("_v")?;
                let row = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
                let index =
                    |digits: &str| u32::from(digits.parse::<u16>().ok()?).checked_sub(first);
                Some([index(column)?, index(row)?])
            }
        }
    }
}

/// The text of a path that names a set, with the place of its first token and how that counts.
fn pattern(path: &Path) -> Option<(&str, usize, Numbering)> {
    let text = path.to_str()?;
    let found =
        TOKENS.iter().filter_map(|&(token, numbering)| Some((text.find(token)?, numbering)));
    found.min_by_key(|&(at, _)| at).map(|(at, numbering)| (text, at, numbering))
}

pub(super) fn is_set(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'<') && pattern(path).is_some()
}

fn file_of(pattern: &str, cell: [u32; 2]) -> PathBuf {
    let replace = |text: String, (token, numbering): &(&str, Numbering)| {
        text.replace(token, &numbering.spell(cell))
    };
    TOKENS.iter().fold(pattern.to_owned(), replace).into()
}

/// The column, the row and the file of each tile in the first ten rows of a path with `<UDIM>` or
/// `<UVTILE>`. Any other path has none.
pub fn tiles(path: &Path) -> impl Iterator<Item = ([u32; 2], PathBuf)> {
    let cells = (0..COLUMNS * PROBED_ROWS).map(|index| [index % COLUMNS, index / COLUMNS]);
    pattern(path)
        .into_iter()
        .flat_map(move |(text, ..)| cells.clone().map(move |cell| (cell, file_of(text, cell))))
}

/// The column and the row of a file, if it is a tile of the set. It may be in any row.
pub(crate) fn cell_of(set: &Path, file: &Path) -> Option<[u32; 2]> {
    let (text, at, numbering) = pattern(set)?;
    let cell = numbering.read(file.to_str()?.get(at..)?)?;
    (file_of(text, cell) == file).then_some(cell)
}
