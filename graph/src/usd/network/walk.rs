//! Collects the shaders upstream of a material. Node graphs only pass values on, so they vanish.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::shaders::{Kind, PREVIEW_SURFACE};
use crate::check::cycle_error;
use crate::usd::document::TERMINALS;
use crate::usd::paths;
use crate::usd::stage::{Attribute, Prim, Stage};
use crate::{Code, Diagnostic};

type Outcome<T> = Result<T, Diagnostic>;

#[derive(Default)]
pub(super) struct Network {
    pub(super) shaders: Vec<Shader>,
    /// The inputs of a `surfacematerial`.
    pub(super) terminals: Vec<(&'static str, Output)>,
}

pub(super) struct Shader {
    pub(super) prim: Rc<Prim>,
    pub(super) kind: Kind,
    pub(super) inputs: Vec<ShaderInput>,
}

pub(super) struct ShaderInput {
    /// The input's name, without `inputs:`.
    pub(super) name: String,
    pub(super) attribute: Attribute,
    pub(super) feed: Feed,
}

pub(super) enum Feed {
    Output(Output),
    Value(Box<Holder>),
}

pub(super) struct Output {
    pub(super) shader: usize,
    /// The output's name, without `outputs:`.
    pub(super) name: String,
}

/// An attribute that has a value.
pub(super) struct Holder {
    pub(super) prim: Rc<Prim>,
    /// The attribute's name, without `inputs:`.
    pub(super) name: String,
    pub(super) attribute: Attribute,
    /// Whether it is an input of a material or a node graph.
    pub(super) is_interface: bool,
}

/// Where a chain of connections ends.
enum End {
    Shader(Rc<Prim>, String),
    Value(Box<Holder>),
}

struct Walk<'w, 'a> {
    stage: &'w mut Stage<'a>,
    network: Network,
    by_path: FxHashMap<String, usize>,
}

/// Collects a material's network. A material without any surface has no shaders.
pub(super) fn collect(stage: &mut Stage<'_>, material: &Rc<Prim>) -> Outcome<Network> {
    let mut walk = Walk { stage, network: Network::default(), by_path: FxHashMap::default() };
    let Some((context, surface, output)) = walk.surface(material)? else { return Ok(walk.network) };
    let surface = walk.output(surface, output)?;
    walk.network.terminals.push((TERMINALS[0].0, surface));

    // A preview surface displaces by an input, but only if the material's own output says so.
    let is_preview = walk.network.shaders[0].kind.is_preview(PREVIEW_SURFACE);
    let mut displacer = None;
    for (terminal, name) in &TERMINALS[1..] {
        let name = name.replace("mtlx:", &context);
        let Some(End::Shader(prim, output)) = walk.follow(material, &name)? else { continue };
        if is_preview && Kind::of(&prim, &mut walk.stage.layers)?.is_preview(PREVIEW_SURFACE) {
            displacer = Some(prim);
        } else if prim.path() != walk.network.shaders[0].prim.path() {
            let output = walk.output(prim, output)?;
            walk.network.terminals.push((terminal, output));
        }
    }

    let mut at = 0;
    while let Some(prim) = walk.network.shaders.get(at).map(|shader| shader.prim.clone()) {
        walk.stage.layers.budget.spend(prim.size())?;
        let mut names: Vec<(&Rc<Prim>, &str)> =
            prim.attribute_names().into_iter().map(|name| (&prim, name)).collect();
        if at == 0 && is_preview {
            names.retain(|entry| entry.1 != "inputs:displacement");
            names.extend(displacer.as_ref().map(|own| (own, "inputs:displacement")));
        }
        for (owner, name) in names {
            if let Some(input) = walk.input(owner, name)? {
                walk.network.shaders[at].inputs.push(input);
            }
        }
        at += 1;
    }
    Ok(walk.network)
}

impl Walk<'_, '_> {
    /// The surface shader and its output, after its render context, such as `mtlx:`.
    fn surface(&mut self, material: &Rc<Prim>) -> Outcome<Option<(String, Rc<Prim>, String)>> {
        self.stage.layers.budget.spend(material.size())?;
        let names = material.attribute_names();
        let contexts =
            names.iter().filter_map(|name| name.strip_prefix("outputs:")?.strip_suffix("surface"));
        // Another renderer's network is tried last, so that its shader is named in the error.
        for context in ["mtlx:", ""].into_iter().chain(contexts.filter(|own| own.ends_with(':'))) {
            if let Some(End::Shader(prim, output)) =
                self.follow(material, &format!("outputs:{context}surface"))?
            {
                return Ok(Some((context.into(), prim, output)));
            }
        }
        Ok(None)
    }

