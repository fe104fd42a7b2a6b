//! Writes a network as the elements of a MaterialX document, which that format's importer then reads.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies;
use super::shaders::{self, Kind, PREVIEW_SURFACE, TEXTURE};
use super::walk::{Feed, Holder, Network, Output, Shader, ShaderInput};
use crate::materialx::{Element, ElementId, Elements, type_name};
use crate::usd::layer::Origin;
use crate::usd::paths;
use crate::usd::stage::{Authored, Prim, Stage};
use crate::usd::values::{self, Datum};
use crate::{Code, Decode, Diagnostic, Place, Texture, Type};

type Outcome<T> = Result<T, Diagnostic>;

/// Inputs that exporters add to USD's own shaders, and that change nothing there.
const IDLE_INPUTS: [&str; 4] = ["specular", "minFilter", "magFilter", "sourceColorSpace"];

const OPACITY_MODES: [&str; 2] = ["transparent", "presence"];

pub(super) struct Draft {
    pub(super) elements: Elements,
    pub(super) root: ElementId,
    /// The definitions that come from referenced documents.
    pub(super) definitions: Vec<ElementId>,
    pub(super) material: ElementId,
    /// The node of each shader.
    pub(super) nodes: Vec<ElementId>,
    /// The interface inputs, by their prim, their name and the colour space in which they are read.
    pub(super) interface: IndexMap<(String, String, Option<String>), ElementId>,
    pub(super) images: FxHashMap<ElementId, Texture>,
    pub(super) tracks: Vec<Track>,
}

/// The time samples that reach one port.
pub(super) struct Track {
    pub(super) node: String,
    pub(super) port: String,
    pub(super) keys: Vec<(f64, Datum)>,
    pub(super) color_space: Option<String>,
    pub(super) place: Place,
}

struct Writer<'w, 'a> {
    stage: &'w mut Stage<'a>,
    network: &'w Network,
    draft: Draft,
    /// The names in use. Nodes and parameters share one namespace.
    taken: FxHashSet<String>,
    /// How many inputs each interface input feeds.
    uses: FxHashMap<(&'w str, &'w str), usize>,
    /// The shaders whose output some input reads as a colour.
    gives_color: FxHashSet<usize>,
    documents: FxHashSet<*const crate::materialx::Mtlx>,
}

pub(super) fn write(
    stage: &mut Stage<'_>,
    material: &Prim,
    place: &Place,
    network: &Network,
) -> Outcome<Draft> {
    let mut elements = Elements::default();
    let root = elements.push(Element::new("materialx", None, place.clone()));
    let version = material.attribute("config:mtlx:version", &mut stage.layers)?;
    let unstated = if material.origin().is_some() { "1.39" } else { "1.38" };
    elements[root].set("version", version.as_ref().and_then(|own| own.text()).unwrap_or(unstated));
    let node = match material.origin() {
        Some(origin) => copies::element(&mut elements, root, origin),
        None => elements.add(root, root, "surfacematerial", &[("type", "material")]),
    };
    // No prim can have this name, so it cannot collide with one.
    elements[node].set("name", "the material");
    let (definitions, nodes, interface, images, tracks) = Default::default();
    let draft =
        Draft { elements, root, definitions, material: node, nodes, interface, images, tracks };
    let (taken, uses, gives_color, documents) = Default::default();
    let mut writer = Writer { stage, network, draft, taken, uses, gives_color, documents };
    writer.survey();
    network.shaders.iter().try_for_each(|shader| writer.node(shader))?;
    for (at, shader) in network.shaders.iter().enumerate() {
        shader.inputs.iter().try_for_each(|input| writer.input(at, input))?;
    }
    for (name, output) in &network.terminals {
        let input = writer.draft.elements.add(node, node, "input", &[("name", name)]);
        writer.connect(input, output);
    }
    if network.terminals.is_empty() {
        let attributes = [("name", "surface"), ("type", "surfaceshader")];
        writer.draft.material = writer.draft.elements.add(root, root, PREVIEW_SURFACE, &attributes);
    }
    Ok(writer.draft)
}

