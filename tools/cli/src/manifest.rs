//! The entries of `manifest.json`.

use std::borrow::Cow;
use std::ops::Range;

use matgraph::compiler::{BoundImage, Descriptor, TableEntry, Tables};
use matgraph::{Texture, Value};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::sharing::Member;

#[derive(Serialize)]
pub struct Material<'m> {
    name: String,
    file: Cow<'m, str>,
    shader: String,
    state: &'static str,
    double_sided: bool,
    /// The host's target that it fills, in place of a surface.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'m str>,
    parameters: Vec<Parameter<'m>>,
    /// What an engine needs besides, with `--target`.
    #[serde(flatten)]
    row: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Parameter<'m> {
    name: &'m str,
    #[serde(rename = "type")]
    ty: &'static str,
    value: Literal<'m>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'m str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'m str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    semantic: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<&'m str>,
    hidden: bool,
    read: bool,
    picks_variant: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bytes: Vec<Range<usize>>,
}

pub struct Literal<'v>(pub &'v Value);

impl<'m> Material<'m> {
    pub fn new(member: &Member<'m>, shader: String) -> Material<'m> {
        let Member { material, compiled, file, .. } = member;
        let parameter = |(Descriptor { parameter, is_read, picks_variant, .. }, value): (
            Descriptor<'m>,
            &'m Value,
        )| Parameter {
            name: &parameter.name,
            ty: parameter.ty().name(),
            value: Literal(value),
            label: parameter.label.as_deref(),
            group: parameter.group.as_deref(),
            range: parameter.range,
            semantic: parameter.semantic.map(|semantic| semantic.name()),
            choices: parameter.choices.iter().map(|choice| choice.as_str()).collect(),
            hidden: parameter.hidden,
            read: is_read,
            picks_variant,
            bytes: Vec::new(),
        };
        Material {
            name: member.full_name(),
            file: file.path.to_string_lossy(),
            state: material.state().preset().name(),
            double_sided: material.state().is_double_sided(),
            parameters: compiled.parameters().zip(material.values()).map(parameter).collect(),
            row: None,
            target: material.graph().target(),
            shader,
        }
    }

    /// `path_of` gives where the engine finds an image.
    pub fn with_row(
        mut self,
        entry: TableEntry,
        tables: &Tables,
        mut path_of: impl FnMut(&Texture) -> anyhow::Result<serde_json::Value>,
    ) -> anyhow::Result<Material<'m>> {
        for (parameter, bytes) in self.parameters.iter_mut().zip(entry.offsets) {
            parameter.bytes = bytes;
        }
        let bytes = little_endian(&tables.values()[entry.chunks.clone()], f32::to_le_bytes);
        let images = entry.images.iter().map(|bound| Ok(image(bound, path_of(&bound.texture)?)));
        self.row = Some(json!({
            "id": entry.id,
            "row": tables.rows()[entry.id as usize],
            "offset": 16 * entry.chunks.start,
            "bytes": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            "images": images.collect::<anyhow::Result<Vec<_>>>()?,
        }));
        Ok(self)
    }
}

fn image(bound: &BoundImage, location: serde_json::Value) -> serde_json::Value {
    let BoundImage { kind, pair, .. } = bound;
    let filter = match (bound.is_nearest, bound.is_anisotropic) {
        (true, _) => "nearest",
        (false, true) => "anisotropic",
        (false, false) => "linear",
    };
    let sampler = match *kind {
        "texture" => format!("mg_sampler_{pair}"),
        _ => format!("mg_{kind}_sampler_{pair}"),
    };
    json!({
        "texture": format!("mg_{kind}_{pair}"),
        "sampler": sampler,
        "image": location,
        "decode": bound.is_decoded.then(|| bound.texture.color_space().name()),
        "address": bound.address,
        "filter": filter,
    })
}

/// A table's chunks, as its file holds them.
pub fn little_endian<T: Copy>(chunks: &[[T; 4]], bytes: fn(T) -> [u8; 4]) -> Vec<u8> {
    chunks.as_flattened().iter().copied().flat_map(bytes).collect()
}

impl Serialize for Literal<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Boolean(flag) => flag.serialize(serializer),
            Value::Integer(number) => number.serialize(serializer),
            Value::Float(number) => number.serialize(serializer),
            Value::String(text) => text.as_str().serialize(serializer),
            Value::Texture(texture) => serializer.collect_map([
                ("path", texture.path().to_string_lossy()),
                ("color_space", texture.color_space().name().into()),
            ]),
            Value::UvTransform(own) => {
                let parts = [
                    ("scale", own.scale.into()),
                    ("rotation", own.rotation.into()),
                    ("offset", own.offset.into()),
                ];
                serializer.collect_map(parts.iter().map(|(key, value)| (key, Literal(value))))
            }
            Value::Array(ty, elements) => {
                let width = ty.element().map_or(4, |ty| Value::neutral(ty).floats().len());
                serializer.collect_seq(elements.iter().map(|element| &element[..width]))
            }
            other => other.floats().serialize(serializer),
        }
    }
}
