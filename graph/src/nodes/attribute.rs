//! The names under which modelling tools export texture coordinates and vertex colours.

/// A vertex attribute that every host has a field for, whatever a file calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardAttribute {
    /// A set of texture coordinates, counted from 0.
    Uv(u8),
    /// A set of vertex colours, counted from 0.
    Color(u8),
    /// The alpha of the first vertex colour.
    Alpha,
}

struct Family {
    /// The names without their numbers, in lower case and without separators.
    stems: &'static [&'static str],
    /// The number in the name of the first set. A name without a number is the first set too.
    first: u8,
    attribute: fn(u8) -> StandardAttribute,
}

const FAMILIES: [Family; 4] = [
    // USD's `st1`, MaterialX's `UV1`, glTF's `TEXCOORD_1`, Blender's `UVMap.001` and Maya's
    // `uvSet1` are each the second set.
    Family {
        stems: &["st", "uv", "uvs", "texcoord", "uvmap", "uvset", "diffuseuv"],
        first: 0,
        attribute: StandardAttribute::Uv,
    },
    // Maya's `map1` and 3ds Max's `UVChannel_1` are the first.
    Family { stems: &["map", "uvchannel"], first: 1, attribute: StandardAttribute::Uv },
    // USD's `displayColor`, Houdini's `Cd`, Blender's `Col` and glTF's `COLOR_0`.
    Family {
        stems: &["displaycolor", "cd", "col", "color", "vertexcolor", "geomcolor"],
        first: 0,
        attribute: StandardAttribute::Color,
    },
    // Maya's `colorSet1`.
    Family { stems: &["colorset"], first: 1, attribute: StandardAttribute::Color },
];

impl StandardAttribute {
    /// The attribute that `name` means, in any letter case, with or without USD's `primvars:`.
    pub fn from_name(name: &str) -> Option<StandardAttribute> {
        let name = name.strip_prefix("primvars:").unwrap_or(name);
        let name = name.to_ascii_lowercase().replace(['_', '.', ' '], "");
        if name == "displayopacity" {
            return Some(StandardAttribute::Alpha);
        }
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let family = FAMILIES.iter().find(|family| family.stems.contains(&stem))?;
        let set = match &name[stem.len()..] {
            "" => 0,
            digits => digits.parse::<u8>().ok()?.checked_sub(family.first)?,
        };
        Some((family.attribute)(set))
    }

    /// Whether tools disagree on the set that `name` means: Houdini's `uv2` is the second set,
    /// and that of the tools that have a `uv1` is the third.
    pub fn is_ambiguous(name: &str) -> bool {
        ["uv2", "uv3"].contains(&name)
    }
}
