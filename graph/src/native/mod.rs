//! Native files: `*.mat.toml` and `*.mat.json`, one schema. `docs/formats.md` describes it.

mod animations;
mod custom;
mod draft;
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
use crate::tree::{Entry, Kind, Reader, Tree, json};
use crate::{Diagnostic, Diagnostics, Document, Material, Request, Source};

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

fn load(request: &Request<'_>, parse: fn(&Source) -> Result<Tree, Diagnostic>) -> Document {
    let parsed = || {
        request.limits().check_punctuation(request.path(), request.bytes(), MARKS)?;
        let source = request.source()?;
        let root = parse(&source)?;
        root.check_nesting(&source, request.limits().nesting).map(|()| (root, source))
    };
    let (root, source) = match parsed() {
        Ok(parsed) => parsed,
        Err(error) => return error.into(),
    };
    let mut reader = Reader { request, source, faults: Diagnostics::default() };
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
        self.print(file.as_ref(), toml::print)
    }

    /// The text of a `.mat.json` file. Paths in it are relative to `file`, where it will be saved.
    pub fn to_json(&self, file: impl AsRef<Path>) -> String {
        self.print(file.as_ref(), json::print)
    }

    fn print(&self, file: &Path, print: fn(&[Entry]) -> String) -> String {
        match write::material(self, file) {
            Kind::Table(entries) => print(&entries),
            _ => unreachable!("a material is written as a table"),
        }
    }
}
