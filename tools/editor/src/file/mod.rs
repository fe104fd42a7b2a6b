//! Files that are open: their text, its history, and the way to and from the disk.
//!
//! A material of any format is edited as the text of a `.mat.toml` file.

mod history;
mod json;
mod materialx;
mod overlay;
mod recovery;

use std::path::{Component, Path, PathBuf};

use matgraph::files::{DirectoryResolver, Resolver, write_atomically};
use matgraph::{Code, Diagnostic, Diagnostics, Loader};

use self::history::History;
pub use self::overlay::{Overlay, Stamps};

const BYTE_ORDER_MARK: char = '\u{feff}';
pub const NEW_MATERIAL: &str = "format = 1\n\n[parameters]\n\n[nodes]\n\n[surface]\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Toml,
    Json,
    MaterialX,
    /// glTF or a pack, which cannot be written.
    Foreign,
    /// Any file, as its own text.
    Text,
}

pub struct Buffer {
    pub path: PathBuf,
    pub format: Format,
    /// Which of the file's materials it holds, and the names of all. Native files have neither.
    pub element: Option<String>,
    pub elements: Vec<String>,
    /// What reading a file of another format said.
    pub import_faults: Diagnostics,
    /// Whether the file has changed on disk while there were unsaved edits.
    pub has_conflict: bool,
    /// Whether the text came from a recovery file.
    pub is_recovered: bool,
    /// Counts the changes of the text.
    pub revision: u64,
    text: String,
    /// The text that stands for the file on disk.
    saved: String,
    /// The file as it was read, unless it is binary.
    original: String,
    version: Option<u64>,
    history: History,
    backed_up: u64,
}

/// Why a file is not written.
pub enum Obstacle {
    /// It takes another name or format.
    NeedsName(String),
    /// Writing would drop what only the MaterialX text has.
    Lossy,
    Failed(String),
}

/// What a save may do to a MaterialX file.
#[derive(Clone, Copy, PartialEq)]
pub enum Rewrite {
    Forbidden,
    Allowed,
}

impl Format {
    pub fn of(path: &Path) -> Format {
        let name = file_name(path).to_lowercase();
        let endings = [
            (".mat.toml", Format::Toml),
            (".mat.json", Format::Json),
            (".mtlx", Format::MaterialX),
        ];
        endings
            .iter()
            .find(|entry| name.ends_with(entry.0))
            .map_or(Format::Foreign, |entry| entry.1)
    }
}

impl Buffer {
    /// A native file that does not exist starts as a plain surface.
    pub fn open(path: &Path, format: Format, element: Option<&str>) -> Buffer {
        let mut buffer = Buffer::unread(path, format, element);
        buffer.read();
        buffer.text = buffer.saved.clone();
        buffer.recover();
        buffer
    }

    fn unread(path: &Path, format: Format, element: Option<&str>) -> Buffer {
        let (elements, import_faults, text, saved, original, history) = Default::default();
        Buffer {
            path: normal(path),
            format,
            element: element.map(str::to_owned),
            elements,
            import_faults,
            has_conflict: false,
            is_recovered: false,
            revision: 0,
            text,
            saved,
            original,
            version: None,
            history,
            backed_up: 0,
        }
    }

    fn read(&mut self) {
        self.version = DirectoryResolver::default().version(&self.path);
        self.import_faults = Diagnostics::default();
        match self.import() {
            Ok(text) => self.saved = text,
            Err(faults) => (self.saved, self.import_faults) = (String::new(), faults),
        }
    }

