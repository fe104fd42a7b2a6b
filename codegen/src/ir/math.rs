//! The table of pure operations. A row gives an operation's name, operands and result.
//!
//! Where a specification leaves a result undefined, the row defines a finite one, and the WGSL
//! printer spells the same rule.

use super::{Kind, Ty, noise};

/// A register: up to four floats, the unused ones zero. An integer is kept as a float's bits.
pub type Lanes = [f32; 4];

/// The number that replaces a zero divisor.
pub(crate) const TINY_DIVISOR: f32 = 1e-20;
/// The least argument of a logarithm, and the least squared length that is normalised.
pub(crate) const TINY: f32 = 1e-37;
/// The greatest argument of an exponential.
pub(crate) const GREATEST_EXPONENT: f32 = 88.0;
/// The number that replaces infinity.
pub(crate) const HUGE: f32 = 3e38;

/// `mg_point` fills the fields that a host may leave unset with numbers below this.
pub(crate) const ABSENT_BELOW: f32 = -1e38;
/// The greatest float that an `i32` holds, to which WGSL clamps a conversion.
const GREATEST_INTEGER: f32 = 2_147_483_520.0;

/// A number that a lane of a register can hold.
trait Lane: Sized {
    const KIND: Kind;
    fn read(lane: f32) -> Self;
    fn stored(self) -> f32;
}

impl Lane for f32 {
    const KIND: Kind = Kind::Float;

    fn read(lane: f32) -> f32 {
        lane
    }

    fn stored(self) -> f32 {
        self
    }
}

impl Lane for i32 {
    const KIND: Kind = Kind::Int;

    fn read(lane: f32) -> i32 {
        lane.to_bits() as i32
    }

    fn stored(self) -> f32 {
        f32::from_bits(self as u32)
    }
}

