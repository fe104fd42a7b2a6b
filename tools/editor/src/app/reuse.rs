//! What reaches across files: functions in files of their own, and renames that other files must follow.

use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use super::dialogs::Dialog;
use super::{Editor, Page};
use crate::file::{Buffer, Format, file_name};
use crate::platform::disk;
use crate::session::{Errors, OVERRIDES};
use crate::sheet::clipboard::beside;
use crate::sheet::{Refusal, calls, functions, toml};

/// A parameter, or an input of a subgraph, that has just got another name.
pub struct Renaming {
    pub subgraph: Option<String>,
    pub old: String,
    pub new: String,
    /// The other files that use the old name.
    pub users: Vec<PathBuf>,
}

impl Renaming {
    /// Changes the document of `file`, which is an instance of `source` or may take its subgraph.
    fn apply(&self, root: &mut toml_edit::Item, file: &Path, source: &Path) {
        let Some(subgraph) = &self.subgraph else {
            return OVERRIDES
                .iter()
                .for_each(|table| toml::rename(root, &[table], &self.old, &self.new));
        };
        let is_it = |op: &&str| {
            functions::source(root, file, op)
                .is_some_and(|own| own.0 == source && own.1 == *subgraph)
        };
        let ops = Vec::from_iter(
            toml::entries(toml::get(root, &["functions"]))
                .map(|own| own.0)
                .filter(is_it)
                .map(str::to_owned),
        );
        ops.iter().for_each(|op| calls::rename_input(root, op, &self.old, &self.new));
    }
}

impl Editor {
    /// Shows the function of a block, in the tab of its own file.
    pub(super) fn open_function(&mut self, index: usize) {
        let session = &self.tabs[self.active].session;
        let Some(block) = session.sheet.as_ref().map(|sheet| &sheet.blocks[index]) else { return };
        let source = session
            .root()
            .and_then(|root| functions::source(root, &session.buffer.path, block.op()));
        let Some((path, name)) = source else { return };
        let callers = session.graph().zip(block.node).into_iter().chain(session.callers());
        let callers = callers.map(|(graph, node)| (graph.clone(), node)).collect();
        self.open(path, None);
        let tab = &mut self.tabs[self.active];
        tab.session.enter_from(name, callers);
        tab.page = Page::Graph;
    }

    /// Writes the selected node's subgraph to a new file, and takes it from there.
    pub(super) fn extract_function(&mut self, target: &Path) -> Result<(), Refusal> {
        if self.tabs.iter().any(|tab| tab.session.buffer.path == target) {
            return Err(format!("`{}` is open; pick another name", file_name(target)));
        }
        let session = &mut self.tabs[self.active].session;
        let sheet = session.sheet.as_ref().ok_or("there is no graph")?;
        let op = sheet
            .selected()
            .first()
            .map(|&index| sheet.blocks[index].op().to_owned())
            .unwrap_or_default();
        let root = session.root().filter(|root| toml::get(root, &["subgraphs", &op]).is_some());
        let root = root.ok_or("select a node of one of this file's subgraphs first")?;
        let text =
            functions::extracted(root, &op, &session.buffer.path, target, &session.used_files());
        disk::replace(target, text.as_bytes())?;
        self.browser.is_stale = true;
        session.edit_document(Errors::Refused, |around| {
            functions::forget(around.root, &op);
            functions::import(around.root, around.file, &op, target, &op);
            Ok(())
        })
    }

    /// Asks whether the files that use an old name should follow, if there are any.
    pub(super) fn offer_renaming(&mut self, mut renaming: Renaming) {
        let source = self.tabs[self.active].session.buffer.path.clone();
        let open = self.tabs.iter().map(|tab| &tab.session.buffer.path);
        let mut paths =
            Vec::from_iter(self.browser.entries.iter().map(|own| &own.path).chain(open));
        paths.retain(|path| {
            **path != source && matches!(Format::of(path), Format::Toml | Format::Json)
        });
        paths.sort();
        paths.dedup();
        let read = |path: &PathBuf| {
            let tab = self.tabs.iter().find(|tab| tab.session.buffer.path == *path);
            let closed = || Buffer::on_disk(path, self.overlay.loader()).text().to_owned();
            Some((
                path.clone(),
                tab.map_or_else(closed, |tab| tab.session.buffer.text().to_owned())
                    .parse::<DocumentMut>()
                    .ok()?,
            ))
        };
        let mut documents = Vec::from_iter(paths.into_iter().filter_map(read));
        if renaming.subgraph.is_none() {
            // Only the instances count, at any remove.
            let (mut family, mut instances) = (vec![source.clone()], Vec::new());
            while let Some(parent) = family.pop() {
                let is_child = |(path, document): &mut (PathBuf, DocumentMut)| {
                    let reference =
                        document.get("parent").and_then(|own| own.as_str()).unwrap_or_default();
                    [reference, reference.split('#').next().unwrap_or_default()]
                        .iter()
                        .any(|own| beside(path, own) == parent)
                };
                for child in documents.extract_if(.., is_child) {
                    family.push(child.0.clone());
                    instances.push(child);
                }
            }
            documents = instances;
        }
        for (path, mut document) in documents {
            let before = document.to_string();
            renaming.apply(document.as_item_mut(), &path, &source);
            if document.to_string() != before {
                renaming.users.push(path);
            }
        }
        if !renaming.users.is_empty() {
            self.dialog = Some(Dialog::Rename(renaming));
        }
    }

    /// Each user opens in a tab with the edit unsaved, so that none is ahead of the file that it depends on.
    pub(super) fn follow_renaming(&mut self, renaming: &Renaming) {
        let (active, source) = (self.active, self.tabs[self.active].session.buffer.path.clone());
        for path in &renaming.users {
            self.open(path, None);
            let edited = self.tabs[self.active].session.edit_document(Errors::Allowed, |around| {
                renaming.apply(around.root, around.file, &source);
                Ok(())
            });
            self.report(edited.map_err(|why| format!("{}: {why}", file_name(path))));
        }
        self.active = active;
    }
}
