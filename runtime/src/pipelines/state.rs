//! A material's render state in one pass, in wgpu's terms. What the pass has no use for is left
//! out, so that it splits no pipelines.

use matgraph_graph::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, Preset, RenderState, Stencil,
    StencilOperation,
};
use wgpu::{BlendComponent, BlendState, ColorWrites, CompareFunction};

use crate::PassDescriptor;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineState {
    /// The preset as far as `mg_coverage` is concerned.
    pub(crate) coverage: Preset,
    pub(crate) cull: Option<wgpu::Face>,
    pub(crate) blend: Option<BlendState>,
    pub(crate) write_mask: ColorWrites,
    pub(crate) depth: Option<wgpu::DepthStencilState>,
    pub(crate) has_alpha_to_coverage: bool,
    /// None, in a general pipeline.
    pub(crate) assumptions: matgraph_codegen::Assumptions,
}

impl PipelineState {
    /// A compute pass has no use for more than what `mg_coverage` does.
    pub(crate) fn for_compute(state: RenderState) -> PipelineState {
        let (cull, blend, write_mask, depth, has_alpha_to_coverage, assumptions) =
            Default::default();
        PipelineState {
            coverage: state.preset(),
            cull,
            blend,
            write_mask,
            depth,
            has_alpha_to_coverage,
            assumptions,
        }
    }

    /// `None` if the material would write nothing in the pass.
    pub(crate) fn of(mut state: RenderState, pass: &PassDescriptor) -> Option<PipelineState> {
        if !pass.has_render_state {
            state = RenderState::default();
            state.cull = Some(Cull::None);
        }
        let has_color = !pass.color_targets.is_empty();
        let wants_samples = state.alpha_to_coverage == Some(true);
        let has_alpha_to_coverage = wants_samples
            && pass.samples > 1
            && pass.color_targets.first().is_some_and(|&first| !holds_integers(first));
        let coverage = match state.preset() {
            _ if has_alpha_to_coverage => Preset::Blended,
            Preset::Opaque if wants_samples => Preset::Masked,
            Preset::Opaque if has_color && state.blend.is_some() => Preset::Blended,
            Preset::Additive => Preset::Blended,
            preset => preset,
        };
        let channels = state
            .write_mask
            .filter(|_| has_color)
            .unwrap_or([true; 4])
            .into_iter()
            .zip(ColorWrites::ALL.iter());
        let depth = depth(&state, pass);
        let writes_depth = depth
            .as_ref()
            .is_some_and(|depth| !depth.is_depth_read_only() || !depth.is_stencil_read_only(None));
        (has_color || writes_depth).then(|| PipelineState {
            coverage,
            cull: match state.cull {
                Some(Cull::None) => None,
                Some(Cull::Front) => Some(wgpu::Face::Front),
                _ => Some(wgpu::Face::Back),
            },
            blend: blend(&state).filter(|_| has_color),
            write_mask: channels
                .filter_map(|(is_written, channel)| is_written.then_some(channel))
                .collect(),
            depth,
            has_alpha_to_coverage,
            assumptions: Default::default(),
        })
    }
}

/// A target of integers, such as one of object ids, cannot be blended and has no alpha.
pub(super) fn holds_integers(format: wgpu::TextureFormat) -> bool {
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
    Some(wgpu::DepthStencilState {
        format,
        depth_write_enabled: format.has_depth_aspect().then_some(is_written),
        depth_compare: format.has_depth_aspect().then_some(own_test.map_or(test, compare)),
        stencil: state
            .stencil
            .filter(|_| format.has_stencil_aspect())
            .map(stencil)
            .unwrap_or_default(),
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
