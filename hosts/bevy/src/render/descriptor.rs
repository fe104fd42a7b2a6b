//! Turns Bevy's descriptor of a pipeline into ours: another module, bind group and render state.

use bevy::material::MaterialProperties;
use bevy::material::key::{ErasedMaterialKey, ErasedMaterialPipelineKey, ErasedMeshPipelineKey};
use bevy::pbr::{
    MATERIAL_BIND_GROUP_INDEX, MeshPipeline, MeshPipelineKey, PrepassPipeline,
    PrepassPipelineSpecializer,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    BindGroupLayoutDescriptor, FragmentState, RenderPipelineDescriptor, SpecializedMeshPipeline,
    SpecializedMeshPipelineError,
};
use bevy::shader::ShaderDefVal;
use matgraph_store::compiler::ProgramKey;
use matgraph_store::state::{Blend, BlendFactor, BlendOperation, Compare, Cull};
use matgraph_store::{Preset, RenderState, ShaderChoice};

use super::looks::{Lobes, Request, flipped};

type Outcome = Result<RenderPipelineDescriptor, SpecializedMeshPipelineError>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    /// Cut for the pass.
    pub(super) choice: ShaderChoice,
    pub(super) request: Request,
    pub(super) state: RenderState,
    /// The preset as far as `mg_coverage` is concerned.
    pub(super) coverage: Preset,
    pub(super) lobes: Lobes,
    pub(super) moves_depth: bool,
    pub(super) layout: BindGroupLayoutDescriptor,
}

/// A [`PipelineKey`] without its lobes and assumptions. Pipelines of one outline read the same rows.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Outline {
    shader: ProgramKey,
    request: Request,
    state: RenderState,
    coverage: Preset,
    layout: BindGroupLayoutDescriptor,
}

pub(super) fn coverage(state: &RenderState, request: &Request) -> Preset {
    match state.preset() {
        _ if picks_samples(request) => Preset::Blended,
        Preset::Opaque if state.alpha_to_coverage == Some(true) => Preset::Masked,
        Preset::Opaque if state.blend.is_some() => Preset::Blended,
        Preset::Additive => Preset::Blended,
        preset => preset,
    }
}

/// The state without what the pass has no use for, so that it splits no pipelines.
pub(super) fn state_in_pass(state: RenderState, request: &Request) -> RenderState {
    let mut kept = if request.is_prepass { RenderState::default() } else { state };
    kept.cull = Some(state.cull.unwrap_or(Cull::Back));
    kept.depth_bias = state.depth_bias;
    kept.preset = Some(kept.preset());
    (kept.deferred, kept.priority, kept.stencil) = (None, None, None);
    kept
}

fn picks_samples(request: &Request) -> bool {
    request.mesh_key & MeshPipelineKey::BLEND_RESERVED_BITS
        == MeshPipelineKey::BLEND_ALPHA_TO_COVERAGE
}

impl PipelineKey {
    pub(super) fn outline(&self) -> Outline {
        Outline {
            shader: self.choice.shader.key(),
            request: self.request.clone(),
            state: self.state,
            coverage: self.coverage,
            layout: self.layout.clone(),
        }
    }

