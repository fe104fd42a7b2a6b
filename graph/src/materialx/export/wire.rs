//! What feeds a port of an exported node, and how MaterialX spells it.

use std::path::Path;

use smol_str::SmolStr;

use super::tag::Tag;
use crate::load::paths;
use crate::{Code, Diagnostic, Type, Value};

#[derive(Clone)]
pub(super) enum Wire {
    Value(Value),
    Interface {
        name: String,
        ty: Type,
    },
    /// An enum switch, which MaterialX has as an integer. `current` is known only in a material's
    /// own graph.
    Enum {
        name: String,
        choices: Vec<SmolStr>,
        current: Option<Value>,
    },
    /// A node's output. `is_material` is set where MaterialX has the type `material` for what we
    /// call a surface.
    Node {
        name: String,
        output: Option<String>,
        ty: Type,
        is_material: bool,
    },
}

impl<T: Into<Value>> From<T> for Wire {
    fn from(value: T) -> Wire {
        Wire::Value(value.into())
    }
}

pub(super) fn inexpressible(what: &str, help: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("MaterialX cannot express {what}")).with_help(help)
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Texture => "filename",
        Type::UvTransform => "matrix33",
        _ => ty.name(),
    }
}

impl Wire {
    pub(super) fn ty(&self) -> Type {
        match self {
            Wire::Value(value) => value.ty(),
            Wire::Interface { ty, .. } | Wire::Node { ty, .. } => *ty,
            Wire::Enum { .. } => Type::Integer,
        }
    }

    pub(super) fn is_material(&self) -> bool {
        matches!(self, Wire::Node { is_material: true, .. })
    }

    /// An `input` or an `output` that this feeds, for the document at `file`.
    pub(super) fn port(&self, kind: &str, name: &str, file: &Path) -> Result<Tag, Diagnostic> {
        let tag = Tag::new(kind, name)
            .with("type", if self.is_material() { "material" } else { type_name(self.ty()) });
        let list =
            |floats: &[f32]| floats.iter().map(f32::to_string).collect::<Vec<_>>().join(", ");
        let text = match self {
            Wire::Interface { name, .. } | Wire::Enum { name, .. } => {
                return Ok(tag.with("interfacename", name));
            }
            Wire::Node { name, output, .. } => {
                return Ok(tag.with("nodename", name).with_some("output", output.as_ref()));
            }
            Wire::Value(Value::Texture(texture)) if let Some(name) = texture.host_name() => {
                return Err(inexpressible(
                    &format!("the host's texture `{name}`"),
                    "name an image file",
                ));
            }
            Wire::Value(array @ Value::Array(..)) => {
                list(&Vec::from_iter(array.unpadded_elements().flatten().copied()))
            }
            Wire::Value(Value::Texture(texture)) if texture.is_composite() => {
                return Err(inexpressible(
                    "an image that a pack joined with others",
                    "export the material that was packed",
                ));
            }
            Wire::Value(Value::Texture(texture)) if texture.is_embedded() => {
                let what = format!("the embedded image `{}`", texture.path().display());
                return Err(inexpressible(&what, "save it as a file, and refer to that"));
            }
            Wire::Value(Value::Texture(texture)) if !texture.is_none() => {
                let tag = tag.with("value", paths::reference(file, &texture.found_path()));
                // Without the attribute an image is linear, except for a KTX2 file, which states
                // its own colour space.
                let is_implied = match crate::materialx::filenames::is_ktx2(texture) {
                    true => texture.follows_file(),
                    false => texture.color_space() == crate::ColorSpace::Linear,
                };
                return Ok(tag
                    .with_some("colorspace", (!is_implied).then(|| texture.color_space().name())));
            }
            Wire::Value(Value::Boolean(flag)) => flag.to_string(),
            Wire::Value(Value::Integer(number)) => number.to_string(),
            Wire::Value(Value::String(text)) => text.to_string(),
            Wire::Value(transform @ Value::UvTransform(_)) => {
                let row = |row: usize| {
                    [transform.row(row)[0], transform.row(row)[1], f32::from(row == 2)]
                };
                list([0, 1, 2].map(row).as_flattened())
            }
            Wire::Value(value) => list(value.floats()),
        };
        Ok(tag.with("value", text))
    }
}
