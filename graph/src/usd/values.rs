//! The values of attributes, and their types in MaterialX's terms.

use openusd::sdf;

use crate::Type;

/// A value, whose meaning comes from the type that its attribute declares.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Datum {
    /// USD's `None`, which hides weaker values.
    Blocked,
    Numbers(Vec<f64>),
    Text(String),
    /// A kind that no node takes.
    Other,
}

impl Datum {
    pub(super) fn of(value: sdf::Value) -> Datum {
        use sdf::Value as V;
        fn numbers<T: Into<f64>>(all: impl IntoIterator<Item = T>) -> Datum {
            Datum::Numbers(all.into_iter().map(Into::into).collect())
        }
        match value {
            V::ValueBlock => Datum::Blocked,
            V::String(text) => Datum::Text(text),
            V::Token(text) => Datum::Text(text.into()),
            V::AssetPath(path) => Datum::Text(path.into()),
            V::Bool(flag) => numbers([flag]),
            V::Int(x) => numbers([x]),
            V::Uint(x) => numbers([x]),
            V::Int64(x) => numbers([x as f64]),
            V::Half(x) => numbers([x]),
            V::Float(x) => numbers([x]),
            V::Double(x) => numbers([x]),
            V::Vec2h(v) => numbers([v.x, v.y]),
            V::Vec2f(v) => numbers([v.x, v.y]),
            V::Vec2d(v) => numbers([v.x, v.y]),
            V::Vec3h(v) => numbers([v.x, v.y, v.z]),
            V::Vec3f(v) => numbers([v.x, v.y, v.z]),
            V::Vec3d(v) => numbers([v.x, v.y, v.z]),
            V::Vec4h(v) => numbers([v.x, v.y, v.z, v.w]),
            V::Vec4f(v) => numbers([v.x, v.y, v.z, v.w]),
            V::Vec4d(v) => numbers([v.x, v.y, v.z, v.w]),
            V::Matrix3d(matrix) => numbers(matrix.0),
            V::Matrix4d(matrix) => numbers(matrix.0),
            V::FloatVec(all) => numbers(all),
            V::Vec2fVec(all) => numbers(all.into_iter().flat_map(<[f32; 2]>::from)),
            V::Vec3fVec(all) => numbers(all.into_iter().flat_map(<[f32; 3]>::from)),
            V::Vec4fVec(all) => numbers(all.into_iter().flat_map(<[f32; 4]>::from)),
            _ => Datum::Other,
        }
    }

    /// The bytes that it takes.
    pub(super) fn size(&self) -> usize {
        match self {
            Datum::Numbers(all) => size_of_val(&all[..]),
            Datum::Text(text) => text.len(),
            Datum::Blocked | Datum::Other => 0,
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Datum::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn number(&self) -> Option<f64> {
        match self {
            Datum::Numbers(all) => all.first().copied(),
            _ => None,
        }
    }

    /// The text parser leaves a flag in metadata as a word.
    pub(super) fn is_true(&self) -> bool {
        self.text() == Some("true") || self.number().is_some_and(|x| x != 0.0)
    }

    /// The value as a MaterialX document writes it.
    pub(super) fn spelling(&self) -> Option<String> {
        match self {
            Datum::Numbers(all) => Some(Vec::from_iter(all.iter().map(f64::to_string)).join(", ")),
            Datum::Text(text) => Some(text.clone()),
            Datum::Blocked | Datum::Other => None,
        }
    }
}

/// Our type for one of USD's, such as `color3f` or `float2[]`.
pub(super) fn type_of(name: &str) -> Option<Type> {
    Some(match name {
        "bool" => Type::Boolean,
        "int" | "uint" | "int64" => Type::Integer,
        "half" | "float" | "double" => Type::Float,
        "string" | "token" => Type::String,
        "asset" => Type::Texture,
        "matrix3d" => Type::Matrix33,
        "matrix4d" => Type::Matrix44,
        "float[]" => Type::FloatArray,
        "float2[]" => Type::Vector2Array,
        "float3[]" => Type::Vector3Array,
        "float4[]" => Type::Vector4Array,
        "color3f[]" => Type::Color3Array,
        "color4f[]" => Type::Color4Array,
        _ => match name.strip_suffix(['h', 'f', 'd']).unwrap_or(name) {
            "color3" => Type::Color3,
            "color4" => Type::Color4,
            "half2" | "float2" | "double2" | "texCoord2" => Type::Vector2,
            "half3" | "float3" | "double3" | "texCoord3" | "point3" | "normal3" | "vector3" => {
                Type::Vector3
            }
            "half4" | "float4" | "double4" => Type::Vector4,
            _ => return None,
        },
    })
}

pub(super) fn is_color(ty: Type) -> bool {
    matches!(ty.element().unwrap_or(ty), Type::Color3 | Type::Color4)
}
