//! The nodes that read the mesh, the object or the ray.

use smol_str::format_smolstr;

use super::binding::{bind, output, transform};
use super::{approximate, table};
use crate::blend::scene::Scene;
use crate::blend::sheet::{Role, Sheet};
use crate::blend::tree::{Kind, Socket};
use crate::blend::wire::{Call, Coverage, Offer, Wire};
use crate::nodes::StandardAttribute;
use crate::{Input, Node, NodeId, Parameter, ParameterKind, Type, Value};

/// How many sets of texture coordinates, and of vertex colours, a renderer gives.
const UV_SETS: u8 = 4;
const COLOR_SETS: u8 = 2;
const EULER_XYZ: i64 = 1;

/// Translates a node that reads the mesh, the object or the ray. Returns `None` for any other node.
pub(super) fn read(sheet: &mut Sheet, scene: &Scene, call: &Call<'_>) -> Option<Vec<Wire>> {
    let text = |field| call.node.storage().map(|storage| storage.text(field)).unwrap_or_default();
    Some(match call.node.kind.as_str() {
        "UVMap" => {
            let set = if let Some(StandardAttribute::Uv(set)) = scene.layer(&text("uv_map")) {
                set
            } else {
                0
            };
            let uv = layer(sheet, call, StandardAttribute::Uv(set));
            call.outputs(|_| Wire::of(uv.clone(), Kind::Vector))
        }
        "VertexColor" => {
            let named = scene
                .layer(&text("layer_name"))
                .filter(|own| matches!(own, StandardAttribute::Color(_)));
            let color = layer(sheet, call, named.unwrap_or(StandardAttribute::Color(0)));
            parts(sheet, call, color)
        }
        "Attribute" => {
            let value = attribute(sheet, scene, call, &text("name"));
            parts(sheet, call, value)
        }
        "ObjectInfo" => call.outputs(|socket| object_info(sheet, call, socket)),
        "LightPath" => call.outputs(|socket| match socket.identifier.as_str() {
            "Ray Length" => {
                Wire::of(sheet.shared("blender.camera_data", "view_distance"), Kind::Float)
            }
            "Is Camera Ray" => Wire::of(1.0, Kind::Float),
            _ => Wire::of(0.0, Kind::Float).with_coverage(Coverage::ZeroOrOne),
        }),
        "TexCoord" if call.node.record.points("id") => coordinates_in_object(sheet, call)?,
        _ => return None,
    })
}

/// A set of UVs as a vector, or of colours with their alpha.
fn layer(sheet: &mut Sheet, call: &Call<'_>, layer: StandardAttribute) -> Input {
    let (op, ty, set, sets) = match layer {
        StandardAttribute::Uv(set) => ("texcoord", Type::Vector3, set, UV_SETS),
        StandardAttribute::Color(set) => ("geomcolor", Type::Color4, set, COLOR_SETS),
        StandardAttribute::Alpha => ("geomcolor", Type::Color4, 0, COLOR_SETS),
    };
    if set >= sets {
        let cause = format!("reads the mesh's first layer, since a renderer gives only {sets}");
        approximate(sheet, call, &cause, "move its layer up in the mesh's list");
    }
    sheet
        .add(
            Node::standard(op)
                .typed(ty)
                .wired("index", if set < sets { i32::from(set) } else { 0 }),
        )
        .into()
}

/// The outputs of a node that reads a value of up to four channels.
fn parts(sheet: &mut Sheet, call: &Call<'_>, value: Input) -> Vec<Wire> {
    let id: NodeId = sheet.add(Node::standard("blender.attribute").wired("value", value));
    call.outputs(|socket| output(sheet, id, call.node, socket))
}

fn attribute(sheet: &mut Sheet, scene: &Scene, call: &Call<'_>, name: &str) -> Input {
    let black = Value::Color4([0.0, 0.0, 0.0, 1.0]);
    match (call.node.setting("type").unwrap_or(0), name) {
        (0, "position") => sheet.shared("blender.texture_coordinate", "object"),
        (0, "generated") => sheet.shared("blender.texture_coordinate", "generated"),
        (0, _) => match scene.layer(name) {
            Some(known) => layer(sheet, call, known),
            None => {
                let node =
                    Node::standard("geompropvalue").typed(Type::Color4).wired("geomprop", name);
                sheet.add(node.wired("default", black)).into()
            }
        },
        (1 | 2, "color") => {
            from_host(sheet, call, "object_color", ParameterKind::Object, Value::Color4([1.0; 4]))
        }
        (1 | 2, _) => from_host(sheet, call, name, ParameterKind::Object, black),
        _ => from_host(sheet, call, name, ParameterKind::Global, black),
    }
}

fn object_info(sheet: &mut Sheet, call: &Call<'_>, socket: &Socket) -> Wire {
    let mut of_object =
        |name, default| from_host(sheet, call, name, ParameterKind::Object, default);
    match socket.identifier.as_str() {
        "Color" | "Alpha" => {
            let color = of_object("object_color", Value::Color4([1.0; 4]));
            let id = sheet.add(Node::standard("blender.attribute").wired("value", color));
            output(sheet, id, call.node, socket)
        }
        "Object Index" => Wire::of(of_object("object_index", 0.0.into()), Kind::Float),
        "Random" => Wire::of(of_object("object_random", 0.5.into()), Kind::Float),
        "Location" => Wire::of(sheet.shared("blender.object_location", "out"), Kind::Vector),
        "Material Index" => {
            sheet.needs_material = true;
            Wire::of(sheet.pass_index, Kind::Float)
        }
        _ => super::neutral::output(sheet, call.node, socket),
    }
}

/// A value that the renderer gives by its name. Only a material can declare one.
fn from_host(
    sheet: &mut Sheet,
    call: &Call<'_>,
    name: &str,
    kind: ParameterKind,
    default: Value,
) -> Input {
    let cause = format!("gives a default, unless the renderer sets `{name}`");
    approximate(sheet, call, &cause, "declare it among the renderer's object values or globals");
    if sheet.role != Role::Material {
        sheet.needs_material = true;
        return default.into();
    }
    let key = format_smolstr!("{kind:?} {} {name}", default.ty());
    let offer = Offer { key, name: name.into(), group: Default::default(), range: None };
    sheet.offer(&offer, |name| Parameter { kind, ..Parameter::new(name, default) }).into()
}

/// Translates a Texture Coordinate node whose Object output is in another object's space. That
/// object stays where the file places it.
fn coordinates_in_object(sheet: &mut Sheet, call: &Call<'_>) -> Option<Vec<Wire>> {
    let object = call.node.record.pointee("id")?;
    let node = bind(sheet, call, table::row("TexCoord")?);
    let id = sheet.add(node);
    Some(call.outputs(|socket| {
        if socket.identifier != "Object" {
            return output(sheet, id, call.node, socket);
        }
        if object.points("parent") || object.integer("rotmode") != Some(EULER_XYZ) {
            let cause = format!("may misplace the space of `{}`", object.id_name());
            approximate(
                sheet,
                call,
                &cause,
                "make that object local, without a parent, and rotate it by XYZ Euler",
            );
        }
        let position = sheet.shared("blender.geometry", "position");
        let local = if object.kind() == "Object" {
            transform(sheet, position, "texture", &object)
        } else {
            position
        };
        Wire::of(local, Kind::Vector)
    }))
}
