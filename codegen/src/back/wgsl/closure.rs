//! Prints `mg_closure`, which gives a material as a weighted sum of surfaces, and the functions
//! that take its result.
//!
//! Each part is a separate member of the struct, with a separate call of the host's hook. The
//! driver can then see each part's constants, and drop the lobes that the part lacks.

use std::fmt::{self, Display, Formatter};

use super::expression::{ExprWriter, is_inline};
use super::functions::{Cases, assign};
use super::{schema, values};
use crate::ir::ValueId;
use crate::program::surface::Field;

pub(super) fn write(cases: Cases<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let counts = cases.writers.iter().map(|writer| writer.program.parts().len());
    let (parts, has_weights) = (0..counts.clone().fold(1, usize::max), counts.sum::<usize>() > 0);
    writeln!(f, "\nstruct MgClosure {{\n    opacity: f32,")?;
    for part in parts.clone() {
        writeln!(f, "    surface_{part}: MgSurface,\n    weight_{part}: vec3f,")?;
    }
    writeln!(f, "}}\n\nfn mg_closure(material: u32, p: MgPoint) -> MgClosure {{")?;
    writeln!(f, "    var c: MgClosure;")?;
    write_cases(cases, f)?;
    for part in parts.clone() {
        writeln!(f, "    c.surface_{part}.curvature = mg_curvature(p);")?;
    }

    writeln!(
        f,
        "    return c;\n}}\n\nfn mg_antialiased_closure(closure: MgClosure) -> MgClosure {{"
    )?;
    writeln!(f, "    var c = closure;")?;
    for part in parts.clone() {
        writeln!(f, "    c.surface_{part} = mg_antialiased(c.surface_{part});")?;
    }

    writeln!(f, "    return c;\n}}\n\nfn mg_shade_closure(c: MgClosure, p: MgPoint) -> vec3f {{")?;
    if !has_weights {
        return writeln!(f, "    return host_shade(c.surface_0, p);\n}}");
    }
    writeln!(f, "    var sum = vec3f();")?;
    for part in parts {
        writeln!(
            f,
            "    if any(c.weight_{part} != vec3f()) {{ sum += c.weight_{part} * host_shade(c.surface_{part}, p); }}"
        )?;
    }
    writeln!(f, "    return sum;\n}}")
}

fn write_cases(cases: Cases<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    const FLAT: &str = "    c.surface_0 = mg_surface(material, p);\n    c.weight_0 = vec3f(1.0);\n    \
                        c.opacity = c.surface_0.opacity;";
    let has_parts = |writer: &ExprWriter<'_>| writer.program.has_parts();
    if !cases.writers.iter().any(has_parts) {
        return writeln!(f, "{FLAT}");
    }
    writeln!(f, "    let row = mg_row(material);")?;
    if let [only] = cases.writers {
        return write_parts(*only, cases, f);
    }
    writeln!(f, "    switch u32(mg_in_whole_quad(mg_chunk(row.w)).x) {{")?;
    for (case, writer) in cases.writers.iter().enumerate().filter(|entry| has_parts(entry.1)) {
        writeln!(f, "    case {case}u: {{")?;
        write_parts(*writer, cases, f)?;
        writeln!(f, "    }}")?;
    }
    writeln!(f, "    default: {{\n{FLAT}\n    }}\n    }}")
}

fn write_parts(writer: ExprWriter<'_>, cases: Cases<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let program = writer.program;
    if writer.has_mip_bias && !program.functions.is_empty() {
        writeln!(f, "    mg_mip_bias = p.mip_bias;")?;
    }
    let opacity = program.output(Field::Opacity);
    let roots: Vec<ValueId> =
        program.outputs[Field::COUNT..].iter().copied().chain([opacity]).collect();
    values::write(writer, &roots, f)?;
    let line = |place: &dyn Display, field: Field, id: ValueId, f: &mut Formatter<'_>| {
        let is_finite = field.is_direction() || is_inline(&program.insts[id]);
        f.write_str("    ")?;
        assign(place, field, &writer.value(id), is_finite, f)?;
        writeln!(f)
    };
    line(&"c.opacity", Field::Opacity, opacity, f)?;
    for field in (0..cases.host_fields).map(Field::Host).filter(|&field| program.has(field)) {
        line(&schema::variable(field), field, program.output(field), f)?;
    }
    for (number, part) in program.parts().enumerate() {
        let surface = format!("c.surface_{number}");
        for field in Field::of_parts().filter(|&field| !program.is_zero(part.output(field))) {
            line(&format_args!("{surface}.{field}"), field, part.output(field), f)?;
        }
        schema::write_copies(cases.surface, &surface, f)?;
        writeln!(f, "    {surface} = mg_with_assumptions({surface}, p);")?;
        writeln!(f, "    c.weight_{number} = {};", writer.value(part.weight()))?;
    }
    Ok(())
}
