//! Upgrades the nodes of older files to what Blender 5.0 makes of them when it opens such a file.

use super::binding::{bind, choice, finish, transform};
use super::table::{self, MAPPING, NOISE, Row};
use crate::blend::sheet::Sheet;
use crate::blend::tree::Kind;
use crate::blend::wire::{Call, Wire};
use crate::{Input, Node, Type, Value};

const MAPPING_HAS_MIN: i64 = 1 << 0;
const MAPPING_HAS_MAX: i64 = 1 << 1;
/// The distribution that made a glossy shader a mirror.
const SHARP: i64 = 1;

/// Translates an old node that takes several of today's nodes. Returns `None` for any other.
pub(super) fn replace(sheet: &mut Sheet, call: &Call<'_>) -> Option<Vec<Wire>> {
    let (kind, version) = (call.node.kind.as_str(), call.node.version());
    Some(match kind {
        "SeparateRGB" | "SeparateHSV" => {
            let row = Row { op: "blender.separate_color", ports: &["color"], settings: &[] };
            let node = bind(sheet, call, row)
                .wired("mode", kind["Separate".len()..].to_lowercase().as_str());
            let id = sheet.add(node);
            (0..3).map(|channel| Wire::of(Input::Output(id, channel), Kind::Float)).collect()
        }
        "CombineRGB" | "CombineHSV" => {
            let row = Row {
                op: "blender.combine_color",
                ports: &["red", "green", "blue"],
                settings: &[],
            };
            let node = bind(sheet, call, row)
                .wired("mode", kind["Combine".len()..].to_lowercase().as_str());
            finish(sheet, call, node)
        }
        "TexMusgrave" => musgrave(sheet, call)?,
        "TexVoronoi" if version < 281 => voronoi(sheet, call)?,
        "VectorMath" if version < 281 => vector_math(sheet, call),
        "Mapping" if call.node.input_at("Scale").is_none() => mapping(sheet, call)?,
        _ => return None,
    })
}

/// Adjusts a node for what its sockets and settings meant in an older version.
pub(super) fn amend(sheet: &mut Sheet, call: &Call<'_>, mut node: Node) -> Node {
    let (own, version) = (call.node, call.node.version());
    if version < 282 && matches!(own.kind.as_str(), "TexNoise" | "TexWave") {
        node = node.wired("distortion", scaled(sheet, call.input("Distortion"), 0.5));
    }
    match own.kind.as_str() {
        "BsdfPrincipled" if own.input_at("Clearcoat").is_some() => principled(sheet, call, node),
        "BsdfGlossy" | "BsdfAnisotropic" | "BsdfGlass" | "BsdfRefraction"
            if own.setting("custom1") == Some(SHARP) =>
        {
            node.wired("roughness", 0.0)
        }
        "BsdfGlossy" | "BsdfAnisotropic" | "BsdfGlass" | "BsdfRefraction" if version < 280 => {
            let width = sheet.fit(call.input("Roughness"), Kind::Float);
            node.wired("roughness", sheet.math("sqrt", width, 0.0))
        }
        "Bump" if version < 404 => node.wired("filter_width", 1.0),
        "TexNoise" if version < 401 => node.wired("noise_type", "fbm"),
        "TexWave" if own.setting("bands_direction").is_none() => {
            let phase = if own.setting("wave_profile") == Some(0) {
                std::f32::consts::FRAC_PI_2
            } else {
                0.0
            };
            node.wired("bands_direction", "diagonal")
                .wired("rings_direction", "spherical")
                .wired("phase_offset", phase)
        }
        "MapRange" if own.storage().is_none() => {
            let smoothing =
                choice(table::INTERPOLATION_TYPE, own.setting("custom2")).unwrap_or("linear");
            node.wired("clamp", own.setting("custom1") != Some(0))
                .wired("interpolation_type", smoothing)
        }
        // An operation of one operand took whichever input had a link.
        "Math"
            if version < 281
                && is_unary(own.setting("custom1"))
                && !call.input("Value").is_linked()
                && call.input("Value_001").is_linked() =>
        {
            node.wired("a", sheet.fit(call.input("Value_001"), Kind::Float))
        }
        _ => node,
    }
}

