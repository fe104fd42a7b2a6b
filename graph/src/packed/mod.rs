//! Packed libraries. The graphs are the truth; the cache is the compiler's, and opaque here.

mod container;
mod names;
mod read;
pub mod stored;
mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub(crate) use self::container::is_pack;
pub(crate) use self::names::unique_names;
pub use self::names::{MaterialFile, distinct_paths};
pub use self::write::{PackWriter, store};
use crate::limits::{ARRAY_LENGTH, NESTING, NODES};
use crate::{
    Code, Diagnostic, Diagnostics, Document, Graph, Limits, Material, NodeDef, Request, Resolver,
    Texture,
};

/// An open `.mglib` file. A material is decoded when it is asked for. Clones share the bytes.
///
/// ```
/// use matgraph::packing::Packer;
/// use matgraph::{GraphBuilder, Pack, Value};
///
/// let g = GraphBuilder::new("plastic");
/// g.surface().roughness(g.param("roughness", 0.3));
/// let (bytes, _) = Packer::default().pack(&[("plastic.mat.toml".into(), g.finish()?.into())], None)?;
///
/// let pack = Pack::from_bytes("game.mglib", bytes)?;
/// assert!(pack.names().eq(["plastic"]));
/// assert_eq!(pack.material("plastic")?.get("roughness")?, &Value::Float(0.3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pack(Arc<OpenPack>);

struct OpenPack {
    path: PathBuf,
    bytes: Vec<u8>,
    limits: Limits,
    contents: Range<usize>,
    graphs: Vec<LazyPart<Result<DecodedGraph, Diagnostic>>>,
    materials: Vec<MaterialEntry>,
    images: FxHashMap<SmolStr, LazyPart<Texture>>,
    by_name: OnceLock<FxHashMap<SmolStr, usize>>,
    /// By the address of each graph that is decoded.
    graph_indices: Mutex<FxHashMap<usize, u32>>,
}

struct LazyPart<T> {
    range: Range<usize>,
    decoded: OnceLock<T>,
}

struct DecodedGraph {
    graph: Arc<Graph>,
    as_node: OnceLock<Result<Arc<NodeDef>, Diagnostic>>,
}

struct MaterialEntry {
    /// As [`MaterialFile::distinct_path`].
    file: SmolStr,
    name: SmolStr,
    range: Range<usize>,
}

const UNPOISONED: &str = "nothing panics under the lock";

fn malformed(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this library is malformed: {cause}"))
        .with_help("use a newer matgraph, or pack it again with this one")
}

impl Pack {
    /// Reads a library, and checks that it is whole.
    pub fn load(path: impl AsRef<Path>, resolver: &dyn Resolver) -> Result<Pack, Diagnostic> {
        Pack::open(path.as_ref(), crate::load::read(resolver, path.as_ref())?, resolver.limits())
    }

