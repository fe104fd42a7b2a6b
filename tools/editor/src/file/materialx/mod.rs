//! Saves a material into a MaterialX file.
//!
//! The edits are made in the file's own text, and count only if that then loads as the edited
//! material. What cannot be made so needs the exporter, which writes the whole document anew.

mod elements;
mod meaning;
mod patch;
mod positions;
mod tree;
mod wiring;

use matgraph::files::to_materialx;
use matgraph::{Diagnostics, Material};

use self::patch::Patch;
pub use self::positions::with_positions;
use super::{Buffer, Obstacle, Rewrite, file_name, replace};

/// A document, and the place of the buffer's material among those that it gives.
///
/// Each save starts from the document as it was read, since the names in the buffer's text are its names.
#[derive(Clone, Default)]
pub struct Base {
    pub xml: String,
    pub index: Option<usize>,
}

fn refused(faults: Diagnostics) -> Obstacle {
    let cause = faults.iter().find(|fault| fault.severity() == matgraph::Severity::Error);
    Obstacle::NeedsName(format!(
        "MaterialX cannot hold this material: {}.",
        cause.map_or("", |fault| fault.message())
    ))
}

/// The file's new text, and the base of later saves.
pub fn updated(buffer: &Buffer, xml: &str, rewrite: Rewrite) -> Result<(String, Base), Obstacle> {
    let (loader, path) = (buffer.loader(), &buffer.path);
    let edited = loader.draft(path, buffer.text()).document.into_material().map_err(refused)?;
    if let Some(text) = patched(buffer, &buffer.base, &edited) {
        return Ok((text, buffer.base.clone()));
    }
    let originals = loader.load_bytes(path, xml).materials;
    let mut materials = originals.clone();
    let index = buffer.element_index().filter(|&index| index < materials.len());
    let index = index.unwrap_or(materials.len());
    materials.splice(index..materials.len().min(index + 1), [edited.clone()]);
    let exported = to_materialx(&materials, path).map_err(refused)?;
    // What the exporter wrote, it can write again without loss.
    let is_exported = to_materialx(&originals, path).is_ok_and(|again| again == xml);
    if !xml.is_empty() && !is_exported {
        if rewrite == Rewrite::Forbidden {
            return Err(Obstacle::Lossy);
        }
        let mut copies =
            (1..).map(|number| path.with_file_name(format!("{}.{number}.bak", file_name(path))));
        let copy = copies.find(|copy| !crate::platform::disk::exists(copy)).unwrap_or_default();
        replace(&copy, buffer.original.as_bytes()).map_err(Obstacle::Failed)?;
    }
    // The exporter knows no positions, so those are set afterwards.
    let base = Base { xml: exported, index: Some(index) };
    Ok((patched(buffer, &base, &edited).unwrap_or_else(|| base.xml.clone()), base))
}

fn patched(buffer: &Buffer, base: &Base, edited: &Material) -> Option<String> {
    let (loader, path, index) = (buffer.loader(), &buffer.path, base.index?);
    let originals = loader.load_bytes(path, &base.xml).materials;
    let original = originals.get(index)?;
    let before = with_positions(original, path, &base.xml);
    let old = loader.draft(path, &before).graph?;
    let mut patch = Patch::new(original, &old, edited, path, &base.xml)?;
    patch.run()?;
    positions::write(&mut patch, &before, buffer.text());
    let text = patch.tree.to_string();
    let reloaded = loader.load_bytes(path, &text).materials;
    (reloaded.len() == originals.len() && meaning::is_same(&reloaded[index], edited))
        .then_some(text)
}