impl<'w> Writer<'w, '_> {
    fn survey(&mut self) {
        for input in self.network.shaders.iter().flat_map(|shader| &shader.inputs) {
            match &input.feed {
                Feed::Value(holder) if holder.is_interface => {
                    *self.uses.entry((holder.prim.path(), &holder.name)).or_default() += 1;
                    self.taken.insert(holder.name.clone());
                }
                Feed::Output(output)
                    if output.name.starts_with("rgb") && input.name != "normal" =>
                {
                    self.gives_color.insert(output.shader);
                }
                Feed::Value(_) | Feed::Output(_) => {}
            }
        }
    }

    fn free_name(&mut self, wanted: &str) -> String {
        let name = match self.taken.contains(wanted) {
            true => (self.taken.len()..)
                .map(|number| format!("{wanted}_{number}"))
                .find(|name| !self.taken.contains(name)),
            false => None,
        };
        let name = name.unwrap_or_else(|| wanted.to_owned());
        self.taken.insert(name.clone());
        name
    }

    fn node(&mut self, shader: &Shader) -> Outcome<()> {
        let (root, name) = (self.draft.root, self.free_name(paths::last_name(shader.prim.path())));
        let place = shader.prim.place().unwrap_or_else(|| self.draft.elements[root].place.clone());
        let mut new = |tag: &str, ty: &str| {
            let node = self.draft.elements.push(Element::new(tag, Some(root), place.clone()));
            self.draft.elements[node].set("type", ty);
            node
        };
        let node = match &shader.kind {
            Kind::Preview(def, ty) => new(def.name(), ty.map_or("multioutput", type_name)),
            Kind::Defined(id, document) => {
                let (tag, ty) = shaders::standard(id).unwrap_or((id.clone(), ""));
                let node = new(&tag, ty);
                self.draft.elements[node].set("nodedef", id);
                document.iter().try_for_each(|origin| self.take_definitions(origin))?;
                node
            }
            Kind::Copied(origin) => {
                self.take_definitions(origin)?;
                self.copy(root, origin)?
            }
        };
        self.draft.elements[node].set("name", &name);
        self.draft.nodes.push(node);
        Ok(())
    }

    fn copy(&mut self, parent: ElementId, origin: &Origin) -> Outcome<ElementId> {
        let from = &origin.document.elements;
        let searched: usize =
            from.ancestry(origin.element).map(|own| from[own].children.len()).sum();
        let copy = copies::element(&mut self.draft.elements, parent, origin);
        let tokens = self.draft.elements[copy].children.len();
        self.stage.layers.budget.spend(searched / 64 + 4 * tokens).map(|()| copy)
    }

    fn take_definitions(&mut self, origin: &Origin) -> Outcome<()> {
        if self.documents.insert(Rc::as_ptr(&origin.document)) {
            let copies =
                copies::definitions(&mut self.draft.elements, origin, self.stage.layers.budget)?;
            self.draft.definitions.extend(copies);
        }
        Ok(())
    }

    fn input(&mut self, at: usize, input: &'w ShaderInput) -> Outcome<()> {
        let (node, place) = (self.draft.nodes[at], &input.attribute.place);
        let mut ty = values::type_of(&input.attribute.type_name);
        if let Kind::Preview(def, output) = &self.network.shaders[at].kind {
            let port = def.find_port(&input.name).map_err(|fault| {
                if !IDLE_INPUTS.contains(&input.name.as_str()) {
                    let warning = fault
                        .with_severity(crate::Severity::Warning)
                        .with_more_cause(", so it is left out");
                    self.stage.layers.faults.push(warning.at(place.clone()));
                }
            });
            let Ok(port) = port else { return Ok(()) };
            // Exporters write `bool` for `int`, `float3` for `color3f` and the like.
            let width = |ty: Option<Type>| ty?.shape().map(|shape| shape.width);
            let own =
                def.signatures_giving(*output).find_map(|(_, signature)| signature.input(port));
            if width(own) == width(ty) || input.name == "file" {
                ty = own;
            }
        }
        let element = match &input.feed {
            // USD has a name where MaterialX's node has a number.
            Feed::Value(holder)
                if input.name == "opacityMode"
                    && let Some(name) = holder.attribute.text() =>
            {
                let mode = OPACITY_MODES.iter().position(|&own| own == name).ok_or_else(|| {
                    Diagnostic::error(
                        Code::InvalidValue,
                        format!("`opacityMode` has no choice `{name}`"),
                    )
                    .suggest(name, OPACITY_MODES)
                    .at(holder.attribute.place.clone())
                })?;
                let element = self.port(node, place, Some(Type::Integer));
                self.draft.elements[element].set("value", &mode.to_string());
                element
            }
            Feed::Output(output) => {
                let element = self.port(node, place, ty.filter(|&ty| ty != Type::String));
                self.connect(element, output);
                element
            }
            Feed::Value(holder) => self.held(at, input, holder, ty)?,
        };
        self.draft.elements[element].set("name", &input.name);
        Ok(())
    }

    /// The input of a node that takes a value, itself or from a parameter.
    fn held(
        &mut self,
        at: usize,
        input: &ShaderInput,
        holder: &Holder,
        ty: Option<Type>,
    ) -> Outcome<ElementId> {
        let (node, attribute) = (self.draft.nodes[at], &holder.attribute);
        let own_type = match &attribute.value {
            Some(Authored::MaterialX(origin)) => origin.ty(),
            _ => values::type_of(&attribute.type_name),
        };
        let color_space = self.color_space(at, holder, own_type)?;
        if let Some(Authored::Usd { keys, .. }) = &attribute.value
            && keys.iter().any(|key| key.1 != keys[0].1)
        {
            self.draft.tracks.push(Track {
                node: self.draft.elements[node].name().into(),
                port: input.name.clone(),
                keys: keys.clone(),
                color_space: color_space.clone(),
                place: attribute.place.clone(),
            });
        }
        // The surface's own inputs become parameters anyway, and then get the ranges of their
        // ports.
        let is_surfaces = at == 0
            && holder.name == input.name
            && self.uses.get(&(holder.prim.path(), &holder.name)) == Some(&1);
        let is_name = own_type == Some(Type::String) && ty != Some(Type::Texture);
        let is_own = own_type == values::type_of(&input.attribute.type_name);
        let value_type =
            if is_own || own_type == Some(Type::String) { ty.or(own_type) } else { own_type };
        let decode = match self.network.shaders[at].kind {
            Kind::Preview(..) => Decode::BeforeFiltering,
            Kind::Defined(..) | Kind::Copied(_) => Decode::AfterFiltering,
        };
        if !holder.is_interface || is_surfaces || is_name {
            return self.value(node, holder, value_type, color_space, decode);
        }

        let key = (holder.prim.path().to_owned(), holder.name.clone(), color_space.clone());
        let parameter = match self.draft.interface.get(&key) {
            Some(&known) => known,
            None => {
                let is_repeat = !self.taken.insert(format!("inputs:{}", holder.name));
                let owner = paths::last_name(holder.prim.path());
                let name = if is_repeat {
                    self.free_name(&format!("{owner}/{}", holder.name))
                } else {
                    holder.name.clone()
                };
                let parameter =
                    self.value(self.draft.root, holder, value_type, color_space, decode)?;
                self.draft.elements[parameter].set("name", &name);
                *self.draft.interface.entry(key).or_insert(parameter)
            }
        };
        let (element, name) = (
            self.port(node, &input.attribute.place, ty),
            self.draft.elements[parameter].name().to_owned(),
        );
        self.draft.elements[element].set("interfacename", &name);
        Ok(element)
    }

    fn value(
        &mut self,
        parent: ElementId,
        holder: &Holder,
        ty: Option<Type>,
        color_space: Option<String>,
        decode: Decode,
    ) -> Outcome<ElementId> {
        let (attribute, place) = (&holder.attribute, &holder.attribute.place);
        let (default, layer) = match &attribute.value {
            Some(Authored::Usd { default, layer, .. }) => (default, layer),
            Some(Authored::MaterialX(origin)) => {
                let copy = self.copy(parent, origin)?;
                self.draft.elements[copy].tag = "input".into();
                return Ok(copy);
            }
            None => return Ok(self.port(parent, place, ty)),
        };
        let text = default.spelling().filter(|_| ty.is_some()).ok_or_else(|| {
            let message =
                format!("`{}` is a `{}`, which no node takes", holder.name, attribute.type_name);
            Diagnostic::error(Code::Unsupported, message)
                .with_help("use floats, vectors or colours")
                .at(place.clone())
        })?;
        let element = self.port(parent, place, ty);
        if ty == Some(Type::Texture) && !text.is_empty() {
            let layers = &mut self.stage.layers;
            layers.budget.spend(text.len())?;
            let path = layers.locate(layer, &text, place);
            if layers.packages.lacks_image(&path) {
                layers.faults.push(layers.request.missing_image(&path).at(place.clone()));
            }
            self.draft.images.insert(element, Texture::new(path).with_decode(decode));
        }
        let hidden = attribute.is_hidden.then(|| "false".to_owned());
        let entries = [
            ("value", &Some(text)),
            ("colorspace", &color_space),
            ("uiname", &attribute.label),
            ("uifolder", &attribute.group),
            ("uivisible", &hidden),
        ];
        for (name, value) in entries {
            value.iter().for_each(|value| self.draft.elements[element].set(name, value));
        }
        Ok(element)
    }

    /// The name of the space of a colour or an image. `None` leaves an image to its file's format.
    fn color_space(
        &mut self,
        at: usize,
        holder: &Holder,
        ty: Option<Type>,
    ) -> Outcome<Option<String>> {
        let shader = &self.network.shaders[at];
        let is_image = ty == Some(Type::Texture)
            || shader.kind.is_preview(TEXTURE) && ty == Some(Type::String);
        if !is_image && !ty.is_some_and(values::is_color) {
            return Ok(None);
        }
        let stated = holder
            .attribute
            .color_space
            .clone()
            .filter(|name| !["auto", "unknown"].contains(&name.as_str()));
        if is_image && shader.kind.is_preview(TEXTURE) {
            let source = shader.inputs.iter().find_map(|input| match &input.feed {
                Feed::Value(own) if input.name == "sourceColorSpace" => own.attribute.text(),
                _ => None,
            });
            // USD's `auto` goes by an image's channels, and a load reads no image.
            let by_use = (!self.gives_color.contains(&at)).then(|| "raw".to_owned());
            return Ok(source
                .filter(|&name| name != "auto")
                .map(str::to_owned)
                .or(stated)
                .or(by_use));
        }
        let mut path = holder.prim.path();
        let mut name = stated;
        while name.is_none() && !path.is_empty() {
            if let Some(prim) = self.stage.prim(path)? {
                let around = prim.attribute("colorSpace:name", &mut self.stage.layers)?;
                name = around.and_then(|own| own.text().map(str::to_owned));
            }
            path = path.rsplit_once('/').map_or("", |parts| parts.0);
        }
        // An override of a document's image keeps that document's space.
        let inherited = || shader.prim.origin().filter(|_| is_image)?.color_space_of_file();
        Ok(name.or_else(inherited).or(is_image.then(|| "none".to_owned())))
    }

    fn port(&mut self, parent: ElementId, place: &Place, ty: Option<Type>) -> ElementId {
        let element = self.draft.elements.push(Element::new("input", Some(parent), place.clone()));
        ty.into_iter().for_each(|ty| self.draft.elements[element].set("type", type_name(ty)));
        element
    }

    fn connect(&mut self, input: ElementId, output: &Output) {
        let node = self.draft.elements[self.draft.nodes[output.shader]].name().to_owned();
        self.draft.elements[input].set("nodename", &node);
        self.draft.elements[input].set("output", &output.name);
    }
}