    fn import(&mut self) -> Result<String, Diagnostics> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Diagnostic::error(
                Code::Unreadable,
                format!("cannot read `{}`: {cause}", self.path.display()),
            )
            .with_help("check the path and its permissions, and that the file is UTF-8 text")
        };
        match self.format {
            Format::Text if !self.path.exists() => return Ok(String::new()),
            Format::Toml | Format::Json | Format::MaterialX if !self.path.exists() => {
                return Ok(NEW_MATERIAL.into());
            }
            Format::Foreign => {}
            _ => {
                let bytes = DirectoryResolver::default()
                    .read(&self.path)
                    .map_err(|error| unreadable(&error))?;
                self.original = String::from_utf8(bytes).map_err(|error| unreadable(&error))?;
            }
        }
        let plain = self.original.trim_start_matches(BYTE_ORDER_MARK);
        match self.format {
            Format::Toml | Format::Text => Ok(plain.replace("\r\n", "\n")),
            Format::Json => {
                json::to_toml(plain).ok_or_else(|| Loader::default().load(&self.path).diagnostics)
            }
            Format::MaterialX | Format::Foreign => {
                let document = Loader::default().load(&self.path);
                self.elements =
                    document.materials.iter().map(|material| material.name().to_owned()).collect();
                let wanted =
                    |name: &str| self.element.as_deref().is_none_or(|element| element == name);
                let Some(material) =
                    document.materials.iter().find(|material| wanted(material.name()))
                else {
                    let mut faults = document.diagnostics;
                    let absent = format!(
                        "`{}` has no material {}",
                        file_name(&self.path),
                        self.element.as_deref().unwrap_or("that loads")
                    );
                    faults.push(
                        Diagnostic::error(Code::Incomplete, absent)
                            .with_help("mend the file, or open another"),
                    );
                    return Err(faults);
                };
                (self.element, self.import_faults) =
                    (Some(material.name().to_owned()), document.diagnostics);
                Ok(material.to_toml(&self.path))
            }
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the file could not be made into text to edit.
    pub fn has_failed(&self) -> bool {
        self.saved.is_empty() && self.import_faults.has_errors()
    }

    pub fn is_modified(&self) -> bool {
        self.text != self.saved
    }

    /// Joins the last step of the history, unless that is sealed.
    pub fn edit(&mut self, text: String) {
        if text != self.text {
            self.history.record(&self.text, &text);
            (self.text, self.revision) = (text, self.revision + 1);
        }
    }

    pub fn seal(&mut self) {
        self.history.seal();
    }

    pub fn can_undo_and_redo(&self) -> [bool; 2] {
        self.history.has_steps()
    }

    pub fn undo(&mut self) {
        self.revision += u64::from(self.history.undo(&mut self.text));
    }

    pub fn redo(&mut self) {
        self.revision += u64::from(self.history.redo(&mut self.text));
    }

    /// Takes the text from the disk, as a step that can be undone.
    pub fn revert(&mut self) {
        self.read();
        self.seal();
        self.edit(self.saved.clone());
        self.seal();
        (self.has_conflict, self.is_recovered, self.revision) = (false, false, self.revision + 1);
    }

    /// Keeps the edits, so that the next save replaces what is on disk.
    pub fn prevail(&mut self) {
        self.read();
        self.has_conflict = false;
    }

    /// Follows a file that has changed on disk, unless that would lose edits.
    pub fn poll(&mut self) {
        let version = DirectoryResolver::default().version(&self.path);
        match version {
            _ if version == self.version => {}
            // What is only here now is unsaved work.
            None => (self.version, self.saved) = (None, String::new()),
            Some(_) if self.is_modified() => {
                let mut fresh = Buffer::unread(&self.path, self.format, self.element.as_deref());
                fresh.read();
                match fresh.saved == self.saved || fresh.saved == self.text {
                    true => self.prevail(),
                    false => (self.version, self.has_conflict) = (version, true),
                }
            }
            Some(_) => self.revert(),
        }
    }

    pub fn save(&mut self, rewrite: Rewrite) -> Result<(), Obstacle> {
        self.poll();
        let name = file_name(&self.path);
        if self.has_conflict {
            return Err(Obstacle::Failed(format!(
                "`{name}` has changed on disk; reload it, or keep your edits"
            )));
        }
        if self.format != Format::Foreign && self.version.is_some() && !self.is_modified() {
            return Ok(());
        }
        if self.has_failed() {
            return Err(Obstacle::Failed(format!(
                "`{name}` could not be read, so it is left alone"
            )));
        }
        if is_read_only(&self.path) {
            return Err(Obstacle::NeedsName(format!("`{name}` is read-only.")));
        }
        let text = self.export(rewrite)?;
        replace(&self.path, text.as_bytes()).map_err(Obstacle::Failed)?;
        (self.original, self.saved) = (text, self.text.clone());
        self.version = DirectoryResolver::default().version(&self.path);
        self.discard_recovery();
        Ok(())
    }

    /// Becomes another file, with `text`. A file of that name is replaced.
    pub fn save_as(&mut self, path: &Path, text: String) -> Result<(), Obstacle> {
        let mut other = Buffer::unread(path, Format::of(path), None);
        other.version = DirectoryResolver::default().version(&other.path);
        other.text = text;
        if other.format == self.format && self.format != Format::MaterialX {
            other.original = self.original.clone();
        }
        other.save(Rewrite::Allowed)?;
        if other.text == self.text {
            other.history = std::mem::take(&mut self.history);
        }
        self.discard_recovery();
        *self = Buffer { revision: self.revision + 1, ..other };
        Ok(())
    }

    fn export(&self, rewrite: Rewrite) -> Result<String, Obstacle> {
        let plain = self.original.trim_start_matches(BYTE_ORDER_MARK);
        let text = match self.format {
            Format::Toml | Format::Text if plain.contains("\r\n") => {
                self.text.replace('\n', "\r\n")
            }
            Format::Toml | Format::Text => self.text.clone(),
            Format::Json => json::updated(plain, &self.text).map_err(Obstacle::NeedsName)?,
            Format::MaterialX => materialx::updated(self, plain, rewrite)?,
            Format::Foreign => {
                return Err(Obstacle::NeedsName(
                    "Materials are saved as .mat.toml, .mat.json or .mtlx.".into(),
                ));
            }
        };
        Ok(self.original[..self.original.len() - plain.len()].to_owned() + &text)
    }
}

/// Writes in one step, through a link, and keeps the permissions.
fn replace(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions = path.metadata().map(|metadata| metadata.permissions());
    write_atomically(&path, bytes).map_err(|fault| fault.message().to_owned())?;
    // A file system without permissions has none to keep.
    drop(permissions.and_then(|permissions| std::fs::set_permissions(&path, permissions)));
    Ok(())
}

pub fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Absolute and without `..`, as the loader names the files that one refers to.
pub fn normal(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    absolute.components().fold(PathBuf::new(), |mut normal, component| {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
        normal
    })
}
