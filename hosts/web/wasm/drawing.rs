//! Draw keys and tables as JSON, in WebGPU's words.

use matgraph_store::compiler::PassSource;
use matgraph_store::state::{Blend, BlendFactor, BlendOperation, Cull};
use matgraph_store::{
    AddressMode, Binding, Bindings, Dimension, DrawKey, Error, Filter, Lobe, Preset, RenderState,
    ShaderChoice, Store, StoreOptions, TableChange,
};
use serde_json::{Value as Json, json};

/// The address holds until the next call, so JavaScript uploads without a copy.
pub(crate) fn change(store: &Store, change: &TableChange) -> Json {
    let bytes = store.table(change.table);
    json!({
        "table": format!("{:?}", change.table),
        "address": bytes.as_ptr().addr(),
        "length": bytes.len(),
        "ranges": change.ranges.iter().map(|own| json!([own.start, own.end])).collect::<Json>(),
    })
}

pub(crate) fn class(key: &DrawKey) -> Json {
    let lobes = Lobe::ALL.iter().filter(|&&lobe| key.has_lobe(lobe));
    json!({
        "state": state(key.state),
        "lobes": lobes.map(|lobe| lobe.name()).collect::<Json>(),
        "previous": key.previous.map(|class| class.index()),
        "bindings": entries(&key.bindings),
        "isWhole": key.general().shader.is_whole(),
        "general": key.general().shader.key().to_string(),
    })
}

/// The class's own shaders from the quickest, and then those that only come near.
fn choices(key: &DrawKey) -> impl Iterator<Item = &ShaderChoice> {
    key.shaders.iter().chain(&key.approximations)
}

/// The preset as far as `mg_coverage` is concerned.
fn coverage(state: RenderState) -> Preset {
    match state.preset() {
        Preset::Opaque if state.alpha_to_coverage == Some(true) => Preset::Masked,
        Preset::Opaque if state.blend.is_some() => Preset::Blended,
        preset => preset,
    }
}

pub(crate) fn pipelines(key: &DrawKey, pass: &PassSource, options: &StoreOptions) -> Json {
    let preset = coverage(key.state);
    let describe = |choice: &ShaderChoice| {
        let cut = key.cut(choice, pass, preset);
        let constants = cut.constants(preset).into_iter();
        let bindings = key.bindings.for_shader(&cut.shader);
        json!({
            "shader": cut.shader.key().to_string(),
            "hasFragment": cut.shader.has_fragment(pass),
            "constants": constants.collect::<Json>(),
            "layout": entries(&Bindings::layout_of(&cut.shader, options)),
            "bindings": entries(&bindings),
            "previousBindings": entries(&bindings.with_previous_rows()),
        })
    };
    json!({
        "choices": choices(key).map(describe).collect::<Json>(),
        "exactCount": key.shaders.len(),
        "starter": key.shaders.iter().position(|own| Some(own) == key.starter.as_ref()),
        "isDrawn": pass.draws(key.graph.target(), &options.shader),
    })
}

pub(crate) fn wgsl(
    key: &DrawKey,
    pass: &PassSource,
    choice: usize,
    options: &StoreOptions,
) -> Result<Json, Error> {
    let choice = choices(key).nth(choice).ok_or(Error::StaleHandle)?;
    let cut = key.cut(choice, pass, coverage(key.state));
    let parts = cut.shader.wgsl_parts(Some(pass), &options.shader)?;
    Ok(json!({
        "directives": parts.directives,
        "pass": parts.pass,
        "tables": parts.tables,
        "images": parts.images,
        "code": parts.code,
    }))
}

pub(crate) fn view_dimension(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Array => "2d-array",
        Dimension::Cube => "cube",
        Dimension::Volume => "3d",
        _ => "2d",
    }
}

fn entries(bindings: &Bindings) -> Json {
    let entry = |(binding, contents): (u32, Binding)| match contents {
        Binding::Table(table) => json!({ "binding": binding, "table": format!("{table:?}") }),
        Binding::Image(dimension, image) => json!({
            "binding": binding,
            "dimension": view_dimension(dimension),
            "isDepth": dimension == Dimension::Depth,
            "image": image.map(|own| own.index()),
        }),
        Binding::Sampler(sampler) => {
            let address = sampler.address.map(|mode| match mode {
                AddressMode::Clamp => "clamp-to-edge",
                AddressMode::Mirror => "mirror-repeat",
                _ => "repeat",
            });
            let filter = match sampler.filter {
                Filter::Nearest => "nearest",
                Filter::Anisotropic => "anisotropic",
                _ => "linear",
            };
            json!({ "binding": binding, "address": address, "filter": filter })
        }
        other => unreachable!("the portable tier has no {other:?}"),
    };
    bindings.entries().into_iter().map(entry).collect()
}

fn dashed(name: &str) -> String {
    name.replace('_', "-")
}

fn state(state: RenderState) -> Json {
    let (bias, slope) = state.depth_bias.unwrap_or_default().parts();
    let written = state.write_mask.unwrap_or([true; 4]);
    let stencil = state.stencil.map(|own| {
        let face = json!({
            "compare": dashed(own.compare.name()),
            "passOp": dashed(own.pass.name()),
            "failOp": dashed(own.fail.name()),
            "depthFailOp": dashed(own.depth_fail.name()),
        });
        json!({
            "face": face,
            "readMask": own.read_mask,
            "writeMask": own.write_mask,
            "reference": own.reference,
        })
    });
    json!({
        "coverage": coverage(state).name(),
        "cull": state.cull.unwrap_or(Cull::Back).name(),
        "blend": blend(state),
        "writeMask": (0..4).map(|lane| u8::from(written[lane]) << lane).sum::<u8>(),
        "depthTest": state.depth_test.map(|test| dashed(test.name())),
        "writesDepth": state.depth_write.unwrap_or(!state.preset().is_transparent()),
        "depthBias": [f64::from(bias), f64::from(slope)],
        "stencil": stencil,
        "priority": state.priority.unwrap_or(0),
    })
}

fn blend(state: RenderState) -> Option<Json> {
    use BlendFactor::{One, OneMinusSrcAlpha, SrcAlpha, Zero};
    let presets = match state.preset() {
        Preset::Blended => [(SrcAlpha, OneMinusSrcAlpha), (One, OneMinusSrcAlpha)],
        Preset::Premultiplied => [(One, OneMinusSrcAlpha); 2],
        Preset::Additive => [(SrcAlpha, One), (Zero, One)],
        _ if state.blend.is_none() && state.alpha_blend.is_none() => return None,
        _ => [(One, Zero); 2],
    };
    let component = |own: Option<Blend>, (source, destination)| {
        let blend = own.unwrap_or(Blend::new(source, destination));
        // WebGPU refuses other factors with these.
        let is_extreme = matches!(blend.operation, BlendOperation::Min | BlendOperation::Max);
        let factor = |factor: BlendFactor| dashed(if is_extreme { One } else { factor }.name());
        json!({
            "srcFactor": factor(blend.source),
            "dstFactor": factor(blend.destination),
            "operation": dashed(blend.operation.name()),
        })
    };
    let (color, alpha) =
        (component(state.blend, presets[0]), component(state.alpha_blend, presets[1]));
    Some(json!({ "color": color, "alpha": alpha }))
}
