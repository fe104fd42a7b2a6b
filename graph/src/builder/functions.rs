//! Typed shorthands for the nodes that most graphs use. `GraphBuilder::node` reaches the rest.

use super::{Combine, NodeBuilder, Numeric, Operand, Vector, Wire};
use crate::{Color, Rgba, Texture, UvTransform, ValueType};

impl<'g, T> Wire<'g, T> {
    /// Starts the node `op` with this wire on `port`.
    pub(super) fn feed(self, op: &str, port: &str) -> NodeBuilder<'g> {
        self.builder.node(op).with(port, self)
    }
}

macro_rules! channel_wise {
    ($($(#[$doc:meta])* $method:ident $op:literal;)*) => {$(
        $(#[$doc])*
        pub fn $method(self) -> Self {
            self.feed($op, "in").out()
        }
    )*};
}

macro_rules! pair_wise {
    ($($(#[$doc:meta])* $method:ident $op:literal;)*) => {$(
        $(#[$doc])*
        pub fn $method<R: Operand>(self, other: R) -> Self
        where
            T: Combine<R::Type, Output = T>,
        {
            self.feed($op, "in1").with("in2", other).out()
        }
    )*};
}

impl<'g, T: Numeric> Wire<'g, T> {
    channel_wise! {
        /// The absolute value.
        abs "absval";
        /// -1, 0 or 1.
        sign "sign";
        /// Rounds down.
        floor "floor";
        /// Rounds up.
        ceil "ceil";
        /// What is left after rounding down.
        fract "fract";
        /// The square root.
        sqrt "sqrt";
        /// The natural logarithm.
        ln "ln";
        /// e raised to this.
        exp "exp";
        /// The sine of radians.
        sin "sin";
        /// The cosine of radians.
        cos "cos";
        /// Limits this to the range 0 to 1.
        saturate "clamp";
    }

    pair_wise! {
        /// The smaller of the two.
        min "min";
        /// The larger of the two.
        max "max";
        /// Raises this to a power.
        pow "power";
    }

    /// Limits this to a range.
    pub fn clamp<R>(self, low: impl Operand<Type = R>, high: impl Operand<Type = R>) -> Self
    where
        T: Combine<R, Output = T>,
    {
        self.feed("clamp", "in").with("low", low).with("high", high).out()
    }

    /// Rises smoothly from 0, at `low`, to 1, at `high`.
    pub fn smoothstep<R>(self, low: impl Operand<Type = R>, high: impl Operand<Type = R>) -> Self
    where
        T: Combine<R, Output = T>,
    {
        self.feed("smoothstep", "in").with("low", low).with("high", high).out()
    }

    /// Blends from this, at 0, to `other`, at 1.
    pub fn mix<R: Operand>(self, other: impl Operand<Type = T>, amount: R) -> Self
    where
        T: Combine<R::Type, Output = T>,
    {
        self.feed("mix", "bg").with("fg", other).with("mix", amount).out()
    }

    /// Changes type. A float spreads; missing channels are 0, and a missing alpha is 1.
    pub fn convert<U: Numeric>(self) -> Wire<'g, U> {
        self.feed("convert", "in").out()
    }
}

impl<'g, T: Vector> Wire<'g, T> {
    /// This vector at length 1.
    pub fn normalize(self) -> Self {
        self.feed("normalize", "in").out()
    }

    /// The length.
    pub fn length(self) -> Wire<'g, f32> {
        self.feed("magnitude", "in").out()
    }

    /// The dot product.
    pub fn dot(self, other: impl Operand<Type = T>) -> Wire<'g, f32> {
        self.feed("dotproduct", "in1").with("in2", other).out()
    }
}

macro_rules! channels {
    ($($rust:ty: $($method:ident $index:literal),*;)*) => {$(
        impl<'g> Wire<'g, $rust> {$(
            #[doc = concat!("The channel `", stringify!($method), "`.")]
            pub fn $method(self) -> Wire<'g, f32> {
                self.feed("extract", "in").with("index", $index).out()
            }
        )*}
    )*};
}

