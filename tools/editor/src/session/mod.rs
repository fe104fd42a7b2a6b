//! An open material: its text, and all that is read from that.

mod pacing;
mod scopes;
mod settings;
mod sketch;
mod stale;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use egui::Pos2;
use matgraph::files::Draft;
use matgraph::graph::{NodeDef, NodeId};
use matgraph::{Diagnostic, Graph, Loader, Material, Severity};
use toml_edit::{Document, Item};

use self::pacing::Stage;
pub use self::settings::Settings;
use self::sketch::Sketch;
pub use self::stale::OVERRIDES;
use crate::file::{Buffer, Format, Overlay, Stamps};
use crate::sheet::shape::Shape;
use crate::sheet::{Look, Refusal, Sheet, clipboard};

/// The blocks of all files share one store of thumbnails.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// A block, by its subgraph and its key.
type Address = (Option<String>, String);

pub struct Session {
    pub buffer: Buffer,
    pub draft: Draft,
    /// The material, or the last one that had no errors.
    pub material: Option<Material>,
    /// An instance has none, nor has text that is not well formed.
    pub sheet: Option<Sheet>,
    /// By block.
    pub shapes: Vec<Shape>,
    /// The subgraphs that have been entered, outermost first.
    pub trail: Vec<String>,
    /// Counts the times that the text was read.
    pub readings: u64,
    pub sketch: Sketch,
    /// The id of the block that the preview shows in place of the material.
    pub previewed: Option<u64>,
    /// The names that an instance overrides, and that its parent lacks.
    pub stale: Vec<String>,
    /// The node that was selected when a subgraph was last entered, by its kind.
    entered_by: HashMap<String, NodeId>,
    /// The subgraph that was entered from another file, and its callers there.
    outer_scope: Option<String>,
    outer_callers: Vec<(Graph, NodeId)>,
    read_reloads: u64,
    document: Option<Document<String>>,
    overlay: Overlay,
    stamps: Arc<Stamps>,
    read_revision: u64,
    /// Whether the edit that is being made leaves its reading to later frames.
    is_paced: bool,
    stage: Option<Stage>,
    looks: HashMap<Address, Look>,
    /// The positions of blocks that the file has none for.
    arranged: HashMap<Address, Pos2>,
}

/// Whether an edit may leave the file with more errors than it had.
#[derive(Clone, Copy, PartialEq)]
pub enum Errors {
    Refused,
    Allowed,
}

/// What an edit of a sheet may need besides.
pub struct Surroundings<'s> {
    pub root: &'s mut Item,
    pub file: &'s Path,
    pub loader: &'s Loader,
}

struct Reading {
    draft: Draft,
    stamps: Arc<Stamps>,
}

impl Session {
    pub fn open(path: &Path, element: Option<&str>, overlay: &Overlay) -> Session {
        let mut session = Session {
            buffer: Buffer::open(path, Format::of(path), element, overlay.loader()),
            draft: Draft::default(),
            material: None,
            sheet: None,
            shapes: Vec::new(),
            trail: Vec::new(),
            readings: 0,
            sketch: Sketch::default(),
            previewed: None,
            stale: Vec::new(),
            entered_by: HashMap::new(),
            outer_scope: None,
            outer_callers: Vec::new(),
            read_reloads: 0,
            document: None,
            overlay: overlay.clone(),
            stamps: overlay.stamps(),
            read_revision: 0,
            is_paced: false,
            stage: None,
            looks: HashMap::new(),
            arranged: HashMap::new(),
        };
        session.read();
        session
    }

    /// Reads the text again if it has changed, unless that is spread over frames.
    pub fn catch_up(&mut self) {
        if self.read_revision != self.buffer.revision && !self.is_reading() {
            self.read();
        }
    }

    /// Reads the text again if a file that it refers to has changed.
    pub fn follow_files(&mut self) {
        if !self.stamps.take_changed().is_empty() {
            self.read();
        }
    }

    /// The parents, scripts and images that it refers to.
    pub fn used_files(&self) -> Vec<PathBuf> {
        self.stamps.paths()
    }

    pub fn root(&self) -> Option<&Item> {
        self.document.as_ref().map(Document::as_item)
    }

    pub fn is_instance(&self) -> bool {
        self.root().is_some_and(|root| root.get("parent").is_some())
    }

