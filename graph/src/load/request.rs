//! What a format is given: one file, and ways to reach those that it refers to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::pending::PendingFiles;
use super::presence::{self, Presence};
use super::{Document, Loader, paths};
use crate::check::cycle_error;
use crate::limits::nesting_error;
use crate::{Code, Diagnostic, Limits, NodeDef, Source};

/// One file to load. [`Format`](crate::Format) has an example.
pub struct Request<'a> {
    loader: &'a Loader,
    path: &'a Path,
    bytes: &'a [u8],
    /// Whether the format is to open the file itself, as that of packs does.
    is_unread: bool,
    element: Option<&'a str>,
    /// The file that asked for this one.
    from: Option<&'a Request<'a>>,
    /// The files that have not arrived. Only the outermost request's list is used.
    pending: PendingFiles,
    /// The last file that had to be read to learn that it exists. It is usually the next one that
    /// is wanted.
    read_ahead: Mutex<Option<(PathBuf, Vec<u8>)>>,
    #[cfg(feature = "native")]
    pub(crate) draft: Option<Mutex<crate::Draft>>,
    /// The files that functions were taken from. Only the outermost request's list is used.
    #[cfg(feature = "native")]
    function_files: FunctionFiles,
}

#[cfg(feature = "native")]
type FunctionFiles = Mutex<rustc_hash::FxHashMap<PathBuf, crate::native::FunctionFile>>;

