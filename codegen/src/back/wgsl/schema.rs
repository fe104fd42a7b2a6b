//! Prints the outputs that a host declares. `mg_surface` leaves each [field](Field::Host) in a variable,
//! and the code here gives those their members' names.

use std::fmt::{self, Display, Formatter};

use crate::Target;
use crate::program::schema::{Member, Schema};
use crate::program::surface::Field;
use crate::script::function::float_type;

/// Where `mg_surface` puts a field.
pub(super) fn variable(field: Field) -> impl Display {
    fmt::from_fn(move |f| match field {
        Field::Host(position) => write!(f, "mg_host_field{position}"),
        _ => write!(f, "s.{}", field.info().name),
    })
}

pub(super) fn write_variables(host_fields: u8, f: &mut Formatter<'_>) -> fmt::Result {
    (0..host_fields).map(Field::Host).try_for_each(|field| {
        writeln!(f, "var<private> {}: {};", variable(field), float_type(field.info().width))
    })
}

fn value(member: &Member<'_>) -> impl Display {
    let first = variable(member.field);
    fmt::from_fn(move |f| match member.fourth {
        Some(fourth) => write!(f, "vec4f({first}, {})", variable(fourth)),
        None => write!(f, "{first}{}", if member.width == 2 { ".xy" } else { "" }),
    })
}

pub(super) fn write_members(schema: &Schema<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let line =
        |member: &Member<'_>| writeln!(f, "    {}: {},", member.name, float_type(member.width));
    schema.members.iter().try_for_each(line)
}

/// Sets the host's members of a surface.
pub(super) fn write_copies(
    schema: &Schema<'_>,
    surface: &str,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let line =
        |member: &Member<'_>| writeln!(f, "    {surface}.{} = {};", member.name, value(member));
    schema.members.iter().try_for_each(line)
}

/// The struct of a target, and the function that fills it.
pub(super) fn write_target(target: &Target, f: &mut Formatter<'_>) -> fmt::Result {
    let (name, schema) = (&target.name, target.schema().unwrap_or_default());
    if schema.members.is_empty() {
        return Ok(());
    }
    writeln!(f, "\nstruct MgTarget_{name} {{")?;
    write_members(&schema, f)?;
    writeln!(f, "}}\n\nfn mg_target_{name}(material: u32, p: MgPoint) -> MgTarget_{name} {{")?;
    writeln!(f, "    let s = mg_surface(material, p);\n    return MgTarget_{name}(")?;
    schema.members.iter().try_for_each(|member| writeln!(f, "        {},", value(member)))?;
    writeln!(f, "    );\n}}")
}
