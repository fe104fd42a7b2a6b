//! Errors and warnings as data: a code, a cause, a place and a cure.
//!
//! Readers and the compiler collect diagnostics and go on, so that one run lists every mistake in a
//! file. The command prints them, and the editor marks their nodes. Bad input gives a diagnostic,
//! and never a panic.

pub(crate) mod source;
pub(crate) mod suggest;

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{NodeId, Place};

/// Whether a diagnostic stops a material from loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The material still draws.
    Warning,
    /// The material does not load.
    Error,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident $name:literal,)*) => {
        /// The kind of a diagnostic. Codes keep their meaning between releases.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $code,)*
        }

        impl Code {
            /// The code as messages and JSON reports spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$code => $name,)*
                }
            }
        }
    };
}

codes! {
    /// The text is not well formed.
    Syntax "syntax",
    /// A file cannot be read.
    Unreadable "unreadable",
    /// No loader knows the file's extension or version.
    UnknownFormat "unknown-format",
    /// A key that the format does not have.
    UnknownKey "unknown-key",
    /// A kind of node that does not exist.
    UnknownNode "unknown-node",
    /// An input or an output that the node does not have.
    UnknownPort "unknown-port",
    /// A parameter or a switch that the material does not have.
    UnknownParameter "unknown-parameter",
    /// A reference to a name that nothing has.
    UnknownName "unknown-name",
    /// A name that is taken.
    DuplicateName "duplicate-name",
    /// Something required is absent.
    Incomplete "incomplete",
    /// A wire or a value of the wrong type.
    TypeMismatch "type-mismatch",
    /// A value that its port or key does not allow.
    InvalidValue "invalid-value",
    /// Something depends on itself.
    Cycle "cycle",
    /// Input past a stated limit.
    Limit "limit",
    /// An image is absent or cannot be decoded, so its node gives its default.
    MissingImage "missing-image",
    /// A feature that is not honoured.
    Unsupported "unsupported",
    /// The picture differs from what the file describes.
    Approximated "approximated",
    /// A pass's WGSL is not valid.
    Shader "shader",
    /// What a handle named is gone, or is another library's.
    StaleHandle "stale-handle",
    /// A glTF file requires an extension that matgraph lacks. Its materials still load.
    RequiredExtension "required-extension",
    /// The file is valid, but most likely does not say what its author means.
    LikelyMistake "likely-mistake",
    /// A file has not arrived yet. The call can succeed once it has; see [`Diagnostics::pending`].
    Pending "pending",
}

/// One error or warning. `Display` prints it as a compiler does.
///
/// ```
/// use matgraph::files::Source;
/// use matgraph::{Code, Diagnostic};
///
/// let source = Source::new("a.skin", "face.png\ngloss: high");
/// let error = Diagnostic::error(Code::InvalidValue, "`high` is no number").at(source.place(16..20));
/// assert_eq!(error.code().name(), "invalid-value");
/// assert!(error.to_string().contains("--> a.skin:2:8"));
/// ```
#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone)]
struct Details {
    severity: Severity,
    code: Code,
    message: String,
    help: Option<String>,
    place: Option<Place>,
    file: Option<PathBuf>,
    node: Option<NodeId>,
    pending: Option<PathBuf>,
}

/// A line longer than this, as in minified JSON, is shown only around the place.
const CONTEXT_BYTES: usize = 400;

