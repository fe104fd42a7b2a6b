//! The renderer's passes, as the library knows them. Each variant is added when it is first needed.

use std::collections::HashMap;

use matgraph::compiler::PassSource;
use matgraph::files::MemoryResolver;
use matgraph::state::DepthBias;
use matgraph::{
    Feature, Library, Pass, PassDescriptor, RenderState, Script, ShaderOptions, Target,
};
use wgpu::{BindingType, SamplerBindingType, TextureFormat, TextureSampleType};

use crate::geometry::ObjectData;

use crate::{Error, Fog, Gpu, Vertex};

pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba16Float;
pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth24PlusStencil8;
pub(crate) const DECAL_LAYERS: u32 = 3;
pub(crate) const SHADOW: TextureFormat = TextureFormat::Depth32Float;
pub(crate) const DEPTH_COPY: TextureFormat = TextureFormat::R32Float;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Depth,
    Shadow,
    /// Depth, into the texture that materials read.
    SceneDepth,
    /// Copies a depth buffer into floats, which WebGL2 can load.
    DepthCopy,
    Decal,
    Toon,
    Ui,
    Velocity,
    Gbuffer,
    Forward,
    /// One property of each surface, unlit.
    Channel,
    /// Keeps the opaque objects, for glass to show.
    Behind,
    /// Makes a mip level of those.
    Halve,
    Sky,
    Deferred,
    Post,
    Tone(TextureFormat),
}

/// What the variants of a pass differ in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) kind: Kind,
    pub(crate) path: &'static str,
    pub(crate) fog: &'static str,
    pub(crate) is_studio: bool,
    pub(crate) samples: u32,
    pub(crate) bones: u8,
    pub(crate) has_attribute: bool,
    /// A transform that mirrors turns the winding around.
    pub(crate) is_mirrored: bool,
}

pub(crate) struct Passes {
    pub(crate) view: wgpu::BindGroupLayout,
    pub(crate) lights: wgpu::BindGroupLayout,
    pub(crate) gbuffer: wgpu::BindGroupLayout,
    pub(crate) picture: wgpu::BindGroupLayout,
    pub(crate) layers: wgpu::BindGroupLayout,
    pub(crate) depths: wgpu::BindGroupLayout,
    added: HashMap<Variant, Pass>,
    warm_states: Vec<RenderState>,
}

/// These options, with the renderer's features, shading paths and targets. Unless they name
/// others, its vertex attribute is `sway` and its object value is `particle`.
pub fn shader_options(mut options: ShaderOptions) -> ShaderOptions {
    options.features = vec![
        Feature::choice("fog", &Fog::NAMES),
        Feature::integer("bones", 4),
        Feature::flag("has_attribute"),
        Feature::flag("studio"),
    ];
    options.paths = vec!["forward".into(), "deferred".into()];
    let black = [0.0; 3];
    let decal = Target::new("decal")
        .field("color", black)
        .field("world_normal", black)
        .field("roughness", 0.5);
    let targets = [
        Target::new("toon").field("light", black).field("ambient", black).field("emission", black),
        decal.field("color_weight", 0.0).field("normal_weight", 0.0).field("roughness_weight", 0.0),
        Target::new("ui").field("color", [1.0; 3]),
    ];
    options.targets = targets.map(|target| target.field("opacity", 1.0)).into();
    for (names, own) in
        [(&mut options.attributes, "sway"), (&mut options.object_values, "particle")]
    {
        names.extend(names.is_empty().then(|| own.to_owned()));
    }
    options
}

/// The forward pass of the studio, for [`shader_options`].
pub fn forward_source() -> PassSource {
    let options = shader_options(ShaderOptions::default());
    let features = [("studio".into(), true.into())];
    PassSource::new(&script("forward"), &options, &features, Some("forward"))
        .expect("its directives are sound")
}

/// Every variant of the passes that draw meshes, for [`shader_options`].
pub fn mesh_sources() -> Vec<PassSource> {
    let options = shader_options(ShaderOptions::default());
    let all = |(file, path)| {
        PassSource::all(&script(file), &options, Some(path)).expect("its directives are sound")
    };
    [("depth", "forward"), ("gbuffer", "deferred"), ("forward", "forward")]
        .into_iter()
        .flat_map(all)
        .collect()
}

pub(crate) fn script(name: &str) -> Script {
    script_with(name, "")
}

/// `settings` is the text of the include `settings.wgsl`.
pub(crate) fn script_with(name: &str, settings: &str) -> Script {
    macro_rules! files {
        ($($name:literal)*) => {
            MemoryResolver::default()$(.with(concat!($name, ".wgsl"), include_str!(concat!("wgsl/", $name, ".wgsl"))))*
        };
    }
    let files = files!("behind" "channel" "halve" "decal" "toon" "ui" "velocity" "vertex" "deferred" "depth" "depths" "forward" "gbuffer" "lights" "mesh" "post" "rig" "sky" "sphere" "square" "studio" "tone" "unwrap" "view");
    Script::load(format!("{name}.wgsl"), &files.with("settings.wgsl", settings))
        .expect("its includes exist")
}

