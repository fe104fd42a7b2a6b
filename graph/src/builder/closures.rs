//! The types of wires that only nodes can feed: surfaces, and the parts that they are made of.

use super::{Operand, Wire};
use crate::value::Sealed;
use crate::{Color, Type, Value, ValueType};

macro_rules! closures {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// It is only the type of a wire, and has no values.
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl From<$name> for Value {
            fn from(none: $name) -> Value {
                match none {}
            }
        }

        impl Sealed for $name {}

        impl ValueType for $name {
            const TYPE: Type = Type::$name;
        }

        impl Wire<'_, $name> {
            /// Blends from this, at 0, to `other`, at 1.
            pub fn mix(self, other: Self, amount: impl Operand<Type = f32>) -> Self {
                self.feed("mix", "bg").with("fg", other).with("mix", amount).out()
            }
        }
    )*};
}

closures! {
    /// The result of a shading model.
    Surface;
    /// How a surface scatters light.
    Bsdf;
    /// How a surface emits light.
    Edf;
    /// How the inside of a surface absorbs light.
    Vdf;
    /// An offset of the vertices, as MaterialX's `displacement` node gives it.
    Displacement;
}

impl Wire<'_, Bsdf> {
    /// This as a layer over `base`, which gets the light that this lets through.
    pub fn over(self, base: Self) -> Self {
        self.feed("layer", "top").with("base", base).out()
    }

    /// This, multiplied by a colour.
    pub fn tinted(self, color: impl Operand<Type = Color>) -> Self {
        self.feed("multiply", "in1").with("in2", color).out()
    }
}
