//! The vectors and matrices of `glam` and `mint`, as values and as operands of the builder.
//!
//! Their matrices act on column vectors, and ours on row vectors. So their columns are our rows, and
//! a matrix moves a point in the same way in both.

use super::Sealed;
use crate::{Combine, GraphBuilder, Input, Operand, Type, Value, ValueType, Wire};

macro_rules! values {
    ($($foreign:ty => $plain:ty, by $convert:expr;)*) => {$(
        impl From<$foreign> for Value {
            fn from(value: $foreign) -> Value {
                let plain: $plain = $convert(value);
                plain.into()
            }
        }

        impl Sealed for $foreign {}

        impl ValueType for $foreign {
            const TYPE: Type = <$plain>::TYPE;
        }

        impl Operand for $foreign {
            type Type = $plain;

            fn into_input(self, _: &GraphBuilder) -> Input {
                self.into()
            }
        }

        impl<'g> Wire<'g, $foreign> {
            /// This wire, with the array type that the builder's methods take. It adds no node.
            pub fn plain(self) -> Wire<'g, $plain> {
                self.retyped()
            }
        }
    )*};
}

macro_rules! combinations {
    ($plain:ty: $($left:ty, $right:ty;)*) => {$(
        impl Combine<$right> for $left {
            type Output = $plain;
        }
    )*};
}

macro_rules! vectors {
    ($($foreign:ty => $plain:ty;)*) => {$(
        values!($foreign => $plain, by Into::into;);

        impl From<&[$foreign]> for Value {
            fn from(elements: &[$foreign]) -> Value {
                let rows = elements.iter().map(|&element| Value::from(element).row(0));
                Value::Array(<&[$plain]>::TYPE, rows.collect())
            }
        }

        impl Sealed for &[$foreign] {}

        impl ValueType for &[$foreign] {
            const TYPE: Type = <&[$plain]>::TYPE;
        }

        impl<'g> Wire<'g, &[$foreign]> {
            /// This wire, with the array type that the builder's methods take. It adds no node.
            pub fn plain(self) -> Wire<'g, &'static [$plain]> {
                self.retyped()
            }
        }

        // Arithmetic on a parameter of such a type gives a plain wire.
        combinations!($plain: $foreign, $foreign; $foreign, $plain; $plain, $foreign;);
        combinations!($plain: $foreign, f32; f32, $foreign;);
    )*};
}

#[cfg(feature = "glam")]
vectors! {
    glam::Vec2 => [f32; 2];
    glam::Vec3 => [f32; 3];
    glam::Vec3A => [f32; 3];
    glam::Vec4 => [f32; 4];
}

#[cfg(feature = "glam")]
values! {
    glam::Mat3 => [[f32; 3]; 3], by |matrix| glam::Mat3::to_cols_array_2d(&matrix);
    glam::Mat3A => [[f32; 3]; 3], by |matrix| glam::Mat3A::to_cols_array_2d(&matrix);
    glam::Mat4 => [[f32; 4]; 4], by |matrix| glam::Mat4::to_cols_array_2d(&matrix);
}

#[cfg(feature = "mint")]
vectors! {
    mint::Vector2<f32> => [f32; 2];
    mint::Vector3<f32> => [f32; 3];
    mint::Vector4<f32> => [f32; 4];
    mint::Point2<f32> => [f32; 2];
    mint::Point3<f32> => [f32; 3];
}

#[cfg(feature = "mint")]
values! {
    mint::ColumnMatrix3<f32> => [[f32; 3]; 3], by Into::into;
    mint::ColumnMatrix4<f32> => [[f32; 4]; 4], by Into::into;
    mint::RowMatrix3<f32> => [[f32; 3]; 3], by |rows| mint::ColumnMatrix3::from(rows).into();
    mint::RowMatrix4<f32> => [[f32; 4]; 4], by |rows| mint::ColumnMatrix4::from(rows).into();
}
