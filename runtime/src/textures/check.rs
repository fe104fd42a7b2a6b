//! Finds, without a GPU, what drawing or packing a material would say about its images.

use std::sync::{Arc, Mutex, OnceLock};

use matgraph_codegen::{Compiled, Registers, ShaderOptions};
use matgraph_graph::{
    Diagnostic, Diagnostics, Graph, ImageFiles, Input, Material, Place, Reads, Resolver, Texture,
    lacks_image,
};
use rustc_hash::FxHashMap;

use super::atlas::Atlas;
use super::formats::{self, Header, Wanted};
use super::{composite, read, shape};
use crate::Error;

/// Checks the images of materials, in every variant. It reads each file once, and threads can share it.
///
/// ```
/// use matgraph::compiler::compile;
/// use matgraph::files::{ImageChecker, MemoryResolver};
/// use matgraph::{Code, Color, GraphBuilder, Material, ShaderOptions, Texture};
///
/// let g = GraphBuilder::new("wood");
/// g.surface().base_color(g.param("map", Texture::new("wood.png")).sample::<Color>(g.uv()));
/// let wood = Material::from(g.finish()?);
/// let files = std::sync::Arc::new(MemoryResolver::default().with("wood.png", "no image"));
/// let checker = ImageChecker::new(files, &ShaderOptions::default());
/// assert_eq!(checker.check(&wood, &compile(&wood)?)[0].code(), Code::MissingImage);
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub struct ImageChecker {
    resolver: Arc<dyn Resolver>,
    options: ShaderOptions,
    decodes: bool,
    /// What is known of each image, by its raw texture.
    examined: Mutex<FxHashMap<Texture, Arc<OnceLock<Examined>>>>,
}

#[derive(Default)]
struct Examined {
    /// The header of the image, or of the atlas of its tiles. It is `None` if the image is absent
    /// or broken.
    header: Option<Header>,
    warnings: Diagnostics,
}

impl ImageChecker {
    /// A checker that judges each file by its header, for a host with these options.
    pub fn new(resolver: Arc<dyn Resolver>, options: &ShaderOptions) -> ImageChecker {
        ImageChecker {
            resolver,
            options: options.clone(),
            decodes: false,
            examined: Mutex::default(),
        }
    }

    /// Decodes every texel too, which is slower, but finds a file that is damaged or cut short.
    pub fn decoding(self) -> ImageChecker {
        ImageChecker { decodes: true, ..self }
    }

    /// Lists the images and tiles that cannot be read, are too large, or cannot be cut into the
    /// slices that a node wants, and says if `compiled` binds more images than fit. An absent file is
    /// left out, since loading a material warns of that.
    pub fn check(&self, material: &Material, compiled: &Compiled) -> Diagnostics {
        let mut diagnostics = self.check_bindings(material, compiled);
        let graph = material.graph();
        let Ok(checked) = graph.check() else { return diagnostics };
        let (reads, values) = (graph.texture_reads(&checked), material.values());
        let places = places_of_textures(graph);
        let mut check = |texture: &Texture, reads: Reads| {
            let place = places.get(texture).copied();
            let warnings = self.check_image(texture, reads).into_iter();
            diagnostics.extend(warnings.map(|warning| warning.at(place.cloned())));
        };
        for ((parameter, value), &reads) in
            graph.parameters().iter().zip(&values).zip(&reads.parameters)
        {
            // A pack holds the default too.
            for texture in [value, &parameter.default].into_iter().filter_map(|own| own.texture()) {
                check(texture, reads);
            }
        }
        for &(texture, reads) in &reads.literals {
            check(texture, reads);
        }
        for texture in graph.textures() {
            check(texture, Reads::default());
        }
        for (node, reads) in &reads.composites {
            let parts = node.parts.iter().flatten().filter_map(|part| match part.input {
                Input::Parameter(id) => values[id.index()].texture(),
                Input::Value(value) => value.texture(),
                _ => None,
            });
            // A composite has the shape of its largest part.
            if let Some(largest) = parts.max_by_key(|part| self.texel_count(part)) {
                check(largest, *reads);
            }
        }
        diagnostics.tidy();
        diagnostics
    }

    fn check_image(&self, texture: &Texture, reads: Reads) -> Vec<Diagnostic> {
        let examined = self.examined(texture);
        let Some(Examined { header, warnings }) = examined.get() else { return Vec::new() };
        let of_shape =
            header.iter().flat_map(|&header| shape::check(texture.path(), header, reads));
        warnings.iter().cloned().chain(of_shape).collect()
    }