    /// As [`load`](Pack::load), from memory and within the default limits. `path` appears in messages.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: Vec<u8>) -> Result<Pack, Diagnostic> {
        Pack::open(path.as_ref(), bytes, Limits::default())
    }

    /// What a [`PackWriter`] gave. Its graphs may be as large as any.
    #[doc(hidden)]
    pub fn just_written(bytes: Vec<u8>) -> Result<Pack, Diagnostic> {
        let limits = Limits {
            nodes: NODES,
            nesting: NESTING,
            array_length: ARRAY_LENGTH,
            ..Limits::default()
        };
        Pack::open("the new library".as_ref(), bytes, limits)
    }

    fn open(path: &Path, bytes: Vec<u8>, limits: Limits) -> Result<Pack, Diagnostic> {
        let path = path.to_owned();
        let contents = container::unwrap(&bytes).map_err(|diagnostic| diagnostic.in_file(&path))?.0;
        let stored::Contents { graphs, materials, images } =
            postcard::from_bytes(contents).map_err(|error| malformed(error).in_file(&path))?;
        let range = |part: &[u8]| {
            part.as_ptr().addr() - bytes.as_ptr().addr()
                ..part.as_ptr_range().end.addr() - bytes.as_ptr().addr()
        };
        Ok(Pack(Arc::new(OpenPack {
            contents: range(contents),
            graphs: graphs
                .into_iter()
                .map(|graph| LazyPart { range: range(graph), decoded: OnceLock::new() })
                .collect(),
            materials: materials
                .into_iter()
                .map(|(file, name, body)| MaterialEntry {
                    file: file.into(),
                    name: name.into(),
                    range: range(body),
                })
                .collect(),
            images: images
                .into_iter()
                .map(|(name, file)| {
                    (name.into(), LazyPart { range: range(file), decoded: OnceLock::new() })
                })
                .collect(),
            by_name: OnceLock::new(),
            graph_indices: Mutex::default(),
            path,
            bytes,
            limits,
        })))
    }

    /// The name of each material. Where several had one name, theirs are `relative/path#name`.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.materials.iter().map(|entry| entry.name.as_str())
    }

    /// A material, by its name here or by `relative/path#name`. The path may start with the folders
    /// that were packed.
    pub fn material(&self, name: &str) -> Result<Material, Diagnostics> {
        let found = self.position(name).ok_or_else(|| {
            let alike: Vec<&str> = self
                .names()
                .filter(|full| full.strip_suffix(name).is_some_and(|file| file.ends_with('#')))
                .take(20)
                .collect();
            match alike[..] {
                [] => Diagnostic::error(
                    Code::UnknownName,
                    format!("the library has no material `{name}`"),
                )
                .suggest(name, self.names()),
                _ => Diagnostic::error(
                    Code::UnknownName,
                    format!("several materials are called `{name}`"),
                )
                .with_help(format!("name one of: {}", alike.join(", "))),
            }
        });
        self.decode(found.map_err(|diagnostic| diagnostic.in_file(&self.0.path))?)
    }

    /// Every material, in the order of the names.
    pub fn materials(&self) -> impl Iterator<Item = Result<Material, Diagnostics>> {
        (0..self.0.materials.len()).map(|index| self.decode(index))
    }

    fn decode(&self, index: usize) -> Result<Material, Diagnostics> {
        self.read_material(&self.0.materials[index])
            .map_err(|diagnostic| diagnostic.in_file(&self.0.path).into())
    }

    #[doc(hidden)]
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    #[doc(hidden)]
    pub fn contents(&self) -> &[u8] {
        &self.0.bytes[self.0.contents.clone()]
    }

    #[doc(hidden)]
    pub fn cache(&self) -> &[u8] {
        // It holds WGSL, which nothing checks against the graphs.
        if self.0.limits.allows_wgsl { &self.0.bytes[self.0.contents.end..] } else { &[] }
    }

    /// The bytes of a file with the same contents.
    #[doc(hidden)]
    pub fn with_cache(&self, cache: &[u8], limits: Limits) -> Result<Vec<u8>, Diagnostic> {
        let bytes = container::wrap(self.contents(), cache);
        let most = limits.file_bytes.min(u32::MAX.into());
        if bytes.len() as u64 <= most {
            return Ok(bytes);
        }
        let message = format!("the library is larger than {}", crate::limits::size(most));
        Err(Diagnostic::error(Code::Limit, message)
            .with_help("split it into several libraries, or raise the limit `file_bytes`"))
    }

    /// The KTX2 file of this name.
    #[doc(hidden)]
    pub fn image(&self, name: &str) -> Option<Texture> {
        let image = self.0.images.get(name)?;
        Some(
            image
                .decoded
                .get_or_init(|| Texture::embedded(name, self.0.bytes[image.range.clone()].to_vec()))
                .clone(),
        )
    }

    /// Which of the pack's graphs this is.
    #[doc(hidden)]
    pub fn index_of(&self, graph: &Arc<Graph>) -> Option<u32> {
        self.0.graph_indices.lock().expect(UNPOISONED).get(&Arc::as_ptr(graph).addr()).copied()
    }

    #[doc(hidden)]
    pub fn has_clones(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// An element is a material, `material/output`, or an output that only one material has.
pub(crate) fn load(request: &Request<'_>) -> Document {
    let pack = match Pack::open(request.path(), request.bytes().to_vec(), request.limits()) {
        Ok(pack) => pack,
        Err(error) => return error.into(),
    };
    let mut document = Document::default();
    let Some(element) = request.element() else {
        for material in pack.materials() {
            document.push(material);
        }
        return document;
    };
    let as_output = |material: &Material| {
        let output = element
            .strip_prefix(material.name())
            .and_then(|rest| rest.strip_prefix('/'))
            .unwrap_or(element);
        material.graph().outputs().any(|entry| entry.0 == output).then(|| material.showing(output))
    };
    let found = pack.material(element).or_else(|absence| {
        let outputs: Vec<_> =
            pack.materials().flatten().filter_map(|material| as_output(&material)).collect();
        <[_; 1]>::try_from(outputs).map_or(Err(absence), |[only]| only)
    });
    found.into()
}
