//! The values that flow along wires: their types, literals of each, and the Rust types that stand
//! for them.
//!
//! - Colours are linear Rec. 709. Each constructor states the encoding of its numbers.
//! - Matrices are stored by rows, and act on row vectors, as in MaterialX.
//! - A texture only names an image and its encoding. Nothing here decodes one.

pub(crate) mod color;
#[cfg(any(feature = "glam", feature = "mint"))]
mod math_crates;
pub(crate) mod pixels;
pub(crate) mod texture;
pub(crate) mod tiles;
pub(crate) mod types;

use std::sync::Arc;

use smol_str::SmolStr;

use crate::{Color, ColorSpace, Rgba, Texture, Type};

/// A literal on a port, or the value of a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant holds the `Type` of its name.
pub enum Value {
    Boolean(bool),
    Integer(i32),
    Float(f32),
    Color3([f32; 3]),
    Color4([f32; 4]),
    Vector2([f32; 2]),
    Vector3([f32; 3]),
    Vector4([f32; 4]),
    Matrix33([[f32; 3]; 3]),
    Matrix44([[f32; 4]; 4]),
    UvTransform(UvTransform),
    Texture(Texture),
    String(SmolStr),
    /// The array's type, and the channels of each element, padded with zeros.
    Array(Type, Arc<[[f32; 4]]>),
    /// What an unconnected shader or BSDF port holds.
    Nothing(Type),
}

/// Scales texture coordinates, turns them, then moves them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UvTransform {
    /// Applied first.
    pub scale: [f32; 2],
    /// In degrees, from u towards v, about the origin.
    pub rotation: f32,
    /// Applied last.
    pub offset: [f32; 2],
}

impl UvTransform {
    /// Leaves coordinates as they are.
    pub const IDENTITY: UvTransform = UvTransform::new([1.0; 2], 0.0, [0.0; 2]);

    /// A transform from its parts, in the order in which they apply.
    pub const fn new(scale: [f32; 2], rotation: f32, offset: [f32; 2]) -> UvTransform {
        UvTransform { scale, rotation, offset }
    }

    /// Where the u axis, the v axis and the origin go.
    fn rows(self) -> [[f32; 2]; 3] {
        let (sin, cos) = libm::sincosf(self.rotation.to_radians());
        let [u, v] = self.scale;
        [[u * cos, u * sin], [-v * sin, v * cos], self.offset]
    }
}

impl Value {
    /// The value's type.
    pub fn ty(&self) -> Type {
        match self {
            Value::Boolean(_) => Type::Boolean,
            Value::Integer(_) => Type::Integer,
            Value::Float(_) => Type::Float,
            Value::Color3(_) => Type::Color3,
            Value::Color4(_) => Type::Color4,
            Value::Vector2(_) => Type::Vector2,
            Value::Vector3(_) => Type::Vector3,
            Value::Vector4(_) => Type::Vector4,
            Value::Matrix33(_) => Type::Matrix33,
            Value::Matrix44(_) => Type::Matrix44,
            Value::UvTransform(_) => Type::UvTransform,
            Value::Texture(_) => Type::Texture,
            Value::String(_) => Type::String,
            Value::Array(ty, _) | Value::Nothing(ty) => *ty,
        }
    }

    /// Zero, the identity, or whatever else is neutral for `ty`.
    pub fn neutral(ty: Type) -> Value {
        fn identity<const N: usize>() -> [[f32; N]; N] {
            std::array::from_fn(|row| std::array::from_fn(|column| f32::from(row == column)))
        }
        match ty {
            Type::Boolean => Value::Boolean(false),
            Type::Matrix33 => Value::Matrix33(identity()),
            Type::Matrix44 => Value::Matrix44(identity()),
            Type::UvTransform => Value::UvTransform(UvTransform::IDENTITY),
            Type::Texture => Value::Texture(Texture::none()),
            Type::String => Value::String(SmolStr::default()),
            _ if ty.element().is_some() => Value::Array(ty, [[0.0; 4]].into()),
            _ => Value::Integer(0).convert(ty).unwrap_or(Value::Nothing(ty)),
        }
    }

    /// A float, colour, vector, matrix or array from its components, matrices by rows.
    pub fn from_floats(ty: Type, floats: &[f32]) -> Option<Value> {
        fn rows<const N: usize>(floats: &[f32]) -> Option<[[f32; N]; N]> {
            let (rows, rest) = floats.as_chunks::<N>();
            rows.try_into().ok().filter(|_| rest.is_empty())
        }
        match (ty, floats) {
            (Type::Float, &[x]) => Some(Value::Float(x)),
            (Type::Color3, _) => floats.try_into().ok().map(Value::Color3),
            (Type::Color4, _) => floats.try_into().ok().map(Value::Color4),
            (Type::Vector2, _) => floats.try_into().ok().map(Value::Vector2),
            (Type::Vector3, _) => floats.try_into().ok().map(Value::Vector3),
            (Type::Vector4, _) => floats.try_into().ok().map(Value::Vector4),
            (Type::Matrix33, _) => rows(floats).map(Value::Matrix33),
            (Type::Matrix44, _) => rows(floats).map(Value::Matrix44),
            _ => {
                let element = ty.element()?;
                let row = |floats| Some(Value::from_floats(element, floats)?.row(0));
                Some(Value::Array(
                    ty,
                    floats.chunks(element.shape()?.width).map(row).collect::<Option<_>>()?,
                ))
            }
        }
    }

