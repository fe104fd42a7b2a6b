//! Prints the functions that a host calls.

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use super::expression::{ExprWriter, is_inline, splat};
use super::{interpreter, schema, values};
use crate::Assumptions;
use crate::ir::math::HUGE;
use crate::ir::{Op, ValueId};
use crate::program::pass::Calls;
use crate::program::schema::Schema;
use crate::program::surface::{Entry, Field};
use crate::script::function::float_type;

/// The structs and the constants that every shader has, up to the host's members of `MgSurface`.
static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let member = |field: Field| {
        let info = field.info();
        let ty = if info.is_mode { "i32" } else { float_type(info.width) };
        format!("    {}: {ty}, //{}\n", info.name, info.doc)
    };
    let members: String = Field::of_parts().map(member).collect();
    let (point, constants) = (
        include_str!("../../script/library/point.wgsl"),
        &*crate::program::assumptions::WGSL_CONSTANTS,
    );
    let quad = include_str!("../../script/library/software/quad.wgsl");
    format!("{point}\n{quad}\n{constants}\nstruct MgSurface {{\n{members}")
});

pub(super) fn write_prelude(surface: &Schema<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(&PRELUDE)?;
    schema::write_members(surface, f)?;
    writeln!(f, "}}")
}

/// The surface that hand-written code and the G-buffer start from. Its normals and tangents are
/// zero.
pub(super) static DEFAULT_SURFACE: LazyLock<String> = LazyLock::new(|| {
    let set = Entry::Surface.fields(0).map(Field::info).filter(|info| info.default[0] != 0.0);
    let lines: String = set
        .map(|info| format!("    s.{} = {};\n", info.name, splat(info.default[0], info.width)))
        .collect();
    format!(
        "\nfn mg_default_surface() -> MgSurface {{\n    var s: MgSurface;\n{lines}    return s;\n}}\n"
    )
});

/// The programs of a shader. The interpreter has one, which reads every field from its slot.
#[derive(Clone, Copy)]
pub(super) struct Cases<'c> {
    pub(super) writers: &'c [ExprWriter<'c>],
    pub(super) is_interpreter: bool,
    pub(super) assumed: Assumptions,
    /// Whether pixels can take derivatives.
    pub(super) has_quads: bool,
    pub(super) moves_depth: bool,
    /// How many of the host's fields the generated functions read.
    pub(super) host_fields: u8,
    pub(super) surface: &'c Schema<'c>,
}

pub(super) fn write(cases: Cases<'_>, calls: Calls, f: &mut Formatter<'_>) -> fmt::Result {
    let vertex = ExprWriter { is_vertex: true, ..cases.writers[0] };
    if vertex.program.shader().is_some() {
        let root = vertex.program.outputs.rest()[0];
        writeln!(
            f,
            "\nfn mg_parameters(material: u32) -> MgParameters {{\n    let p = mg_point();\n    let row = mg_row(material);"
        )?;
        values::write(vertex, &[root], f)?;
        return writeln!(f, "    return {};\n}}", vertex.value(root));
    }
    if cases.writers.len() > 1 && cases.has_quads {
        write!(f, "\n{}", include_str!("../../script/library/software/switch.wgsl"))?;
    }
    if calls.vertex {
        writeln!(
            f,
            "\nfn mg_vertex(material: u32, p: MgPoint) -> MgVertex {{\n    var varyings = mat4x4f();"
        )?;
        write_entry(cases, Entry::Vertex, f)?;
        let turns = cases.is_interpreter
            || cases.writers.iter().any(|writer| writer.program.sets(Field::VertexNormal));
        let normal = if turns {
            "select(p.normal, normalize(vertex_normal), any(vertex_normal != vec3f()))"
        } else {
            "p.normal"
        };
        writeln!(
            f,
            "    return MgVertex(vertex_offset + p.normal * displacement, {normal}, varyings);\n}}"
        )?;
    }
    if calls.coverage {
        writeln!(f, "\nfn mg_coverage(material: u32, p: MgPoint) -> f32 {{")?;
        writeln!(f, "    if mg_alpha_mode == MG_OPAQUE {{\n        return 1.0;\n    }}")?;
        write_entry(cases, Entry::Coverage, f)?;
        writeln!(f, "    return mg_apply_cutoff(opacity, alpha_cutoff);\n}}")?;
    }
    if calls.depth {
        writeln!(f, "\nfn mg_depth_offset(material: u32, p: MgPoint) -> f32 {{")?;
        if cases.moves_depth {
            write_entry(cases, Entry::Depth, f)?;
        }
        writeln!(f, "    return {};\n}}", if cases.moves_depth { "depth_offset" } else { "0.0" })?;
    }
    if calls.surface {
        schema::write_variables(cases.host_fields, f)?;
        writeln!(
            f,
            "\nfn mg_surface(material: u32, p: MgPoint) -> MgSurface {{\n    var s: MgSurface;"
        )?;
        write_entry(cases, Entry::Surface, f)?;
        if calls.target.is_none() {
            schema::write_copies(cases.surface, "s", f)?;
        }
        match calls.target.is_none() {
            true => write!(
                f,
                "    return mg_with_assumptions(s, p);\n}}\n{}",
                *crate::program::assumptions::WGSL
            )?,
            false => writeln!(f, "    return s;\n}}")?,
        }
    }
    if calls.closure {
        super::closure::write(cases, f)?;
    }
    Ok(())
}