    pub fn is_sound(&self) -> bool {
        let document = &self.draft.document;
        !document.materials.is_empty()
            || !self.stale.is_empty()
            || self.holds_only_functions() && !document.diagnostics.has_errors()
    }

    /// The graph that the sheet shows.
    pub fn graph(&self) -> Option<&Graph> {
        self.graph_at(self.trail.len())
    }

    /// The graph that shows after so many steps of the trail.
    fn graph_at(&self, depth: usize) -> Option<&Graph> {
        match self.trail[..depth].last() {
            Some(scope) => self.draft.subgraphs.iter().find(|graph| graph.name() == scope),
            None => self.draft.graph.as_ref(),
        }
    }

    /// The file's own kinds of node that the sheet can use.
    pub fn own_kinds(&self) -> impl Iterator<Item = &(String, Arc<NodeDef>)> {
        self.draft.kinds.iter().filter(|kind| !self.trail.contains(&kind.0))
    }

    pub fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        let own = self.draft.document.diagnostics.iter().filter(|_| !self.buffer.has_failed());
        let is_new = |fault: &&Diagnostic| {
            !self.draft.document.diagnostics.iter().any(|own| own.message() == fault.message())
        };
        own.chain(self.buffer.import_faults.iter().filter(is_new))
    }

    /// The byte of the text that a fault points at, unless it is in another file.
    pub fn byte_of(&self, fault: &Diagnostic) -> Option<usize> {
        let place = fault.place().filter(|place| place.source().path() == self.buffer.path)?;
        (place.source().text() == self.buffer.text()).then(|| place.range().start)
    }

    /// Shows the graph that has a block at this byte, and selects that block.
    pub fn select_at(&mut self, byte: usize) -> Option<usize> {
        let scopes = self.draft.subgraphs.iter().map(|graph| Some(graph.name())).chain([None]);
        let (scope, block) = scopes.into_iter().find_map(|scope| {
            Some((scope, Sheet::read(self.document.as_ref()?, &self.draft, scope)?.block_at(byte)?))
        })?;
        self.enter(scope.into_iter().map(str::to_owned).collect());
        self.sheet.as_mut()?.select(|index| index == block);
        Some(block)
    }

    /// The text, as a file at another path would have it.
    pub fn text_for(&self, path: &Path) -> String {
        match self.document.clone().filter(|_| path.parent() != self.buffer.path.parent()) {
            Some(document) => {
                let mut document = document.into_mut();
                clipboard::rebase(
                    document.as_item_mut(),
                    &self.buffer.path,
                    path,
                    &self.used_files(),
                );
                document.to_string()
            }
            None => self.buffer.text().to_owned(),
        }
    }

    pub fn edit_document(
        &mut self,
        errors: Errors,
        edit: impl FnOnce(Surroundings<'_>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (text, reading) = self.try_edit(errors, edit)?;
        self.accept(text, reading);
        Ok(())
    }

    pub fn edit_sheet(
        &mut self,
        errors: Errors,
        edit: impl FnOnce(&mut Sheet, &mut Surroundings<'_>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let old = self.sheet.as_ref().ok_or("there is no graph to edit")?;
        let mut new = old.clone();
        let (text, reading) = self.try_edit(errors, |mut around| {
            edit(&mut new, &mut around)?;
            new.honour_opacity(old, around.root);
            new.write(old, around.root, around.file);
            Ok(())
        })?;
        if !new.has_layout {
            self.remember_positions(&new);
        }
        self.sheet = Some(new);
        self.accept(text, reading);
        Ok(())
    }

    fn accept(&mut self, text: String, reading: Option<Reading>) {
        self.buffer.edit(text);
        match reading {
            Some(reading) => self.adopt(reading, self.parse()),
            None => self.stage = Some(Stage::Unread),
        }
    }

    /// Gives the new text, and its reading unless the edit is paced.
    fn try_edit(
        &self,
        errors: Errors,
        edit: impl FnOnce(Surroundings<'_>) -> Result<(), Refusal>,
    ) -> Result<(String, Option<Reading>), Refusal> {
        let mut document =
            self.document.clone().ok_or("mend the syntax error in the text first")?.into_mut();
        let loader = self.overlay.loader().with_resolver(self.overlay.stamps());
        edit(Surroundings {
            root: document.as_item_mut(),
            file: &self.buffer.path,
            loader: &loader,
        })?;
        let text = document.to_string();
        if self.is_paced {
            return Ok((text, None));
        }
        let reading = self.reading(&text);
        if errors == Errors::Refused
            && let Some(fault) = added_error(&self.draft, &reading.draft)
        {
            // Its help tells how to mend text.
            return Err(fault.message().to_owned());
        }
        Ok((text, Some(reading)))
    }

    fn reading(&self, text: &str) -> Reading {
        let stamps = self.overlay.stamps();
        Reading {
            draft: self
                .overlay
                .loader()
                .with_resolver(stamps.clone())
                .draft(&self.buffer.path, text),
            stamps,
        }
    }

    fn parse(&self) -> Option<Document<String>> {
        Document::parse(self.buffer.text().to_owned()).ok().filter(|_| !self.buffer.has_failed())
    }

    fn read(&mut self) {
        if self.stage.take().is_some() {
            self.end_sketch();
        }
        self.adopt(self.reading(self.buffer.text()), self.parse());
    }

    fn adopt(&mut self, reading: Reading, document: Option<Document<String>>) {
        (self.draft, self.stamps, self.read_revision) =
            (reading.draft, reading.stamps, self.buffer.revision);
        self.document = document;
        let material = self.without_stale().or(self.draft.document.materials.first().cloned());
        self.material = material.or(self.material.take());
        while self.graph().is_none() && self.trail.pop().is_some() {}
        self.read_sheet();
    }

    fn read_sheet(&mut self) {
        let is_reloaded =
            std::mem::replace(&mut self.read_reloads, self.buffer.reloads) != self.buffer.reloads;
        if let Some(old) = self.sheet.take() {
            // Another tool may have written the file without its layout.
            if is_reloaded {
                self.remember_positions(&old);
            }
            self.looks.retain(|address, _| address.0 != old.scope);
            self.looks.extend(
                old.alive().map(|(_, block)| ((old.scope.clone(), block.key.clone()), block.look)),
            );
        }
        if self.trail.is_empty() && self.holds_only_functions() {
            self.trail.push(self.draft.subgraphs[self.draft.subgraphs.len() - 1].name().to_owned());
        }
        self.readings += 1;
        let scope = self.trail.last().cloned();
        let sheet = self
            .document
            .as_ref()
            .and_then(|document| Sheet::read(document, &self.draft, scope.as_deref()));
        let Some(mut sheet) = sheet else { return };
        for block in &mut sheet.blocks {
            let address = (scope.clone(), block.key.clone());
            let position = block.look.position.or_else(|| {
                self.arranged
                    .get(&address)
                    .copied()
                    .filter(|_| !sheet.has_layout && !block.is_docked)
            });
            block.look = Look { position, ..self.looks.get(&address).copied().unwrap_or_default() };
            if block.look.id == 0 {
                block.look.id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            }
        }
        // What is on the screen after a reload stays, however many blocks are new.
        let has_layout = sheet.has_layout;
        sheet.has_layout |= is_reloaded;
        sheet.place_the_rest();
        sheet.has_layout = has_layout;
        if !sheet.has_layout {
            self.remember_positions(&sheet);
        }
        self.shapes = sheet.blocks.iter().map(Shape::of).collect();
        self.sheet = Some(sheet);
    }

    fn remember_positions(&mut self, sheet: &Sheet) {
        let placed = sheet.alive().filter_map(|(_, block)| {
            Some(((sheet.scope.clone(), block.key.clone()), block.look.position?))
        });
        self.arranged.extend(placed);
    }
}

/// Messages name nodes, which an edit may rename, so an error is new only if its kind has grown too.
fn added_error<'d>(before: &Draft, after: &'d Draft) -> Option<&'d Diagnostic> {
    fn errors(draft: &Draft) -> impl Iterator<Item = &Diagnostic> {
        draft.document.diagnostics.iter().filter(|fault| fault.severity() == Severity::Error)
    }
    let count = |draft, code| errors(draft).filter(|fault| fault.code() == code).count();
    let known: HashSet<&str> = errors(before).map(Diagnostic::message).collect();
    errors(after).find(|fault| {
        !known.contains(fault.message()) && count(after, fault.code()) > count(before, fault.code())
    })
}