    pub(super) fn descriptor(
        &self,
        module: Handle<Shader>,
        main: &MeshPipeline,
        prepass: &PrepassPipeline,
    ) -> Outcome {
        let mut descriptor = match self.request.is_prepass {
            true => self.bevys_prepass(main, prepass)?,
            false => main.specialize(self.request.mesh_key, &self.request.vertex_layout)?,
        };
        descriptor.label = descriptor.label.map(|label| format!("matgraph_{label}").into());
        descriptor.set_layout(MATERIAL_BIND_GROUP_INDEX, self.layout.clone());
        self.apply_state(&mut descriptor);

        let constants = self.choice.constants(self.coverage).into_iter();
        let vertex = &mut descriptor.vertex;
        vertex.shader = module;
        vertex.constants = constants.map(|(name, value)| (name.into(), value)).collect();
        vertex.shader_defs.extend(self.shader_defs());
        // With equal defs, both stages take one linked module.
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader = vertex.shader.clone();
            fragment.constants = vertex.constants.clone();
            fragment.shader_defs = vertex.shader_defs.clone();
        }
        Ok(descriptor)
    }

    fn bevys_prepass(&self, main: &MeshPipeline, prepass: &PrepassPipeline) -> Outcome {
        let Request { mesh_key, vertex_layout, .. } = &self.request;
        let properties =
            MaterialProperties { material_layout: Some(self.layout.clone()), ..default() };
        let specializer =
            PrepassPipelineSpecializer { pipeline: prepass.clone(), properties: properties.into() };
        let key = ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(*mesh_key),
            material_key: ErasedMaterialKey::new(()),
            type_id: std::any::TypeId::of::<crate::GraphMaterial>(),
        };
        let mut descriptor = specializer.specialize(key, vertex_layout)?;

        // Bevy's depth passes lack normals and tangents, which a vertex offset may read. So ours
        // take the vertices of the main pass.
        let vertices = main.specialize(MeshPipelineKey::NONE, vertex_layout)?.vertex;
        let is_about_vertices = |def: &ShaderDefVal| matches!(def, ShaderDefVal::Bool(name, _) if name.starts_with("VERTEX_"));
        descriptor.vertex.buffers = vertices.buffers;
        descriptor
            .vertex
            .shader_defs
            .extend(vertices.shader_defs.into_iter().filter(is_about_vertices));

        let is_dithered = mesh_key.contains(MeshPipelineKey::VISIBILITY_RANGE_DITHER);
        if self.coverage != Preset::Opaque || self.moves_depth || is_dithered {
            descriptor.fragment.get_or_insert_with(FragmentState::default);
        }
        Ok(descriptor)
    }

    /// Whether the pixels go to Bevy's order-independent transparency, which knows only the presets' blends.
    fn is_order_independent(&self) -> bool {
        self.request.mesh_key.contains(MeshPipelineKey::OIT_ENABLED)
            && self.state.preset().is_transparent()
            && self.state.blend.is_none()
    }

    fn shader_defs(&self) -> impl Iterator<Item = ShaderDefVal> {
        let (lobes, has) = (self.lobes, |bit| self.request.mesh_key.contains(bit));
        let refracts = lobes.transmission && has(MeshPipelineKey::VIEW_TRANSMISSION_TEXTURE);
        if lobes.transmission && !refracts && !self.request.is_prepass {
            warn_once!(
                "glass is drawn opaque, since the camera has no `ScreenSpaceTransmission`; add one"
            );
        }
        let defs = [
            ("STANDARD_MATERIAL_CLEARCOAT", lobes.coat),
            ("STANDARD_MATERIAL_ANISOTROPY", lobes.anisotropy),
            ("STANDARD_MATERIAL_DIFFUSE_TRANSMISSION", lobes.translucency),
            ("STANDARD_MATERIAL_SPECULAR_TRANSMISSION", refracts),
            ("STANDARD_MATERIAL_DIFFUSE_OR_SPECULAR_TRANSMISSION", lobes.translucency || refracts),
            ("MATERIAL_OIT_ENABLED", self.is_order_independent()),
            ("INVERT_CULLING", has(MeshPipelineKey::INVERT_CULLING)),
            ("MAY_LEAVE_OUT", self.coverage != Preset::Opaque),
            ("NEEDS_FULL_COVERAGE", picks_samples(&self.request)),
            ("ADDS_LIGHT", self.state.preset() == Preset::Additive),
            ("MOVES_DEPTH", self.moves_depth),
        ];
        defs.into_iter().filter(|def| def.1).map(|def| def.0.into())
    }

    fn apply_state(&self, descriptor: &mut RenderPipelineDescriptor) {
        let state = &self.state;
        let is_inverted = self.request.mesh_key.contains(MeshPipelineKey::INVERT_CULLING);
        descriptor.primitive.cull_mode =
            match if is_inverted { Some(flipped(state.cull)) } else { state.cull } {
                Some(Cull::None) => None,
                Some(Cull::Front) => Some(wgpu::Face::Front),
                _ => Some(wgpu::Face::Back),
            };
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.depth_write_enabled = state.depth_write.or(depth.depth_write_enabled);
            depth.depth_compare = state.depth_test.map(reversed_test).or(depth.depth_compare);
            // WebGPU refuses a bias on lines and points.
            if let Some(bias) =
                state.depth_bias.filter(|_| descriptor.primitive.topology.is_triangles())
            {
                let (constant, slope) = bias.parts();
                (depth.bias.constant, depth.bias.slope_scale) = (constant.saturating_neg(), -slope);
            }
        }

        let targets = descriptor.fragment.iter_mut().flat_map(|fragment| &mut fragment.targets);
        for target in targets.flatten() {
            if state.blend.is_some() || state.alpha_blend.is_some() {
                let presets = target.blend.unwrap_or(wgpu::BlendState::REPLACE);
                target.blend = Some(wgpu::BlendState {
                    color: state.blend.map_or(presets.color, blend_component),
                    alpha: state.alpha_blend.map_or(presets.alpha, blend_component),
                });
            }
            if let Some(is_written) = state.write_mask {
                let channels = wgpu::ColorWrites::ALL.iter().zip(is_written);
                target.write_mask =
                    channels.filter(|channel| channel.1).map(|channel| channel.0).collect();
            }
        }
    }
}

