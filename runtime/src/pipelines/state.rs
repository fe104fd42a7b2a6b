//! A material's render state in one pass, in wgpu's terms. Whatever the pass has no use for is left
//! out, so that it does not make pipelines differ.

use matgraph_graph::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, Preset, RenderState, Stencil,
    StencilOperation,
};
use matgraph_store::ShaderChoice;
use wgpu::{BlendComponent, BlendState, ColorWrites, CompareFunction};

use super::HostPass;
use super::descriptor::ColorTarget;
use crate::PassDescriptor;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineState {
    /// The preset as far as `mg_coverage` is concerned.
    pub(crate) coverage: Preset,
    /// Whether `mg_coverage` keeps only the pixels that a material covers whole. A multisampled
    /// prepass needs that for alpha to coverage, or it would hide what shows through the rest.
    needs_full_coverage: bool,
    pub(crate) cull: Option<wgpu::Face>,
    blend: Option<BlendState>,
    write_mask: ColorWrites,
    pub(crate) depth: Option<wgpu::DepthStencilState>,
    pub(crate) has_alpha_to_coverage: bool,
}

impl PipelineState {
    /// The state of a material in a pass, or `None` if the material would write nothing there.
    pub(crate) fn of(mut state: RenderState, pass: &HostPass) -> Option<PipelineState> {
        if pass.is_compute() {
            return Some(PipelineState::without_targets(state.preset()));
        }
        let pass = &pass.descriptor;
        if !pass.has_render_state {
            state = RenderState::default();
            state.cull = Some(Cull::None);
        }
        let has_color = !pass.color_targets.is_empty();
        let follows_material = pass
            .color_targets
            .iter()
            .any(|target| matches!(target, ColorTarget::FollowsMaterial(_)));
        let wants_samples = state.alpha_to_coverage == Some(true);
        let has_alpha_to_coverage = wants_samples
            && pass.samples > 1
            && matches!(pass.color_targets.first(), Some(&ColorTarget::FollowsMaterial(first)) if !holds_integers(first));
        let needs_full_coverage =
            wants_samples && pass.samples > 1 && !has_alpha_to_coverage && !follows_material;
        let coverage = match state.preset() {
            _ if has_alpha_to_coverage => Preset::Blended,
            _ if needs_full_coverage => Preset::Masked,
            Preset::Opaque if wants_samples => Preset::Masked,
            Preset::Opaque if has_color && state.blend.is_some() => Preset::Blended,
            Preset::Additive => Preset::Blended,
            preset => preset,
        };
        let is_written = state.write_mask.filter(|_| follows_material).unwrap_or([true; 4]);
        let channels =
            ColorWrites::ALL.iter().zip(is_written).filter(|&(_, is_written)| is_written);
        let mut depth = depth(&state, pass);
        // The prepass has left out the pixels that are partly covered, so their depth is not there.
        if let Some(depth) = depth.as_mut().filter(|own| {
            has_alpha_to_coverage && own.depth_compare == Some(CompareFunction::Equal)
        }) {
            let inclusive = if pass.is_depth_reversed {
                CompareFunction::GreaterEqual
            } else {
                CompareFunction::LessEqual
            };
            depth.depth_compare = Some(inclusive);
        }
        let writes_depth = depth
            .as_ref()
            .is_some_and(|depth| !depth.is_depth_read_only() || !depth.is_stencil_read_only(None));
        (has_color || writes_depth).then(|| PipelineState {
            coverage,
            needs_full_coverage,
            cull: match state.cull {
                Some(Cull::None) => None,
                Some(Cull::Front) => Some(wgpu::Face::Front),
                _ => Some(wgpu::Face::Back),
            },
            blend: blend(&state).filter(|_| follows_material),
            write_mask: channels.map(|(channel, _)| channel).collect(),
            depth,
            has_alpha_to_coverage,
        })
    }

    /// The state in a compute pass, where only the behaviour of `mg_coverage` matters.
    fn without_targets(coverage: Preset) -> PipelineState {
        PipelineState {
            coverage,
            needs_full_coverage: false,
            cull: None,
            blend: None,
            write_mask: ColorWrites::ALL,
            depth: None,
            has_alpha_to_coverage: false,
        }
    }

    /// The values of our own WGSL constants.
    pub(super) fn constants(&self, choice: &ShaderChoice) -> Vec<(&'static str, f64)> {
        let mut constants = choice.constants(self.coverage);
        if self.needs_full_coverage {
            constants.push(("mg_needs_full_coverage", 1.0));
        }
        constants
    }

    /// The state of one colour target. A material's blend is not applied to a target that the
    /// device cannot blend.
    pub(super) fn target(
        &self,
        target: &ColorTarget,
        features: wgpu::Features,
    ) -> wgpu::ColorTargetState {
        if let ColorTarget::Fixed(fixed) = target {
            return fixed.clone();
        }
        let format = target.format();
        let flags = format.guaranteed_format_features(features).flags;
        let can_blend = flags.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE)
            || (features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
                && !holds_integers(format));
        wgpu::ColorTargetState {
            format,
            blend: self.blend.filter(|_| can_blend),
            write_mask: self.write_mask,
        }
    }

    /// Whether the pass lets some of the material's samples go without a depth, so that what lies
    /// behind them must be drawn first.
    pub(crate) fn is_drawn_late(&self) -> bool {
        self.has_alpha_to_coverage
            && self.depth.as_ref().is_some_and(|depth| depth.is_depth_read_only())
    }
}

