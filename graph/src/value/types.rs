//! The types that flow along wires.

use std::fmt;

/// The type of a port, a parameter or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Boolean,
    /// A signed whole number of 32 bits, which wraps.
    Integer,
    /// A 32-bit float.
    Float,
    /// Linear Rec. 709 red, green and blue.
    Color3,
    /// A linear colour and its alpha.
    Color4,
    /// Two floats.
    Vector2,
    /// Three floats.
    Vector3,
    /// Four floats.
    Vector4,
    /// Three rows that act on row vectors.
    Matrix33,
    /// Four rows that act on row vectors.
    Matrix44,
    /// A scale, a rotation and an offset of texture coordinates.
    UvTransform,
    /// An image and its encoding.
    Texture,
    /// A choice or a name.
    String,
    /// The result of a shading model.
    Surface,
    /// An offset of the vertices, in world space.
    Displacement,
    /// How a surface scatters light.
    Bsdf,
    /// How a surface emits light.
    Edf,
    /// How the inside of a surface absorbs light.
    Vdf,
    /// A list of floats, of a fixed length.
    FloatArray,
    /// A list of colours.
    Color3Array,
    /// A list of colours with alphas.
    Color4Array,
    /// A list of 2D vectors.
    Vector2Array,
    /// A list of 3D vectors.
    Vector3Array,
    /// A list of 4D vectors.
    Vector4Array,
}

/// How a numeric type is laid out: `rows` vectors of `width` floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// 1, except for matrices and UV transforms.
    pub rows: usize,
    /// From 1 to 4.
    pub width: usize,
}

impl Type {
    pub(crate) const NAMES: [(Type, &'static str); 24] = [
        (Type::Boolean, "boolean"),
        (Type::Integer, "integer"),
        (Type::Float, "float"),
        (Type::Color3, "color3"),
        (Type::Color4, "color4"),
        (Type::Vector2, "vector2"),
        (Type::Vector3, "vector3"),
        (Type::Vector4, "vector4"),
        (Type::Matrix33, "matrix33"),
        (Type::Matrix44, "matrix44"),
        (Type::UvTransform, "uvtransform"),
        (Type::Texture, "texture"),
        (Type::String, "string"),
        (Type::Surface, "surfaceshader"),
        (Type::Displacement, "displacementshader"),
        (Type::Bsdf, "BSDF"),
        (Type::Edf, "EDF"),
        (Type::Vdf, "VDF"),
        (Type::FloatArray, "floatarray"),
        (Type::Color3Array, "color3array"),
        (Type::Color4Array, "color4array"),
        (Type::Vector2Array, "vector2array"),
        (Type::Vector3Array, "vector3array"),
        (Type::Vector4Array, "vector4array"),
    ];

    /// The name that files use.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// The type that [`Type::name`] calls `name`.
    pub fn from_name(name: &str) -> Option<Type> {
        Self::NAMES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The layout of a numeric type. Booleans count as 0 or 1.
    #[doc(hidden)]
    pub fn shape(self) -> Option<Shape> {
        let (rows, width) = match self {
            Type::Boolean | Type::Integer | Type::Float => (1, 1),
            Type::Vector2 => (1, 2),
            Type::Color3 | Type::Vector3 | Type::Displacement => (1, 3),
            Type::Color4 | Type::Vector4 => (1, 4),
            Type::Matrix33 => (3, 3),
            Type::Matrix44 => (4, 4),
            Type::UvTransform => (3, 2),
            _ => return None,
        };
        Some(Shape { rows, width })
    }

    /// The type of an array's elements.
    pub fn element(self) -> Option<Type> {
        self.name().strip_suffix("array").and_then(Type::from_name)
    }

    /// Whether a wire of this type may feed a port of type `port`.
    pub fn converts_to(self, port: Type) -> bool {
        self.conversion_cost(port).is_some()
    }

    /// Ranks implicit conversions, so that a node takes its narrowest signature.
    pub(crate) fn conversion_cost(self, port: Type) -> Option<u32> {
        use Type::*;
        match (self, port) {
            _ if self == port => Some(0),
            (Integer, Float) | (Displacement, Vector3) => Some(1),
            (Color3, Vector3) | (Vector3, Color3) | (Color4, Vector4) | (Vector4, Color4) => {
                Some(1)
            }
            (Integer | Float, _) if port.is_vector() => Some(4),
            _ => None,
        }
    }

    /// Whether this is one to four numbers.
    pub(crate) fn is_one_row(self) -> bool {
        self.shape().is_some_and(|shape| shape.rows == 1)
    }

    /// Whether this is a colour or a vector.
    pub(crate) fn is_vector(self) -> bool {
        use Type::*;
        matches!(self, Color3 | Color4 | Vector2 | Vector3 | Vector4)
    }

    /// Whether only nodes make values of this type, so that it has no literals.
    pub(crate) fn is_closure(self) -> bool {
        use Type::*;
        matches!(self, Surface | Displacement | Bsdf | Edf | Vdf)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_listed_in_the_order_of_the_enum() {
        for (ty, name) in Type::NAMES {
            assert_eq!(ty.name(), name);
        }
    }
}
