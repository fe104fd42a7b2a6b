//! What the shorthands of expressions stand for. Reading and writing share these tables.

use crate::expression::Operator;
use crate::{Type, channel_index};

/// A node, and the ports that the operands feed, in order.
#[derive(Clone, Copy)]
pub(super) struct Expansion {
    pub(super) op: &'static str,
    pub(super) ports: &'static [&'static str],
    pub(super) declared: Option<Type>,
    /// A further port that has a fixed number.
    pub(super) preset: Option<(&'static str, f32)>,
}

const fn node(op: &'static str, ports: &'static [&'static str]) -> Expansion {
    Expansion { op, ports, declared: None, preset: None }
}

const fn comparison(op: &'static str, ports: &'static [&'static str]) -> Expansion {
    Expansion { declared: Some(Type::Boolean), ..node(op, ports) }
}

const fn preset(base: Expansion, port: &'static str, number: f32) -> Expansion {
    Expansion { preset: Some((port, number)), ..base }
}

const ONE: &[&str] = &["in"];
const TWO: &[&str] = &["in1", "in2"];

pub(super) const NEGATE: Expansion = node("subtract", &["in2"]);
pub(super) const NOT: Expansion = node("not", ONE);

/// `!=` is `==` under a `not`.
pub(super) fn operator(operator: Operator) -> Expansion {
    const FORWARD: &[&str] = &["value1", "value2"];
    const BACKWARD: &[&str] = &["value2", "value1"];
    match operator {
        Operator::Or => node("or", TWO),
        Operator::And => node("and", TWO),
        Operator::Equal | Operator::NotEqual => comparison("ifequal", FORWARD),
        Operator::Less => comparison("ifgreater", BACKWARD),
        Operator::LessOrEqual => comparison("ifgreatereq", BACKWARD),
        Operator::Greater => comparison("ifgreater", FORWARD),
        Operator::GreaterOrEqual => comparison("ifgreatereq", FORWARD),
        Operator::Add => node("add", TWO),
        Operator::Subtract => node("subtract", TWO),
        Operator::Multiply => node("multiply", TWO),
        Operator::Divide => node("divide", TWO),
        Operator::Modulo => node("modulo", TWO),
    }
}

/// Calls with positional arguments, by WGSL's name and order.
pub(super) const FUNCTIONS: &[(&str, Expansion)] = &[
    ("abs", node("absval", ONE)),
    ("acos", node("acos", ONE)),
    ("asin", node("asin", ONE)),
    ("atan", node("atan2", &["iny"])),
    ("atan2", node("atan2", &["iny", "inx"])),
    ("ceil", node("ceil", ONE)),
    ("clamp", node("clamp", &["in", "low", "high"])),
    ("cos", node("cos", ONE)),
    ("cross", node("crossproduct", TWO)),
    ("degrees", preset(node("multiply", &["in1"]), "in2", 1f32.to_degrees())),
    ("determinant", node("determinant", ONE)),
    ("distance", node("distance", TWO)),
    ("dot", node("dotproduct", TWO)),
    ("dpdx", node("dpdx", ONE)),
    ("dpdy", node("dpdy", ONE)),
    ("exp", node("exp", ONE)),
    ("exp2", preset(node("power", &["in2"]), "in1", 2.0)),
    ("floor", node("floor", ONE)),
    ("fract", node("fract", ONE)),
    ("fwidth", node("fwidth", ONE)),
    ("inverseSqrt", preset(node("power", &["in1"]), "in2", -0.5)),
    ("length", node("magnitude", ONE)),
    ("log", node("ln", ONE)),
    ("log2", node("log2", ONE)),
    ("max", node("max", TWO)),
    ("min", node("min", TWO)),
    ("mix", node("mix", &["bg", "fg", "mix"])),
    ("normalize", node("normalize", ONE)),
    ("pow", node("power", TWO)),
    ("radians", preset(node("multiply", &["in1"]), "in2", 1f32.to_radians())),
    ("reflect", node("reflect", &["in", "normal"])),
    ("refract", node("refract", &["in", "normal", "ior"])),
    ("round", node("round", ONE)),
    ("saturate", node("clamp", ONE)),
    ("select", node("select", &["else", "then", "if"])),
    ("sign", node("sign", ONE)),
    ("sin", node("sin", ONE)),
    ("smoothstep", node("smoothstep", &["low", "high", "in"])),
    ("sqrt", node("sqrt", ONE)),
    ("step", node("step", &["edge", "in"])),
    ("tan", node("tan", ONE)),
    ("transpose", node("transpose", ONE)),
    ("trunc", node("trunc", ONE)),
];

/// The first name of each type is the one that is written.
pub(super) const CONSTRUCTORS: [(&str, Type); 9] = [
    ("vec2", Type::Vector2),
    ("vec3", Type::Vector3),
    ("vec4", Type::Vector4),
    ("color3", Type::Color3),
    ("color4", Type::Color4),
    ("f32", Type::Float),
    ("vec2f", Type::Vector2),
    ("vec3f", Type::Vector3),
    ("vec4f", Type::Vector4),
];

/// The node that builds a `ty` from `count` operands.
pub(super) fn constructor(ty: Type, count: usize) -> Option<Expansion> {
    let joiner = match count {
        1 => node("convert", ONE),
        2 => node("combine2", TWO),
        3 => node("combine3", &["in1", "in2", "in3"]),
        4 => node("combine4", &["in1", "in2", "in3", "in4"]),
        _ => return None,
    };
    (count <= ty.shape()?.width).then_some(Expansion { declared: Some(ty), ..joiner })
}

/// The type that a swizzle gives: a colour for the letters `rgba`, and a vector for `xyzw`.
pub(super) fn swizzle_type(letters: &str) -> Option<Type> {
    let is_color = letters.chars().all(|letter| "rgba".contains(letter));
    match (letters.len(), is_color) {
        _ if letters.chars().any(|letter| channel_index(letter).is_none()) => None,
        (1, _) => Some(Type::Float),
        (2, _) => Some(Type::Vector2),
        (3, true) => Some(Type::Color3),
        (3, false) => Some(Type::Vector3),
        (4, true) => Some(Type::Color4),
        (4, false) => Some(Type::Vector4),
        _ => None,
    }
}