channels! {
    [f32; 2]: x 0, y 1;
    [f32; 3]: x 0, y 1, z 2;
    [f32; 4]: x 0, y 1, z 2, w 3;
    Color: r 0, g 1, b 2;
    Rgba: r 0, g 1, b 2, a 3;
}

impl<'g> Wire<'g, f32> {
    /// Whether this is greater than `other`.
    pub fn greater_than(self, other: impl Operand<Type = f32>) -> Wire<'g, bool> {
        self.feed("ifgreater", "value1").with("value2", other).out()
    }

    /// Whether this is less than `other`.
    pub fn less_than(self, other: impl Operand<Type = f32>) -> Wire<'g, bool> {
        self.feed("ifgreater", "value2").with("value1", other).out()
    }

    /// A 2D vector of this and `y`.
    pub fn extend(self, y: impl Operand<Type = f32>) -> Wire<'g, [f32; 2]> {
        self.feed("combine2", "in1").with("in2", y).out()
    }
}

impl<'g> Wire<'g, [f32; 2]> {
    /// A 3D vector of this and `z`.
    pub fn extend(self, z: impl Operand<Type = f32>) -> Wire<'g, [f32; 3]> {
        self.feed("combine2", "in1").with("in2", z).out()
    }

    /// Perlin noise at this point, between about -1 and 1.
    pub fn noise(self) -> Wire<'g, f32> {
        self.feed("noise2d", "texcoord").out()
    }

    /// These coordinates, scaled, turned and moved.
    pub fn transform(self, transform: impl Operand<Type = UvTransform>) -> Self {
        self.feed("transformuv", "texcoord").with("transform", transform).out()
    }
}

impl<'g> Wire<'g, [f32; 3]> {
    /// The cross product.
    pub fn cross(self, other: impl Operand<Type = [f32; 3]>) -> Self {
        self.feed("crossproduct", "in1").with("in2", other).out()
    }

    /// Solid Perlin noise at this point, between about -1 and 1.
    pub fn noise(self) -> Wire<'g, f32> {
        self.feed("noise3d", "position").out()
    }

    /// The world-space normal that this texel of a normal map stands for.
    pub fn normal_map(self) -> Self {
        self.feed("normalmap", "in").out()
    }
}

impl<'g> Wire<'g, bool> {
    /// `then` where this is true, and `otherwise` elsewhere. On a switch, only one is compiled.
    pub fn select<T: ValueType>(
        self,
        then: impl Operand<Type = T>,
        otherwise: impl Operand<Type = T>,
    ) -> Wire<'g, T> {
        self.feed("select", "if").with("then", then).with("else", otherwise).out()
    }

    /// As [`select`](Wire::select), but a shader may skip what only `then` needs.
    pub fn branch<T: Numeric>(
        self,
        then: impl Operand<Type = T>,
        otherwise: impl Operand<Type = T>,
    ) -> Wire<'g, T> {
        self.feed("branch", "if").with("then", then).with("else", otherwise).out()
    }
}

impl<'g> Wire<'g, String> {
    /// Whether this enum switch has the value `choice`.
    pub fn is(self, choice: &str) -> Wire<'g, bool> {
        self.feed("ifequal", "value1").with("value2", choice).out()
    }
}

impl<'g, T: Numeric> Wire<'g, &[T]> {
    /// The element that `index` counts to, from 0. Past either end it is the nearest.
    pub fn element(self, index: impl Operand<Type = f32>) -> Wire<'g, T> {
        self.feed("element", "in").with("index", index).out()
    }
}

impl<'g> Wire<'g, Texture> {
    /// Samples the image. Only [`Color`] and [`Rgba`] are decoded from its colour space.
    pub fn sample<T: Numeric>(self, uv: impl Operand<Type = [f32; 2]>) -> Wire<'g, T> {
        self.feed("image", "file").with("texcoord", uv).out()
    }
}
