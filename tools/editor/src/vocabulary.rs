//! The words that the editor shows for nodes and ports, and those that other tools have for them.

use matgraph::graph::NodeDef;

pub const CATEGORIES: [&str; 12] = [
    "Input", "Texture", "Pattern", "Colour", "Blend", "Math", "Vector", "Normal", "Surface",
    "Function", "Blender", "Other",
];

/// The nodes that come first in a search, each with its category, its title, and other tools' words for it.
#[rustfmt::skip]
const FAMILIAR: &[(&str, &str, &str, &[&str])] = &[
    ("image", "Texture", "Image", &["texture", "texture sample", "image texture", "bitmap"]),
    ("mix", "Blend", "Mix", &["lerp", "blend", "linear interpolate", "mix shader"]),
    ("art.gradient", "Colour", "Gradient", &["color ramp", "colour ramp", "colorramp", "colorize", "gradient map", "ramp"]),
    ("art.curve", "Math", "Curve", &["float curve", "curves", "tonality"]),
    ("art.noise", "Pattern", "Noise", &["perlin", "fbm", "clouds", "tileable noise", "noise texture"]),
    ("art.voronoi", "Pattern", "Voronoi", &["worley", "cells", "cellular"]),
    ("art.bricks", "Pattern", "Bricks", &["brick", "wall"]),
    ("art.tiles", "Pattern", "Tiles", &["tile", "grid"]),
    ("art.blend_heights", "Blend", "Height blend", &["heightlerp", "height lerp"]),
    ("art.blend_normals", "Normal", "Normal blend", &["detail normal", "blendanglecorrectednormals"]),
    ("art.bump", "Normal", "Bump", &["normal from height", "height to normal"]),
    ("normalmap", "Normal", "Normal map", &["unpack normal"]),
    ("art.parallax", "Vector", "Parallax", &["bump offset", "pom", "parallax occlusion"]),
    ("art.panner", "Vector", "Panner", &["scroll", "pan"]),
    ("art.fresnel", "Input", "Fresnel", &["rim", "layer weight", "facing"]),
    ("art.occlusion", "Surface", "Occlusion", &["ao", "ambient occlusion"]),
    ("open_pbr_surface", "Surface", "Surface", &["principled bsdf", "pbr", "material", "openpbr"]),
    ("surface_unlit", "Surface", "Unlit surface", &["emission", "emissive"]),
    ("texcoord", "Input", "Texture coordinates", &["uv", "texture coordinate"]),
    ("place2d", "Vector", "Place", &["mapping", "transform", "tiling and offset", "rotator"]),
    ("geomcolor", "Input", "Vertex colour", &["vertex color", "color attribute"]),
    ("constant", "Input", "Constant", &["value", "rgb"]),
    ("invert", "Math", "Invert", &["one minus", "oneminus"]),
    ("clamp", "Math", "Clamp", &["saturate"]),
    ("remap", "Math", "Remap", &["map range", "levels"]),
    ("absval", "Math", "Absolute", &["abs"]),
    ("fract", "Math", "Fraction", &["frac"]),
    ("power", "Math", "Power", &["pow", "gamma"]),
    ("dotproduct", "Vector", "Dot product", &["dot"]),
    ("crossproduct", "Vector", "Cross product", &["cross"]),
    ("magnitude", "Vector", "Length", &[]),
    ("separate3", "Vector", "Separate", &["split", "break", "separate xyz", "separate rgb"]),
    ("combine3", "Vector", "Combine", &["append", "make", "combine xyz", "combine rgb"]),
    ("extract", "Vector", "Channel", &["component mask", "mask"]),
    ("hsvadjust", "Colour", "Hue and saturation", &["hsv", "hue shift"]),
    ("luminance", "Colour", "Luminance", &["desaturate", "rgb to bw", "greyscale", "grayscale"]),
    ("dot", "Other", "Reroute", &["knot", "redirect"]),
];