/// A target of integers, such as one of object ids, cannot be blended and has no alpha.
fn holds_integers(format: wgpu::TextureFormat) -> bool {
    use wgpu::TextureSampleType::{Sint, Uint};
    matches!(format.sample_type(None, None), Some(Sint | Uint))
}

fn blend(state: &RenderState) -> Option<BlendState> {
    use BlendFactor::*;
    let [color, alpha] = match state.preset() {
        Preset::Blended => [(SrcAlpha, OneMinusSrcAlpha), (One, OneMinusSrcAlpha)],
        Preset::Premultiplied => [(One, OneMinusSrcAlpha); 2],
        Preset::Additive => [(SrcAlpha, One), (Zero, One)],
        _ => [(One, Zero); 2],
    };
    let [color, alpha] = [(state.blend, color), (state.alpha_blend, alpha)]
        .map(|(own, preset)| component(own.unwrap_or(Blend::new(preset.0, preset.1))));
    Some(BlendState { color, alpha }).filter(|&blend| blend != BlendState::REPLACE)
}

/// Gives wgpu's variant of the same name.
macro_rules! same_name {
    ($value:expr, $from:ident => $to:ident: $($variant:ident)*) => {
        match $value {
            $($from::$variant => wgpu::$to::$variant,)*
            other => unreachable!("{other:?} is not listed"),
        }
    };
}

fn component(blend: Blend) -> BlendComponent {
    let [src_factor, dst_factor] = [blend.source, blend.destination].map(|factor| match blend.operation {
        BlendOperation::Min | BlendOperation::Max => wgpu::BlendFactor::One,
        _ => same_name!(factor, BlendFactor => BlendFactor: Zero One Src OneMinusSrc SrcAlpha OneMinusSrcAlpha Dst OneMinusDst DstAlpha OneMinusDstAlpha),
    });
    let operation = same_name!(blend.operation, BlendOperation => BlendOperation: Add Subtract ReverseSubtract Min Max);
    BlendComponent { src_factor, dst_factor, operation }
}

fn compare(compare: Compare) -> CompareFunction {
    same_name!(compare, Compare => CompareFunction: Never Less Equal LessEqual Greater NotEqual GreaterEqual Always)
}

fn depth(state: &RenderState, pass: &PassDescriptor) -> Option<wgpu::DepthStencilState> {
    let (format, test) = pass.depth?;
    let own_test = state.depth_test.map(|test| match (test, pass.is_depth_reversed) {
        (Compare::Less, true) => Compare::Greater,
        (Compare::LessEqual, true) => Compare::GreaterEqual,
        (Compare::Greater, true) => Compare::Less,
        (Compare::GreaterEqual, true) => Compare::LessEqual,
        _ => test,
    });
    let own = state.depth_bias.unwrap_or_default().parts();
    let hosts = pass.depth_bias.parts();
    let away = if pass.is_depth_reversed { -1 } else { 1 };
    // Adding zero turns a negative zero into a plain one.
    let slope_scale = (own.1 + hosts.1) * away as f32 + 0.0;
    let is_written =
        pass.writes_depth && state.depth_write.unwrap_or(!state.preset().is_transparent());
    let own_stencil = pass.stencil.clone().or(state.stencil.map(stencil));
    Some(wgpu::DepthStencilState {
        format,
        depth_write_enabled: format.has_depth_aspect().then_some(is_written),
        depth_compare: format.has_depth_aspect().then_some(own_test.map_or(test, compare)),
        stencil: own_stencil.filter(|_| format.has_stencil_aspect()).unwrap_or_default(),
        // WebGPU has no depth bias for lines and points, and refuses a pipeline that asks for one.
        bias: if pass.primitive.topology.is_triangles() && format.has_depth_aspect() {
            let constant = own.0.saturating_add(hosts.0).saturating_mul(away);
            wgpu::DepthBiasState { constant, slope_scale, clamp: 0.0 }
        } else {
            Default::default()
        },
    })
}

fn stencil(stencil: Stencil) -> wgpu::StencilState {
    let [fail_op, depth_fail_op, pass_op] = [stencil.fail, stencil.depth_fail, stencil.pass].map(|operation| {
        same_name!(operation, StencilOperation => StencilOperation: Keep Zero Replace Invert IncrementClamp DecrementClamp IncrementWrap DecrementWrap)
    });
    let face = wgpu::StencilFaceState {
        compare: compare(stencil.compare),
        fail_op,
        depth_fail_op,
        pass_op,
    };
    wgpu::StencilState {
        front: face,
        back: face,
        read_mask: stencil.read_mask.into(),
        write_mask: stencil.write_mask.into(),
    }
}
