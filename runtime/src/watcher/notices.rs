//! The system's reports of changes in folders. A report only makes the next scan come sooner, so a
//! lost one delays a reload and never prevents it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;

/// What the frame's thread, the scanning worker and the system's callback share.
#[derive(Default)]
pub(super) struct Notices {
    has_news: Arc<AtomicBool>,
    /// Whether the system reports on every file that the last scan found.
    is_complete: AtomicBool,
    folders: Mutex<Folders>,
}

impl Notices {
    /// Asks for a scan soon, as a change in a folder does.
    pub(super) fn raise(&self) {
        self.has_news.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_complete.load(Ordering::Relaxed)
    }

    /// Whether a scan would find nothing, as far as the system can tell.
    pub(super) fn is_quiet(&self) -> bool {
        self.is_complete() && !self.has_news.load(Ordering::Relaxed)
    }

    /// Listens to the folders of these files alone, where `None` is a file that is not on disk. A
    /// scan calls this before it looks at the files, so that no change falls between the two.
    pub(super) fn follow(&self, files: impl Iterator<Item = Option<PathBuf>>) {
        self.has_news.store(false, Ordering::Relaxed);
        // A folder is followed and not the file, which an editor may replace by renaming.
        let folder =
            |file: Option<PathBuf>| Some(std::path::absolute(file?).ok()?.parent()?.into());
        let wanted: Option<FxHashSet<PathBuf>> = files.map(folder).collect();
        let mut folders = self.folders.lock().expect("nothing panics under the lock");
        let is_complete = wanted.is_some_and(|wanted| folders.follow(wanted, &self.has_news));
        self.is_complete.store(is_complete, Ordering::Relaxed);
    }
}

#[derive(Default)]
struct Folders {
    #[cfg(all(feature = "notify", not(target_arch = "wasm32")))]
    followed: Option<(notify::RecommendedWatcher, FxHashSet<PathBuf>)>,
}

#[cfg(all(feature = "notify", not(target_arch = "wasm32")))]
impl Folders {
    /// Returns whether the system has agreed to report on all of them.
    fn follow(&mut self, wanted: FxHashSet<PathBuf>, has_news: &Arc<AtomicBool>) -> bool {
        use notify::Watcher;

        if self.followed.is_none() && !wanted.is_empty() {
            let has_news = has_news.clone();
            let listener =
                notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                    // Our own reads are events too.
                    if !event.is_ok_and(|event| event.kind.is_access()) {
                        has_news.store(true, Ordering::Relaxed);
                    }
                });
            self.followed = listener.ok().map(|listener| (listener, FxHashSet::default()));
        }
        let Some((listener, followed)) = &mut self.followed else { return false };
        for folder in followed.extract_if(|folder| !wanted.contains(folder)) {
            // It fails if the folder is gone, which ends its reports as well.
            _ = listener.unwatch(&folder);
        }
        wanted.into_iter().all(|folder| {
            followed.contains(&folder)
                || listener.watch(&folder, notify::RecursiveMode::NonRecursive).is_ok()
                    && followed.insert(folder)
        })
    }
}

#[cfg(not(all(feature = "notify", not(target_arch = "wasm32"))))]
impl Folders {
    fn follow(&mut self, _wanted: FxHashSet<PathBuf>, _has_news: &Arc<AtomicBool>) -> bool {
        false
    }
}

#[cfg(all(test, feature = "notify"))]
mod tests {
    use std::time::Duration;

    use super::*;

    fn hears_news(notices: &Notices) -> bool {
        (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            !notices.is_quiet()
        })
    }

    #[test]
    fn a_save_by_renaming_ends_the_quiet() {
        let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (file, draft) = (folder.path().join("a.mtlx"), elsewhere.path().join("draft"));
        std::fs::write(&file, "old").unwrap();
        std::fs::write(&draft, "new").unwrap();
        let notices = Notices::default();
        assert!(!notices.is_quiet());
        notices.follow([Some(file.clone())].into_iter());
        assert!(notices.is_quiet());
        std::fs::rename(draft, file).unwrap();
        assert!(hears_news(&notices));
    }

    #[test]
    fn it_is_never_quiet_while_a_file_cannot_be_followed() {
        let folder = tempfile::tempdir().unwrap();
        let file = Some(folder.path().join("a.mtlx"));
        let notices = Notices::default();
        for other in [None, Some(folder.path().join("absent/b.mtlx"))] {
            notices.follow([file.clone(), other].into_iter());
            assert!(!notices.is_quiet());
        }
        notices.follow([file].into_iter());
        assert!(notices.is_quiet());
    }
}