/// Multiplies a number by a factor. A literal stays a literal, so that it needs no node.
fn scaled(sheet: &mut Sheet, number: &Wire, factor: f32) -> Input {
    match sheet.fit(number, Kind::Float) {
        Input::Value(Value::Float(number)) => (number * factor).into(),
        number => sheet.math("multiply", number, factor),
    }
}

fn is_unary(operation: Option<i64>) -> bool {
    matches!(operation, Some(4..=9 | 14 | 18 | 20..=23))
}

fn principled(sheet: &mut Sheet, call: &Call<'_>, mut node: Node) -> Node {
    let renamed = [
        ("Specular", "specular_ior_level", Kind::Float),
        ("Transmission", "transmission_weight", Kind::Float),
        ("Clearcoat Roughness", "coat_roughness", Kind::Float),
        ("Emission", "emission_color", Kind::Color),
    ];
    for (socket, port, kind) in renamed {
        node = node.wired(port, sheet.fit(call.input(socket), kind));
    }
    if call.input("Clearcoat Normal").is_linked() {
        node =
            node.wired("coat_normal", sheet.fit(call.input("Clearcoat Normal"), Kind::Direction));
    }
    if call.node.input_at("Emission Strength").is_none() {
        node = node.wired("emission_strength", 1.0);
    }
    let number = |sheet: &mut Sheet, socket| sheet.fit(call.input(socket), Kind::Float);
    let is_set = |socket| call.input(socket).data().is_some_and(|data| data.input != 0.0.into());
    let mix = |sheet: &mut Sheet, factor, a, b| {
        sheet.apply("blender.mix_color", [("factor", factor), ("a", a), ("b", b)])
    };
    let white = || Input::from(Value::Color3([1.0; 3]));

    for (socket, port, share) in
        [("Clearcoat", "coat_weight", 0.25), ("Sheen", "sheen_weight", 0.2)]
    {
        node = node.wired(port, scaled(sheet, call.input(socket), share));
    }
    let mut base = sheet.fit(call.input("Base Color"), Kind::Color);
    if is_set("Subsurface") {
        let (amount, color) =
            (number(sheet, "Subsurface"), sheet.fit(call.input("Subsurface Color"), Kind::Color));
        base = mix(sheet, amount.clone(), base, color);
        node = node
            .wired("base_color", base.clone())
            .wired("subsurface_weight", 1.0)
            .wired("subsurface_scale", amount);
    }
    let mut tint = white();
    if is_set("Specular Tint") {
        let (metallic, amount) = (number(sheet, "Metallic"), number(sheet, "Specular Tint"));
        let full = mix(sheet, metallic, base, white());
        tint = mix(sheet, amount, white(), full);
    }
    node.wired("specular_tint", tint).wired("sheen_tint", white())
}

/// Musgrave is Noise with one octave less, and a roughness that follows from its dimension.
fn musgrave(sheet: &mut Sheet, call: &Call<'_>) -> Option<Vec<Wire>> {
    let node = bind(sheet, call, table::row("TexMusgrave")?).wired("normalize", false);
    let [detail, dimension, lacunarity] =
        ["Detail", "Dimension", "Lacunarity"].map(|name| sheet.fit(call.input(name), Kind::Float));
    let ports = [("detail", detail), ("dimension", dimension), ("lacunarity", lacunarity)];
    let octaves = sheet.apply("blender.musgrave_octaves", ports).node()?;
    let fed = |node: Node, port| node.wired(port, sheet.output(octaves, port));
    let node = ["detail", "roughness", "lacunarity"].into_iter().fold(node, fed);
    let noise = sheet.add(node);

    // Below one octave, the sums fade to where they start.
    let start = match choice(NOISE, call.node.setting("musgrave_type")) {
        Some("multifractal") => 1.0,
        Some("fbm" | "hybrid_multifractal") => 0.0,
        _ => return Some(call.outputs(|_| Wire::of(sheet.output(noise, "fac"), Kind::Float))),
    };
    let faded = Node::standard("blender.mix")
        .typed(Type::Float)
        .wired("a", start)
        .wired("b", sheet.output(noise, "fac"));
    let faded = sheet.add(faded.wired("factor", sheet.output(octaves, "first")));
    Some(call.outputs(|_| Wire::of(faded, Kind::Float)))
}

