//! Prints a program as the functions that a host calls, one `let` for each value.

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use super::expression::{SEGMENT_NAMES, Speller, is_inline, segment_start, splat, type_name};
use super::pass::Calls;
use crate::ir::math::HUGE;
use crate::ir::{Op, ValueId, Varying, live};
use crate::layout::{FRAME, PATTERN};
use crate::surface::{Field, Stage};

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

/// What hand-written surfaces and the G-buffer start from. Its directions are zero.
pub(super) static DEFAULT_SURFACE: LazyLock<String> = LazyLock::new(|| {
    let set = surface_fields().map(Field::info).filter(|info| info.default[0] != 0.0);
    let lines: String = set
        .map(|info| format!("    s.{} = {};\n", info.name, splat(info.default[0], info.width)))
        .collect();
    format!(
        "\nfn mg_default_surface() -> MgSurface {{\n    var s: MgSurface;\n{lines}    return s;\n}}\n"
    )
});

fn surface_fields() -> impl Iterator<Item = Field> {
    Field::ALL.iter().copied().filter(|field| field.info().stage == Stage::Surface)
}

pub(super) fn write(pixel: Speller<'_>, calls: Calls, f: &mut Formatter<'_>) -> fmt::Result {
    let (program, vertex) = (pixel.program, Speller { is_vertex: true, ..pixel });
    if let Some(root) = program.outputs.get(Field::COUNT) {
        writeln!(
            f,
            "\nfn mg_parameters(material: u32) -> MgParameters {{\n    let p = mg_point();"
        )?;
        write_values(vertex, std::iter::once(*root), f)?;
        return writeln!(f, "    return {};\n}}", vertex.value(*root));
    }
    if calls.vertex {
        writeln!(f, "\nfn mg_vertex(material: u32, p: MgPoint) -> MgVertex {{")?;
        write_values(
            vertex,
            program.roots(true).chain(pixel.stages.passed.iter().map(|entry| entry.0)),
            f,
        )?;
        let [offset, along_normal] =
            [Field::VertexOffset, Field::Displacement].map(|field| output(vertex, field));
        writeln!(
            f,
            "    var out = MgVertex({offset} + p.normal * {along_normal}, p.normal, mat4x4f());"
        )?;
        for &(id, word) in &pixel.stages.passed {
            let width = program.insts[id.index()].width();
            for lane in 0..width {
                let source = if width == 1 { "" } else { [".x", ".y", ".z", ".w"][lane] };
                writeln!(
                    f,
                    "    out.varyings[{}][{}] = {}{source};",
                    word / 4,
                    word as usize % 4 + lane,
                    vertex.value(id)
                )?;
            }
        }
        writeln!(f, "    return out;\n}}")?;
    }
    if calls.coverage {
        writeln!(f, "\nfn mg_coverage(material: u32, p: MgPoint) -> f32 {{")?;
        writeln!(f, "    if mg_alpha_mode == MG_OPAQUE {{\n        return 1.0;\n    }}")?;
        let fields = [Field::Opacity, Field::AlphaCutoff];
        write_values(pixel, fields.into_iter().map(|field| program.output(field)), f)?;
        let [opacity, cutoff] = fields.map(|field| output(pixel, field));
        writeln!(f, "    return mg_apply_cutoff({opacity}, {cutoff});\n}}")?;
    }
    if calls.surface {
        writeln!(f, "\nfn mg_surface(material: u32, p: MgPoint) -> MgSurface {{")?;
        write_values(pixel, surface_fields().map(|field| program.output(field)), f)?;
        writeln!(f, "    var s: MgSurface;")?;
        for field in surface_fields() {
            writeln!(f, "    s.{} = {};", field.info().name, output(pixel, field))?;
        }
        writeln!(f, "    return s;\n}}")?;
    }
    Ok(())
}

/// Loads the chunks, and names the values, that `roots` need.
fn write_values(
    speller: Speller<'_>,
    roots: impl Iterator<Item = ValueId>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let program = speller.program;
    let is_live = if speller.is_vertex {
        live(&program.insts, roots)
    } else {
        speller.stages.needed(program, roots)
    };
    let insts = || (0..).map(ValueId).zip(&program.insts).filter(|(id, _)| is_live[id.index()]);
    let chunk = |op: Op| match op {
        Op::Slot(at) | Op::Source(at, _) => Some((at.segment, at.word / 4)),
        _ => None,
    };
    let mut chunks: Vec<(u8, u32)> = insts().filter_map(|(_, inst)| chunk(inst.op)).collect();
    chunks.sort_unstable();
    chunks.dedup();

    let takes_derivative =
        |op| matches!(op, Op::Sample | Op::DerivativeX | Op::DerivativeY | Op::Call(_));
    let has_derivatives = !speller.is_vertex && insts().any(|(_, inst)| takes_derivative(inst.op));
    writeln!(f, "    let row = mg_row(material);")?;
    for (segment, chunk) in chunks {
        let (name, load) = (
            SEGMENT_NAMES[usize::from(segment)],
            format_args!("mg_chunk({} + {chunk}u)", segment_start(segment)),
        );
        match has_derivatives && matches!(segment, PATTERN | FRAME) {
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
    let is_finite = field.is_direction() || is_inline(&speller.program.insts[id.index()]);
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
