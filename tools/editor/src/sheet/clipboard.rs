//! Copies blocks as the text of a native file, so that they also paste into other windows.

use std::path::{Path, PathBuf};

use egui::{Pos2, Vec2};
use matgraph::Loader;
use toml_edit::{Document, DocumentMut, Item};

use super::{Feed, Kind, OUTPUT, Refusal, Sheet, spelling, toml};

/// What the clipboard's paths are relative to.
const FILE: &str = "/clipboard.mat.toml";
pub(super) const OWN_KINDS: [&str; 2] = ["subgraphs", "custom"];

impl Sheet {
    /// The selection, and the parameters and own kinds of node that it needs. `used` has the files
    /// that `file` refers to.
    pub fn copy(&self, root: &Item, file: &Path, used: &[PathBuf]) -> String {
        let mut indices = self.selected();
        let wires = indices.iter().flat_map(|&index| self.blocks[index].wires());
        let read: Vec<usize> = wires.map(|wire| wire.1.0).collect();
        indices.extend(
            read.into_iter().filter(|&from| matches!(self.blocks[from].kind, Kind::Parameter(_))),
        );
        indices.sort_unstable();
        indices.dedup();

        let mut document = DocumentMut::new();
        document["format"] = 1.into();
        let mut ops: Vec<String> = indices
            .iter()
            .filter_map(|&index| match &self.blocks[index].kind {
                Kind::Node { op, .. } => Some(op.clone()),
                _ => None,
            })
            .collect();
        let mut source = self.clone();
        while let Some(op) = ops.pop() {
            for path in OWN_KINDS.map(|section| [section, &op]) {
                let Some(item) = toml::get(root, &path)
                    .filter(|_| toml::get(document.as_item(), &path).is_none())
                else {
                    continue;
                };
                let text = toml::bare(item);
                let kinds = OWN_KINDS.iter().flat_map(|section| toml::entries(root.get(section)));
                ops.extend(
                    kinds.filter(|kind| text.contains(kind.0)).map(|kind| kind.0.to_owned()),
                );
                toml::put(document.as_item_mut(), &path, Some(toml::detached(item)));
            }
        }
        rebase(document.as_item_mut(), file, Path::new(FILE), used);

        // A node that loses a wire would fall back to its narrowest type.
        for &index in &indices {
            let block = &self.blocks[index];
            if block.wires().any(|wire| !indices.contains(&wire.1.0))
                && block.def().is_some_and(|def| def.signatures().len() > 1)
            {
                source.retype(index, self.type_of((index, 0)));
            }
        }
        let mut copy = Sheet::blank(None);
        copy.graft(&source, &indices, Vec2::ZERO, |_, _| Feed::Default);
        copy.write(&Sheet::blank(None), document.as_item_mut(), Path::new(FILE));
        document.to_string()
    }

    /// Parameters and kinds of node that this file already has are used, and not added again.
    pub fn paste(
        &mut self,
        text: &str,
        at: Pos2,
        root: &mut Item,
        file: &Path,
        loader: &Loader,
    ) -> Result<(), Refusal> {
        let empty = || "the clipboard holds no nodes".to_owned();
        let document = Document::parse(text.to_owned()).map_err(|_| empty())?;
        let draft = loader.draft(FILE, text);
        let mut source = Sheet::read(&document, &draft, None)
            .filter(|sheet| sheet.blocks.len() > 1)
            .ok_or_else(empty)?;
        source.place_the_rest();

        let mut kinds = document.into_mut();
        let scripts = toml::entries(kinds.get("custom")).filter_map(|entry| entry.1.as_str());
        let mut used: Vec<PathBuf> =
            scripts.map(|path| beside(Path::new(FILE), without_element(path))).collect();
        used.extend(
            draft
                .subgraphs
                .iter()
                .flat_map(|graph| graph.textures())
                .map(|texture| texture.path().to_owned()),
        );
        rebase(kinds.as_item_mut(), Path::new(FILE), file, &used);
        for section in OWN_KINDS {
            for (op, item) in toml::entries(kinds.get(section)) {
                if toml::get(root, &[section, op]).is_none() {
                    toml::put(root, &[section, op], Some(toml::detached(item)));
                }
            }
        }

        let has_nodes = source.blocks.iter().any(|block| block.def().is_some());
        let shared = |sheet: &Sheet, index: usize| {
            let block = &source.blocks[index];
            let is_same = |own: &super::Block| matches!((&own.kind, &block.kind), (Kind::Parameter(a), Kind::Parameter(b)) if (&a.name, a.ty()) == (&b.name, b.ty()));
            sheet.alive().find(|entry| has_nodes && is_same(entry.1)).map(|entry| entry.0)
        };
        let indices: Vec<usize> = (OUTPUT + 1..source.blocks.len())
            .filter(|&index| shared(self, index).is_none())
            .collect();
        let corner = indices
            .iter()
            .filter_map(|&index| source.blocks[index].look.position)
            .reduce(Pos2::min);
        self.graft(&source, &indices, at - corner.unwrap_or(at), |sheet, from| {
            shared(sheet, from.0).map_or(Feed::Default, |own| Feed::Wire((own, 0)))
        });
        Ok(())
    }
}

fn without_element(reference: &str) -> &str {
    reference.rsplit_once('#').map_or(reference, |parts| parts.0)
}

/// The path that `file` means by a reference.
pub fn beside(file: &Path, reference: &str) -> PathBuf {
    crate::file::normal(&file.with_file_name("").join(reference.replace('\\', "/")))
}

/// Lets a document that moves from one file to another still find the files in `used`.
pub fn rebase(root: &mut Item, from: &Path, to: &Path, used: &[PathBuf]) {
    let moved = |reference: &str| {
        [reference, without_element(reference)].into_iter().find_map(|path| {
            let target = beside(from, path);
            let is_used = used.contains(&target) || path.contains("<UDIM>");
            is_used.then(|| spelling::reference(&target, to) + &reference[path.len()..])
        })
    };
    toml::change_strings(root, |_, text| {
        // Within an expression, a path stands between single quotes.
        let parts = text.split('\'').enumerate().map(|(index, part)| {
            moved(part)
                .filter(|_| index % 2 == 1 || part == text)
                .unwrap_or_else(|| part.to_owned())
        });
        let quoted = parts.collect::<Vec<_>>().join("'");
        Some(quoted)
            .filter(|quoted| quoted != text)
            .or_else(|| moved(text))
            .filter(|new| new != text)
    });
}
