//! Arithmetic on paths, by their text alone.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and, where it can, `..`.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// The path that `file` means by `reference`, which may have Windows separators.
pub(crate) fn beside(file: &Path, reference: &str) -> PathBuf {
    normalize(&file.parent().unwrap_or(Path::new("")).join(reference.replace('\\', "/")))
}

/// How `file` refers to `target`: the inverse of [`beside`].
pub(crate) fn reference(file: &Path, target: &Path) -> String {
    let absolute = |path: &Path| normalize(&std::path::absolute(path).unwrap_or(path.to_owned()));
    let (file, target) = (absolute(file), absolute(target));
    let folder = file.parent().unwrap_or(Path::new(""));
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return target.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = target.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