/// The old Voronoi node, whose outputs were a cell's colour, or else the square of a Euclidean
/// distance.
fn voronoi(sheet: &mut Sheet, call: &Call<'_>) -> Option<Vec<Wire>> {
    let node =
        bind(sheet, call, table::row("TexVoronoi")?).wired("randomness", 1.0).wired("detail", 0.0);
    let feature = call.node.setting("feature").unwrap_or(0);
    let mut nearest = |feature: &str| {
        let id = sheet.add(node.clone().wired("feature", feature));
        if call.node.setting("coloring") == Some(1) {
            return Wire::of(sheet.output(id, "color"), Kind::Color);
        }
        let distance = sheet.output(id, "distance");
        let is_euclidean = call.node.setting("distance").unwrap_or(0) == 0;
        Wire::of(
            if is_euclidean {
                sheet.math("multiply", distance.clone(), distance)
            } else {
                distance
            },
            Kind::Float,
        )
    };
    let value = match feature {
        0 => nearest("f1"),
        4 if call.node.setting("coloring") != Some(1) => {
            let [second, first] =
                ["f2", "f1"].map(&mut nearest).map(|wire| sheet.fit(&wire, Kind::Float));
            Wire::of(sheet.math("subtract", second, first), Kind::Float)
        }
        4 => nearest("f1"),
        _ => nearest("f2"),
    };
    Some(call.outputs(|_| value.clone()))
}

/// The old Vector Math node, in which every operation gave both a vector and a value.
fn vector_math(sheet: &mut Sheet, call: &Call<'_>) -> Vec<Wire> {
    let [a, b] = ["Vector", "Vector_001"].map(|name| sheet.fit(call.input(name), Kind::Vector));
    let apply = |sheet: &mut Sheet, operation: &str, a: &Input, b: &Input, output| {
        let ports = [("operation", operation.into()), ("a", a.clone()), ("b", b.clone())];
        let id = sheet.apply("blender.vector_math", ports).node().expect("a node was added");
        sheet.output(id, output)
    };
    let operation = call.node.setting("custom1").unwrap_or(0);
    let raw = match operation {
        0 | 2 => apply(sheet, "add", &a, &b, "vector"),
        1 => apply(sheet, "subtract", &a, &b, "vector"),
        4 => apply(sheet, "cross_product", &a, &b, "vector"),
        _ => a,
    };
    call.outputs(|socket| match (operation, socket.kind) {
        (0 | 1, Kind::Vector) => Wire::of(raw.clone(), Kind::Vector),
        (0 | 1, _) => {
            let size = apply(sheet, "absolute", &raw, &b, "vector");
            Wire::of(sheet.apply("blender.average", [("vector", size)]), Kind::Float)
        }
        (3, Kind::Vector) => Wire::constant(Kind::Vector, [0.0; 4]),
        (3, _) => Wire::of(apply(sheet, "dot_product", &raw, &b, "value"), Kind::Float),
        (_, Kind::Vector) => Wire::of(apply(sheet, "normalize", &raw, &b, "vector"), Kind::Vector),
        _ => Wire::of(apply(sheet, "length", &raw, &b, "value"), Kind::Float),
    })
}

/// The old Mapping node, which kept its transform in its storage, with bounds for the result.
fn mapping(sheet: &mut Sheet, call: &Call<'_>) -> Option<Vec<Wire>> {
    let (storage, vector) = (call.node.storage()?, sheet.fit(call.input("Vector"), Kind::Vector));
    let mut vector = transform(
        sheet,
        vector,
        choice(MAPPING, storage.integer("type")).unwrap_or("point"),
        &storage,
    );
    for (flag, field, operation) in
        [(MAPPING_HAS_MIN, "min", "maximum"), (MAPPING_HAS_MAX, "max", "minimum")]
    {
        if storage.has_flag("flag", flag) {
            let bound = storage.floats::<3>(field).unwrap_or_default();
            vector = sheet.apply(
                "blender.vector_math",
                [("operation", operation.into()), ("a", vector), ("b", bound.into())],
            );
        }
    }
    Some(call.outputs(|_| Wire::of(vector.clone(), Kind::Vector)))
}
