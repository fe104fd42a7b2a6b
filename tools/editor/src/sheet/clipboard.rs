//! Copies blocks as the text of a native file, so that they also paste into other windows.

use std::path::{Path, PathBuf};

use egui::{Pos2, Vec2};
use matgraph::Loader;
use toml_edit::{Document, DocumentMut, Item};

use super::calls::{is_own_kind, rename_kind};
use super::{Feed, Kind, OUTPUT, Refusal, Sheet, free_name, spelling, toml};

/// What the clipboard's paths are relative to.
const FILE: &str = "/clipboard.mat.toml";
pub(super) const OWN_KINDS: [&str; 3] = ["subgraphs", "custom", "functions"];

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
        let ops: Vec<String> = indices
            .iter()
            .filter_map(|&index| match &self.blocks[index].kind {
                Kind::Node { op, .. } => Some(op.clone()),
                _ => None,
            })
            .collect();
        let mut source = self.clone();
        copy_kinds(root, ops, document.as_item_mut());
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

    /// Parameters and kinds of node that this file already has are used, and not added again. A kind
    /// that only shares its name with one of the file's gets another.
    pub fn paste(
        &mut self,
        text: &str,
        at: Pos2,
        root: &mut Item,
        file: &Path,
        loader: &Loader,
    ) -> Result<(), Refusal> {
        let empty = || "the clipboard holds no nodes".to_owned();
        let mut pasted: DocumentMut = text.parse().map_err(|_| empty())?;
        let mut used = Vec::new();
        for section in ["custom", "functions"] {
            let paths = toml::entries(pasted.get(section)).filter_map(|entry| entry.1.as_str());
            used.extend(paths.map(|path| beside(Path::new(FILE), without_element(path))));
        }
        let subgraphs = loader.draft(FILE, text).subgraphs;
        used.extend(
            subgraphs.iter().flat_map(|graph| graph.textures()).map(|own| own.path().to_owned()),
        );
        let kinds =
            settle_kinds(&mut pasted, root, |kinds| rebase(kinds, Path::new(FILE), file, &used));

        let text = pasted.to_string();
        let document = Document::parse(text.clone()).map_err(|_| empty())?;
        let mut source = Sheet::read(&document, &loader.draft(FILE, &text), None)
            .filter(|sheet| sheet.blocks.len() > 1)
            .ok_or_else(empty)?;
        source.place_the_rest();
        let absent = kind_names(&kinds).into_iter().filter(|op| !is_own_kind(root, op)).collect();
        copy_kinds(&kinds, absent, root);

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

fn kind_names(root: &Item) -> Vec<String> {
    let kinds = OWN_KINDS.iter().flat_map(|section| toml::entries(toml::get(root, &[section])));
    kinds.map(|kind| kind.0.to_owned()).collect()
}

/// Copies those of a document's own kinds of node that `to` lacks, with their layouts and the kinds that they use.
pub(super) fn copy_kinds(root: &Item, mut ops: Vec<String>, to: &mut Item) {
    while let Some(op) = ops.pop() {
        for path in OWN_KINDS.map(|section| [section, &op]) {
            let Some(item) = toml::get(root, &path).filter(|_| !is_own_kind(to, &op)) else {
                continue;
            };
            let text = toml::bare(item);
            ops.extend(
                kind_names(root)
                    .into_iter()
                    .filter(|kind| path[0] == "subgraphs" && text.contains(kind)),
            );
            toml::put(to, &path, Some(toml::relocated(item)));
            let layout = ["layout".to_owned(), format!("subgraph {op}")];
            toml::put(to, &layout, toml::get(root, &layout).map(toml::relocated));
        }
    }
}

/// Renames each pasted kind whose name means something else in `root`. Gives the document with `root`'s paths.
fn settle_kinds(pasted: &mut DocumentMut, root: &Item, rebase: impl Fn(&mut Item)) -> Item {
    let definition = |root: &Item, op: &str| {
        OWN_KINDS.map(|section| {
            let text = toml::bare(toml::get(root, &[section, op])?);
            Some(text.split_whitespace().collect::<String>())
        })
    };
    // A new name changes the kinds that use it, which may then differ too. Each is renamed at most twice.
    let mut rounds = 2 * kind_names(pasted.as_item()).len();
    loop {
        let mut kinds = pasted.as_item().clone();
        rebase(&mut kinds);
        let differs =
            |op: &String| is_own_kind(root, op) && definition(root, op) != definition(&kinds, op);
        let Some(op) = kind_names(&kinds).into_iter().find(differs) else { return kinds };
        // An earlier paste may have brought the same kind.
        let is_other =
            |name: &str| rounds == 0 || definition(root, name) != definition(&kinds, &op);
        let name = free_name(&op, |name| {
            is_own_kind(&kinds, name) || is_own_kind(root, name) && is_other(name)
        });
        rename_kind(pasted.as_item_mut(), &op, &name);
        rounds = rounds.saturating_sub(1);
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
