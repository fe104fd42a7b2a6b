//! Arithmetic on wires. Both sides have one type, or one of them is a float.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use super::{Operand, Wire};
use crate::value::Sealed;
use crate::{Color, Rgba, ValueType};

/// A float, a colour or a vector. It is sealed.
pub trait Numeric: ValueType + Combine<Self, Output = Self> + Combine<f32, Output = Self> {}

/// A vector. It is sealed.
pub trait Vector: Numeric {}

/// Types that arithmetic can join, and the type that it gives. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` wire cannot be combined with a `{Right}`",
    note = "both sides must have one type, or one side must be a float"
)]
pub trait Combine<Right>: Sealed<(Right,)> {
    /// The type of the result.
    type Output: ValueType;
}

impl<Left: ValueType, Right: ValueType> Sealed<(Right,)> for Left {}

impl Numeric for f32 {}
impl Vector for [f32; 2] {}
impl Vector for [f32; 3] {}
impl Vector for [f32; 4] {}

impl Combine<f32> for f32 {
    type Output = f32;
}

macro_rules! wide_types {
    ($($rust:ty),*) => {$(
        impl Numeric for $rust {}

        impl Combine<$rust> for $rust {
            type Output = $rust;
        }

        impl Combine<f32> for $rust {
            type Output = $rust;
        }

        impl Combine<$rust> for f32 {
            type Output = $rust;
        }
    )*};
}

wide_types!(Color, Rgba, [f32; 2], [f32; 3], [f32; 4]);

macro_rules! operators {
    ($($trait:ident $method:ident $op:literal;)*) => {$(
        impl<'g, T: Combine<R::Type>, R: Operand> $trait<R> for Wire<'g, T> {
            type Output = Wire<'g, T::Output>;

            fn $method(self, right: R) -> Self::Output {
                self.builder.node($op).with("in1", self).with("in2", right).out()
            }
        }

        impl<'g, T: Numeric> $trait<Wire<'g, T>> for f32 {
            type Output = Wire<'g, T>;

            fn $method(self, right: Wire<'g, T>) -> Wire<'g, T> {
                right.builder.node($op).with("in1", self).with("in2", right).out()
            }
        }
    )*};
}

operators! {
    Add add "add";
    Sub sub "subtract";
    Mul mul "multiply";
    Div div "divide";
    Rem rem "modulo";
}

impl<'g, T: Numeric> Neg for Wire<'g, T> {
    type Output = Wire<'g, T>;

    fn neg(self) -> Wire<'g, T> {
        self.builder.node("subtract").with("in2", self).out()
    }
}

impl<'g> Not for Wire<'g, bool> {
    type Output = Wire<'g, bool>;

    fn not(self) -> Self {
        self.builder.node("not").with("in", self).out()
    }
}

impl<'g> BitAnd for Wire<'g, bool> {
    type Output = Wire<'g, bool>;

    fn bitand(self, right: Self) -> Self {
        self.builder.node("and").with("in1", self).with("in2", right).out()
    }
}

impl<'g> BitOr for Wire<'g, bool> {
    type Output = Wire<'g, bool>;

    fn bitor(self, right: Self) -> Self {
        self.builder.node("or").with("in1", self).with("in2", right).out()
    }
}
