//! Feeds one of our nodes from the sockets and settings of one of Blender's.

use super::table::{Form, MAPPING, Row};
use crate::blend::file::Record;
use crate::blend::sheet::Sheet;
use crate::blend::tree::{Kind, Socket, TreeNode};
use crate::blend::wire::{Call, Origin, Wire};
use crate::{
    Code, Geometry, Input, Link, Node, NodeDef, NodeId, PortDefault, Semantic, Type, Value,
};

/// The identifier and the name of a socket, as our nodes spell them.
fn spellings(socket: &Socket) -> [String; 2] {
    [&socket.identifier, &socket.name].map(|name| name.to_lowercase().replace(' ', "_"))
}

fn geometry_of(def: &NodeDef, port: usize) -> Option<Geometry> {
    match def.signatures()[0].default(port)? {
        PortDefault::Geometry(geometry) => Some(*geometry),
        PortDefault::Value(_) => None,
    }
}

/// Makes our node for a row of the table, and feeds it from the call's sockets and settings.
pub(super) fn bind(sheet: &mut Sheet, call: &Call<'_>, row: Row) -> Node {
    let mut node = Node::standard(row.op);
    let def = node.def().clone();
    // A node that works on several types takes the type of the output that is in use.
    let result = call.node.outputs.iter().find(|socket| socket.is_available);
    if let Some(result) = result.filter(|_| def.signatures().len() > 1) {
        node = node.typed(if result.kind.is_scalar() { Type::Float } else { Type::Vector3 });
    }
    if let Some(normal) = sheet.bent_normal.clone() {
        for port in (0..def.ports().len())
            .filter(|&port| geometry_of(&def, port) == Some(Geometry::WorldNormal))
        {
            node.link(port, Link { input: normal.clone(), place: None });
        }
    }
    for (at, (socket, wire)) in call.node.inputs.iter().zip(&call.inputs).enumerate() {
        let port = match row.ports.get(at) {
            Some(port) => def.port_index(port),
            None => spellings(socket).iter().find_map(|name| def.port_index(name)),
        };
        let Some(port) = port.filter(|_| socket.is_available && socket.kind.is_data()) else {
            continue;
        };
        let kind = match node.port_type(port) {
            _ if geometry_of(&def, port).is_some() && !wire.is_linked() => continue,
            _ if def.ports()[port].semantic() == Some(Semantic::Direction)
                && geometry_of(&def, port).is_some() =>
            {
                Kind::Direction
            }
            Some(Type::Float) => Kind::Float,
            Some(Type::Color3) => Kind::Color,
            Some(Type::Vector3) => Kind::Vector,
            Some(Type::Surface) => Kind::Shader,
            _ => continue,
        };
        node.link(port, Link { input: sheet.fit(wire, kind), place: None });
    }
    for &(port, field, form) in row.settings {
        if let Some(value) = setting(sheet, call.node, field, form) {
            node = node.wired(port, value);
        }
    }
    if call.node.kind.starts_with("Tex") && def.port_index("vector").is_some() {
        node = node.wired("vector", texture_vector(sheet, call));
    }
    node
}

/// Reads one setting of a node. Returns `None` if an older file lacks the field, or a newer one has
/// an unknown code.
fn setting(sheet: &mut Sheet, node: &TreeNode, field: &str, form: Form) -> Option<Value> {
    let whole = node.setting(field);
    match form {
        Form::Flag(bits) => Some((whole? & bits != 0).into()),
        Form::Number => whole
            .map(|whole| whole as i16)
            .map(f32::from)
            .or_else(|| node.storage()?.float(field))
            .map(Value::from),
        Form::Choice(_) => {
            let (code, choice) = (whole?, choice(form, whole));
            if choice.is_none() {
                let cause = format!("has the unknown mode {code}, and takes its default one");
                sheet.note(Code::Unsupported, node, &cause, "pick a mode that Blender 5.0 has");
            }
            choice.map(Value::from)
        }
    }
}

