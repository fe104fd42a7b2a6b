//! Prints the material bind group of each tier, and the functions that read it.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use crate::{Program, ShaderOptions, Tier};

/// The texels in a row of the downlevel tier's tables. WebGL2 promises no more.
pub const TABLE_WIDTH: u32 = 2048;

const FETCH: &str =
    "fn mg_fetch(source: MgTexture, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {";

/// The texture and the sampler of a source, on the bindless tier.
pub(super) fn bindless_pair(source: impl fmt::Display) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "mg_textures[{source}.y >> 5u], mg_samplers[{source}.y & 31u]"))
}

pub(super) fn write(
    programs: &[Arc<Program>],
    is_interpreter: bool,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let bind = |binding: u32| {
        fmt::from_fn(move |f| write!(f, "@group({}) @binding({binding}) var", options.group))
    };
    writeln!(
        f,
        "\n// For each material: where its three segments start, then its template's frame values."
    )?;
    if options.tier == Tier::Downlevel {
        let texel = format_args!("vec2u(index % {TABLE_WIDTH}u, index / {TABLE_WIDTH}u)");
        writeln!(
            f,
            "{} mg_rows: texture_2d<u32>;\n{} mg_table: texture_2d<f32>;",
            bind(0),
            bind(1)
        )?;
        writeln!(
            f,
            "fn mg_row(index: u32) -> vec4u {{ return textureLoad(mg_rows, {texel}, 0); }}"
        )?;
        writeln!(
            f,
            "fn mg_chunk(index: u32) -> vec4f {{ return textureLoad(mg_table, {texel}, 0); }}"
        )?;
    } else {
        writeln!(
            f,
            "{}<storage> mg_rows: array<vec4u>;\n{}<storage> mg_table: array<vec4f>;",
            bind(0),
            bind(1)
        )?;
        writeln!(f, "fn mg_row(index: u32) -> vec4u {{ return mg_rows[index]; }}")?;
        writeln!(f, "fn mg_chunk(index: u32) -> vec4f {{ return mg_table[index]; }}")?;
    }
    let sources = if is_interpreter {
        options.textures
    } else {
        programs.iter().map(|program| program.sources()).max().unwrap_or(0)
    };
    let has_any_source =
        is_interpreter || programs.iter().any(|program| !program.functions.is_empty());
    if sources == 0 && !has_any_source {
        return Ok(());
    }
    if options.tier == Tier::Bindless {
        writeln!(
            f,
            "{} mg_textures: binding_array<texture_2d<f32>>;\n{} mg_samplers: binding_array<sampler>;",
            bind(2),
            bind(3)
        )?;
        return writeln!(
            f,
            "\n{FETCH}\n    return textureSampleGrad({}, uv, right, down);\n}}",
            bindless_pair("source")
        );
    }
    let pairs = sources.min(options.textures);
    for pair in 0..pairs {
        writeln!(
            f,
            "{} mg_texture_{pair}: texture_2d<f32>;\n{} mg_sampler_{pair}: sampler;",
            bind(2 + 2 * pair),
            bind(3 + 2 * pair)
        )?;
    }
    if !has_any_source && !programs.iter().any(|program| options.shares_bindings(program)) {
        return Ok(());
    }
    writeln!(f, "\n{FETCH}\n    switch source.y {{")?;
    for pair in 0..pairs {
        writeln!(
            f,
            "        case {pair}u: {{ return textureSampleGrad(mg_texture_{pair}, mg_sampler_{pair}, uv, right, down); }}"
        )?;
    }
    writeln!(f, "        default: {{ return vec4f(); }}\n    }}\n}}")
}
