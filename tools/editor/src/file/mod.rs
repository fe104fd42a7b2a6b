//! Files that are open: their text, its history, and the way to and from the disk.
//!
//! A material of any format is edited as the text of a `.mat.toml` file.

mod history;
mod json;
mod materialx;
mod overlay;
mod paths;
mod recovery;
#[cfg(target_arch = "wasm32")]
mod unsaved;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use matgraph::{Code, Diagnostic, Diagnostics, Document, Loader};

use self::history::History;
pub use self::overlay::{Overlay, Stamps};
pub use self::paths::{file_name, normal};
pub use self::recovery::has_recovery;
use crate::platform::disk::{is_read_only, replace};

const BYTE_ORDER_MARK: char = '\u{feff}';
const NEW_MATERIAL: &str = "format = 1\n\n[parameters]\n\n[nodes]\n\n[surface]\n";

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
    /// Counts the times that the text was taken from the disk again.
    pub reloads: u64,
    /// Reads files as they are on disk.
    loader: Loader,
    /// Whether the text stands in for a file that could not be read.
    has_failed: bool,
    text: String,
    /// The text that stands for the file on disk.
    saved: String,
    /// The file as it was read, unless it is binary.
    original: String,
    base: materialx::Base,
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
    pub fn open(path: &Path, format: Format, element: Option<&str>, loader: &Loader) -> Buffer {
        let mut buffer = Buffer::unread(path, format, element, loader);
        buffer.has_failed = !buffer.read();
        buffer.text = buffer.saved.clone();
        buffer.recover();
        buffer
    }

    /// A material's file as it is saved, only to be read.
    pub fn on_disk(path: &Path, loader: &Loader) -> Buffer {
        let mut buffer = Buffer::unread(path, Format::of(path), None, loader);
        buffer.has_failed = !buffer.read();
        Buffer { text: buffer.saved.clone(), ..buffer }
    }

    fn unread(path: &Path, format: Format, element: Option<&str>, loader: &Loader) -> Buffer {
        Buffer {
            path: normal(path),
            format,
            element: element.map(str::to_owned),
            elements: Vec::new(),
            import_faults: Diagnostics::default(),
            has_conflict: false,
            is_recovered: false,
            revision: 0,
            loader: loader.clone(),
            has_failed: false,
            text: String::new(),
            saved: String::new(),
            original: String::new(),
            base: Default::default(),
            reloads: 0,
            version: None,
            history: History::default(),
            backed_up: 0,
        }
    }

    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// Learns what is on disk, and leaves the text alone. Gives whether the file could be read.
    fn read(&mut self) -> bool {
        self.version = self.loader.resolver().version(&self.path);
        self.import_faults = Diagnostics::default();
        let imported = self.import().map_err(|faults| self.import_faults = faults);
        let is_read = imported.is_ok();
        self.saved = imported.unwrap_or_default();
        is_read
    }

    fn import(&mut self) -> Result<String, Diagnostics> {
        if self.format != Format::Foreign {
            let bytes = match self.loader.resolver().read(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Ok(if self.format == Format::Text { "" } else { NEW_MATERIAL }.into());
                }
                read => read.map_err(|error| self.unreadable(error))?,
            };
            self.original = String::from_utf8(bytes).map_err(|error| self.unreadable(error))?;
        }
        let plain = self.original.trim_start_matches(BYTE_ORDER_MARK);
        match self.format {
            Format::Toml | Format::Text => Ok(plain.replace("\r\n", "\n")),
            Format::Json => json::to_toml(plain).ok_or_else(|| {
                let mut faults = self.loader().load(&self.path).diagnostics;
                if !faults.has_errors() {
                    faults.push(self.unreadable("it has a value that TOML cannot hold"));
                }
                faults
            }),
            Format::MaterialX | Format::Foreign => self.import_element(),
        }
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Diagnostic {
        let message = format!("cannot read `{}`: {cause}", self.path.display());
        Diagnostic::error(Code::Unreadable, message)
            .with_help("check the path and its permissions, and that the file is UTF-8 text")
    }

    /// Reads one material of a file that may hold several.
    fn import_element(&mut self) -> Result<String, Diagnostics> {
        let Document { materials, mut diagnostics, .. } = self.loader().load(&self.path);
        self.elements = materials.iter().map(|material| material.name().to_owned()).collect();
        let Some(index) = self.element_index() else {
            let wanted = self.element.as_deref().unwrap_or("that loads");
            let absent = format!("`{}` has no material {wanted}", file_name(&self.path));
            let fault = Diagnostic::error(Code::Incomplete, absent);
            diagnostics.push(fault.with_help("mend the file, or open another"));
            return Err(diagnostics);
        };
        self.element = Some(self.elements[index].clone());
        self.import_faults = diagnostics;
        if self.format != Format::MaterialX {
            return Ok(materials[index].to_toml(&self.path));
        }
        let xml = self.original.trim_start_matches(BYTE_ORDER_MARK).to_owned();
        self.base = materialx::Base { xml, index: Some(index) };
        Ok(materialx::with_positions(&materials[index], &self.path, &self.base.xml))
    }

    fn element_index(&self) -> Option<usize> {
        self.elements.iter().position(|name| self.element.as_ref().is_none_or(|own| own == name))
    }

    /// Whether the text is what a save would write, so that other files can read it unsaved.
    pub fn is_verbatim(&self) -> bool {
        match self.format {
            Format::Toml => true,
            // A material is open as text only to be mended, and is followed once it is saved.
            Format::Text => !self.loader().recognizes(&self.path),
            Format::Json | Format::MaterialX | Format::Foreign => false,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the file could not be made into text to edit.
    pub fn has_failed(&self) -> bool {
        self.has_failed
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

    pub fn can_undo(&self) -> bool {
        self.history.can_undo()
    }

    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    pub fn undo(&mut self) {
        self.revision += u64::from(self.history.undo(&mut self.text));
    }

    pub fn redo(&mut self) {
        self.revision += u64::from(self.history.redo(&mut self.text));
    }

    /// Takes the text from the disk, as a step that can be undone.
    pub fn revert(&mut self) {
        self.has_failed = !self.read();
        self.reloads += 1;
        self.seal();
        self.edit(self.saved.clone());
        self.seal();
        (self.has_conflict, self.is_recovered, self.revision) = (false, false, self.revision + 1);
    }

    /// Keeps the edits, so that the next save replaces what is on disk.
    pub fn prevail(&mut self) {
        self.read();
        self.has_failed = false;
        self.has_conflict = false;
        self.is_recovered = false;
        self.revision += 1;
    }

    /// Follows a file that has changed on disk, unless that would lose edits.
    pub fn poll(&mut self) {
        let version = self.loader.resolver().version(&self.path);
        match version {
            _ if version == self.version => {}
            // What is only here now is unsaved work.
            None => (self.version, self.saved) = (None, String::new()),
            Some(_) if self.is_modified() => {
                let mut fresh =
                    Buffer::unread(&self.path, self.format, self.element.as_deref(), &self.loader);
                self.has_conflict =
                    !fresh.read() || fresh.saved != self.saved && fresh.saved != self.text;
                self.version = version;
                if !self.has_conflict {
                    self.has_failed = !self.read();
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
        let (text, base) = self.export(rewrite)?;
        replace(&self.path, text.as_bytes()).map_err(Obstacle::Failed)?;
        (self.original, self.saved) = (text, self.text.clone());
        self.version = self.loader.resolver().version(&self.path);
        self.import_faults = Diagnostics::default();
        if let Some(base) = base {
            self.base = base;
            self.follow_renaming();
        }
        self.discard_recovery();
        Ok(())
    }

    /// A save may give its material another name in the file, or add it at the end.
    fn follow_renaming(&mut self) {
        let index = self.element_index();
        let written = self.loader().load_bytes(&self.path, &self.original);
        self.elements = written.materials.iter().map(|material| material.name().into()).collect();
        self.import_faults = written.diagnostics;
        let index = self.element_index().or(index).or(self.elements.len().checked_sub(1));
        self.element = index.and_then(|index| self.elements.get(index)).cloned();
    }

    /// Becomes another file, with `text`. A file of that name is replaced.
    pub fn save_as(&mut self, path: &Path, text: String) -> Result<(), Obstacle> {
        let mut other = Buffer::unread(path, Format::of(path), None, &self.loader);
        other.version = self.loader.resolver().version(&other.path);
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

    fn export(&self, rewrite: Rewrite) -> Result<(String, Option<materialx::Base>), Obstacle> {
        let mut base = None;
        let plain = self.original.trim_start_matches(BYTE_ORDER_MARK);
        let text = match self.format {
            Format::Toml | Format::Text if plain.contains("\r\n") => {
                self.text.replace('\n', "\r\n")
            }
            Format::Toml | Format::Text => self.text.clone(),
            Format::Json => json::updated(plain, &self.text).map_err(Obstacle::NeedsName)?,
            Format::MaterialX => {
                let (text, next) = materialx::updated(self, plain, rewrite)?;
                base = Some(next);
                text
            }
            Format::Foreign => {
                return Err(Obstacle::NeedsName(
                    "Materials are saved as .mat.toml, .mat.json or .mtlx.".into(),
                ));
            }
        };
        Ok((self.original[..self.original.len() - plain.len()].to_owned() + &text, base))
    }
}

#[cfg(test)]
mod tests;
