//! Spells the operations of `ir/math.rs` in WGSL, each as its row there defines it. An integer is a `u32`.

use std::fmt::{self, Display, Formatter};

use super::expression::{float, list, splat, type_of};
use crate::ir::math::{ABSENT_BELOW, GREATEST_EXPONENT, TINY, TINY_DIVISOR};
use crate::ir::{Kind, Math};
use crate::script::function::float_type;

/// Spells one operation. `width` is that of its first operand, and `is_never_zero` answers for an
/// operand by its position.
pub(super) fn math(
    math: Math,
    [a, b, c, d]: [impl Display; 4],
    width: usize,
    is_never_zero: impl Fn(usize) -> bool,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let (ty, all) = (float_type(width), |x: f32| splat(x, width));
    let zero = all(0.0);
    let (uint, int) = (type_of(Kind::Int.of(width)), ["i32", "vec2i", "vec3i", "vec4i"][width - 1]);
    let count = format_args!("({b} & {uint}(31u))");
    match math {
        Math::Add | Math::IntAdd => write!(f, "{a} + {b}"),
        Math::Subtract | Math::IntSubtract => write!(f, "{a} - {b}"),
        Math::Multiply | Math::IntMultiply => write!(f, "{a} * {b}"),
        Math::Divide if is_never_zero(1) => write!(f, "{a} / {b}"),
        Math::Divide => write!(f, "{a} / select({b}, {}, {b} == {zero})", all(TINY_DIVISOR)),
        // WGSL's `clamp` refuses constant bounds in the wrong order.
        Math::Clamp => write!(f, "min(max({a}, {b}), {c})"),
        Math::Pow if is_never_zero(0) => write!(f, "pow(abs({a}), {b})"),
        Math::Pow => {
            write!(f, "select(pow(abs({a}), {b}), {ty}({b} == {zero}), {a} == {zero})")
        }
        Math::Sqrt => write!(f, "sqrt(max({a}, {zero}))"),
        Math::Ln => write!(f, "log(max({a}, {}))", all(TINY)),
        Math::Exp => write!(f, "exp(min({a}, {}))", all(GREATEST_EXPONENT)),
        Math::Asin | Math::Acos => {
            write!(f, "{}(clamp({a}, {}, {}))", math.name(), all(-1.0), all(1.0))
        }
        Math::Atan2 => {
            write!(f, "select(atan2({a}, {b}), {zero}, ({a} == {zero}) & ({b} == {zero}))")
        }
        Math::IfGreater => write!(f, "select({d}, {c}, {a} > {b})"),
        Math::IfAtLeast => write!(f, "select({d}, {c}, {a} >= {b})"),
        Math::IfEqual => write!(f, "select({d}, {c}, {a} == {b})"),
        Math::OrElse => write!(f, "select({b}, {a}, {a} > {})", all(ABSENT_BELOW)),
        Math::IntDivide if is_never_zero(1) => write!(f, "{uint}({int}({a}) / {int}({b}))"),
        // WGSL defines a division by zero, but naga's GLSL leaves it to the driver.
        Math::IntDivide => write!(f, "{uint}({int}({a}) / {int}(max({b}, {uint}(1u))))"),
        Math::BitAnd => write!(f, "{a} & {b}"),
        Math::BitOr => write!(f, "{a} | {b}"),
        Math::BitXor => write!(f, "{a} ^ {b}"),
        Math::ShiftLeft => write!(f, "{a} << {count}"),
        Math::ShiftRight => write!(f, "{a} >> {count}"),
        Math::ShiftRightSigned => write!(f, "{uint}({int}({a}) >> {count})"),
        Math::RotateLeft => {
            write!(f, "({a} << {count}) | ({a} >> ((32u - {count}) & {uint}(31u)))")
        }
        Math::IntLess => write!(f, "{ty}({int}({a}) < {int}({b}))"),
        Math::IntEqual => write!(f, "{ty}({a} == {b})"),
        Math::ToInt => write!(f, "{uint}({int}({a}))"),
        Math::ToFloat => write!(f, "{ty}({int}({a}))"),
        Math::UnsignedToFloat => write!(f, "{ty}({a})"),
        Math::FloatBits => write!(f, "bitcast<{uint}>({a})"),
        Math::JoinHalves => write!(f, "({uint}({a}) << {uint}(16u)) | {uint}({b})"),
        Math::TangentToWorld => write!(f, "mg_tangent_to_world({a}, {b}, {c})"),
        Math::Normalize => write!(f, "{a} * inverseSqrt(max(dot({a}, {a}), {}))", float(TINY)),
        Math::Min
        | Math::Max
        | Math::Mix
        | Math::Abs
        | Math::Sign
        | Math::Floor
        | Math::Ceil
        | Math::Round
        | Math::Fract
        | Math::Sin
        | Math::Cos
        | Math::Tan
        | Math::Dot
        | Math::Length
        | Math::Cross => list(f, math.name(), [a, b, c, d].into_iter().take(math.arity())),
        Math::UnpackNormal => write!(f, "mg_unpack_normal({a})"),
        Math::Perlin => write!(f, "mg_perlin{width}({a})"),
        Math::Fractal => write!(f, "mg_fractal{width}({a}, {b}, {c}, {d})"),
        Math::Cell => write!(f, "mg_cell{width}({a})"),
        Math::Worley => write!(f, "mg_worley{width}({a}, {b}).distances"),
        Math::WorleyPoint => {
            write!(f, "mg_worley{width}({a}, {b}).nearest.{}", &"xyz"[..width])
        }
        Math::Flake => write!(f, "mg_flake({a}, {b})"),
    }
}
