//! Prints the material bind group of each tier, and the functions that read it.

use std::fmt::{self, Formatter};

use crate::program::pass::Calls;
use crate::{
    Dimension, FIRST_SPECIAL_BINDING, HISTORY_BINDING, Requirements, Shader, ShaderOptions, Tier,
};

/// The texels in a row of the downlevel tier's tables. WebGL2 promises no more.
pub const TABLE_WIDTH: u32 = 2048;

const FETCH: &str = "fn mg_fetch(slot: MgTexture, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {";

const SIZE: &str = "fn mg_size(slot: MgTexture) -> vec2u {";

const BY_SLOT: &str = include_str!("../../script/library/by_slot.wgsl");

/// The texture and the sampler of a slot, on the bindless tier.
pub(super) fn bindless_pair(slot: impl fmt::Display) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "mg_textures[{slot}.y >> 5u], mg_samplers[{slot}.y & 31u]"))
}

pub(super) fn write_images(
    shader: &Shader,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    write_flat(shader, options, f)?;
    write_special(shader.requirements(), options, f)
}

fn bind(binding: u32, options: &ShaderOptions) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "@group({}) @binding({binding}) var", options.group))
}

pub(super) fn write_tables(
    Calls { history, .. }: Calls,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let is_downlevel = options.tier == Tier::Downlevel;
    let load = |table: &'static str| {
        fmt::from_fn(move |f| match is_downlevel {
            true => write!(
                f,
                "textureLoad({table}, vec2u(index % {TABLE_WIDTH}u, index / {TABLE_WIDTH}u), 0)"
            ),
            false => write!(f, "{table}[index]"),
        })
    };
    writeln!(
        f,
        "\n// For each material: where its three segments start, then its template's frame values."
    )?;
    let tables = [(0, "mg_rows", 'u'), (1, "mg_table", 'f'), (HISTORY_BINDING, "mg_history", 'f')];
    for (binding, name, kind) in &tables[..2 + usize::from(history)] {
        match is_downlevel {
            true => writeln!(f, "{} {name}: texture_2d<{kind}32>;", bind(*binding, options))?,
            false => {
                writeln!(f, "{}<storage> {name}: array<vec4{kind}>;", bind(*binding, options))?
            }
        }
    }
    writeln!(f, "fn mg_row(index: u32) -> vec4u {{ return {}; }}", load("mg_rows"))?;
    f.write_str("fn mg_chunk(index: u32) -> vec4f { ")?;
    if history {
        write!(f, "if mg_is_previous {{ return {}; }} ", load("mg_history"))?;
    }
    writeln!(f, "return {}; }}", load("mg_table"))
}

/// Writes a function that switches over `count` bindings, and runs the same code on the one that a
/// slot names.
fn write_switch<T: fmt::Display>(
    heading: &str,
    count: u32,
    fallback: &str,
    case: impl Fn(u32) -> T,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    writeln!(f, "\n{heading}\n    switch slot.y {{")?;
    (0..count).try_for_each(|at| writeln!(f, "        case {at}u: {{ return {}; }}", case(at)))?;
    writeln!(f, "        default: {{ return {fallback}; }}\n    }}\n}}")
}

fn write_flat(shader: &Shader, options: &ShaderOptions, f: &mut Formatter<'_>) -> fmt::Result {
    let programs = &shader.cases;
    let is_interpreter = shader.is_interpreter();
    let sampler_slots = if is_interpreter {
        options.textures
    } else {
        programs.iter().map(|program| program.sampler_slots()).max().unwrap_or(0)
    };
    let has_any_sampler =
        is_interpreter || programs.iter().any(|program| !program.functions.is_empty());
    if sampler_slots == 0 && !has_any_sampler {
        return Ok(());
    }
    if options.tier == Tier::Bindless {
        writeln!(f, "{} mg_textures: binding_array<texture_2d<f32>>;", bind(2, options))?;
        writeln!(f, "{} mg_samplers: binding_array<sampler>;", bind(3, options))?;
        writeln!(
            f,
            "\n{SIZE}\n    return textureDimensions(mg_textures[slot.y >> 5u]);\n}}\n{BY_SLOT}"
        )?;
        return writeln!(
            f,
            "\n{FETCH}\n    return textureSampleGrad({}, uv, right, down);\n}}",
            bindless_pair("slot")
        );
    }

    let pairs = sampler_slots.min(shader.requirements().flat_slots(options.textures));
    for pair in 0..pairs {
        writeln!(f, "{} mg_texture_{pair}: texture_2d<f32>;", bind(2 + 2 * pair, options))?;
        writeln!(f, "{} mg_sampler_{pair}: sampler;", bind(3 + 2 * pair, options))?;
    }
    if !has_any_sampler && !programs.iter().any(|program| options.shares_bindings(program)) {
        return Ok(());
    }
    write_switch(
        SIZE,
        pairs,
        "vec2u(1u)",
        |pair| format!("textureDimensions(mg_texture_{pair})"),
        f,
    )?;
    write!(f, "\n{BY_SLOT}")?;
    let sample =
        |pair| format!("textureSampleGrad(mg_texture_{pair}, mg_sampler_{pair}, uv, right, down)");
    write_switch(FETCH, pairs, "vec4f()", sample, f)
}

fn write_special(
    requirements: Requirements,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    for (binding, (dimension, at)) in
        (FIRST_SPECIAL_BINDING..).step_by(2).zip(requirements.special_slots())
    {
        let name = dimension.name();
        let ty = ["2d", "2d_array", "cube", "3d", "2d"][dimension as usize];
        writeln!(f, "{} mg_{name}_{at}: texture_{ty}<f32>;", bind(binding, options))?;
        writeln!(f, "{} mg_{name}_sampler_{at}: sampler;", bind(binding + 1, options))?;
    }
    requirements.dimensions().try_for_each(|dimension| {
        let name = dimension.name();
        let sample = |at| {
            let texture = format!("mg_{name}_{at}");
let pair = format!("mg_{name}_{at}, mg_{name}_sampler_{at}");
            match dimension {
                // NVIDIA's driver rounds a layer that comes straight from `u32`, and does not truncate it.
                Dimension::Array => format!("textureSampleGrad({pair}, vec2f(at.x, 1.0 - at.y), min(u32(clamp(at.z + 0.5, 0.0, 65535.0)), textureNumLayers({texture}) - 1u), detail.xy, detail.zw)"),
                Dimension::Cube => format!("textureSampleLevel({pair}, at, max(detail.y, log2(max(detail.x * f32(textureDimensions({texture}).x), 1.0))))"),
                Dimension::Volume => format!("textureSampleLevel({pair}, vec3f(at.x, 1.0 - at.y, at.z), 0.0)"),
                Dimension::Flat | Dimension::Depth => format!("textureLoad({texture}, vec2u(clamp(vec2f(at.x, 1.0 - at.y), vec2f(), vec2f(0.99999)) * vec2f(textureDimensions({texture}))), 0)"),
            }
        };
        let heading = format!("fn mg_fetch_{name}(slot: MgTexture, at: vec3f, detail: vec4f) -> vec4f {{");
        write_switch(&heading, dimension.room() as u32, "vec4f()", sample, f)
    })
}
