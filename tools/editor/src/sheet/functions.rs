//! Opens a subgraph out into its caller, or moves it to a file of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use egui::Pos2;
use matgraph::Value;
use matgraph::graph::NodeDef;
use toml_edit::{DocumentMut, Item};

use super::{Feed, Kind, OUTPUT, Refusal, Sheet, Socket, clipboard, spelling, toml};

impl Sheet {
    /// Puts the nodes of `inner`, which is the subgraph of a block, in that block's place.
    pub fn ungroup(&mut self, index: usize, mut inner: Sheet) -> Result<(), Refusal> {
        let results = &inner.blocks[OUTPUT].inlets;
        if results.iter().any(|own| matches!(&*own.name, "repeat" | "while") && own.is_set()) {
            return Err("a loop cannot be ungrouped".into());
        }
        inner.place_the_rest();
        let call = self.blocks[index].clone();
        let at = call.look.position.unwrap_or_default();
        let mut arguments: HashMap<usize, Feed> = HashMap::new();
        for (own, block) in inner.alive() {
            let Kind::Parameter(input) = &block.kind else { continue };
            let given =
                call.inlets.iter().find(|inlet| inlet.name == input.name).map(|inlet| &inlet.feed);
            let feed = match (given.unwrap_or(&Feed::Default), input.geometry) {
                (Feed::Default, Some(geometry)) => Feed::Text(geometry.name().into()),
                (Feed::Default, None) => Feed::Value(input.default.clone()),
                (Feed::Value(value), _) => {
                    Feed::Value(value.convert(input.ty()).unwrap_or_else(|| Value::clone(value)))
                }
                // The input widened this wire, and the nodes inside rely on that.
                (&Feed::Wire(from), _) if self.type_of(from) != Some(input.ty()) => {
                    let def = NodeDef::builtin("convert").expect("it is built in");
                    let widened = self.add_node("convert", def, Some(input.ty()), at);
                    self.blocks[widened].look.position = None;
                    self.feed((widened, 0), Feed::Wire(from));
                    Feed::Wire((widened, 0))
                }
                (other, _) => other.clone(),
            };
            arguments.insert(own, feed);
        }
        let argument = |from: Socket| arguments.get(&from.0).cloned().unwrap_or(Feed::Default);
        let nodes =
            Vec::from_iter(inner.alive().filter(|own| own.1.def().is_some()).map(|own| own.0));
        let corner =
            nodes.iter().filter_map(|&own| inner.blocks[own].look.position).reduce(Pos2::max);
        let copies =
            self.graft(&inner, &nodes, at - corner.unwrap_or(at), |_, from| argument(from));
        for (to, outlet) in self.readers(index) {
            let result =
                inner.blocks[OUTPUT].inlets.iter().find(|own| own.name == call.outlets[outlet].0);
            let feed = match result.map_or(Feed::Default, |own| own.feed.clone()) {
                Feed::Wire(from) => {
                    copies[from.0].map_or_else(|| argument(from), |copy| Feed::Wire((copy, from.1)))
                }
                other => other,
            };
            self.feed(to, feed);
        }
        for block in &mut self.blocks {
            block.is_docked = false;
        }
        self.remove(&[index]);
        Ok(())
    }
}

/// Removes a subgraph's definition and its layout.
pub fn forget(root: &mut Item, op: &str) {
    toml::put(root, &["subgraphs", op], None);
    toml::put(root, &["layout", &format!("subgraph {op}")], None);
}

/// Lets a document at `file` take the subgraph `name` from another file, under the name `op`.
pub fn import(root: &mut Item, file: &Path, op: &str, source: &Path, name: &str) {
    let path = spelling::reference(source, file);
    let reference = if op == name { path } else { format!("{path}#{name}") };
    toml::put(root, &["functions", op], Some(reference.into()));
}

/// The file that a document at `file` takes a kind of node from, and the subgraph's name there.
pub fn source(root: &Item, file: &Path, op: &str) -> Option<(PathBuf, String)> {
    let reference = toml::get(root, &["functions", op])?.as_str()?;
    let is_whole = matgraph::Loader::default().recognizes(reference);
    let (path, name) = reference.rsplit_once('#').filter(|_| !is_whole).unwrap_or((reference, op));
    Some((clipboard::beside(file, path), name.to_owned()))
}

/// The text of a file at `target` that holds one subgraph of a document, and the kinds of node that it needs.
pub fn extracted(root: &Item, op: &str, file: &Path, target: &Path, used: &[PathBuf]) -> String {
    let mut document = DocumentMut::new();
    document["format"] = 1.into();
    clipboard::copy_kinds(root, vec![op.to_owned()], document.as_item_mut());
    clipboard::rebase(document.as_item_mut(), file, target, used);
    document.to_string()
}