impl Passes {
    pub(crate) fn new(gpu: &Gpu) -> Passes {
        let [loaded, filtered] = [false, true]
            .map(|filterable| Gpu::texture_binding(TextureSampleType::Float { filterable }));
        let [comparing, filtering] =
            [SamplerBindingType::Comparison, SamplerBindingType::Filtering]
                .map(BindingType::Sampler);
        let layers = BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let shadows = Gpu::texture_binding(TextureSampleType::Depth);
        let lights = [Gpu::UNIFORM, shadows, comparing, filtered, filtering, layers, filtering];
        Passes {
            view: gpu.layout(&[Gpu::UNIFORM, loaded]),
            lights: gpu.layout(&lights),
            gbuffer: gpu.layout(&[loaded; 5]),
            picture: gpu.layout(&[loaded]),
            layers: gpu.layout(&[layers, filtering]),
            depths: gpu.layout(&[loaded, BindingType::Sampler(SamplerBindingType::NonFiltering)]),
            added: HashMap::new(),
            warm_states: Vec::new(),
        }
    }

    pub(crate) fn get(&mut self, library: &mut Library, variant: Variant) -> Result<Pass, Error> {
        if let Some(&known) = self.added.get(&variant) {
            return Ok(known);
        }
        let pass = library.add_pass(self.describe(variant))?;
        self.added.insert(variant, pass);
        library.warm(pass, self.warm_states.iter().copied())?;
        Ok(pass)
    }

    pub(crate) fn warm(
        &mut self,
        library: &mut Library,
        states: Vec<RenderState>,
    ) -> Result<(), Error> {
        self.warm_states = states;
        Ok(self
            .added
            .values()
            .try_for_each(|&pass| library.warm(pass, self.warm_states.iter().copied()))?)
    }

    fn describe(&self, variant: Variant) -> PassDescriptor {
        let viewed = |name, file| {
            PassDescriptor::new(name, script(file)).path(variant.path).bind_group(0, &self.view)
        };
        let lit = |pass: PassDescriptor| {
            pass.bind_group(2, &self.lights)
                .feature("fog", variant.fog)
                .feature("studio", variant.is_studio)
                .color_target(COLOR)
                .samples(variant.samples)
        };
        let meshes = |name, file| {
            viewed(name, file)
                .vertex_buffer(Vertex::LAYOUT)
                .vertex_buffer(ObjectData::LAYOUT)
                .feature("bones", i32::from(variant.bones))
                .feature("has_attribute", variant.has_attribute)
                .front_face(if variant.is_mirrored {
                    wgpu::FrontFace::Cw
                } else {
                    wgpu::FrontFace::Ccw
                })
        };
        let tested = |name, file, depth| {
            meshes(name, file).depth(depth, wgpu::CompareFunction::GreaterEqual)
        };
        let of_picture = |name, layout, format| {
            let pass = PassDescriptor::new(name, script(name)).bind_group(0, layout);
            pass.color_target(format).without_materials()
        };
        match variant.kind {
            Kind::Depth => tested("depth", "depth", DEPTH).samples(variant.samples),
            Kind::Shadow => tested("shadow", "depth", SHADOW).depth_bias(DepthBias::new(0, 2.5)),
            Kind::SceneDepth => tested("depth", "depth", SHADOW),
            Kind::DepthCopy => of_picture("depths", &self.depths, DEPTH_COPY),
            Kind::Decal => [COLOR; DECAL_LAYERS as usize]
                .into_iter()
                .fold(meshes("decal", "decal"), PassDescriptor::color_target),
            Kind::Toon => lit(tested("toon", "toon", DEPTH)),
            Kind::Ui => tested("ui", "ui", DEPTH).color_target(COLOR).samples(variant.samples),
            Kind::Velocity => {
                tested("velocity", "velocity", DEPTH).bind_group(2, &self.view).color_target(COLOR)
            }
            Kind::Gbuffer => [COLOR; 4]
                .into_iter()
                .fold(tested("gbuffer", "gbuffer", DEPTH), PassDescriptor::color_target),
            Kind::Forward => lit(tested("forward", "forward", DEPTH)),
            Kind::Channel => lit(tested("channel", "channel", DEPTH)).without_render_state(),
            // The triangle lies at depth 0, which is less only where an object is.
            Kind::Behind => of_picture("behind", &self.picture, COLOR)
                .depth(DEPTH, wgpu::CompareFunction::Less)
                .without_depth_write()
                .samples(variant.samples),
            Kind::Halve => of_picture("halve", &self.layers, COLOR),
            Kind::Sky => lit(viewed("sky", "sky")).without_materials(),
            Kind::Deferred => {
                lit(viewed("deferred", "deferred")).bind_group(3, &self.gbuffer).without_materials()
            }
            Kind::Post => viewed("post", "post").color_target(COLOR),
            Kind::Tone(format) => {
                let encodes =
                    matches!(format, TextureFormat::Rgba8Unorm | TextureFormat::Bgra8Unorm);
                let code = script_with("tone", &format!("const ENCODES_SRGB = {encodes};"));
                let pass = PassDescriptor::new("tone", code).bind_group(0, &self.picture);
                pass.color_target(format).without_materials()
            }
        }
    }
}