/// In Bevy, a greater depth is nearer.
fn reversed_test(test: Compare) -> wgpu::CompareFunction {
    match test {
        Compare::Never => wgpu::CompareFunction::Never,
        Compare::Less => wgpu::CompareFunction::Greater,
        Compare::LessEqual => wgpu::CompareFunction::GreaterEqual,
        Compare::Equal => wgpu::CompareFunction::Equal,
        Compare::NotEqual => wgpu::CompareFunction::NotEqual,
        Compare::GreaterEqual => wgpu::CompareFunction::LessEqual,
        Compare::Greater => wgpu::CompareFunction::Less,
        _ => wgpu::CompareFunction::Always,
    }
}

fn blend_component(blend: Blend) -> wgpu::BlendComponent {
    let operation = match blend.operation {
        BlendOperation::Subtract => wgpu::BlendOperation::Subtract,
        BlendOperation::ReverseSubtract => wgpu::BlendOperation::ReverseSubtract,
        BlendOperation::Min => wgpu::BlendOperation::Min,
        BlendOperation::Max => wgpu::BlendOperation::Max,
        _ => wgpu::BlendOperation::Add,
    };
    let [src_factor, dst_factor] = [blend.source, blend.destination].map(|factor| match factor {
        _ if matches!(blend.operation, BlendOperation::Min | BlendOperation::Max) => {
            wgpu::BlendFactor::One
        }
        BlendFactor::Zero => wgpu::BlendFactor::Zero,
        BlendFactor::Src => wgpu::BlendFactor::Src,
        BlendFactor::OneMinusSrc => wgpu::BlendFactor::OneMinusSrc,
        BlendFactor::SrcAlpha => wgpu::BlendFactor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
        BlendFactor::Dst => wgpu::BlendFactor::Dst,
        BlendFactor::OneMinusDst => wgpu::BlendFactor::OneMinusDst,
        BlendFactor::DstAlpha => wgpu::BlendFactor::DstAlpha,
        BlendFactor::OneMinusDstAlpha => wgpu::BlendFactor::OneMinusDstAlpha,
        _ => wgpu::BlendFactor::One,
    });
    wgpu::BlendComponent { src_factor, dst_factor, operation }
}
