//! The members that `#varyings` adds to a struct, and the code that fills and reads them.

use std::fmt::{self, Formatter};

use crate::Inputs;
use crate::program::stages::ALL_LANES;
use crate::script::function::float_type;

/// What the pixel stage must receive.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) fields: Inputs,
    /// How many chunks of `MgPoint::varyings` are in use.
    pub(super) chunks: u32,
}

/// A vector or a float that passes between the stages.
struct Part {
    width: usize,
    is_flat: bool,
    /// The expression that is sent, in terms of `p` and `moved`.
    sent: String,
    /// The member of `p` that receives the part.
    home: Home,
}

enum Home {
    /// A member of `MgPoint`, or a part of one.
    Whole(String),
    /// The first lanes of a wider member.
    FirstLanes(&'static str),
    /// A row of the transform, whose lanes are in four columns.
    TransformRow(usize),
}

/// The members that are added to the host's struct. The parts in one member are all flat or all
/// interpolated.
#[derive(Default)]
pub(crate) struct Members {
    members: Vec<Vec<Part>>,
    /// Whether `mg_send` calls `mg_object_position`.
    pub(crate) has_object_position: bool,
}

impl Part {
    fn lane(&self, lane: usize) -> Part {
        let home = match &self.home {
            Home::Whole(member) => format!("{member}[{lane}]"),
            Home::FirstLanes(member) => format!("{member}[{lane}]"),
            Home::TransformRow(row) => format!("transform[{lane}][{row}]"),
        };
        let sent = format!("({})[{lane}]", self.sent);
        Part { width: 1, is_flat: self.is_flat, sent, home: Home::Whole(home) }
    }

    /// Writes the statements that copy this part into `p`, from the lanes of `member` that begin at
    /// `start`.
    fn write_receipt(&self, member: &str, start: usize, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.home {
            Home::Whole(home) => {
                writeln!(f, "    p.{home} = {member}.{};", &"xyzw"[start..][..self.width])
            }
            Home::FirstLanes(_) | Home::TransformRow(_) => (0..self.width)
                .try_for_each(|lane| self.lane(lane).write_receipt(member, start + lane, f)),
        }
    }
}

/// The parts of a field. One that only the pixel stage can know has none.
fn parts(field: &'static str) -> Vec<Part> {
    let part = |width, is_flat, sent: &str| {
        vec![Part { width, is_flat, sent: sent.into(), home: Home::Whole(field.into()) }]
    };
    let own = format!("p.{field}");
    match field.trim_end_matches(char::is_numeric) {
        "position" => part(3, false, "p.position + moved.offset"),
        "normal" => part(3, false, "moved.normal"),
        "uv" => part(2, false, &own),
        "rest_normal" => part(3, false, &own),
        "tangent" | "color" | "attribute" | "bounds_position" => part(4, false, &own),
        "object" => part(4, true, &own),
        "rest_position" => {
            let sent = "object_position".into();
            vec![Part { width: 3, is_flat: false, sent, home: Home::FirstLanes(field) }]
        }
        "transform" => {
            let row = |row| {
                let sent = format!("transpose(p.transform)[{row}]");
                Part { width: 4, is_flat: true, sent, home: Home::TransformRow(row) }
            };
            (0..3).map(row).collect()
        }
        _ => Vec::new(),
    }
}

impl Needs {
    fn vertex_results(self) -> impl Iterator<Item = Part> {
        (0..self.chunks).map(|chunk| Part {
            width: 4,
            is_flat: true,
            sent: format!("moved.varyings[{chunk}]"),
            home: Home::Whole(format!("varyings[{chunk}]")),
        })
    }
}

/// Groups parts into members, with `count` parts in each.
fn grouped(parts: impl IntoIterator<Item = Part>, count: usize) -> impl Iterator<Item = Vec<Part>> {
    let mut parts = parts.into_iter().peekable();
    std::iter::from_fn(move || parts.peek().is_some().then(|| parts.by_ref().take(count).collect()))
}

impl Members {
    /// Gives each field its own member, except that two sets of texture coordinates share one.
    pub(super) fn apart(needs: Needs) -> Members {
        let (sets, others): (Vec<Part>, Vec<Part>) =
            needs.fields.names().flat_map(parts).partition(|part| part.width == 2);
        let members = grouped(others, 1).chain(grouped(sets, 2));
        Members::new(needs, members.chain(grouped(needs.vertex_results(), 1)))
    }

    /// Packs fields into members lane by lane. For a colour, an attribute or an object value,
    /// `lanes_read` gives a bit for each lane that must be passed.
    pub(super) fn packed(needs: Needs, lanes_read: impl Fn(&str) -> u8) -> Members {
        let mut lanes = Vec::new();
        for field in needs.fields.names() {
            let read = match field.trim_end_matches(char::is_numeric) {
                "color" | "attribute" | "object" => lanes_read(field),
                _ => ALL_LANES,
            };
            for part in parts(field) {
                let kept = (0..part.width).filter(|lane| read >> lane & 1 != 0);
                lanes.extend(kept.map(|lane| part.lane(lane)));
            }
        }
        let (flat, interpolated): (Vec<Part>, Vec<Part>) =
            lanes.into_iter().partition(|part| part.is_flat);
        let members = grouped(interpolated, 4).chain(grouped(flat, 4));
        Members::new(needs, members.chain(grouped(needs.vertex_results(), 1)))
    }

    fn new(needs: Needs, members: impl Iterator<Item = Vec<Part>>) -> Members {
        let has_object_position = needs.fields.contains("rest_position");
        Members { members: members.collect(), has_object_position }
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    /// The lines of the struct.
    pub(crate) fn declarations(&self, locations: impl Iterator<Item = usize>) -> String {
        let declare = |((index, parts), location): ((usize, &Vec<Part>), usize)| {
            let flat = if parts[0].is_flat { "@interpolate(flat, either) " } else { "" };
            format!("    @location({location}) {flat}mg_{index}: {},\n", float_type(width(parts)))
        };
        self.members.iter().enumerate().zip(locations).map(declare).collect()
    }

    /// Writes `mg_send` and `mg_receive`. `owner` is the host's struct.
    pub(crate) fn write(&self, owner: &str, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nfn mg_send(out: ptr<function, {owner}>, p: MgPoint, moved: MgVertex) {{")?;
        if self.has_object_position {
            writeln!(f, "    let object_position = mg_object_position(p, moved.offset);")?;
        }
        for (index, parts) in self.members.iter().enumerate() {
            let values: Vec<&str> = parts.iter().map(|part| part.sent.as_str()).collect();
            let ty = float_type(width(parts));
            writeln!(f, "    (*out).mg_{index} = {ty}({});", values.join(", "))?;
        }
        writeln!(f, "}}\n\nfn mg_receive(v: {owner}) -> MgPoint {{\n    var p = mg_point();")?;
        if self.has_object_position {
            writeln!(f, "    p.rest_position.w = 1.0;")?;
        }
        for (index, parts) in self.members.iter().enumerate() {
            // A float has no swizzles, so a member of one lane is spread first.
            let member = match width(parts) {
                1 => format!("vec2f(v.mg_{index})"),
                _ => format!("v.mg_{index}"),
            };
            let mut start = 0;
            for part in parts {
                part.write_receipt(&member, start, f)?;
                start += part.width;
            }
        }
        writeln!(f, "    return p;\n}}")
    }
}

fn width(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.width).sum()
}
