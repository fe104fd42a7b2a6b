//! Loading: finds a file's format by its extension, and gives that format's reader a `Request`
//! through which it reaches other files.
//!
//! - Every file is read through a `Resolver`, so confinement, limits and hot reload cover all
//!   formats.
//! - A load reads no image, so a material can be drawn before its images arrive.
//! - A load that lacks a file which has not arrived gives no material, only the list of such files.
//! - One broken material does not stop the others in its file.

pub(crate) mod images;
mod letter_case;
pub(crate) mod parents;
pub(crate) mod paths;
mod pending;
pub(crate) mod presence;
pub(crate) mod ranges;
pub(crate) mod request;
mod resolver;
mod search;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::ranges::RangedFile;
pub use self::request::Request;
pub use self::resolver::{DirectoryResolver, MemoryResolver, Resolver};
pub use self::search::{Found, SceneFormat};
use crate::diagnostic::suggest;
use crate::{Code, Diagnostic, Diagnostics, Limits, Material, NodeDef, Severity, limits};

/// Reads material files, through a [`Resolver`] or from memory.
///
/// ```
/// use matgraph::{Code, Loader};
///
/// let document = Loader::default().load_bytes("a.mat.toml", "format = 1\nsurface.base_colour = 1");
/// assert_eq!(document.diagnostics[0].code(), Code::UnknownPort);
/// assert_eq!(document.diagnostics[0].help(), Some("did you mean `base_color`?"));
/// ```
#[derive(Clone)]
pub struct Loader {
    resolver: Arc<dyn Resolver>,
    formats: Vec<(String, Arc<dyn Format>)>,
    nodes: Vec<Arc<NodeDef>>,
    /// How many of the formats, from the first, are built in.
    built_in_count: usize,
    libraries: Vec<PathBuf>,
    also_searched: Vec<SceneFormat>,
    parents: Arc<parents::Parents>,
    #[cfg(feature = "materialx")]
    library_cache: Arc<crate::materialx::LibraryCache>,
    #[cfg(feature = "blend")]
    pub(crate) last_blend_file: Arc<crate::blend::LastFile>,
}

/// A reader of one kind of file. A function with the signature of `load` is one.
///
/// ```
/// use matgraph::files::Request;
/// use matgraph::{Color, Document, GraphBuilder, Loader, Material, Texture, Value};
///
/// /// A `.skin` file holds the path of an image.
/// fn load_skin(request: &Request<'_>) -> Document {
///     let image = match request.source() {
///         Ok(source) => Texture::new(request.locate(source.text().trim())),
///         Err(error) => return error.into(),
///     };
///     let g = GraphBuilder::new("skin");
///     g.surface().base_color(g.param("image", image).sample::<Color>(g.uv()));
///     g.finish().map(Material::from).into()
/// }
///
/// let mut loader = Loader::default();
/// loader.add_format("skin", load_skin);
/// let material = loader.load_bytes("orcs/chief.skin", "face.png").into_material()?;
/// assert_eq!(material.get("image")?, &Value::from(Texture::new("orcs/face.png")));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub trait Format: Send + Sync {
    /// Reads the materials of a file, or only the one that [`Request::element`] names.
    fn load(&self, request: &Request<'_>) -> Document;
}

impl<F: Fn(&Request<'_>) -> Document + Send + Sync> Format for F {
    fn load(&self, request: &Request<'_>) -> Document {
        self(request)
    }
}

/// What a file held. One broken material does not stop the others.
///
/// ```
/// let text = r#"{"asset": {"version": "2.0"}, "materials": [{"name": "good"}, {"alphaMode": "MSK"}]}"#;
/// let document = matgraph::Loader::default().load_bytes("model.gltf", text);
/// assert_eq!((document.materials[0].name(), document.failed), ("good", 1));
/// assert_eq!(document.diagnostics[0].help(), Some("did you mean `MASK`?"));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Document {
    /// The materials that have no errors.
    pub materials: Vec<Material>,
    /// How many materials had errors.
    pub failed: usize,
    /// Every error and warning.
    pub diagnostics: Diagnostics,
}

impl Document {
    /// The files of which the resolver said ["not yet"](Resolver#asynchronous-sources). If there are
    /// any, the document has no materials and no other diagnostics: load it again once they have arrived.
    pub fn pending(&self) -> impl Iterator<Item = &Path> {
        self.diagnostics.pending()
    }

