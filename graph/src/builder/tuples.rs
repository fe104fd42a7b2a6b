//! Several typed values at once: the arguments and the results of a function, or what a loop carries.

use super::{GraphBuilder, Operand, Wire};
use crate::value::Sealed;
use crate::{Input, Type, ValueType};

/// One [`ValueType`], or a tuple of up to eight. It is sealed.
pub trait Values: Sealed {
    /// A wire for each, in the same shape.
    type Wires<'g>: Operands<Types = Self> + Copy;

    #[doc(hidden)]
    const TYPES: &'static [Type];

    /// Makes the wires. `inputs` has one input for each type.
    #[doc(hidden)]
    fn wires<'g>(builder: &'g GraphBuilder, inputs: &[Input]) -> Self::Wires<'g>;
}

/// One [`Operand`], or a tuple of up to eight. It is sealed.
pub trait Operands: Sealed {
    /// The types that they carry, in the same shape.
    type Types;

    #[doc(hidden)]
    fn into_inputs(self, builder: &GraphBuilder) -> Vec<Input>;
}

impl<T: ValueType> Values for T {
    type Wires<'g> = Wire<'g, T>;

    const TYPES: &'static [Type] = &[T::TYPE];

    fn wires<'g>(builder: &'g GraphBuilder, inputs: &[Input]) -> Wire<'g, T> {
        builder.typed_wire(inputs[0].clone())
    }
}

impl<T: Operand> Operands for T {
    type Types = T::Type;

    fn into_inputs(self, builder: &GraphBuilder) -> Vec<Input> {
        vec![self.into_input(builder)]
    }
}

impl Sealed for () {}

impl Values for () {
    type Wires<'g> = ();

    const TYPES: &'static [Type] = &[];

    fn wires(_: &GraphBuilder, _: &[Input]) {}
}

impl Operands for () {
    type Types = ();

    fn into_inputs(self, _: &GraphBuilder) -> Vec<Input> {
        Vec::new()
    }
}

macro_rules! tuple {
    ($($item:ident $at:tt),*) => {
        impl<$($item),*> Sealed for ($($item,)*) {}

        impl<$($item: ValueType),*> Values for ($($item,)*) {
            type Wires<'g> = ($(Wire<'g, $item>,)*);

            const TYPES: &'static [Type] = &[$($item::TYPE),*];

            fn wires<'g>(builder: &'g GraphBuilder, inputs: &[Input]) -> Self::Wires<'g> {
                ($(builder.typed_wire(inputs[$at].clone()),)*)
            }
        }

        impl<$($item: Operand),*> Operands for ($($item,)*) {
            type Types = ($($item::Type,)*);

            fn into_inputs(self, builder: &GraphBuilder) -> Vec<Input> {
                vec![$(self.$at.into_input(builder)),*]
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
