//! Imports the materials of a USD stage.
//!
//! ```text
//! text | binary | package | MaterialX document → layers → stage → network → MaterialX elements → graph
//! ```
//!
//! `text/` and `binary/` read layers, `stage/` composes them, and `network/` hands each material to
//! the MaterialX importer, whose nodes USD uses.
//!
//! - Only composition and shading are parsed, so meshes cost little.
//! - The `openusd` crate trusts its input, so a file is checked before that crate sees it.
//! - A few bytes can stand for a huge stage, so all work is charged to one budget.

mod binary;
mod budget;
mod document;
mod layer;
mod network;
pub(crate) mod package;
mod paths;
mod stage;
mod templates;
mod text;
mod values;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::budget::Budget;
use self::package::Packages;
use self::stage::{Layers, Prim, Stage};
use self::templates::Templates;
use crate::{Code, Diagnostic, Document, Request};

pub(crate) fn load(outer: &Request<'_>) -> Document {
    let packages = Arc::new(Packages::new(outer.loader().resolver().clone()));
    let loader = outer.loader().with_resolver(packages.clone());
    let request = Request::new(&loader, outer.path(), outer.bytes(), outer.element(), Some(outer));
    let budget = Budget::new(&request.limits());
    let stage = Stage::open(Layers::new(&request, &packages, &budget));
    stage.and_then(import).unwrap_or_else(Document::from)
}

fn import(mut stage: Stage<'_>) -> Result<Document, Diagnostic> {
    let (request, budget) = (stage.layers.request, stage.layers.budget);
    let prims = stage.materials(request.element().unwrap_or_default())?;
    let mut materials = named(prims);
    if !request.pending().is_empty() {
        return Ok(Err(stage.layers.faults).into());
    }
    if let Some(wanted) = request.element() {
        let Some(at) =
            materials.iter().position(|(name, prim)| name == wanted || prim.path() == wanted)
        else {
            let error = unknown_material(wanted, &materials);
            stage.layers.faults.push(error);
            return Ok(Err(stage.layers.faults).into());
        };
        materials = vec![materials.swap_remove(at)];
    }
    let (mut document, mut templates) = (Document::default(), Templates::default());
    for (name, prim) in materials {
        let imported = network::import(&mut stage, &prim, &name);
        document.push(imported.and_then(|own| Ok(templates.material(own, budget)?)));
        budget.spend(1)?;
    }
    document.diagnostics.extend(stage.layers.faults);
    Ok(document)
}

/// Names the materials. Each takes its prim's name if that is unique, and otherwise its path.
fn named(prims: Vec<Rc<Prim>>) -> Vec<(String, Rc<Prim>)> {
    let mut counts = FxHashMap::<String, usize>::default();
    for prim in &prims {
        *counts.entry(paths::last_name(prim.path()).into()).or_default() += 1;
    }
    let with_name = |prim: Rc<Prim>| {
        let bare = paths::last_name(prim.path());
        (if counts[bare] == 1 { bare } else { prim.path() }.to_owned(), prim)
    };
    prims.into_iter().map(with_name).collect()
}

fn unknown_material(wanted: &str, materials: &[(String, Rc<Prim>)]) -> Diagnostic {
    let names = || materials.iter().map(|entry| entry.0.as_str());
    let namesakes: Vec<&str> =
        names().filter(|name| paths::last_name(name) == wanted).take(20).collect();
    if namesakes.is_empty() {
        let message = format!("there is no material `{wanted}`");
        return Diagnostic::error(Code::UnknownName, message).suggest(wanted, names());
    }
    Diagnostic::error(Code::UnknownName, format!("several materials are called `{wanted}`"))
        .with_help(format!("name one of: {}", namesakes.join(", ")))
}