impl Diagnostic {
    /// An error whose cause is `message`.
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Details {
            severity: Severity::Error,
            code,
            message: message.into(),
            help: None,
            place: None,
            file: None,
            node: None,
            pending: None,
        }))
    }

    /// The error for a file or a folder of which the resolver says "not yet".
    #[doc(hidden)]
    pub fn not_yet(path: &Path) -> Diagnostic {
        let message = format!("`{}` has not arrived yet", path.display());
        let mut error = Diagnostic::error(Code::Pending, message);
        error.0.pending = Some(path.to_owned());
        error.with_help("try again once the resolver has it").in_file(path)
    }

    /// A warning whose cause is `message`.
    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).with_severity(Severity::Warning)
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Diagnostic {
        self.0.severity = severity;
        self
    }

    pub(crate) fn with_more_cause(mut self, more: &str) -> Diagnostic {
        self.0.message += more;
        self
    }

    /// Adds the cure.
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help = Some(help.into());
        self
    }

    /// Points at a place, unless the diagnostic has one.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Diagnostic {
        self.0.place = self.0.place.or(place.into());
        self
    }

    /// Names the file, for a diagnostic that has no place in it.
    pub fn in_file(mut self, path: impl Into<PathBuf>) -> Diagnostic {
        self.0.file = Some(path.into());
        self
    }

    /// Names a file, unless the diagnostic has one already.
    #[doc(hidden)]
    pub fn or_in_file(self, path: impl Into<PathBuf>) -> Diagnostic {
        if self.file().is_some() { self } else { self.in_file(path) }
    }

    /// Names the node at fault.
    #[doc(hidden)]
    pub fn on_node(mut self, node: NodeId) -> Diagnostic {
        self.0.node = Some(node);
        self
    }

    /// Offers the candidate that `wrong` most resembles, or else lists a few of them.
    #[doc(hidden)]
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match suggest::help(wrong, known) {
            Some(help) => self.with_help(help),
            None => self,
        }
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The kind of diagnostic.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The cure.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The text at fault.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.place().map(|place| place.source().path()).or(self.0.file.as_deref())
    }

    /// The node at fault.
    pub fn node(&self) -> Option<NodeId> {
        self.0.node
    }

    /// The file that has not arrived, if the code is [`Code::Pending`].
    pub fn pending(&self) -> Option<&Path> {
        self.0.pending.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group =
            Group::with_title(level.primary_title(self.message()).id(self.code().name()));
        let path = self.file().map(Path::to_string_lossy);
        if let Some(place) = self.place() {
            let text = place.source().text();
            let line = place.line_range();
            let marked = place.range();
            let from = text.floor_char_boundary(marked.start.saturating_sub(CONTEXT_BYTES));
            let from = from.max(line.start);
            let to = text.floor_char_boundary(marked.start + CONTEXT_BYTES).min(line.end);
            let shown = text[from..to].trim_end_matches('\r');
            let within = |offset: usize| (offset - from).min(shown.len());
            let underline = AnnotationKind::Primary.span(within(marked.start)..within(marked.end));
            let snippet = Snippet::source(shown).line_start(place.line()).path(path);
            group = group.element(snippet.annotation(underline));
        } else if let Some(path) = path {
            group = group.element(Origin::path(path));
        }
        if let Some(help) = self.help() {
            group = group.element(Level::HELP.message(help));
        }
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// Every diagnostic that one run found.
#[derive(Clone, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds a diagnostic.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// The files that have not arrived. If there are any, the call can be tried again once they have.
    pub fn pending(&self) -> impl Iterator<Item = &Path> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.iter().filter_map(Diagnostic::pending).filter(move |path| seen.insert(*path))
    }

    /// Sorts the diagnostics by file and line, and drops repeats. Of an error and a warning that
    /// say the same, the error stays.
    pub fn tidy(&mut self) {
        fn key(d: &Diagnostic) -> (Option<&Path>, Option<usize>, &str) {
            (d.file(), d.place().map(|place| place.range().start), d.message())
        }
        let is_warning = |d: &Diagnostic| d.severity() == Severity::Warning;
        self.0.sort_by(|a, b| (key(a), is_warning(a)).cmp(&(key(b), is_warning(b))));
        self.0.dedup_by(|a, b| key(a) == key(b));
    }

    /// Keeps the error of a result, and returns its value.
    #[doc(hidden)]
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

// Prints as `Display` does, since `?` in `main` and `unwrap` both print with `Debug`.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
impl std::error::Error for Diagnostics {}
