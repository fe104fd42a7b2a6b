//! Reads and writes native files: `*.mat.toml` and `*.mat.json`. `docs/formats.md` describes them
//! for users.
//!
//! - Both formats are parsed into one `Tree`, so they have one schema and one reader.
//! - An expression is only shorthand for nodes. The reader and the writer share the tables of
//!   `shorthand.rs`.
//! - A material that is written loads back as an equal one, and its numbers survive bit for bit.

mod animations;
mod custom;
mod draft;
mod functions;
mod layout;
mod literal;
mod parameters;
mod print;
mod read;
mod schema;
mod shorthand;
mod state;
mod subgraphs;
mod terms;
mod toml;
mod wiring;
mod write;

use std::path::Path;

pub use self::draft::Draft;
pub(crate) use self::functions::FunctionFile;
pub use self::schema::json_schema;
use crate::tree::{Reader, Tree, json};
use crate::{Diagnostic, Document, Material, Request, Source};

/// The value of the key `format`.
const FORMAT: i32 = 1;

/// The punctuation that the limit counts. Each value or operand but the first follows one of these
/// marks.
const MARKS: &str = "=,.[{(+-*/%<>&|!";

pub(crate) fn load_toml(request: &Request<'_>) -> Document {
    load(request, toml::parse)
}

pub(crate) fn load_json(request: &Request<'_>) -> Document {
    load(request, json::parse)
}

type Parse = fn(&Source, usize) -> Result<Tree, Diagnostic>;

fn parsed(request: &Request<'_>, parse: Parse) -> Result<(Tree, Source), Diagnostic> {
    request.limits().check_punctuation(request.path(), request.bytes(), MARKS)?;
    let source = request.source()?;
    parse(&source, request.limits().nesting).map(|root| (root, source))
}

fn load(request: &Request<'_>, parse: Parse) -> Document {
    let (root, source) = match parsed(request, parse) {
        Ok(parsed) => parsed,
        Err(error) => return error.into(),
    };
    let mut reader = Reader::new(request, source);
    let material = reader.material(&root).filter(|_| !reader.faults.has_errors());
    let Some(material) = material else {
        // A file of functions alone is sound, and has no material.
        let failed = usize::from(reader.faults.has_errors());
        return Document { diagnostics: reader.faults, failed, ..Document::default() };
    };
    let is_output = |element| material.graph().outputs().any(|(name, _)| name == element);
    let mut document = Document::from(match request.element() {
        Some(element) if is_output(element) || element != material.name() => {
            material.showing(element)
        }
        _ => Ok(material),
    });
    document.diagnostics.extend(reader.faults);
    document
}

impl Material {
    /// The text of a `.mat.toml` file. Paths in it are relative to `file`, where it will be saved.
    pub fn to_toml(&self, file: impl AsRef<Path>) -> String {
        toml::print(&write::material(self, file.as_ref()))
    }

    /// The text of a `.mat.json` file. Paths in it are relative to `file`, where it will be saved.
    pub fn to_json(&self, file: impl AsRef<Path>) -> String {
        json::print(&write::material(self, file.as_ref()))
    }
}
