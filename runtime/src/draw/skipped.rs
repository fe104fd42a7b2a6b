//! The report of objects that cannot be drawn. Such an object is left out, and the rest of its list
//! is still drawn.

use std::fmt;
use std::sync::Arc;

use matgraph_graph::Diagnostic;
use matgraph_store::ClassId;
use rustc_hash::FxHashMap;

use super::DrawId;
use crate::{Batch, Error, Instance, Library, Pass};

/// An object that a [`DrawList`](super::DrawList) or [`Bins`](super::Bins) leaves out, because its
/// instance was removed or its pipeline failed. `Display` names the material, the pass and the cause.
#[derive(Clone, Debug)]
pub struct Skipped {
    object: Option<DrawId>,
    material: Instance,
    cause: Arc<Cause>,
}

/// Why objects were left out. Many objects may share one cause.
#[derive(Debug)]
struct Cause {
    /// The names of the material and of the pass, as far as they are known.
    names: String,
    error: Error,
}

/// Identifies a cause. All instances of a class fail alike in a pass, and removed instances have no
/// class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CauseKey {
    class: Option<ClassId>,
    pass: Pass,
}

/// What one update has left out.
#[derive(Default)]
pub(super) struct SkipReport {
    pub(super) skipped: Vec<Skipped>,
    causes: FxHashMap<CauseKey, Arc<Cause>>,
    /// The causes of the update before, which the library has warned of already.
    earlier_causes: FxHashMap<CauseKey, Arc<Cause>>,
}

impl Skipped {
    /// The object in its [`DrawList`](super::DrawList). [`Bins`](super::Bins) know only materials.
    pub fn object(&self) -> Option<DrawId> {
        self.object
    }

    /// The object's material.
    pub fn material(&self) -> Instance {
        self.material
    }

    /// What [`Library::batch`] gives for the object.
    pub fn error(&self) -> &Error {
        &self.cause.error
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cause { names, error } = &*self.cause;
        let causes = error.clone().into_diagnostics();
        let cause = causes.first().map_or("", Diagnostic::message);
        write!(f, "instance {}{names} is not drawn: {cause}", self.material.id())
    }
}

impl SkipReport {
    pub(super) fn restart(&mut self) {
        self.skipped.clear();
        self.earlier_causes = std::mem::take(&mut self.causes);
    }

    /// An object's batch, or `Err` once the object is in the report.
    pub(super) fn batch(
        &mut self,
        library: &Library,
        object: Option<DrawId>,
        material: Instance,
        pass: Pass,
    ) -> Result<Option<Batch>, ()> {
        let key = CauseKey { class: library.store.class(material).ok(), pass };
        if let Some(cause) = self.causes.get(&key) {
            self.skipped.push(Skipped { object, material, cause: cause.clone() });
            return Err(());
        }
        library.shared_batch(material, pass).map_err(|error| {
            let cause = Arc::new(Cause { names: names(library, material, pass), error });
            let skipped = Skipped { object, material, cause: cause.clone() };
            if !self.earlier_causes.contains_key(&key) {
                library.gpu.warn_once(warning(&skipped));
            }
            self.causes.insert(key, cause);
            self.skipped.push(skipped);
        })
    }
}

fn names(library: &Library, material: Instance, pass: Pass) -> String {
    let material = library.store.name(material).ok().map(|name| format!(" of `{name}`"));
    let pass = library.pass_name(pass).map(|name| format!(" in the pass `{name}`"));
    material.into_iter().chain(pass).collect()
}

fn warning(skipped: &Skipped) -> Diagnostic {
    let causes = skipped.error().clone().into_diagnostics();
    let help = match skipped.error() {
        Error::StaleHandle => Some("take the object out of its list, or insert it again"),
        _ => causes.first().and_then(Diagnostic::help),
    };
    let warning = Diagnostic::warning(skipped.error().code(), skipped.to_string())
        .at(causes.first().and_then(Diagnostic::place).cloned());
    help.into_iter().fold(warning, Diagnostic::with_help)
}