    /// The file's one material, or else its errors.
    pub fn into_material(mut self) -> Result<Material, Diagnostics> {
        if self.diagnostics.has_errors() {
            return Err(self.diagnostics);
        }
        if self.materials.len() != 1 {
            let message = format!("the file has {} materials, not one", self.materials.len());
            let error = Diagnostic::error(Code::UnknownName, message);
            let names: Vec<&str> = self.materials.iter().map(Material::name).take(20).collect();
            let help = match names[..] {
                [] => "name a file that defines a material, and not only nodes".to_owned(),
                _ => format!("name one of: {}", names.join(", ")),
            };
            return Err(error.with_help(help).into());
        }
        Ok(self.materials.remove(0))
    }

    /// Adds a material, or the errors of one.
    pub fn push(&mut self, material: Result<Material, Diagnostics>) {
        match material {
            Ok(material) => self.materials.push(material),
            Err(diagnostics) => {
                self.failed += 1;
                self.diagnostics.extend(diagnostics);
            }
        }
    }
}

impl From<Result<Material, Diagnostics>> for Document {
    fn from(material: Result<Material, Diagnostics>) -> Document {
        let mut document = Document::default();
        document.push(material);
        document
    }
}

impl From<Diagnostic> for Document {
    fn from(error: Diagnostic) -> Document {
        Err(error.into()).into()
    }
}

/// Reads the file system, from the current directory.
impl Default for Loader {
    fn default() -> Loader {
        Loader::new(Arc::new(DirectoryResolver::default()))
    }
}

impl Loader {
    /// A loader of the built-in formats.
    pub fn new(resolver: Arc<dyn Resolver>) -> Loader {
        let formats: Vec<(String, Arc<dyn Format>)> = vec![
            (".mglib".into(), Arc::new(crate::packed::load)),
            #[cfg(feature = "native")]
            (".mat.toml".into(), Arc::new(crate::native::load_toml)),
            #[cfg(feature = "native")]
            (".mat.json".into(), Arc::new(crate::native::load_json)),
            #[cfg(feature = "materialx")]
            (".mtlx".into(), Arc::new(crate::materialx::load)),
            #[cfg(feature = "blend")]
            (".blend".into(), Arc::new(crate::blend::load)),
            #[cfg(feature = "gltf")]
            (".gltf".into(), Arc::new(crate::gltf::load)),
            #[cfg(feature = "gltf")]
            (".glb".into(), Arc::new(crate::gltf::load)),
            #[cfg(feature = "usd")]
            (".usd".into(), Arc::new(crate::usd::load)),
            #[cfg(feature = "usd")]
            (".usda".into(), Arc::new(crate::usd::load)),
            #[cfg(feature = "usd")]
            (".usdc".into(), Arc::new(crate::usd::load)),
            #[cfg(feature = "usd")]
            (".usdz".into(), Arc::new(crate::usd::load)),
        ];
        Loader {
            resolver,
            built_in_count: formats.len(),
            formats,
            parents: Arc::default(),
            nodes: Vec::new(),
            libraries: Vec::new(),
            also_searched: Vec::new(),
            #[cfg(feature = "materialx")]
            library_cache: Arc::default(),
            #[cfg(feature = "blend")]
            last_blend_file: Arc::default(),
        }
    }

    /// Reads files whose names end in `.{extension}`, in any letter case, with `format`. It takes
    /// precedence over earlier formats.
    pub fn add_format(&mut self, extension: &str, format: impl Format + 'static) {
        let ending = format!(".{}", extension.trim_start_matches('.').to_lowercase());
        self.formats.push((ending, Arc::new(format)));
        self.parents = Arc::default();
    }

    /// Where it reads files.
    pub fn resolver(&self) -> &Arc<dyn Resolver> {
        &self.resolver
    }

    /// What [`add_library`](Loader::add_library) was given, in its order.
    pub fn libraries(&self) -> &[PathBuf] {
        &self.libraries
    }

    /// The same formats, nodes and libraries, with another resolver.
    pub fn with_resolver(&self, resolver: Arc<dyn Resolver>) -> Loader {
        Loader { resolver, ..self.clone() }
    }

    /// Lets every file use a subgraph as a node; see [`NodeDef::from_subgraph`].
    pub fn add_node(&mut self, node: Arc<NodeDef>) {
        self.nodes.push(node);
        self.parents = Arc::default();
    }

