//! The names of a pack's materials, and the other spellings that find them.
//!
//! A name that repeats becomes `path#name`, with the path from the folder that was packed. Where that
//! repeats too, as with `a/x.mtlx` and `b/x.mtlx` from the folders `a` and `b`, the later ones end in
//! `#2` and so on. Bindings may spell such a material `b/x.mtlx#name`, so a pack also keeps as many of
//! the folders as tell the files apart.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::Pack;
use crate::Found;

/// Bounds the ways to cut a name at a `#` or a `/`, since a stranger's file may give any name.
const MOST_TRIED: usize = 64;

/// The file that a packed material is from.
#[derive(Clone, Copy)]
pub struct MaterialFile<'f> {
    /// The path from the folder that was packed.
    pub path: &'f str,
    /// That path, after the folders that tell it from other files that have it.
    pub distinct_path: &'f str,
}

/// The name of each material in a pack, given its file and its own name.
pub(crate) fn unique_names<'n>(
    all: impl Iterator<Item = (&'n str, &'n str)> + Clone,
) -> Vec<String> {
    let mut uses = FxHashMap::<&str, usize>::default();
    let mut taken = FxHashMap::<String, usize>::default();
    for (_, name) in all.clone() {
        *uses.entry(name).or_default() += 1;
    }
    let unique = |(path, name): (&str, &str)| {
        let name = if uses[name] == 1 { name.to_owned() } else { format!("{path}#{name}") };
        let count = *taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count == 1 { name } else { format!("{name}#{count}") }
    };
    all.map(unique).collect()
}

/// The [`MaterialFile::distinct_path`] of each file: the shortest end of its path that starts no later
/// than its path in the pack, and that no file with the same path in the pack has.
pub fn distinct_paths(files: &[Found]) -> Vec<String> {
    let parts = |path: &Path| -> Vec<String> {
        let names = path.components().filter(|part| *part != std::path::Component::RootDir);
        names.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
    };
    let paths: Vec<Vec<String>> = files.iter().map(|file| parts(&file.path)).collect();
    let mut endings = FxHashMap::<(&str, &[String]), usize>::default();
    for (file, path) in files.iter().zip(&paths) {
        for start in 0..path.len() {
            *endings.entry((&file.in_pack, &path[start..])).or_default() += 1;
        }
    }
    let distinct = |(file, path): (&Found, &Vec<String>)| {
        let latest = path.len().saturating_sub(parts(file.in_pack.as_ref()).len());
        let is_unique = |&start: &usize| endings.get(&(&file.in_pack, &path[start..])) == Some(&1);
        path[(0..=latest).rev().find(is_unique).unwrap_or(0)..].join("/")
    };
    files.iter().zip(&paths).map(distinct).collect()
}

/// How many parts two paths have in common, if one is the end of the other.
fn shared_ending(a: &str, b: &str) -> Option<usize> {
    let pairs = || Path::new(a).components().rev().zip(Path::new(b).components().rev());
    pairs().all(|(a, b)| a == b).then(|| pairs().count()).filter(|&count| count > 0)
}

impl Pack {
    /// The material that a name or a `path#name` means.
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        let by_path = |(at, _): (usize, &str)| self.position_in(&name[..at], &name[at + 1..]);
        self.named(name).or_else(|| name.match_indices('#').take(MOST_TRIED).find_map(by_path))
    }

    fn named(&self, name: &str) -> Option<usize> {
        let by_name = self.0.by_name.get_or_init(|| {
            self.0.materials.iter().map(|entry| entry.name.clone()).zip(0..).collect()
        });
        by_name.get(name).copied()
    }

    /// The material called `name` whose file fits `path` best. There is none if two fit equally.
    fn position_in(&self, path: &str, name: &str) -> Option<usize> {
        let mut candidates = Vec::from_iter(self.named(name));
        let starts = std::iter::once(0).chain(path.rmatch_indices('/').map(|(at, _)| at + 1));
        for start in starts.take(MOST_TRIED) {
            let first = format!("{}#{name}", &path[start..]);
            let later = (2..).map(|count| format!("{first}#{count}"));
            let names = std::iter::once(first.clone()).chain(later);
            candidates.extend(names.map_while(|name| self.named(&name)));
        }
        let fit = |index: usize| match self.0.materials[index].file.as_str() {
            own if own == path => Some(usize::MAX),
            own => shared_ending(own, path),
        };
        let best = candidates.iter().filter_map(|&index| fit(index)).max()?;
        candidates.retain(|&index| fit(index) == Some(best));
        match candidates[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
