//! Lets instance files share one copy of their parent, with its embedded images.
//!
//! Loading a parent records each question that it asks the resolver, with the answer. The parent is
//! used again only if the same questions still get the same answers. So no change is missed, and a
//! resolver that records what is read still sees everything.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::presence::{self, Presence};
use super::{RangedFile, Request, Resolver};
use crate::{Diagnostic, Diagnostics, Limits, Material};

/// The parents that some material still has, by their paths and elements.
#[derive(Default)]
pub(super) struct Parents(Mutex<FxHashMap<ParentName, Arc<Mutex<Option<Known>>>>>);

type ParentName = (PathBuf, Option<String>);

/// A parent's material, unless it has errors, and the warnings of its file.
pub(crate) struct LoadedParent {
    pub(crate) material: Result<Arc<Material>, Diagnostics>,
    pub(crate) diagnostics: Diagnostics,
}

struct Known {
    material: Weak<Material>,
    diagnostics: Diagnostics,
    limits: Limits,
    answers: Vec<(PathBuf, Answer)>,
}

#[derive(Clone, PartialEq)]
enum Answer {
    /// A hash of the file's contents, or `None` if it could not be read.
    Contents(Option<blake3::Hash>),
    Exists(bool),
    Normalized(PathBuf),
}

/// A resolver that passes questions to another, and records the answers.
struct Witness {
    resolver: Arc<dyn Resolver>,
    /// The answers so far. They become `None` after a question whose answer cannot be recorded.
    answers: Mutex<Option<Vec<(PathBuf, Answer)>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn contents(bytes: &io::Result<Vec<u8>>) -> Answer {
    Answer::Contents(bytes.as_deref().ok().map(blake3::hash))
}

impl Known {
    fn reuse(&self, request: &Request<'_>) -> Option<LoadedParent> {
        let (material, resolver) = (self.material.upgrade()?, request.resolver());
        // If the parent might close a cycle, or make the chain too long, it is loaded again so that
        // the error shows.
        let chain = request.chain();
        let read = || self.answers.iter().filter(|(_, own)| matches!(own, Answer::Contents(_)));
        let may_fail = read().any(|(path, _)| chain.contains(&resolver.normalize(path)))
            || chain.len() + read().count() > self.limits.nesting;
        let holds = |(path, answer): &(PathBuf, Answer)| match answer {
            Answer::Contents(_) => contents(&resolver.read(path)) == *answer,
            Answer::Exists(was) => (presence::of_file(resolver, path) != Presence::Absent) == *was,
            Answer::Normalized(was) => resolver.normalize(path) == *was,
        };
        (!may_fail && self.limits == resolver.limits() && self.answers.iter().all(holds))
            .then(|| LoadedParent { material: Ok(material), diagnostics: self.diagnostics.clone() })
    }
}

impl Request<'_> {
    /// Loads the one material of another file, or takes it from an earlier child that still has it.
    pub(crate) fn load_parent(
        &self,
        path: &Path,
        element: Option<&str>,
    ) -> Result<LoadedParent, Diagnostic> {
        let entry = self.loader().parents.entry((path.to_owned(), element.map(str::to_owned)));
        let known = lock(&entry);
        if let Some(parent) = known.as_ref().and_then(|known| known.reuse(self)) {
            return Ok(parent);
        }
        // The lock is held only for a file that can have no parent. For any other, making threads
        // wait could deadlock on a cycle of parents.
        let held = self.loader().has_no_parents(path).then_some(known);

        let resolver = self.loader().resolver().clone();
        let witness = Arc::new(Witness { resolver, answers: Some(Vec::new()).into() });
        let mut document =
            self.load_with(&self.loader().with_resolver(witness.clone()), path, element)?;
        let diagnostics = std::mem::take(&mut document.diagnostics);
        let material = document.into_material().map(Arc::new);
        if let (Ok(material), Some(answers), false) =
            (&material, lock(&witness.answers).take(), diagnostics.has_errors())
        {
            *held.unwrap_or_else(|| lock(&entry)) = Some(Known {
                material: Arc::downgrade(material),
                diagnostics: diagnostics.clone(),
                limits: self.limits(),
                answers,
            });
        }
        Ok(LoadedParent { material, diagnostics })
    }
}

impl Parents {
    fn entry(&self, name: ParentName) -> Arc<Mutex<Option<Known>>> {
        let mut entries = lock(&self.0);
        // Dead entries are removed only when the map is about to grow, which keeps the cost of each
        // entry constant.
        if entries.len() == entries.capacity() {
            let is_alive = |known: &Known| known.material.strong_count() > 0;
            entries.retain(|_, entry| {
                Arc::strong_count(entry) > 1 || lock(entry).as_ref().is_some_and(is_alive)
            });
        }
        entries.entry(name).or_default().clone()
    }
}

impl Witness {
    fn note(&self, path: &Path, answer: impl FnOnce() -> Answer) {
        if let Some(answers) = lock(&self.answers).as_mut() {
            answers.push((path.to_owned(), answer()));
        }
    }

    fn give_up(&self) -> &dyn Resolver {
        *lock(&self.answers) = None;
        self.resolver.as_ref()
    }
}

impl Resolver for Witness {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.resolver.read(path);
        self.note(path, || contents(&bytes));
        bytes
    }

    fn exists(&self, path: &Path) -> bool {
        let exists = self.resolver.exists(path);
        self.note(path, || Answer::Exists(exists));
        exists
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        let normalized = self.resolver.normalize(path);
        self.note(path, || Answer::Normalized(normalized.clone()));
        normalized
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn RangedFile>> {
        self.give_up().open(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.give_up().list(folder)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.give_up().version(path)
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        self.resolver.in_other_case(absent)
    }

    fn limits(&self) -> Limits {
        self.resolver.limits()
    }
}