/// Sets the entry's fields: in `s` for the surface, and else in variables of their names.
fn write_entry(cases: Cases<'_>, entry: Entry, f: &mut Formatter<'_>) -> fmt::Result {
    for info in entry.fields(0).filter(|_| entry != Entry::Surface).map(Field::info) {
        writeln!(f, "    var {}: {};", info.name, float_type(info.width))?;
    }
    writeln!(f, "    let row = mg_row(material);")?;
    let (first, all): (_, Vec<Field>) =
        (cases.writers[0], entry.fields(cases.host_fields).collect());
    let has_handwritten = cases.writers.iter().any(|writer| !writer.program.functions.is_empty());
    if first.has_mip_bias && has_handwritten {
        writeln!(f, "    mg_mip_bias = p.mip_bias;")?;
    }
    if cases.is_interpreter && interpreter::runs(entry, cases.assumed) {
        return interpreter::write_call(
            entry,
            &all,
            f,
            |f| write_fields(first, entry, &all, f),
            |field, value, f| assign(&place(entry, field), field, value, field.is_direction(), f),
        );
    }
    let op = |writer: &ExprWriter<'_>, field: Field| {
        writer.program.has(field).then(|| writer.program.insts[writer.program.output(field)].op)
    };
    let is_common = |field: &Field| {
        cases.writers.len() == 1
            || cases.writers.iter().all(|writer| {
                matches!(op(writer, *field), Some(Op::Slot(_) | Op::Constant(_)))
                    && op(writer, *field) == op(&first, *field)
            })
    };
    let (common, own): (Vec<Field>, Vec<Field>) = all.into_iter().partition(is_common);
    if !own.is_empty() {
        let is_case = entry != Entry::Vertex && cases.has_quads;
        let header = if is_case { "mg_in_whole_quad(mg_chunk(row.w))" } else { "mg_chunk(row.w)" };
        if is_case {
            values::write_early(cases.writers, &own, f)?;
        }
        writeln!(f, "    switch u32({header}.x) {{")?;
        for (case, &writer) in cases.writers.iter().enumerate() {
            writeln!(f, "    case {case}u{}: {{", if case == 0 { ", default" } else { "" })?;
            write_fields(ExprWriter { is_case, ..writer }, entry, &own, f)?;
            writeln!(f, "    }}")?;
        }
        writeln!(f, "    }}")?;
    }
    write_fields(first, entry, &common, f)
}

fn write_fields(
    pixel: ExprWriter<'_>,
    entry: Entry,
    fields: &[Field],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let writer = ExprWriter { is_vertex: entry == Entry::Vertex, ..pixel };
    let program = pixel.program;
    // A program that lacks some of the host's fields is never drawn in this pass, so those can be
    // skipped.
    let fields: Vec<Field> = fields.iter().copied().filter(|&field| program.has(field)).collect();
    let passed = if writer.is_vertex { &pixel.stages.passed[..] } else { &[] };
    let roots: Vec<ValueId> = fields
        .iter()
        .map(|&field| program.output(field))
        .chain(passed.iter().map(|entry| entry.0))
        .collect();
    values::write(writer, &roots, f)?;
    for (&field, &id) in fields.iter().zip(&roots) {
        let inst = &program.insts[id];
        f.write_str("    ")?;
        assign(
            &place(entry, field),
            field,
            &writer.value(id),
            program.is_bounded || field.is_direction() || is_inline(inst) || inst.op == Op::When,
            f,
        )?;
        f.write_str("\n")?;
    }
    for &(id, word) in passed {
        let width = program.insts[id].width();
        for lane in 0..width {
            let source = if width == 1 { "" } else { [".x", ".y", ".z", ".w"][lane] };
            writeln!(
                f,
                "    varyings[{}][{}] = {}{source};",
                word / 4,
                word as usize % 4 + lane,
                writer.value(id)
            )?;
        }
    }
    Ok(())
}

/// The variable that takes a field in an entry's function.
fn place(entry: Entry, field: Field) -> impl Display {
    fmt::from_fn(move |f| match entry {
        Entry::Surface => schema::variable(field).fmt(f),
        _ => field.fmt(f),
    })
}

/// Assigns a value to a field, and clamps it to a finite number if it may have overflowed.
pub(super) fn assign(
    place: &dyn Display,
    field: Field,
    value: &dyn Display,
    is_finite: bool,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let info = field.info();
    write!(f, "{place} = ")?;
    match (info.is_mode, is_finite) {
        (true, _) => write!(f, "i32({value});"),
        (_, true) => write!(f, "{value};"),
        _ => write!(
            f,
            "min(max({value}, {}), {});",
            splat(-HUGE, info.width),
            splat(HUGE, info.width)
        ),
    }
}
