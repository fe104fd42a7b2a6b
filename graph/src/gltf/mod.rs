//! Imports the materials of glTF 2.0 files. Their meshes are left to the host.
//!
//! `material.rs` builds one graph for each material, with a parameter for each factor and texture
//! under its glTF key. `clips/` reads the animations that move those parameters.
//!
//! - An error in one material, or in an entry that only it reads, does not stop the others.
//! - glTF's v axis points down and ours up, so texture transforms are converted.

mod clips;
mod container;
mod fields;
mod files;
mod images;
mod material;
mod required;
mod textures;

use rustc_hash::{FxHashMap, FxHashSet};

use self::fields::Object;
use crate::tree::{Reader, Tree, json};
use crate::{Code, Diagnostic, Document, Material, Request, Severity, Texture};

struct Importer<'a> {
    reader: Reader<'a>,
    root: Object<'a>,
    /// The buffer that a GLB file holds.
    binary: Option<&'a [u8]>,
    /// The buffers that have been read, by index. `None` is one whose error has been reported.
    buffers: FxHashMap<usize, Option<Vec<u8>>>,
    images: FxHashMap<usize, Texture>,
    /// How many bytes images have copied from buffers. Views may overlap, so this can exceed the
    /// buffers' own size.
    copied: u64,
}

/// A primitive without a material has glTF's default one, under this name.
const DEFAULT_NAME: &str = "default";

/// The count of nodes and parameters in an unlit material, which has the fewest.
const LEAST_SIZE: usize = 3;

#[rustfmt::skip]
const ROOT_KEYS: [&str; 17] = [
    "accessors", "animations", "asset", "buffers", "bufferViews", "cameras", "extensionsRequired", "extensionsUsed",
    "images", "materials", "meshes", "nodes", "samplers", "scene", "scenes", "skins", "textures",
];

pub(crate) fn load(request: &Request<'_>) -> Document {
    let parsed = container::split(request).and_then(|(source, binary)| {
        Ok((json::parse(&source, request.limits().nesting)?, source, binary))
    });
    let (tree, source, binary) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return error.into(),
    };
    let mut reader = Reader::new(request, source);
    let root = reader.object_of(Some(&tree), &ROOT_KEYS);
    let (buffers, images) = Default::default();
    let mut importer = Importer { reader, root, binary, buffers, images, copied: 0 };
    importer.check_version();
    importer.check_required_extensions();
    // A flood of materials is refused before any is built.
    let materials = importer.reader.list(importer.root.get("materials"));
    if let (None, Err(fault)) =
        (request.element(), request.limits().check_total(materials.len() * LEAST_SIZE))
    {
        return fault.into();
    }
    let listed = importer.listed(materials);
    if importer.reader.faults.has_errors() {
        return Err(importer.reader.faults).into();
    }

    let (mut document, mut built) = (Document::default(), 0);
    let is_wanted = |entry: &Listed<'_>| request.element().is_none_or(|name| name == entry.name);
    for (index, entry) in listed.iter().enumerate().filter(|entry| is_wanted(entry.1)) {
        let earlier = importer.reader.faults.len();
        let graph = material::read(&mut importer, entry);
        built += graph.size();
        if let Err(fault) = request.limits().check_total(built) {
            return fault.into();
        }
        match importer.reader.faults[earlier..].iter().any(|f| f.severity() == Severity::Error) {
            true => document.failed += 1,
            false => document.push(graph.check().map(|_| {
                let mut material = Material::from(graph);
                material.gltf_index = Some(index);
                material
            })),
        }
    }
    importer.add_clips(&mut document.materials);
    if let (Some(name), 0) = (request.element(), document.materials.len() + document.failed) {
        let fault = Diagnostic::error(Code::UnknownName, format!("there is no material `{name}`"));
        document
            .push(Err(fault.suggest(name, listed.iter().map(|entry| entry.name.as_str())).into()));
    }
    importer.look_for_files();
    document.diagnostics.extend(importer.reader.faults);
    document
}

/// A unique name for the item at `index` of a list. The item may have no name, or the same name as
/// an earlier one.
fn unique_name(
    name: Option<&str>,
    kind: &str,
    index: usize,
    taken: &mut FxHashSet<String>,
) -> String {
    let mut name = match name {
        None | Some("") => format!("{kind}_{index}"),
        Some(name) => name.to_owned(),
    };
    while !taken.insert(name.clone()) {
        name = format!("{name}_{index}");
    }
    name
}

/// A material of the file.
struct Listed<'a> {
    /// The material's name, which is unique in the file.
    name: String,
    object: Object<'a>,
    /// Whether a primitive with vertex colours uses it.
    has_vertex_colors: bool,
}

impl<'a> Importer<'a> {
    fn check_version(&mut self) {
        let version = self.reader.object(self.root.get("asset")).get("version");
        if !version
            .and_then(|version| self.reader.text(version))
            .is_some_and(|text| text.starts_with("2."))
        {
            let place =
                version.map_or(self.reader.source.place(0..0), |tree| self.reader.place(tree));
            let fault = Diagnostic::error(Code::UnknownFormat, "this is not a glTF 2.0 file");
            self.reader.faults.push(fault.with_help("export it as glTF 2.0").at(place));
        }
    }

    /// The materials in the file's order, then the default one if a primitive needs it.
    fn listed(&mut self, materials: &'a [Tree]) -> Vec<Listed<'a>> {
        let reader = &mut self.reader;
        let mut colored = FxHashMap::<usize, bool>::default();
        for mesh in reader.list(self.root.get("meshes")) {
            let primitives = reader.object(Some(mesh)).get("primitives");
            for primitive in reader.list(primitives) {
                let primitive = reader.object(Some(primitive));
                let has_colors =
                    reader.object(primitive.get("attributes")).get("COLOR_0").is_some();
                let variants =
                    reader.object(primitive.get("extensions")).get("KHR_materials_variants");
                let mappings = reader.object(variants).get("mappings");
                let mappings: Vec<_> =
                    reader.list(mappings).iter().map(|m| reader.object(Some(m))).collect();
                for user in mappings.into_iter().chain([primitive]) {
                    let index = reader.index(user.get("material")).unwrap_or(materials.len());
                    *colored.entry(index).or_default() |= has_colors;
                }
            }
        }

        let mut taken = FxHashSet::default();
        let count = materials.len() + usize::from(colored.contains_key(&materials.len()));
        let list = |index: usize| {
            let object = reader.object(materials.get(index));
            let name = object.get("name").and_then(|name| reader.text(name));
            let name = if index == materials.len() { Some(DEFAULT_NAME) } else { name };
            let name = unique_name(name, "material", index, &mut taken);
            Listed { name, object, has_vertex_colors: colored.get(&index) == Some(&true) }
        };
        (0..count).map(list).collect()
    }
}