    /// Lets MaterialX documents use the definitions in a folder, at any depth, or in one `.mtlx`
    /// file, without including them.
    ///
    /// A folder is also an entry of MaterialX's search path: an include or an image that is not
    /// found from its document is looked for from there, and the definitions in its subfolder
    /// `libraries` come before its others. To honour `MATERIALX_SEARCH_PATH`, which the loader does
    /// not read, add each entry that [`std::env::split_paths`] gives.
    ///
    /// - A document's own definitions win, then those of earlier libraries. The standard nodes stay
    ///   built in, even if a library holds MaterialX's own copy of them.
    /// - Files are read through the resolver, under its confinement and limits. A folder needs
    ///   [`Resolver::list`].
    /// - Nothing is read until a document lacks a definition. Each file is then parsed once, for this
    ///   loader and its clones, and again if it changes. Hot reload follows the files that are used.
    /// - An absent folder or a broken file is a warning only for a document that still lacks something.
    ///
    /// ```
    /// use matgraph::Loader;
    /// use matgraph::files::MemoryResolver;
    ///
    /// let half = r#"<materialx version="1.39">
    ///   <nodedef name="ND_half" node="half"><output name="out" type="float"/></nodedef>
    ///   <nodegraph name="NG_half" nodedef="ND_half"><output name="out" type="float" value="0.5"/></nodegraph>
    /// </materialx>"#;
    /// let grey = r#"<materialx version="1.39">
    ///   <half name="h" type="float"/><output name="out" type="float" nodename="h"/>
    /// </materialx>"#;
    /// let files = MemoryResolver::default().with("studio/nodes/half.mtlx", half);
    /// let mut loader = Loader::new(std::sync::Arc::new(files));
    /// assert_eq!(loader.load_bytes("grey.mtlx", grey).failed, 1);
    /// loader.add_library("studio");
    /// assert_eq!(loader.load_bytes("grey.mtlx", grey).materials.len(), 1);
    /// ```
    pub fn add_library(&mut self, path: impl Into<PathBuf>) {
        self.libraries.push(path.into());
        self.parents = Arc::default();
        // Clones of the loader do not have this library, so they keep the old cache.
        #[cfg(feature = "materialx")]
        {
            self.library_cache = Arc::default();
        }
    }

    /// Whether a format is registered for the name of this file.
    pub fn recognizes(&self, path: impl AsRef<Path>) -> bool {
        self.format_of(path.as_ref()).is_ok()
    }

    /// Loads every material of a file.
    pub fn load(&self, path: impl AsRef<Path>) -> Document {
        self.open(path.as_ref(), None)
    }

    /// Loads one element of a file: a material by its name, a MaterialX shader or output by its
    /// name path, a key of a native file's `[outputs]`, or `NAME/emission` for a Blender material.
    /// An output becomes an unlit material.
    pub fn load_element(&self, path: impl AsRef<Path>, element: &str) -> Document {
        self.open(path.as_ref(), Some(element))
    }

    /// Loads a file from memory. `path` picks the format, appears in messages, and is what the
    /// file's references are relative to.
    pub fn load_bytes(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Document {
        self.run(&Request::new(self, path.as_ref(), bytes.as_ref(), None, None))
    }

    fn open(&self, path: &Path, element: Option<&str>) -> Document {
        if self.is_pack(path) {
            return self.run(&Request::unread(self, path, element, None));
        }
        match self.format_of(path).and_then(|_| self.read(path)) {
            Ok(bytes) => self.run(&Request::new(self, path, &bytes, element, None)),
            Err(error) => error.into(),
        }
    }

    fn run(&self, request: &Request<'_>) -> Document {
        match self.format_of(request.path()) {
            Ok(format) => self.run_as(format, request),
            Err(error) => error.into(),
        }
    }

    /// Runs a format's reader, checks its result against the limits, and sorts its diagnostics.
    pub(crate) fn run_as(&self, format: &dyn Format, request: &Request<'_>) -> Document {
        let limits = request.limits();
        let mut document = limits
            .check_ceilings()
            .and(check_size(&limits, request.path(), request.bytes()))
            .map_or_else(Document::from, |()| suggest::rationed(|| format.load(request)));
        request.pending().note_all(&document.diagnostics);
        if let Some(waiting) = request.pending().instead_of(&document) {
            return waiting;
        }
        // Many materials may share one graph.
        let mut verdicts = FxHashMap::default();
        for material in std::mem::take(&mut document.materials) {
            let graph = material.graph();
            let verdict = verdicts.entry(Arc::as_ptr(graph)).or_insert_with(|| limits.admit(graph));
            document.push(verdict.clone().map(|()| material).map_err(Into::into));
        }
        // Only the outermost file is linted, since an instance may correct a mistake of its parent.
        // A pack's sources were linted when it was built.
        let is_pack = request.is_unread() || crate::packed::is_pack(request.bytes());
        if request.is_outermost() && !is_pack {
            document.diagnostics.extend(crate::check::lints::lint(&document.materials));
        }
        let diagnostics = std::mem::take(&mut document.diagnostics).into_iter();
        document
            .diagnostics
            .extend(diagnostics.map(|diagnostic| diagnostic.or_in_file(request.path())));
        document.diagnostics.tidy();
        document.diagnostics = abridged(document.diagnostics, request.path());
        document
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        read(self.resolver.as_ref(), path)
    }

    fn format_index(&self, path: &Path) -> Option<usize> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        self.formats.iter().rposition(|(ending, _)| name.ends_with(ending))
    }

