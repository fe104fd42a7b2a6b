//! Arithmetic on paths.
//!
//! After a symbolic link, the system takes `..` from the folder that the link leads to. So only a
//! [`Resolver`] can remove `..` from the path of a file, and [`normalize`] is for names that no file
//! system sees.

use std::path::{Component, Path, PathBuf};

use super::presence::{self, Presence};
use super::{DirectoryResolver, Resolver};

/// Linux gives up on a path after this many links, and on one longer than the next limit.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

/// Removes `.` and, where it can, `..`, by the text alone.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    normalize_with(path, |_| None)
}

/// Removes `.` and, where it can, `..`. `read_link` gives the target of a folder that is a link, and
/// is asked only about those that `..` follows.
pub(super) fn normalize_with(path: &Path, read_link: impl Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    let mut links_left = if path.as_os_str().len() > LONGEST_PATH { 0 } else { MOST_LINKS };
    let mut path = std::borrow::Cow::Borrowed(path);
    'restart: loop {
        let mut normal = PathBuf::with_capacity(path.as_os_str().len());
        let mut rest = path.components();
        while let Some(component) = rest.next() {
            let above =
                (component == Component::ParentDir).then(|| normal.components().next_back());
            match (component, above.flatten()) {
                (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
                (Component::ParentDir, Some(Component::Normal(_))) => {
                    let target = if links_left > 0 { read_link(&normal) } else { None };
                    normal.pop();
                    if let Some(target) = target {
                        links_left -= 1;
                        path = normal.join(target).join("..").join(rest).into();
                        continue 'restart;
                    }
                }
                _ => normal.push(component),
            }
        }
        return normal;
    }
}

fn joined(file: &Path, reference: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/"))
}

/// The path that `file` means by `reference`, by the text alone. It may have Windows separators.
pub(crate) fn beside(file: &Path, reference: &str) -> PathBuf {
    normalize(&joined(file, reference))
}

/// The file that the system opens for `reference` from the folder of `file`.
///
/// A symbolic link can make that differ from the path that the text alone gives. If only the latter
/// exists, it is returned, because files that were written for that reading must keep loading.
pub(crate) fn locate(resolver: &dyn Resolver, file: &Path, reference: &str) -> PathBuf {
    let (by_system, by_text) =
        (resolver.normalize(&joined(file, reference)), beside(file, reference));
    if by_system != by_text && !has_any(resolver, &by_system) && has_any(resolver, &by_text) {
        return by_text;
    }
    by_system
}

/// Whether the resolver has a file, or a tile of the set that the path names.
fn has_any(resolver: &dyn Resolver, path: &Path) -> bool {
    match presence::of_image(resolver, path) {
        Presence::Present => true,
        Presence::Absent => false,
        // Only a resolver that has links gets here. The answer is needed now, so this asks even if
        // that reads the file.
        Presence::Unknown => {
            resolver.exists(path) || crate::tiles(path).any(|(_, tile)| resolver.exists(&tile))
        }
    }
}

/// How a file that is saved at `file` refers to `target`: the inverse of [`locate`].
pub(crate) fn reference(file: &Path, target: &Path) -> String {
    let system = DirectoryResolver::default();
    let (file, target) = (system.normalize(&absolute(file)), system.normalize(&absolute(target)));
    let by_text = reference_by_text(&file, &target);
    let folder = file.parent().unwrap_or(Path::new(""));
    if system.normalize(&folder.join(&by_text)) == target {
        return by_text;
    }
    // The way up passes a link, so it starts from where the folder really is.
    let (file, target) = (without_linked_folders(&file), without_linked_folders(&target));
    reference_by_text(&file, &target)
}

/// The inverse of [`beside`].
pub(crate) fn reference_by_text(file: &Path, target: &Path) -> String {
    let (file, target) = (normalize(&absolute(file)), normalize(&absolute(target)));
    let folder = file.parent().unwrap_or(Path::new(""));
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return target.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = target.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Resolves the links among a file's folders. The file and its last folders need not exist.
fn without_linked_folders(file: &Path) -> PathBuf {
    let real =
        |folder: &Path| Some(folder.canonicalize().ok()?.join(file.strip_prefix(folder).ok()?));
    file.ancestors().skip(1).find_map(real).unwrap_or_else(|| file.to_owned())
}
