//! Adds the materials of a pack to a store. One that fails does not stop the others.

use std::io;
use std::path::Path;
use std::sync::Arc;

use matgraph_store::files::{Limits, RangedFile, Resolver};
use matgraph_store::{Code, Diagnostic, Diagnostics, Error, Pack, Store, Template};
use serde::Deserialize;

use crate::faults::Outcome;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Order {
    path: String,
    element: Option<String>,
    is_trusted: bool,
    /// The positions of the materials to leave out, once the checker has seen the pack.
    refused: Option<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct Added {
    pub(crate) templates: Vec<Template>,
    /// The positions of the other materials.
    pub(crate) failed: Vec<usize>,
    pub(crate) diagnostics: Diagnostics,
}

struct PackFile {
    bytes: Arc<Vec<u8>>,
    limits: Limits,
}

impl Resolver for PackFile {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.bytes.to_vec())
    }

    fn open(&self, _: &Path) -> io::Result<Arc<dyn RangedFile>> {
        Ok(self.bytes.clone())
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}

/// `None` if the pack may have hand-written WGSL that nothing has checked. Nothing is added then.
pub(crate) fn add(store: &mut Store, order: &Order, bytes: Vec<u8>) -> Outcome<Option<Added>> {
    let mut limits = Limits::default();
    limits.allows_wgsl = order.is_trusted || order.refused.is_some();
    let pack = Pack::load(&order.path, &PackFile { bytes: bytes.into(), limits })?;
    let materials = match &order.element {
        Some(name) => vec![pack.material(name)],
        None => pack.materials().collect(),
    };
    if !limits.allows_wgsl && materials.iter().any(Result::is_err) {
        return Ok(None);
    }
    if order.is_trusted {
        store.use_pack(&pack);
    }

    let (mut added, mut diagnostics) = (Added::default(), Diagnostics::default());
    if materials.is_empty() {
        let error = Diagnostic::error(Code::UnknownName, "the file has no material");
        diagnostics.push(error.with_help("add one, or load another file"));
    }
    for (position, material) in materials.into_iter().enumerate() {
        if order.refused.as_ref().is_some_and(|refused| refused.contains(&position)) {
            continue;
        }
        match material.and_then(|own| store.add(&own).map_err(Error::into_diagnostics)) {
            Ok(template) => added.templates.push(template),
            Err(errors) => {
                added.failed.push(position);
                diagnostics.extend(errors);
            }
        }
    }
    diagnostics.extend(store.take_warnings());
    added.diagnostics.extend(diagnostics.into_iter().map(|own| own.or_in_file(&order.path)));
    Ok(Some(added))
}