/// The ports whose names do not explain themselves, as a node or `""` for any, a port, its label and a hint.
#[rustfmt::skip]
const PORTS: &[(&str, &str, &str, &str)] = &[
    ("mix", "bg", "A", "What shows at a factor of 0."),
    ("mix", "fg", "B", "What shows at a factor of 1."),
    ("power", "in1", "Base", ""),
    ("power", "in2", "Exponent", ""),
    ("extract", "index", "Channel", ""),
    ("normalmap", "in", "Map", "An image's texel, read as data."),
    ("normalmap", "scale", "Strength", "A negative y suits DirectX's maps."),
    ("", "bg", "Bottom", "The lower layer."),
    ("", "fg", "Top", "The upper layer."),
    ("", "mix", "Factor", "How far to blend, from 0 to 1."),
    ("", "in", "Input", ""),
    ("", "in1", "A", ""), ("", "in2", "B", ""), ("", "in3", "C", ""), ("", "in4", "D", ""),
    ("", "out", "Output", ""),
    ("", "outr", "R", ""), ("", "outg", "G", ""), ("", "outb", "B", ""), ("", "outa", "A", ""),
    ("", "outx", "X", ""), ("", "outy", "Y", ""), ("", "outz", "Z", ""), ("", "outw", "W", ""),
    ("", "inlow", "From low", ""), ("", "inhigh", "From high", ""),
    ("", "outlow", "To low", ""), ("", "outhigh", "To high", ""),
    ("", "valuel", "Left", ""), ("", "valuer", "Right", ""), ("", "valuet", "Top", ""), ("", "valueb", "Bottom", ""),
    ("", "texcoord", "UV", "Where it is read. By default, at the mesh's first texture coordinates."),
    ("", "file", "Image", ""),
    ("", "default", "Fallback", "What it gives without its source."),
    ("", "uaddressmode", "Wrap U", "What lies past the left and right edges."),
    ("", "vaddressmode", "Wrap V", "What lies past the top and bottom edges."),
    ("", "filtertype", "Filter", ""),
    ("", "uvtiling", "Tiling", ""), ("", "uvoffset", "Offset", ""),
    ("", "framerange", "Frames", ""), ("", "frameoffset", "Frame offset", ""), ("", "frameendaction", "Past the end", ""),
    ("", "fac", "Factor", ""),
    ("", "octaves", "Octaves", "How many layers of finer noise are added."),
    ("", "detail", "Detail", ""),
    ("", "lacunarity", "Lacunarity", "How much finer each layer is than the last."),
    ("", "diminish", "Diminish", "How much weaker each layer is than the last."),
    ("", "base_metalness", "Metalness", "0 for paint, plastic or stone, and 1 for bare metal."),
    ("", "specular_roughness", "Roughness", "0 is a mirror, and 1 is matte."),
    ("", "specular_ior", "Specular IOR", "The index of refraction: 1.33 for water, and 1.5 for glass or plastic."),
    ("", "coat_weight", "Coat weight", "A clear layer on top, such as varnish or water."),
    ("", "transmission_weight", "Transmission weight", "1 makes glass."),
    ("", "emission_luminance", "Emission strength", "The emission colour shows only while this is above 0."),
    ("", "geometry_normal", "Normal", "In world space, as Normal map and Bump give it."),
    ("", "geometry_opacity", "Opacity", "It needs a render state that is masked or blended."),
];

/// The parts of a shading model, by the words that the names of their ports start with.
const GROUPS: [&str; 13] = [
    "base",
    "specular",
    "transmission",
    "subsurface",
    "fuzz",
    "sheen",
    "coat",
    "clearcoat",
    "thin_film",
    "iridescence",
    "emission",
    "geometry",
    "frame",
];

fn familiar(op: &str) -> Option<(usize, &'static str, &'static str, &'static [&'static str])> {
    let at = FAMILIAR.iter().position(|entry| entry.0 == op)?;
    Some((at, FAMILIAR[at].1, FAMILIAR[at].2, FAMILIAR[at].3))
}

/// What the palette says of a kind of node.
pub struct Listing {
    pub title: String,
    pub category: &'static str,
    pub synonyms: &'static [&'static str],
    /// Lower ones come first among equal matches.
    pub rank: usize,
}

