//! Exports materials as one MaterialX 1.39 document.
//!
//! `material.rs` lays out each material, `network.rs` writes its nodes with the conversions that
//! MaterialX needs spelt out, and `rewrite.rs` replaces our own nodes by standard ones. Whatever
//! MaterialX cannot express is an error that names the cause.

mod material;
mod network;
mod rewrite;
mod tag;
mod wire;

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::network::Network;
use self::tag::{Names, Tag};
use self::wire::{Wire, inexpressible};
use crate::{Diagnostic, Diagnostics, Geometry, Material, NodeDef, Terminal, Type};

struct Exporter<'e> {
    file: &'e Path,
    names: Names,
    tags: Vec<Tag>,
    definitions: FxHashMap<*const NodeDef, Result<Rc<Definition>, Diagnostics>>,
}

/// A subgraph, as the document defines it.
struct Definition {
    op: String,
    ports: Vec<Wire>,
    /// The name and the type of each output, and whether it is a material.
    outputs: Vec<(String, Type, bool)>,
}

/// The text of a `.mtlx` file. Paths in it are relative to `file`, where it will be saved.
///
/// What MaterialX cannot express is an error that names the node.
///
/// ```
/// let g = matgraph::GraphBuilder::new("plastic");
/// g.surface().roughness(0.25);
/// let text = matgraph::files::to_materialx(&[g.finish()?.into()], "plastic.mtlx")?;
/// assert!(text.contains(r#"<input name="specular_roughness" type="float" value="0.25" />"#));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub fn to_materialx(materials: &[Material], file: impl AsRef<Path>) -> Result<String, Diagnostics> {
    let (names, tags, definitions) = Default::default();
    let mut exporter = Exporter { file: file.as_ref(), names, tags, definitions };
    let mut faults = Diagnostics::default();
    faults.extend(
        materials.iter().filter_map(|material| exporter.material(material).err()).flatten(),
    );
    if !faults.is_empty() {
        faults.tidy();
        return Err(faults);
    }
    let attributes = vec![("version", "1.39".into()), ("colorspace", "lin_rec709".into())];
    let root = Tag { kind: "materialx".into(), attributes, children: exporter.tags };
    Ok(format!("<?xml version=\"1.0\"?>\n{root}"))
}

impl Exporter<'_> {
    /// Writes a subgraph when it is first met. Recurses once for each level, which is limited.
    fn definition(&mut self, def: &Arc<NodeDef>) -> Result<Rc<Definition>, Diagnostics> {
        if let Some(known) = self.definitions.get(&Arc::as_ptr(def)) {
            return known.clone();
        }
        let written = self.define(def).map(Rc::new);
        self.definitions.insert(Arc::as_ptr(def), written.clone());
        written
    }

    fn define(&mut self, def: &NodeDef) -> Result<Definition, Diagnostics> {
        let graph = def.subgraph().expect("only subgraphs need a definition");
        if graph.terminal(Terminal::Repeat).is_some() {
            return Err(inexpressible(
                &format!("the loop `{}`", def.name()),
                "save the material as a native file",
            )
            .into());
        }
        let mut network = Network::write(self, graph, None)?;
        let outputs = network.named_outputs(graph)?;
        let Network { mut interface, parameters: ports, mut nodes, .. } = network;

        let is_reserved = NodeDef::builtin(def.name()).is_some()
            || super::document::STRUCTURE.contains(&def.name());
        let op =
            self.names.claim(&format!("{}{}", def.name(), if is_reserved { "_graph" } else { "" }));
        let [definition, implementation] =
            ["ND", "NG"].map(|prefix| self.names.claim(&format!("{prefix}_{op}")));
        let described = outputs
            .iter()
            .map(|(tag, wire)| (tag.attributes[0].1.clone(), wire.ty(), wire.is_material()));
        let described = described.collect();
        for (tag, _) in outputs {
            interface.push(Tag { attributes: tag.attributes[..2].to_vec(), ..tag.clone() });
            nodes.push(tag);
        }
        self.tags.push(Tag {
            children: interface,
            ..Tag::new("nodedef", &definition).with("node", &op)
        });
        self.tags.push(Tag {
            children: nodes,
            ..Tag::new("nodegraph", &implementation).with("nodedef", definition)
        });
        Ok(Definition { op, ports, outputs: described })
    }
}

/// What `defaultgeomprop` calls a built-in input, on a port of type `ty`.
fn geometry_name(geometry: Geometry, ty: Type) -> Result<&'static str, Diagnostic> {
    let found =
        super::geometry::GEOMETRY.iter().find(|row| row.0 == geometry && ty == geometry.ty());
    found.map(|row| row.1).ok_or_else(|| {
        inexpressible(
            &format!("a {ty} input that defaults to `{}`", geometry.name()),
            "connect it wherever the subgraph is used",
        )
    })
}