    /// The ending by which a built-in format takes a file.
    fn built_in_ending(&self, path: &Path) -> Option<&str> {
        self.formats[..self.built_in_count]
            .get(self.format_index(path)?)
            .map(|(ending, _)| ending.as_str())
    }

    /// A pack is read by ranges, and may be larger than any other file.
    fn is_pack(&self, path: &Path) -> bool {
        self.built_in_ending(path) == Some(".mglib")
    }

    fn has_no_parents(&self, path: &Path) -> bool {
        self.built_in_ending(path).is_some_and(|ending| !ending.starts_with(".mat."))
    }

    fn format_of(&self, path: &Path) -> Result<&dyn Format, Diagnostic> {
        self.format_index(path).map(|index| self.formats[index].1.as_ref()).ok_or_else(|| {
            let known: Vec<&str> = self.formats.iter().map(|(ending, _)| ending.as_str()).collect();
            let message = format!("`{}` is not in a known format", path.display());
            let help = format!("a material's file name ends in one of: {}", known.join(", "));
            Diagnostic::error(Code::UnknownFormat, message).with_help(help).in_file(path)
        })
    }
}

/// Shortens a list of diagnostics that is too long, keeping errors first. Printing each one takes a
/// pass over the file.
fn abridged(diagnostics: Diagnostics, path: &Path) -> Diagnostics {
    if diagnostics.len() <= limits::FAULTS {
        return diagnostics;
    }
    let rest = diagnostics.len() - limits::FAULTS;
    let mut diagnostics = Vec::from_iter(diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity() != Severity::Error);
    diagnostics.truncate(limits::FAULTS);
    let note = Diagnostic::warning(Code::Limit, format!("{rest} more faults are not listed"));
    let mut listed = Diagnostics::default();
    listed
        .extend(diagnostics.into_iter().chain([note.with_help("mend these first").in_file(path)]));
    listed
}

pub(crate) fn read(resolver: &dyn Resolver, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let limits = resolver.limits();
    limits.check_ceilings().map_err(|diagnostic| diagnostic.in_file(path))?;
    let bytes = resolver.read(path).map_err(|error| unopened(resolver, path, &error))?;
    check_size(&limits, path, &bytes).map(|()| bytes)
}

pub(crate) fn unopened(resolver: &dyn Resolver, path: &Path, error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::NotFound => unreadable(path, error).with_other_case(resolver, path),
        _ => unreadable(path, error),
    }
}

fn check_size(limits: &Limits, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let most = limits.file_bytes;
    if bytes.len() as u64 <= most { Ok(()) } else { Err(unreadable(path, &too_large(most))) }
}

fn too_large(most: u64) -> io::Error {
    let message = format!("it is larger than {}", limits::size(most));
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let (code, help) = match error.kind() {
        io::ErrorKind::WouldBlock => return Diagnostic::not_yet(path),
        io::ErrorKind::FileTooLarge => {
            (Code::Limit, "split it into smaller files, or raise the limit `file_bytes`")
        }
        _ => (Code::Unreadable, "check the path and its permissions"),
    };
    let message = format!("cannot read `{}`: {error}", path.display());
    Diagnostic::error(code, message).with_help(help).in_file(path)
}