pub(super) fn choice(form: Form, code: Option<i64>) -> Option<&'static str> {
    let Form::Choice(choices) = form else { return None };
    choices.split_whitespace().nth(code?.try_into().ok()?).filter(|&choice| choice != "-")
}

/// Adds a node, and gives each of the call's outputs the one of the same name.
pub(super) fn finish(sheet: &mut Sheet, call: &Call<'_>, node: Node) -> Vec<Wire> {
    let id = sheet.add(node);
    call.outputs(|socket| output(sheet, id, call.node, socket))
}

pub(super) fn output(sheet: &mut Sheet, id: NodeId, node: &TreeNode, socket: &Socket) -> Wire {
    let def = sheet.graph.node(id).expect("the node was added").def();
    let named = spellings(socket).iter().find_map(|name| def.output_index(name));
    let Some(output) = named.or((def.outputs().len() == 1).then_some(0)) else {
        return super::neutral::output(sheet, node, socket);
    };
    let gives_direction = matches!(def.name(), "blender.bump" | "blender.normal_map");
    let kind = match def.signatures()[0].outputs()[output] {
        Type::Surface => Kind::Shader,
        _ if gives_direction => Kind::Direction,
        _ if def.signatures().len() > 1 && socket.kind.is_numeric() => socket.kind,
        Type::Color3 => Kind::Color,
        Type::Vector3 => Kind::Vector,
        _ => Kind::Float,
    };
    Wire::of(Input::Output(id, output), kind)
}

/// The coordinates at which a texture is read: its link or its own default, through the transform
/// in its sidebar.
fn texture_vector(sheet: &mut Sheet, call: &Call<'_>) -> Input {
    let vector = match call.node.kind.as_str() {
        _ if call.input("Vector").origin() != Origin::Socket => {
            sheet.fit(call.input("Vector"), Kind::Vector)
        }
        "TexWhiteNoise" => sheet.fit(call.input("Vector"), Kind::Vector),
        "TexImage" => sheet.shared("blender.texture_coordinate", "uv"),
        "TexEnvironment" => sheet.shared("blender.geometry", "position"),
        _ => sheet.shared("blender.texture_coordinate", "generated"),
    };
    match call.node.storage().and_then(|own| own.member("base")?.member("tex_mapping")) {
        Some(mapping) => mapped(sheet, vector, &mapping),
        None => vector,
    }
}

/// A vector through a `TexMapping`. One that changes nothing adds no node.
fn mapped(sheet: &mut Sheet, mut vector: Input, mapping: &Record) -> Input {
    let letter =
        |axis| ['0', 'x', 'y', 'z'][mapping.integer(axis).unwrap_or(0).clamp(0, 3) as usize];
    let channels = String::from_iter(["projx", "projy", "projz"].map(letter));
    if channels != "xyz" {
        let spread = sheet.add(Node::standard("convert").typed(Type::Vector3).wired("in", vector));
        let swizzle = Node::standard("swizzle").typed(Type::Vector3).wired("in", spread);
        vector = sheet.add(swizzle.wired("channels", channels.as_str())).into();
    }
    let parts = ["loc", "rot", "size"].map(|part| mapping.floats::<3>(part).unwrap_or_default());
    if parts == [[0.0; 3], [0.0; 3], [1.0; 3]] {
        return vector;
    }
    transform(sheet, vector, choice(MAPPING, mapping.integer("type")).unwrap_or("point"), mapping)
}

/// A Mapping node with the location, the rotation and the scale of a `TexMapping` or an object.
pub(super) fn transform(
    sheet: &mut Sheet,
    vector: Input,
    vector_type: &str,
    parts: &Record,
) -> Input {
    let [location, rotation, scale] =
        ["loc", "rot", "size"].map(|part| Input::from(parts.floats::<3>(part).unwrap_or_default()));
    let ports = [
        ("vector", vector),
        ("vector_type", vector_type.into()),
        ("location", location),
        ("rotation", rotation),
        ("scale", scale),
    ];
    sheet.apply("blender.mapping", ports)
}