pub fn listing(op: &str, def: &NodeDef) -> Listing {
    let is_own = matches!(def.group(), "subgraph" | "custom");
    if let Some((rank, category, title, synonyms)) = familiar(op).filter(|_| !is_own) {
        return Listing { title: title.into(), category, synonyms, rank };
    }
    let category = match def.group() {
        _ if is_own => "Function",
        "geometric" | "scene" => "Input",
        "texture" => "Texture",
        "noise" | "pattern" => "Pattern",
        "adjustment" | "colorspace" => "Colour",
        "compositing" => "Blend",
        "math" | "conditional" => "Math",
        "channel" | "transform" => "Vector",
        "surface" | "closure" => "Surface",
        "blender" => "Blender",
        _ => "Other",
    };
    let rank = if is_own {
        0
    } else {
        FAMILIAR.len() + usize::from(matches!(category, "Blender" | "Other"))
    };
    Listing { title: sentence(short_name(op)), category, synonyms: &[], rank }
}

/// A kind of node's name without its namespace.
pub fn short_name(op: &str) -> &str {
    op.rsplit('.').next().unwrap_or(op)
}

fn port(
    op: &str,
    name: &str,
) -> Option<&'static (&'static str, &'static str, &'static str, &'static str)> {
    PORTS.iter().find(|entry| entry.1 == name && (entry.0.is_empty() || entry.0 == op))
}

pub fn label(op: &str, name: &str) -> String {
    port(op, name).map_or_else(|| sentence(name), |entry| entry.2.to_owned())
}

pub fn hint(op: &str, name: &str) -> &'static str {
    port(op, name).map_or("", |entry| entry.3)
}

/// The heading that a port of a large node stands under.
pub fn group(name: &str) -> Option<String> {
    GROUPS.iter().find(|group| name.starts_with(*group)).map(|group| sentence(group))
}

/// The names of the numbers that an integer port takes, from 0.
pub fn choices(op: &str, port: &str) -> &'static [&'static str] {
    match (op, port) {
        ("extract", "index") => &["R or X", "G or Y", "B or Z", "A or W"],
        ("texcoord", "index") => &["First set", "Second set", "Third set", "Fourth set"],
        ("geomcolor" | "tangent" | "bitangent", "index") => &["First set", "Second set"],
        ("worleynoise2d" | "worleynoise3d" | "unifiednoise2d" | "unifiednoise3d", "style") => {
            &["Distance", "Solid"]
        }
        ("unifiednoise2d" | "unifiednoise3d", "type") => &["Perlin", "Cell", "Worley", "Fractal"],
        ("ramp", "type") => &["Standard", "Radial", "Circular", "Box"],
        ("ramp" | "ramp_gradient", "interpolation") => &["Linear", "Smooth", "Step"],
        ("triplanarprojection", "upaxis") => &["X", "Y", "Z"],
        ("place2d", "operationorder") => &["Scale first", "Move first"],
        ("gltf_pbr" | "gltf_surface", "alpha_mode") => &["Opaque", "Masked", "Blended"],
        ("UsdPreviewSurface", "opacityMode") => &["Transparent", "Presence"],
        ("UsdPreviewSurface", "useSpecularWorkflow") => &["Metallic", "Specular"],
        _ => &[],
    }
}

/// `base_color` and `baseColor` as "Base color".
fn sentence(name: &str) -> String {
    let (mut words, mut was_lower) = (String::new(), false);
    for letter in name.chars() {
        match letter {
            '_' | '.' => words.push(' '),
            _ if words.is_empty() => words.extend(letter.to_uppercase()),
            _ if was_lower && letter.is_uppercase() => {
                words.extend([' ', letter.to_ascii_lowercase()])
            }
            _ => words.push(letter),
        }
        was_lower = letter.is_lowercase();
    }
    words
}

/// A message of the compiler's, with quotation marks for its backticks.
pub fn plain(text: &str) -> String {
    let parts = text.split('`').enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { format!("“{part}”") } else { part.to_owned() })
        .collect()
}

/// At most so many letters of a name. The middle goes, since files of one set differ at their ends.
pub fn shortened(name: &str, most: usize) -> String {
    let letters = Vec::from_iter(name.chars());
    if letters.len() <= most {
        return name.to_owned();
    }
    let (start, end) = (most / 4, most.saturating_sub(most / 4 + 1));
    letters[..start].iter().chain(&['…']).chain(&letters[letters.len() - end..]).collect()
}
