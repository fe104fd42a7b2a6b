//! Native files: `*.mat.toml` and `*.mat.json`, one schema. `docs/formats.md` describes it.

mod animations;
mod custom;
mod draft;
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
pub use self::schema::json_schema;
use crate::tree::{Reader, Tree, json};
use crate::{Diagnostic, Document, Material, Request, Source};

/// The value of the key `format`.
const FORMAT: i32 = 1;

/// Each value or operand but the first follows one of these.
const MARKS: &str = "=,.[{(+-*/%<>&|!";

pub(crate) fn load_toml(request: &Request<'_>) -> Document {
    load(request, toml::parse)
}

pub(crate) fn load_json(request: &Request<'_>) -> Document {
    load(request, json::parse)
}

fn load(request: &Request<'_>, parse: fn(&Source, usize) -> Result<Tree, Diagnostic>) -> Document {
    let parsed = || {
        request.limits().check_punctuation(request.path(), request.bytes(), MARKS)?;
        let source = request.source()?;
        parse(&source, request.limits().nesting).map(|root| (root, source))
    };
    let (root, source) = match parsed() {
        Ok(parsed) => parsed,
        Err(error) => return error.into(),
    };
    let mut reader = Reader::new(request, source);
    let material = reader.material(&root).filter(|_| !reader.faults.has_errors());
    let Some(material) = material else { return Err(reader.faults).into() };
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