    /// The components of a float, colour, vector or matrix. Other values have none.
    pub fn floats(&self) -> &[f32] {
        match self {
            Value::Float(x) => std::slice::from_ref(x),
            Value::Vector2(v) => v,
            Value::Color3(v) | Value::Vector3(v) => v,
            Value::Color4(v) | Value::Vector4(v) => v,
            Value::Matrix33(rows) => rows.as_flattened(),
            Value::Matrix44(rows) => rows.as_flattened(),
            _ => &[],
        }
    }

    /// This value as a `ty`, if nothing is lost: whole numbers go between integer and float,
    /// scalars spread, and colours and vectors of one width stand for each other.
    pub fn convert(&self, ty: Type) -> Option<Value> {
        match *self {
            _ if self.ty() == ty => Some(self.clone()),
            Value::Integer(n) => Value::Float(n as f32).convert(ty),
            Value::Float(x) if ty == Type::Integer => {
                (f64::from(x as i32) == f64::from(x)).then_some(Value::Integer(x as i32))
            }
            Value::Float(x) if ty.is_vector() => {
                Value::from_floats(ty, &[x; 4][..ty.shape()?.width])
            }
            _ if self.ty().converts_to(ty) => Value::from_floats(ty, self.floats()),
            _ => None,
        }
    }

    /// Whether no component is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        let rows = match self {
            Value::Array(_, elements) => elements.len(),
            _ => self.ty().shape().map_or(0, |shape| shape.rows),
        };
        (0..rows).all(|row| self.row(row).iter().all(|x| x.is_finite()))
    }

    /// The elements of an array, padded with zeros. Other values have none.
    pub fn elements(&self) -> &[[f32; 4]] {
        match self {
            Value::Array(_, elements) => elements,
            _ => &[],
        }
    }

    #[doc(hidden)]
    pub fn texture(&self) -> Option<&Texture> {
        if let Value::Texture(texture) = self { Some(texture) } else { None }
    }

    /// The channels of an array's elements, without their padding.
    pub(crate) fn unpadded_elements(&self) -> impl Iterator<Item = &[f32]> {
        let width = self.ty().element().and_then(Type::shape).map_or(4, |shape| shape.width);
        self.elements().iter().map(move |element| &element[..width])
    }

    /// One row of the value's [`Type::shape`], padded with zeros.
    #[doc(hidden)]
    pub fn row(&self, row: usize) -> [f32; 4] {
        let padded = |floats: &[f32]| std::array::from_fn(|i| floats.get(i).map_or(0.0, |x| *x));
        match self {
            Value::Boolean(b) => padded(&[f32::from(*b)]),
            Value::Integer(n) => padded(&[*n as f32]),
            Value::Matrix33(rows) => padded(&rows[row]),
            Value::Matrix44(rows) => rows[row],
            Value::Array(_, elements) => elements[row],
            Value::UvTransform(transform) => padded(&transform.rows()[row]),
            _ => padded(self.floats()),
        }
    }

    /// Reads `#rgb`, `#rrggbb` or `#rrggbbaa` as sRGB.
    pub(crate) fn from_hex(text: &str) -> Option<Value> {
        let digits = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16));
        let digits: Vec<u32> = digits.collect::<Option<_>>()?;
        let bytes: Vec<u32> = match digits.len() {
            3 => digits.iter().map(|digit| digit * 17).collect(),
            6 | 8 => digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
            _ => return None,
        };
        let unit = |index: usize| bytes[index] as f32 / 255.0;
        let [r, g, b] = ColorSpace::Srgb.to_linear([0, 1, 2].map(unit));
        Some(match bytes.len() {
            4 => Value::Color4([r, g, b, unit(3)]),
            _ => Value::Color3([r, g, b]),
        })
    }
}

/// Seals a trait. No other crate can name this one, and so none can implement the traits that
/// require it.
pub trait Sealed<With = ()> {}

/// A Rust type that stands for one [`Type`], in the builder and in parameter handles.
///
/// It is sealed:
///
/// ```compile_fail,E0277
/// struct Metres(f32);
///
/// impl From<Metres> for matgraph::Value {
///     fn from(length: Metres) -> Self {
///         length.0.into()
///     }
/// }
///
/// impl matgraph::builder::ValueType for Metres {
///     const TYPE: matgraph::Type = matgraph::Type::Float;
/// }
/// ```
pub trait ValueType: Into<Value> + Sealed {
    /// The type that it stands for.
    const TYPE: Type;
}

macro_rules! value_types {
    ($($rust:ty => $name:ident $(by $convert:ident)?;)*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Value {
                Value::$name(value $(.$convert())?)
            }
        }

        impl Sealed for $rust {}

        impl ValueType for $rust {
            const TYPE: Type = Type::$name;
        }
    )*};
}

value_types! {
    bool => Boolean;
    i32 => Integer;
    f32 => Float;
    Color => Color3 by to_array;
    Rgba => Color4 by to_array;
    [f32; 2] => Vector2;
    [f32; 3] => Vector3;
    [f32; 4] => Vector4;
    [[f32; 3]; 3] => Matrix33;
    [[f32; 4]; 4] => Matrix44;
    UvTransform => UvTransform;
    Texture => Texture;
}

macro_rules! array_types {
    ($($element:ty => $name:ident;)*) => {$(
        impl From<&[$element]> for Value {
            fn from(elements: &[$element]) -> Value {
                Value::Array(Type::$name, elements.iter().map(|&element| Value::from(element).row(0)).collect())
            }
        }

        impl Sealed for &[$element] {}

        impl ValueType for &[$element] {
            const TYPE: Type = Type::$name;
        }
    )*};
}

array_types! {
    f32 => FloatArray;
    Color => Color3Array;
    Rgba => Color4Array;
    [f32; 2] => Vector2Array;
    [f32; 3] => Vector3Array;
    [f32; 4] => Vector4Array;
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}
