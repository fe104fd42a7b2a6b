//! Imports the materials of Blender's `.blend` files, to draw what Cycles draws.
//!
//! `file/` reads the container, `tree` reads a node tree from it, `walk/` expands groups and zones,
//! and `nodes/` turns each of Blender's nodes into ours. The formulas of those nodes are in the
//! crate's `nodes/library/blender/`.
//!
//! - A node that cannot be drawn gets a neutral value and a warning, and never loses its material.
//! - A few blocks can stand for a huge graph, so all work is charged to one budget.
//! - The codes of enums and flags were read from files that `bpy` saved. Blender's source was not
//!   used.

mod budget;
mod curve;
mod file;
mod material;
mod nodes;
mod ramp;
mod scene;
mod sheet;
mod sources;
mod tree;
mod walk;
mod wire;

use std::sync::{Arc, Mutex, PoisonError};

use self::file::File;
use self::material::Part;
use self::sources::Sources;
use self::walk::Memory;
use crate::{Code, Diagnostic, Document, Limits, Request};

/// The oldest and the newest versions of Blender whose nodes are known.
const OLDEST: u32 = 279;
const NEWEST: u32 = 500;
/// The largest file that is kept in memory for the next load.
const MOST_KEPT_BYTES: usize = 64 << 20;

/// The file from which an element was last loaded. It is kept because the next load usually asks
/// for another element of it.
#[derive(Default)]
pub(crate) struct LastFile(Mutex<Option<(blake3::Hash, Limits, Arc<File>)>>);

impl LastFile {
    fn open(&self, request: &Request<'_>) -> Result<Arc<File>, Diagnostic> {
        let parse =
            || File::parse(request.path(), request.bytes(), &request.limits()).map(Arc::new);
        if request.element().is_none() {
            return parse();
        }
        let (hash, limits) = (blake3::hash(request.bytes()), request.limits());
        let last = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((known, known_limits, file)) = &*last()
            && (*known, *known_limits, file.path.as_path()) == (hash, limits, request.path())
        {
            return Ok(file.clone());
        }
        let file = parse()?;
        *last() = (file.size() <= MOST_KEPT_BYTES).then(|| (hash, limits, file.clone()));
        Ok(file)
    }
}

pub(crate) fn load(request: &Request<'_>) -> Document {
    load_materials(request).unwrap_or_else(Document::from)
}

fn load_materials(request: &Request<'_>) -> Result<Document, Diagnostic> {
    let file = request.loader().last_blend_file.open(request)?;
    let (mut records, mut part) = (file.records("MA"), Part::Whole);
    if let Some(element) = request.element() {
        let names: Vec<_> = records.iter().map(file::Record::id_name).collect();
        let find = |name: &str| names.iter().position(|known| known == name);
        let emitter = || Some((find(element.strip_suffix("/emission")?)?, Part::Emission));
        let Some(found) = find(element).map(|at| (at, Part::Whole)).or_else(emitter) else {
            let error =
                Diagnostic::error(Code::UnknownName, format!("there is no material `{element}`"));
            return Err(error.suggest(element, names.iter().map(|name| name.as_str())));
        };
        (records, part) = (vec![records.swap_remove(found.0)], found.1);
    }

    let (mut sources, mut memory) = (Sources::new(request, &file)?, Memory::default());
    let (mut document, mut built) = (Document::default(), 0);
    document.diagnostics.extend(file_warnings(&file));
    for record in records {
        let material =
            material::read(&record, part, &mut sources, &mut memory, &mut document.diagnostics);
        built += material.as_ref().map_or(1, |material| material.graph().size());
        request.limits().check_total(built)?;
        sources.budget.spend(1)?;
        document.push(material);
    }
    Ok(document)
}

fn file_warnings(file: &Arc<File>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let saved_by = format!("Blender {}.{} saved the file", file.version / 100, file.version % 100);
    if file.version > NEWEST {
        let message = format!("{saved_by}, and its nodes are read as those of 5.0");
        let help = "compare the picture with Blender's, or update matgraph";
        warnings.push(Diagnostic::warning(Code::Unsupported, message).with_help(help));
    } else if file.version < OLDEST {
        let message = format!("{saved_by}, and its nodes are read as those of 2.79");
        let help = "open it in a newer Blender, and save it again";
        warnings.push(Diagnostic::warning(Code::Unsupported, message).with_help(help));
    }
    let space = file.records("GLOB").first().map(|own| own.text("colorspace_scene_linear_name"));
    if let Some(space) = space.filter(|space| !["", "Linear Rec.709"].contains(&space.as_str())) {
        let message =
            format!("the file's colours are in `{space}`, and are read as linear Rec. 709");
        let help = "in Blender, set the file's working space to Linear Rec.709";
        warnings.push(Diagnostic::warning(Code::Approximated, message).with_help(help));
    }
    warnings
}
