//! Hand-written WGSL, held as text with the files that it includes.
//!
//! This folder reads only as much of the code as a graph needs: its directives, and the signatures
//! that give custom nodes their ports. `codegen` applies the directives and validates the code.
//! Both use the one lexer in `lexer.rs`.

mod lexer;
mod lines;
pub(crate) mod signature;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::lexer::{Token, TokenKind, code_tokens, tokens};
pub use self::lines::{Content, Directive, Line, check_comments, lines};
use crate::limits::nesting_error;
use crate::load::{self, paths};
use crate::{Diagnostic, Diagnostics, Resolver, Source};

/// A WGSL file, and every file that its `#include` lines name.
///
/// ```
/// use matgraph::files::MemoryResolver;
/// use matgraph::{Loader, Script};
///
/// let files = MemoryResolver::default()
///     .with("glow.wgsl", "#include \"common.wgsl\"\nfn glow(heat: f32) -> f32 { return heat * GAIN; }")
///     .with("common.wgsl", "const GAIN = 4.0;");
/// let script = Script::load("glow.wgsl", &files)?;
/// assert_eq!(script.paths().count(), 2);
/// assert_eq!(Loader::default().custom_node(&script, "glow")?.ports()[0].name(), "heat");
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct Script {
    /// The script's own file, and then its includes.
    files: Arc<[Source]>,
    /// Where each `#include` led when the files were read. A symbolic link can make that differ from
    /// what the paths' text says.
    includes: Arc<[Include]>,
    /// Whether a resolver gave the files, so that a saved material can refer to them by their paths.
    pub(crate) has_files: bool,
}

#[derive(Debug)]
struct Include {
    /// The including file, and the bytes of the line in it.
    from: usize,
    line: Range<usize>,
    name: String,
    path: PathBuf,
}

/// Includes under this folder are matgraph's own, and no files.
pub const BUILT_IN_FOLDER: &str = "matgraph/";

impl Script {
    /// Code that includes no files of the host's. `name` is what messages call it.
    pub fn new(name: &str, text: &str) -> Script {
        let file = code(name.as_ref(), text.trim_start_matches('\u{feff}'));
        Script { files: [file].into(), includes: Arc::default(), has_files: false }
    }

    /// Reads a file and its includes, whose paths are relative to the file that names them.
    pub fn load(path: impl AsRef<Path>, resolver: &dyn Resolver) -> Result<Script, Diagnostics> {
        let read = |path: &Path| {
            load::request::text(path, &load::read(resolver, path)?)
                .map(|file| code(path, file.text()))
        };
        let mut files = vec![read(&resolver.normalize(path.as_ref()))?];
        let mut includes = Vec::new();
        let mut depths = vec![0];
        let mut faults = Diagnostics::default();
        let (mut next, most) = (0, resolver.limits().nesting);
        while let Some(file) = files.get(next).cloned() {
            for line in lines(&file) {
                let name = line.directive().and_then(Directive::included_name);
                let Some(name) = name.filter(|name| !name.starts_with(BUILT_IN_FOLDER)) else {
                    continue;
                };
                let path = paths::locate(resolver, file.path(), name);
                includes.push(Include {
                    from: next,
                    line: line.range.clone(),
                    name: name.into(),
                    path: path.clone(),
                });
                if files.iter().all(|known| known.path() != path) {
                    let found = if depths[next] < most {
                        read(&path)
                    } else {
                        Err(nesting_error("includes", most))
                    };
                    let place = file.place(line.range.clone());
                    files.extend(faults.keep(found.map_err(|error| error.at(place))));
                    depths.resize(files.len(), depths[next] + 1);
                }
            }
            next += 1;
        }
        let script = Script { files: files.into(), includes: includes.into(), has_files: true };
        if faults.is_empty() { Ok(script) } else { Err(faults) }
    }

    /// The file itself.
    pub fn source(&self) -> &Source {
        &self.files[0]
    }

    /// The file itself, then its includes.
    #[doc(hidden)]
    pub fn sources(&self) -> &[Source] {
        &self.files
    }

    /// A script from its own file and then its includes. Returns `None` if the list is empty.
    #[doc(hidden)]
    pub fn from_sources(files: Vec<Source>) -> Option<Script> {
        (!files.is_empty()).then(|| Script {
            files: files.into(),
            includes: Arc::default(),
            has_files: false,
        })
    }

    /// The paths of the file and its includes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(Source::path)
    }

    /// Each file's path from the first one's folder, and its text, for [`from_sources`](Self::from_sources)
    /// on any machine. If an include would then lead elsewhere, the files get numbers for names.
    pub(crate) fn relocatable(&self) -> Vec<(String, String)> {
        let relocated = |path: &Path| paths::reference_by_text(self.source().path(), path);
        let holds = |own: &Include| {
            let from = relocated(self.files[own.from].path());
            paths::beside(from.as_ref(), &own.name) == Path::new(&relocated(&own.path))
        };
        let files = self.files.iter().map(|file| (relocated(file.path()), file.text().to_owned()));
        let mut files: Vec<_> = files.collect();
        if self.includes.iter().all(holds) {
            return files;
        }
        for (number, (path, _)) in files.iter_mut().enumerate() {
            *path = format!("{number}.wgsl");
        }
        // Later lines go first, so that the earlier ones stay where they are.
        for Include { from, line, name, path } in self.includes.iter().rev() {
            let number = self.paths().position(|own| own == path).expect("each include is read");
            let text = &mut files[*from].1;
            let renamed =
                text[line.clone()].replace(&format!("\"{name}\""), &format!("\"{number}.wgsl\""));
            text.replace_range(line.clone(), &renamed);
        }
        files
    }

    /// The file that `from` includes as `name`.
    #[doc(hidden)]
    pub fn include(&self, from: &Source, name: &str) -> Result<&Source, Diagnostic> {
        let is_it = |own: &&Include| own.name == name && self.files[own.from].path() == from.path();
        let known = self.includes.iter().find(is_it);
        let path = known.map_or_else(|| paths::beside(from.path(), name), |own| own.path.clone());
        self.files.iter().find(|file| file.path() == path).ok_or_else(|| {
            Diagnostic::error(crate::Code::UnknownName, format!("there is no include `{name}`"))
                .with_help("code that includes files must come from `Script::load`")
        })
    }
}

/// Makes the source of a file of WGSL, in which a lone carriage return also ends a line.
pub(crate) fn code(path: &Path, text: &str) -> Source {
    Source::new(path, text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Scripts are equal when their texts are.
impl PartialEq for Script {
    fn eq(&self, other: &Script) -> bool {
        Arc::ptr_eq(&self.files, &other.files)
            || self.files.iter().map(Source::text).eq(other.files.iter().map(Source::text))
    }
}

impl Eq for Script {}