    fn texel_count(&self, texture: &Texture) -> Option<u64> {
        let [width, height] = self.examined(texture).get()?.header?.size;
        Some(u64::from(width) * u64::from(height))
    }

    /// Examines an image once. Other threads that want the same image wait, and those that want
    /// another do not.
    fn examined(&self, texture: &Texture) -> Arc<OnceLock<Examined>> {
        // A view stands for a packed image.
        let texture = texture.channels().find_map(|(part, _)| part).map_or(texture, |own| own.0);
        let known = || self.examined.lock().expect("nothing panics under the lock");
        let examined = known().entry(texture.raw()).or_default().clone();
        if examined.get_or_init(|| self.examine(texture)).warnings.pending().next().is_some() {
            known().remove(&texture.raw());
        }
        examined
    }

    fn examine(&self, texture: &Texture) -> Examined {
        let mut examined = Examined::default();
        if texture.is_none() || texture.host_name().is_some() {
            return examined;
        }
        let resolver = &*self.resolver;
        let wanted =
            Wanted { layer: texture.layer(), ..Wanted::whole(resolver.limits().image_bytes) };
        let warnings = &mut examined.warnings;
        examined.header = match ImageFiles::read(texture, resolver) {
            // The loader has warned of this one.
            Ok(ImageFiles::Single(path, Err(_)))
                if !texture.is_embedded() && lacks_image(resolver, &path) =>
            {
                None
            }
            Ok(_) if self.decodes => {
                read::open(texture, resolver, warnings).map(|levels| Header::of(&levels))
            }
            Ok(ImageFiles::Single(path, bytes)) => {
                let header = bytes
                    .map_err(Into::into)
                    .and_then(|bytes| formats::header(&path, &bytes, wanted));
                warnings.keep(header.map_err(|error| read::unreadable(&path, &error, wanted)))
            }
            Ok(ImageFiles::Tiles(set, tiles)) => {
                Atlas::plan(&set, &tiles, resolver, wanted, warnings).map(|atlas| atlas.header)
            }
            Err(pending) => return Examined { warnings: pending, header: None },
        };
        examined
    }

    fn check_bindings(&self, material: &Material, compiled: &Compiled) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        if compiled.program().sampler_slots() == 0 {
            return diagnostics;
        }
        let (values, preshader) = (material.values(), compiled.preshader());
        let mut registers = Registers::default();
        preshader.run(&preshader.whole(), &mut registers, |index| values[index]);
        let samplings = preshader.samplings(&registers, |index| values[index]);
        let parts = samplings.iter().flat_map(|(_, sampling)| sampling.texture.channels());
        let hosts = parts.filter_map(|(part, _)| part?.0.host_name());
        diagnostics.extend(hosts.map(composite::unjoined_host));
        for (_, sampling) in samplings.iter().filter(|(_, own)| !own.texture.layer().is_empty()) {
            diagnostics.extend(self.check_image(&sampling.texture, Reads::default()));
        }
        let samplings = samplings.iter().map(|(_, sampling)| sampling);
        if let Err(error) =
            matgraph_store::check_bindings(compiled.program(), samplings, &self.options)
        {
            let (code, name) = (error.code(), material.name());
            diagnostics.push(match error {
                Error::TooManyImages { .. } => Diagnostic::warning(
                    code,
                    format!("`{name}` is not drawn on every device: {error}"),
                ),
                _ => Diagnostic::error(code, format!("`{name}` cannot be drawn: {error}")),
            });
        }
        diagnostics
    }
}

/// Where the graph's file first names each texture.
fn places_of_textures(graph: &Graph) -> FxHashMap<&Texture, &Place> {
    let defaults = graph.parameters().iter().map(|own| (&own.default, own.place.as_ref()));
    let links = graph.nodes().flat_map(|(_, node)| node.links());
    let literals = links.filter_map(|(_, link)| match &link.input {
        Input::Value(value) => Some((value, link.place.as_ref())),
        _ => None,
    });
    let mut places = FxHashMap::default();
    for (value, place) in defaults.chain(literals) {
        if let (Some(texture), Some(place)) = (value.texture(), place) {
            places.entry(texture).or_insert(place);
        }
    }
    places
}