    fn input(&mut self, prim: &Rc<Prim>, full_name: &str) -> Outcome<Option<ShaderInput>> {
        let Some(name) = full_name.strip_prefix("inputs:") else { return Ok(None) };
        let feed = match self.follow(prim, full_name)? {
            Some(End::Shader(source, output)) => Feed::Output(self.output(source, output)?),
            Some(End::Value(holder)) => Feed::Value(holder),
            None => return Ok(None),
        };
        let attribute = prim.attribute(full_name, &mut self.stage.layers)?;
        Ok(attribute.map(|attribute| ShaderInput { name: name.into(), attribute, feed }))
    }

    fn output(&mut self, prim: Rc<Prim>, name: String) -> Outcome<Output> {
        if let Some(&shader) = self.by_path.get(prim.path()) {
            return Ok(Output { shader, name });
        }
        let (shader, kind) = (self.network.shaders.len(), Kind::of(&prim, &mut self.stage.layers)?);
        self.by_path.insert(prim.path().into(), shader);
        self.network.shaders.push(Shader { prim, kind, inputs: Vec::new() });
        Ok(Output { shader, name })
    }

    /// The output of a shader that feeds an attribute, or else the last value on the way.
    fn follow(&mut self, prim: &Rc<Prim>, name: &str) -> Outcome<Option<End>> {
        let (mut prim, mut name) = (prim.clone(), name.to_owned());
        let (mut visited, mut value) = (IndexSet::new(), None);
        while let Some(attribute) = prim.attribute(&name, &mut self.stage.layers)? {
            let (connection, place) = (attribute.connection.clone(), attribute.place.clone());
            if attribute.value.is_some() {
                let is_interface = !is_shader(&prim) && name.starts_with("inputs:");
                let name = name.split_once(':').map_or(name.as_str(), |parts| parts.1).to_owned();
                value = Some(End::Value(
                    Holder { prim: prim.clone(), name, attribute, is_interface }.into(),
                ));
            }
            let Some(connection) = connection else { break };
            if let (start, false) = visited.insert_full(connection.clone()) {
                return Err(cycle_error("connections", visited.drain(start..).collect()).at(place));
            }
            let (path, property) =
                paths::split_property(&connection).unwrap_or((&connection, "outputs:"));
            let Some(source) = self.stage.prim(path)? else {
                let message =
                    format!("there is no active prim `{path}`, so USD drops the connection to it");
                let warning = Diagnostic::warning(Code::UnknownName, message);
                self.stage
                    .layers
                    .faults
                    .push(warning.with_help("mend the path, or remove the connection").at(place));
                break;
            };
            if let Some(output) = property.strip_prefix("outputs:").filter(|_| is_shader(&source)) {
                return Ok(Some(End::Shader(source, output.into())));
            }
            if !source.attribute_names().contains(property) {
                let message =
                    format!("`{path}` has no `{property}`, so USD drops the connection to it");
                let warning = Diagnostic::warning(Code::UnknownPort, message)
                    .suggest(property, source.attribute_names());
                self.stage.layers.faults.push(warning.at(place));
            }
            self.stage.layers.budget.spend(source.size() / 8)?;
            (prim, name) = (source, property.to_owned());
        }
        Ok(value)
    }
}

fn is_shader(prim: &Prim) -> bool {
    prim.type_name() == "Shader"
}
