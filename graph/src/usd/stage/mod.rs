//! Composes layers into a stage, one prim at a time. `layers.rs` opens the files, `arcs.rs` follows
//! a prim's arcs into an index of sites, and `prim.rs` takes the strongest opinion on each thing.
//!
//! `openusd` has a composer too, but nothing can bound or stop its work, and a small file can make
//! that endless. It also takes no MaterialX layers, and gives no places for messages.
//!
//! A broken arc or layer is reported and left out, and the rest of the stage still composes.

mod arcs;
mod classes;
mod index;
mod layers;
mod prim;
mod variants;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::arcs::Composer;
use self::index::Index;
pub(super) use self::layers::{FLATTEN, Layers};
pub(super) use self::prim::{Attribute, Authored, Prim};
use super::paths;
use crate::limits::nesting_error;
use crate::{Code, Diagnostic};

pub(super) struct Stage<'a> {
    pub(super) layers: Layers<'a>,
    root: Rc<Prim>,
    /// The prims that materials have asked for. `None` for one that is absent or inactive.
    prims: FxHashMap<String, Option<Rc<Prim>>>,
}

impl<'a> Stage<'a> {
    pub(super) fn open(mut layers: Layers<'a>) -> Result<Stage<'a>, Diagnostic> {
        let root = Prim::new(Index::root(&layers.open_root()?, Rc::default())).into();
        Ok(Stage { layers, root, prims: FxHashMap::default() })
    }

    /// The `Material` prims that are defined and active. The instances of one prototype list their
    /// materials only once, except for an instance on the path to `wanted`.
    pub(super) fn materials(&mut self, wanted: &str) -> Result<Vec<Rc<Prim>>, Diagnostic> {
        let nesting = self.layers.request.limits().nesting;
        let (mut materials, mut prototypes) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(self.root.clone(), 0)];
        while let Some((prim, depth)) = pending.pop() {
            if prim.type_name() == "Material" {
                materials.push(prim.clone());
            }
            let is_repeat = prim.prototype().is_some_and(|own| !prototypes.insert(own));
            if is_repeat && paths::within(wanted, prim.path()).is_none() {
                continue;
            }
            if depth > nesting {
                return Err(nesting_error("prims", nesting).at(prim.place()));
            }
            self.layers.budget.spend(prim.size())?;
            let start = pending.len();
            for name in prim.child_names() {
                let child = self.child(&prim, name)?.filter(|child| child.is_defined());
                pending.extend(child.map(|child| (child, depth + 1)));
            }
            pending[start..].reverse();
        }
        Ok(materials)
    }

    /// The prim at a path, even under a `class` or an `over`.
    pub(super) fn prim(&mut self, path: &str) -> Result<Option<Rc<Prim>>, Diagnostic> {
        let mut prim = self.root.clone();
        for name in paths::names(path) {
            let path = paths::child(prim.path(), name);
            self.layers.budget.spend(path.len() / 32)?;
            let child = match self.prims.get(&path) {
                Some(known) => known.clone(),
                None => {
                    let child = self.child(&prim, name)?;
                    self.warn_of_clips(child.as_deref());
                    self.prims.entry(path).or_insert(child).clone()
                }
            };
            let Some(child) = child else { return Ok(None) };
            prim = child;
        }
        Ok(Some(prim))
    }

    fn child(&mut self, parent: &Prim, name: &str) -> Result<Option<Rc<Prim>>, Diagnostic> {
        self.layers.budget.spend((1 + parent.index.size()) * (1 + name.len() / 32))?;
        let mut index = parent.index.descend(name);
        // Nothing under an instance can be overridden.
        if parent.prototype().is_some() {
            for (at, site) in index.sites.iter_mut().enumerate() {
                if !parent.index.is_direct(at) {
                    site.opinions.clear();
                }
            }
        }
        index.cull();
        Composer::new(&mut self.layers).expand(&mut index)?;
        Ok(Some(Prim::new(index)).filter(Prim::is_present).map(Rc::new))
    }

    fn warn_of_clips(&mut self, prim: Option<&Prim>) {
        if let Some(prim) = prim.filter(|prim| prim.has_clips()) {
            let message = format!("the value clips of `{}` do not move its materials", prim.path());
            let warning = Diagnostic::warning(Code::Unsupported, message);
            self.layers.faults.push(warning.with_help(FLATTEN).at(prim.place()));
        }
    }
}
