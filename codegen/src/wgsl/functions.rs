//! Prints a program as the functions that a host calls, one `let` for each value.

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use super::ShaderOptions;
use super::expression::{SEGMENT_NAMES, Speller, is_inline, splat, type_name};
use crate::Program;
use crate::ir::math::HUGE;
use crate::ir::{Op, ValueId, Varying, live};
use crate::surface::{Field, PATTERN, Stage};

/// The structs and the constants that every shader has.
pub(super) static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let member = |field: Field| {
        let info = field.info();
        let ty = if info.is_mode { "i32" } else { type_name(info.width) };
        format!("    {}: {ty}, //{}\n", info.name, info.doc)
    };
    let members: String = surface_fields().map(member).collect();
    format!("{}\nstruct MgSurface {{\n{members}}}\n", include_str!("library/point.wgsl"))
});

/// Materials are constant over a triangle, which WGSL's analysis cannot know.
const ALLOW_DERIVATIVES: &str = "@diagnostic(off, derivative_uniformity)";

fn surface_fields() -> impl Iterator<Item = Field> {
    Field::ALL.iter().copied().filter(|field| field.info().stage == Stage::Surface)
}

pub(super) fn write(
    program: &Program,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    write_bindings(program, options, f)?;
    let pixel = Speller { program, options, is_vertex: false };
    let vertex = Speller { is_vertex: true, ..pixel };

    writeln!(f, "\nfn mg_vertex(material: u32, p: MgPoint) -> MgVertex {{")?;
    let fields = [Field::VertexOffset, Field::Displacement];
    write_values(vertex, fields.into_iter(), f)?;
    let [offset, along_normal] = fields.map(|field| output(vertex, field));
    writeln!(f, "    return MgVertex({offset} + p.normal * {along_normal}, p.normal);\n}}")?;

    writeln!(f, "\n{ALLOW_DERIVATIVES}\nfn mg_coverage(material: u32, p: MgPoint) -> f32 {{")?;
    writeln!(f, "    if mg_alpha_mode == MG_OPAQUE {{\n        return 1.0;\n    }}")?;
    let fields = [Field::Opacity, Field::AlphaCutoff];
    write_values(pixel, fields.into_iter(), f)?;
    let [opacity, cutoff] = fields.map(|field| output(pixel, field));
    writeln!(f, "    return mg_apply_cutoff({opacity}, {cutoff});\n}}")?;

    writeln!(f, "\n{ALLOW_DERIVATIVES}\nfn mg_surface(material: u32, p: MgPoint) -> MgSurface {{")?;
    write_values(pixel, surface_fields(), f)?;
    writeln!(f, "    var s: MgSurface;")?;
    for field in surface_fields() {
        writeln!(f, "    s.{} = {};", field.info().name, output(pixel, field))?;
    }
    writeln!(f, "    return s;\n}}")
}

fn write_bindings(
    program: &Program,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let group = options.group;
    writeln!(f, "\n// For each material: its program, then where its three segments start.")?;
    writeln!(f, "@group({group}) @binding(0) var<storage> mg_rows: array<vec4u>;")?;
    writeln!(f, "@group({group}) @binding(1) var<storage> mg_table: array<vec4f>;")?;
    let pairs = program.sources().min(options.textures);
    for pair in 0..pairs {
        writeln!(
            f,
            "@group({group}) @binding({}) var mg_texture_{pair}: texture_2d<f32>;",
            2 + 2 * pair
        )?;
        writeln!(f, "@group({group}) @binding({}) var mg_sampler_{pair}: sampler;", 3 + 2 * pair)?;
    }
    if !options.shares_bindings(program) {
        return Ok(());
    }
    writeln!(f, "\nfn mg_sample(source: u32, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {{")?;
    writeln!(f, "    switch mg_binding(source) {{")?;
    for pair in 0..pairs {
        let call = format_args!(
            "textureSampleGrad(mg_texture_{pair}, mg_sampler_{pair}, uv, right, down)"
        );
        writeln!(f, "        case {pair}u: {{ return {call}; }}")?;
    }
    writeln!(f, "        default: {{ return vec4f(); }}\n    }}\n}}")
}

/// Loads the chunks, and names the values, that `fields` need.
fn write_values(
    speller: Speller<'_>,
    fields: impl Iterator<Item = Field>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let program = speller.program;
    let is_live = live(&program.insts, fields.map(|field| program.output(field)));
    let insts = || (0..).map(ValueId).zip(&program.insts).filter(|(id, _)| is_live[id.index()]);
    let chunk = |op: Op| match op {
        Op::Slot(at) | Op::Source(at, _) => Some((usize::from(at.segment), at.word / 4)),
        _ => None,
    };
    let mut chunks: Vec<(usize, u32)> = insts().filter_map(|(_, inst)| chunk(inst.op)).collect();
    chunks.sort_unstable();
    chunks.dedup();

    let takes_derivative = |op| matches!(op, Op::Sample | Op::DerivativeX | Op::DerivativeY);
    let has_derivatives = !speller.is_vertex && insts().any(|(_, inst)| takes_derivative(inst.op));
    writeln!(f, "    let row = mg_rows[material];")?;
    for (segment, chunk) in chunks {
        let (name, start) = (SEGMENT_NAMES[segment], ["y", "z", "w"][segment]);
        let load = format_args!("mg_table[row.{start} + {chunk}u]");
        match has_derivatives && segment == usize::from(PATTERN) {
            true => writeln!(f, "    let {name}{chunk} = mg_in_whole_quad({load});")?,
            false => writeln!(f, "    let {name}{chunk} = {load};")?,
        }
    }
    if insts().any(|(_, inst)| matches!(inst.op, Op::Varying(Varying::ToObject(_)))) {
        writeln!(f, "    let to_object = mg_inverse(p.transform);")?;
    }
    for (id, inst) in insts().filter(|(_, inst)| !is_inline(inst)) {
        writeln!(f, "    let v{} = {};", id.0, fmt::from_fn(|f| speller.operation(inst, f)))?;
    }
    Ok(())
}

/// A field's value. One that was computed here may have overflowed, and is made finite.
fn output(speller: Speller<'_>, field: Field) -> impl Display {
    let (id, info) = (speller.program.output(field), field.info());
    let value = speller.value(id);
    let is_direction =
        matches!(field, Field::Normal | Field::CoatNormal | Field::Tangent | Field::CoatTangent);
    let is_finite = is_direction || is_inline(&speller.program.insts[id.index()]);
    fmt::from_fn(move |f| match (info.is_mode, is_finite) {
        (true, _) => write!(f, "i32({value})"),
        (_, true) => value.fmt(f),
        _ => write!(
            f,
            "min(max({value}, {}), {})",
            splat(-HUGE, info.width),
            splat(HUGE, info.width)
        ),
    })
}