impl<'a> Request<'a> {
    pub(crate) fn new(
        loader: &'a Loader,
        path: &'a Path,
        bytes: &'a [u8],
        element: Option<&'a str>,
        from: Option<&'a Request<'a>>,
    ) -> Request<'a> {
        Request {
            loader,
            path,
            bytes,
            is_unread: false,
            element,
            from,
            pending: PendingFiles::default(),
            read_ahead: Mutex::default(),
            #[cfg(feature = "native")]
            draft: None,
            #[cfg(feature = "native")]
            function_files: Mutex::default(),
        }
    }

    pub(super) fn unread(
        loader: &'a Loader,
        path: &'a Path,
        element: Option<&'a str>,
        from: Option<&'a Request<'a>>,
    ) -> Request<'a> {
        Request { is_unread: true, ..Request::new(loader, path, &[], element, from) }
    }

    pub(crate) fn is_unread(&self) -> bool {
        self.is_unread
    }

    pub(crate) fn loader(&self) -> &Loader {
        self.loader
    }

    pub(crate) fn resolver(&self) -> &dyn super::Resolver {
        self.loader.resolver.as_ref()
    }

    /// What the file may hold.
    pub fn limits(&self) -> Limits {
        self.loader.resolver.limits()
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        self.path
    }

    /// The file's contents.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// The file's contents as UTF-8 text, without a byte order mark.
    pub fn source(&self) -> Result<Source, Diagnostic> {
        text(self.path, self.bytes)
    }

    /// The one element that is wanted, if not every material is.
    pub fn element(&self) -> Option<&str> {
        self.element
    }

    /// The path that this file means by `reference`. After a symbolic link, `..` leads where the
    /// resolver [says](super::Resolver::normalize).
    pub fn locate(&self, reference: &str) -> PathBuf {
        self.locate_from(self.path, reference)
    }

    /// The path that another file, such as an included one, means by `reference`.
    pub(crate) fn locate_from(&self, file: &Path, reference: &str) -> PathBuf {
        paths::locate(self.resolver(), file, reference)
    }

    /// Whether the host asked for this file, and no other file did.
    pub(super) fn is_outermost(&self) -> bool {
        self.from.is_none()
    }

    /// What [`Loader::add_library`] was given.
    pub(crate) fn libraries(&self) -> &[PathBuf] {
        &self.loader.libraries
    }

    #[cfg(feature = "materialx")]
    pub(crate) fn library_cache(&self) -> &crate::materialx::LibraryCache {
        &self.loader.library_cache
    }

    /// The paths that `reference` means from each library's folder.
    pub(crate) fn in_libraries(&self, reference: &str) -> impl Iterator<Item = PathBuf> {
        self.libraries().iter().map(move |folder| self.locate_from(&folder.join("_"), reference))
    }

    /// The files that the whole load is waiting for.
    pub(crate) fn pending(&self) -> &PendingFiles {
        &self.outermost().pending
    }

    /// The files that the whole load has taken functions from.
    #[cfg(feature = "native")]
    pub(crate) fn function_files(&self) -> &FunctionFiles {
        &self.outermost().function_files
    }

    fn outermost(&self) -> &Request<'a> {
        std::iter::successors(Some(self), |request| request.from).last().unwrap_or(self)
    }

    /// Fails if reading `path` for this file closes a loop of files, or goes too deep.
    pub(crate) fn check_next(&self, path: &Path) -> Result<(), Diagnostic> {
        check_chain(&self.chain(), &self.resolver().normalize(path), "files", self.limits().nesting)
    }

    /// Whether the resolver has a file. If only reading tells, the file is read as by
    /// [`read`](Request::read), so ask this about files that the load needs, and not about images.
    pub fn exists(&self, path: &Path) -> bool {
        match presence::of_file(self.resolver(), path) {
            Presence::Present => true,
            Presence::Absent => false,
            Presence::Unknown => match self.read(path) {
                Ok(bytes) => {
                    *self.read_ahead() = Some((path.to_owned(), bytes));
                    true
                }
                Err(error) => error.code() == Code::Limit || self.pending().contains(path),
            },
        }
    }

    /// Whether the resolver is known to lack a file. This reads nothing.
    pub(crate) fn lacks(&self, path: &Path) -> bool {
        presence::of_file(self.resolver(), path) == Presence::Absent
    }

    /// Whether the resolver is known to lack an image, or every tile of a set. This reads nothing.
    pub(crate) fn lacks_image(&self, path: &Path) -> bool {
        presence::lacks_image(self.resolver(), path)
    }

    /// Reads another file. If that has not arrived, the whole load is [pending](Document::pending),
    /// whatever the format gives. A format should then go on to its other files, so that all are listed.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        if let Some((_, bytes)) = self.read_ahead().take_if(|(known, _)| known == path) {
            return Ok(bytes);
        }
        self.loader.read(path).inspect_err(|error| self.pending().note(error))
    }

    fn read_ahead(&self) -> MutexGuard<'_, Option<(PathBuf, Vec<u8>)>> {
        self.read_ahead.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Loads another material file, in any format. Fails if that leads back to this one.
    pub fn load(&self, path: &Path, element: Option<&str>) -> Result<Document, Diagnostic> {
        self.load_with(self.loader, path, element)
    }

    pub(super) fn load_with(
        &self,
        loader: &Loader,
        path: &Path,
        element: Option<&str>,
    ) -> Result<Document, Diagnostic> {
        self.check_next(path)?;
        if loader.is_pack(path) {
            return Ok(loader.run(&Request::unread(loader, path, element, Some(self))));
        }
        let read = || loader.read(path).inspect_err(|error| self.pending().note(error));
        let bytes = loader.format_of(path).and_then(|_| read())?;
        Ok(loader.run(&Request::new(loader, path, &bytes, element, Some(self))))
    }

    /// The files that lead to this one, and then this one.
    pub(super) fn chain(&self) -> Vec<PathBuf> {
        let chain = std::iter::successors(Some(self), |request| request.from);
        let mut chain: Vec<PathBuf> =
            chain.map(|request| self.resolver().normalize(request.path)).collect();
        chain.reverse();
        chain
    }

    /// The node called `name`: one that the host registered, or a built-in one.
    pub fn node(&self, name: &str) -> Option<Arc<NodeDef>> {
        let registered = self.loader.nodes.iter().rev().find(|node| node.name() == name);
        registered.cloned().or_else(|| NodeDef::builtin(name))
    }

    /// The warning for an image that the resolver does not have.
    pub(crate) fn missing_image(&self, path: &Path) -> Diagnostic {
        Diagnostic::warning(Code::MissingImage, format!("there is no image `{}`", path.display()))
            .with_help("its node gives its default; the path is relative to this file")
            .with_other_case(self.resolver(), path)
    }
}

/// Fails if following `chain` with `next` closes a loop or goes too deep.
pub(crate) fn check_chain(
    chain: &[PathBuf],
    next: &Path,
    things: &str,
    most: usize,
) -> Result<(), Diagnostic> {
    if let Some(start) = chain.iter().position(|path| path == next) {
        let names = chain[start..].iter().map(|path| path.display().to_string());
        return Err(cycle_error(things, names.collect()));
    }
    if chain.len() > most { Err(nesting_error(things, most)) } else { Ok(()) }
}

pub(crate) fn text(path: &Path, bytes: &[u8]) -> Result<Source, Diagnostic> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(Source::new(path, text.trim_start_matches('\u{feff}'))),
        Err(error) => {
            let readable =
                Source::new(path, String::from_utf8_lossy(&bytes[..error.valid_up_to()]));
            Err(Diagnostic::error(Code::Syntax, "the file is not UTF-8 text")
                .with_help("save it with the UTF-8 encoding")
                .at(readable.place(error.valid_up_to()..error.valid_up_to())))
        }
    }
}