macro_rules! operations {
    (
        lanes { $($(#[$lane_doc:meta])* $lane:ident $lane_name:literal ($($x:ident),*) = $scalar:expr;)* }
        integers { $($(#[$int_doc:meta])* $int:ident $int_name:literal ($($n:ident),*): $from:ident -> $to:ident = $integer:expr;)* }
        vectors { $($(#[$doc:meta])* $op:ident $name:literal ($($v:ident),*) $count:ident -> $width:literal = $vector:expr;)* }
    ) => {
        /// An operation that depends on its operands alone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub(crate) enum Math {
            $($(#[$lane_doc])* $lane,)*
            $($(#[$int_doc])* $int,)*
            $($(#[$doc])* $op,)*
        }

        /// A pattern for the lane-wise operations on floats, so that a match can list all others.
        macro_rules! lane_wise {
            () => { $(Math::$lane)|* };
        }
        pub(crate) use lane_wise;

        /// A pattern for the lane-wise operations that take or give integers.
        macro_rules! integer_wise {
            () => { $(Math::$int)|* };
        }
        pub(crate) use integer_wise;

        impl Math {
            /// How many operations are lane-wise. They come first.
            pub(crate) const LANE_WISE: usize = [$(Math::$lane,)* $(Math::$int,)*].len();
            pub(crate) const ALL: &[Math] = &[$(Math::$lane,)* $(Math::$int,)* $(Math::$op,)*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Math::$lane => $lane_name,)*
                    $(Math::$int => $int_name,)*
                    $(Math::$op => $name,)*
                }
            }

            pub(crate) fn arity(self) -> usize {
                match self {
                    $(Math::$lane => [$(stringify!($x)),*].len(),)*
                    $(Math::$int => [$(stringify!($n)),*].len(),)*
                    $(Math::$op => [$(stringify!($v)),*].len(),)*
                }
            }

            /// Whether each lane is computed alone, so that all operands have the result's width.
            pub(crate) fn is_lane_wise(self) -> bool {
                (self as usize) < Math::LANE_WISE
            }

            /// The kind of the operands, or for a selection, of the two that it compares.
            pub(crate) fn operand_kind(self) -> Kind {
                match self {
                    $(Math::$int => <$from>::KIND,)*
                    _ => Kind::Float,
                }
            }

            /// The type of the result, given the width of the first operand. A selection gives what it picks.
            pub(crate) fn result(self, first: usize) -> Ty {
                match self {
                    $(Math::$lane)|* => Kind::Float.of(first),
                    $(Math::$int => <$to>::KIND.of(first),)*
                    $(Math::$op => Kind::Float.of(if $width == 0 { first } else { $width }),)*
                }
            }

            /// Computes the operation on the CPU. `width` is that of the first operand.
            pub(crate) fn evaluate(self, operands: &[Lanes; 4], width: usize) -> Lanes {
                match self {
                    $(Math::$lane => {
                        let mut result = [0.0; 4];
                        for lane in 0..width {
                            let [$($x,)* ..] = operands.map(|operand| operand[lane]);
                            result[lane] = $scalar;
                        }
                        result
                    })*
                    $(Math::$int => {
                        let mut result = [0.0; 4];
                        for lane in 0..width {
                            let [$($n,)* ..] = operands.map(|operand| <$from>::read(operand[lane]));
                            result[lane] = <$to>::stored($integer);
                        }
                        result
                    })*
                    $(Math::$op => {
                        let ([$($v,)* ..], $count) = (*operands, width);
                        $vector
                    })*
                }
            }
        }
    };
}

operations! {
    lanes {
        Add "add" (a, b) = a + b;
        Subtract "subtract" (a, b) = a - b;
        Multiply "multiply" (a, b) = a * b;
        Divide "divide" (a, b) = a / if b == 0.0 { TINY_DIVISOR } else { b };
        Min "min" (a, b) = a.min(b);
        Max "max" (a, b) = a.max(b);
        Clamp "clamp" (x, low, high) = x.max(low).min(high);
        /// `t` is not clamped.
        Mix "mix" (a, b, t) = a * (1.0 - t) + b * t;
        /// Raises the absolute value.
        Pow "pow" (a, b) = if a == 0.0 { f32::from(b == 0.0) } else { libm::powf(a.abs(), b) };
        Abs "abs" (x) = x.abs();
        Sign "sign" (x) = f32::from(x > 0.0) - f32::from(x < 0.0);
        Floor "floor" (x) = x.floor();
        Ceil "ceil" (x) = x.ceil();
        Round "round" (x) = x.round_ties_even();
        Fract "fract" (x) = x - x.floor();
        Sqrt "sqrt" (x) = x.max(0.0).sqrt();
        Ln "ln" (x) = libm::logf(x.max(TINY));
        Exp "exp" (x) = libm::expf(x.min(GREATEST_EXPONENT));
        Sin "sin" (x) = libm::sinf(x);
        Cos "cos" (x) = libm::cosf(x);
        Tan "tan" (x) = libm::tanf(x);
        Asin "asin" (x) = libm::asinf(x.clamp(-1.0, 1.0));
        Acos "acos" (x) = libm::acosf(x.clamp(-1.0, 1.0));
        Atan2 "atan2" (y, x) = if y == 0.0 && x == 0.0 { 0.0 } else { libm::atan2f(y, x) };
        IfGreater "if_greater" (a, b, then, otherwise) = if a > b { then } else { otherwise };
        IfAtLeast "if_at_least" (a, b, then, otherwise) = if a >= b { then } else { otherwise };
        IfEqual "if_equal" (a, b, then, otherwise) = if a == b { then } else { otherwise };
        /// The host's value, or the default if the host has left it unset.
        OrElse "or_else" (given, default) = if given > ABSENT_BELOW { given } else { default };
    }
    // Arithmetic wraps, and a shift takes the low five bits of its count.
    integers {
        IntAdd "int_add" (a, b): i32 -> i32 = a.wrapping_add(b);
        IntSubtract "int_subtract" (a, b): i32 -> i32 = a.wrapping_sub(b);
        IntMultiply "int_multiply" (a, b): i32 -> i32 = a.wrapping_mul(b);
        /// Rounds towards zero. As in WGSL, an undefined quotient is `a`.
        IntDivide "int_divide" (a, b): i32 -> i32 = a.checked_div(b).unwrap_or(a);
        BitAnd "bit_and" (a, b): i32 -> i32 = a & b;
        BitOr "bit_or" (a, b): i32 -> i32 = a | b;
        BitXor "bit_xor" (a, b): i32 -> i32 = a ^ b;
        ShiftLeft "shift_left" (a, count): i32 -> i32 = a.wrapping_shl(count as u32);
        ShiftRight "shift_right" (a, count): i32 -> i32 = (a as u32).wrapping_shr(count as u32) as i32;
        ShiftRightSigned "shift_right_signed" (a, count): i32 -> i32 = a.wrapping_shr(count as u32);
        RotateLeft "rotate_left" (a, count): i32 -> i32 = a.rotate_left(count as u32);
        IntLess "int_less" (a, b): i32 -> f32 = f32::from(a < b);
        IntEqual "int_equal" (a, b): i32 -> f32 = f32::from(a == b);
        /// Rounds towards zero.
        ToInt "int" (x): f32 -> i32 = x.clamp(i32::MIN as f32, GREATEST_INTEGER) as i32;
        ToFloat "float" (n): i32 -> f32 = n as f32;
        UnsignedToFloat "unsigned_float" (n): i32 -> f32 = n as u32 as f32;
        FloatBits "float_bits" (x): f32 -> i32 = x.to_bits() as i32;
        /// The integer whose halves of 16 bits are these whole numbers.
        JoinHalves "join_halves" (high, low): f32 -> i32 = (high as i32) << 16 | low as i32;
    }
    // A result width of 0 means that of the first operand.
    vectors {
        Dot "dot" (a, b) _width -> 1 = scalar(dot(a, b));
        Length "length" (a) _width -> 1 = scalar(dot(a, a).sqrt());
        Normalize "normalize" (a) _width -> 0 = normalize(a);
        Cross "cross" (a, b) _width -> 3 = cross(a, b);
        /// The direction that a normal map's texel stands for.
        UnpackNormal "unpack_normal" (texel) _width -> 3 = unpack_normal(texel);
        /// A direction along a tangent, its bitangent and a normal. The tangent's w is the bitangent's sign.
        TangentToWorld "tangent_to_world" (direction, normal, tangent) _width -> 3 =
            tangent_to_world(direction, normal, tangent);
        /// Three channels of Perlin noise, in two or three dimensions.
        Perlin "perlin" (point) width -> 3 = noise::perlin(&point[..width]);
        Fractal "fractal" (point, octaves, lacunarity, diminish) width -> 3 =
            noise::fractal(&point[..width], octaves[0], lacunarity[0], diminish[0]);
        /// A hash of a lattice cell, in two to four dimensions.
        Cell "cell" (point) width -> 1 = scalar(noise::cell(&point[..width]));
        /// The distances to the three nearest scattered points.
        Worley "worley" (point, jitter) width -> 3 = noise::worley(&point[..width], jitter[0]).0;
        /// The nearest scattered point.
        WorleyPoint "worley_point" (point, jitter) width -> 0 = noise::worley(&point[..width], jitter[0]).1;
        /// Three random numbers and the priority of the flake at a point, or zeros.
        Flake "flake" (point, chance) _width -> 4 = noise::flake(point, chance[0]);
    }
}

impl Math {
    /// Whether the first two operands can change places.
    pub(crate) fn commutes(self) -> bool {
        use Math::*;
        matches!(self, Add | Multiply | Min | Max | Dot | IfEqual)
            || matches!(self, IntAdd | IntMultiply | BitAnd | BitOr | BitXor | IntEqual)
    }

    pub(crate) fn is_selection(self) -> bool {
        matches!(self, Self::IfGreater | Self::IfAtLeast | Self::IfEqual)
    }
}

pub(crate) fn scalar(x: f32) -> Lanes {
    [x, 0.0, 0.0, 0.0]
}

pub(crate) fn dot(a: Lanes, b: Lanes) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

pub(crate) fn cross(a: Lanes, b: Lanes) -> Lanes {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0.0]
}

fn normalize(a: Lanes) -> Lanes {
    a.map(|x| x / dot(a, a).max(TINY).sqrt())
}

fn tangent_to_world([u, v, up, _]: Lanes, normal: Lanes, [x, y, z, sign]: Lanes) -> Lanes {
    let (normal, tangent) = (normalize(normal), normalize([x, y, z, 0.0]));
    let across = cross(normal, tangent);
    std::array::from_fn(|lane| u * tangent[lane] + v * (across[lane] * sign) + up * normal[lane])
}

/// Turns a texel of a normal map into a direction. A blue of zero means a map with two channels,
/// whose z is rebuilt from them. Black counts as pointing straight up.
fn unpack_normal([r, g, b, _]: Lanes) -> Lanes {
    let [x, y, z] = [r, g, b].map(|stored| stored * 2.0 - 1.0);
    match [r, g, b] {
        [0.0, 0.0, 0.0] => [0.0, 0.0, 1.0, 0.0],
        [_, _, 0.0] if x * x + y * y <= 1.2 => [x, y, (1.0 - x * x - y * y).max(0.0).sqrt(), 0.0],
        _ => [x, y, z, 0.0],
    }
}

/// Replaces what is not a finite number, which neither WGSL text nor a picture should hold.
pub(crate) fn finite(x: f32) -> f32 {
    match x {
        _ if x.is_finite() => x,
        _ if x > 0.0 => HUGE,
        _ => -HUGE,
    }
}
