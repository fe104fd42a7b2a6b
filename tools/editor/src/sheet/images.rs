//! Adds the nodes of dropped images, and of texture sets.

use std::path::{Path, PathBuf};

use egui::{Pos2, vec2};
use matgraph::graph::NodeDef;
use matgraph::{Loader, Texture, Type, Value};
use matgraph_maps::{ImageUse, Normals, TextureSet};
use toml_edit::{Document, Item};

use super::shape::{Shape, WIDTH};
use super::{Feed, OUTPUT, Refusal, Sheet, Site, toml};

impl Sheet {
    /// Each image gets the type that its name suggests, and a normal map gets the node that unpacks it.
    pub fn add_images(&mut self, paths: &[PathBuf], mut at: Pos2) {
        let first = self.blocks.len();
        let def = |op| NodeDef::builtin(op).expect("the editor names built-in nodes");
        for path in paths {
            let usage = ImageUse::of(path);
            let ty = match usage {
                ImageUse::Color => Type::Color3,
                ImageUse::Number => Type::Float,
                ImageUse::Normal(_) => Type::Vector3,
                ImageUse::Channels => Type::Vector4,
            };
            let image = self.add_node("image", def("image"), Some(ty), at);
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            let name = stem.replace(|letter: char| !letter.is_alphanumeric(), "_");
            self.blocks[image].name = Some(self.unused_name(&name));
            self.feed((image, 0), Feed::Value(Texture::new(path).into()));
            if let ImageUse::Normal(normals) = usage {
                let unpacked =
                    self.add_node("normalmap", def("normalmap"), None, at + vec2(1.4 * WIDTH, 0.0));
                self.feed((unpacked, 0), Feed::Wire((image, 0)));
                if normals == Normals::DirectX {
                    self.feed((unpacked, 1), Feed::Value(Value::Vector2([1.0, -1.0])));
                }
            }
            at.y += Shape::of(&self.blocks[image]).size.y + 40.0;
        }
        self.select(|index| index >= first);
    }

    /// Makes a set the material's surface. The old surface stays, unconnected, unless nothing was set on it.
    pub fn add_set(
        &mut self,
        set: &TextureSet,
        root: &mut Item,
        file: &Path,
        loader: &Loader,
    ) -> Result<(), Refusal> {
        if self.scope.is_some() {
            return Err(
                "a texture set becomes the material's surface, so leave the subgraph first".into(),
            );
        }
        let text = set.to_toml(file);
        let document = Document::parse(text.clone()).map_err(|error| error.to_string())?;
        let mut source = Sheet::read(&document, &loader.draft(file, &text), None)
            .ok_or("the set cannot be read")?;
        source.arrange();
        if let Feed::Wire((old, _)) = self.blocks[OUTPUT].inlets[0].feed
            && self.blocks[old].inlets.iter().all(|inlet| !inlet.is_set())
        {
            self.remove(&[old]);
        }
        let rect = |block: &super::Block| Shape::of(block).rect(block);
        let mut offset = rect(&self.blocks[OUTPUT]).min - rect(&source.blocks[OUTPUT]).min;
        let lowest = self.shown().skip(1).map(|own| rect(own.1).bottom()).reduce(f32::max);
        let highest = source.shown().map(|own| rect(own.1).top()).fold(f32::MAX, f32::min);
        offset.y = lowest.map_or(offset.y, |lowest| lowest + 40.0 - highest);
        let indices = Vec::from_iter(OUTPUT + 1..source.blocks.len());
        let copies = self.graft(&source, &indices, offset, |_, _| Feed::Default);

        for (inlet, (from, outlet)) in source.blocks[OUTPUT].wires() {
            let name = &source.blocks[OUTPUT].inlets[inlet].name;
            let site = Site::Path(self.path(&["outputs", name]));
            let inlets = &mut self.blocks[OUTPUT].inlets;
            let own = inlets.iter().position(|own| own.name == *name).unwrap_or_else(|| {
                let spare = inlets.len() - 1;
                (inlets[spare].name, inlets[spare].site) = (name.clone(), site);
                spare
            });
            self.feed(
                (OUTPUT, own),
                copies[from].map_or(Feed::Default, |copy| Feed::Wire((copy, outlet))),
            );
        }
        if let Some(preset) = toml::get(document.as_item(), &["state", "preset"]) {
            toml::put(root, &["state", "preset"], Some(toml::detached(preset)));
        }
        self.select(|_| false);
        Ok(())
    }
}
