//! What `#varyings` stands for: the members that carry a point between the stages, and the
//! functions `mg_send` and `mg_receive` that fill and read them.

use std::fmt::{self, Formatter};

use matgraph_graph::{Code, Diagnostic};

use super::stages::Inputs;

/// One member of the host's struct.
pub(super) struct Member {
    ty: &'static str,
    is_flat: bool,
    /// Its value, from `p` and `moved`.
    sent: String,
    /// Statements that set `p` from `m`.
    received: String,
}

/// The first free location, and the fields that the pass wants whether the program does or not.
pub(super) fn request(words: &str) -> Result<(u32, Inputs), Diagnostic> {
    let mut words = words.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let first = words.next().and_then(|word| word.parse::<u8>().ok()).ok_or_else(|| {
        Diagnostic::error(Code::Syntax, "`#varyings` needs the first free location")
            .with_help("write it as in `#varyings 1 position`")
    })?;
    let add = |wanted: Inputs, word: &str| Inputs::of_field(word).map(|field| wanted.with(field));
    Ok((first.into(), words.try_fold(Inputs::default(), add)?))
}

pub(super) fn members(wanted: Inputs, chunks: u32) -> Vec<Member> {
    let copied = |ty, is_flat, sent: &str, field: &str| Member {
        ty,
        is_flat,
        sent: sent.into(),
        received: format!("p.{field} = m;"),
    };
    let mut members = Vec::new();
    for name in wanted.names() {
        match name.trim_end_matches(char::is_numeric) {
            "position" => members.push(copied("vec3f", false, "p.position + moved.offset", name)),
            "normal" => members.push(copied("vec3f", false, "moved.normal", name)),
            "tangent" | "color" | "attribute" => {
                members.push(copied("vec4f", false, &format!("p.{name}"), name))
            }
            "object" => members.push(copied("vec4f", true, &format!("p.{name}"), name)),
            "transform" => members.extend((0..3).map(|row| {
                let received = (0..4)
                    .map(|column| format!("p.transform[{column}][{row}] = m[{column}];"))
                    .collect::<Vec<_>>()
                    .join(" ");
                Member {
                    ty: "vec4f",
                    is_flat: true,
                    sent: format!("transpose(p.transform)[{row}]"),
                    received,
                }
            })),
            _ => {}
        }
    }
    let sets: Vec<&str> = wanted.names().filter(|name| name.starts_with("uv")).collect();
    members.extend(sets.chunks(2).map(|sets| match sets {
        [a, b] => Member {
            ty: "vec4f",
            is_flat: false,
            sent: format!("vec4f(p.{a}, p.{b})"),
            received: format!("p.{a} = m.xy; p.{b} = m.zw;"),
        },
        _ => copied("vec2f", false, &format!("p.{}", sets[0]), sets[0]),
    }));
    members.extend((0..chunks).map(|chunk| {
        copied("vec4f", true, &format!("moved.varyings[{chunk}]"), &format!("varyings[{chunk}]"))
    }));
    members
}

pub(super) fn declarations(members: &[Member], first: u32) -> String {
    let declare = |(index, member): (u32, &Member)| {
        let flat = if member.is_flat { "@interpolate(flat, either) " } else { "" };
        format!("    @location({}) {flat}mg_{index}: {},\n", first + index, member.ty)
    };
    (0..).zip(members).map(declare).collect()
}

/// `owner` is the host's struct.
pub(super) fn write(members: &[Member], owner: &str, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "\nfn mg_send(out: ptr<function, {owner}>, p: MgPoint, moved: MgVertex) {{")?;
    members
        .iter()
        .enumerate()
        .try_for_each(|(index, member)| writeln!(f, "    (*out).mg_{index} = {};", member.sent))?;
    writeln!(f, "}}\n\nfn mg_receive(v: {owner}) -> MgPoint {{\n    var p = mg_point();")?;
    members.iter().enumerate().try_for_each(|(index, member)| {
        writeln!(f, "    {{ let m = v.mg_{index}; {} }}", member.received)
    })?;
    writeln!(f, "    return p;\n}}")
}
