//! A source of files that arrive late, behind resolvers that tell more or less of it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use matgraph::files::Resolver;

/// Files, and the calls that were made for them. Clones share both.
#[derive(Clone, Default)]
pub struct Server(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// With their versions.
    files: BTreeMap<PathBuf, (Vec<u8>, u64)>,
    /// `None` while every answer comes at once.
    arrived: Option<BTreeSet<PathBuf>>,
    requested: BTreeSet<PathBuf>,
    calls: Vec<String>,
}

/// Which methods a resolver defines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Methods {
    Read,
    ReadAndExists,
    All,
}

impl Methods {
    pub const EACH: [Methods; 3] = [Methods::Read, Methods::ReadAndExists, Methods::All];
}

struct Reading(Server);
struct Asking(Server);
struct Listing(Server);

impl Server {
    /// One that answers "not yet", even for an absent file, until the next `deliver`.
    pub fn slow() -> Server {
        let server = Server::default();
        server.state().arrived = Some(BTreeSet::new());
        server
    }

    pub fn with(self, path: &str, bytes: impl Into<Vec<u8>>) -> Server {
        self.save(path, bytes);
        self
    }

    /// Adds or changes a file, which must then arrive again.
    pub fn save(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        let state = &mut *self.state();
        let version = state.files.get(Path::new(path)).map_or(0, |file| file.1 + 1);
        state.files.insert(path.into(), (bytes.into(), version));
        if let Some(arrived) = &mut state.arrived {
            arrived.remove(Path::new(path));
        }
    }

    /// Answers the requests so far, and gives their paths.
    pub fn deliver(&self) -> Vec<String> {
        let state = &mut *self.state();
        let requested = std::mem::take(&mut state.requested);
        state.arrived.get_or_insert_default().extend(requested.iter().cloned());
        requested.iter().map(|path| path.display().to_string()).collect()
    }

    /// The calls since the last time, each as a method and a path.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.state().calls)
    }

    pub fn resolver(&self, methods: Methods) -> Arc<dyn Resolver> {
        match methods {
            Methods::Read => Arc::new(Reading(self.clone())),
            Methods::ReadAndExists => Arc::new(Asking(self.clone())),
            Methods::All => Arc::new(Listing(self.clone())),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn request(&self, method: &str, path: &Path) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.calls.push(format!("{method} {}", path.display()));
        if state.arrived.as_ref().is_some_and(|arrived| !arrived.contains(path)) {
            state.requested.insert(path.to_owned());
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(state)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.request("read", path)?.files.get(path).ok_or(ErrorKind::NotFound)?.0.clone())
    }

    fn exists(&self, path: &Path) -> bool {
        let mut state = self.state();
        state.calls.push(format!("exists {}", path.display()));
        state.files.contains_key(path)
    }
}

impl Resolver for Reading {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }
}

impl Resolver for Asking {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.0.exists(path)
    }
}

impl Resolver for Listing {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.0.exists(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let state = self.0.request("list", folder)?;
        Ok(state.files.keys().filter(|path| path.starts_with(folder)).cloned().collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.0.state().files.get(path).map(|file| file.1)
    }
}
