//! Spells one operation in WGSL.

use std::fmt::{self, Display, Formatter};

use super::math::math;
use crate::ir::{Inst, Kind, Location, Math, Op, Ty, ValueId, Varying, preshader_op};
use crate::program::stages::Stages;
use crate::program::surface::Field;
use crate::script::function::{Output, float_type, type_name};
use crate::script::snippets::Snippet;
use crate::{Program, ShaderOptions, Tier, UvOrigin};
use matgraph_graph::Type;

/// The names of the segments' chunks.
pub(super) const SEGMENT_NAMES: [&str; crate::SEGMENTS + 1] =
    ["pattern", "base", "layers", "frame"];

pub(super) fn segment_start(segment: u8) -> &'static str {
    ["row.x", "row.y", "row.z", "row.w"][usize::from(segment)]
}

#[derive(Clone, Copy)]
pub(super) struct ExprWriter<'p> {
    pub(super) program: &'p Program,
    pub(super) options: &'p ShaderOptions,
    pub(super) stages: &'p Stages,
    pub(super) pieces: &'p super::pieces::Declarations,
    /// A vertex has no neighbours, so derivatives are zero and images are read at level 0.
    pub(super) is_vertex: bool,
    /// Whether the code is a case of a switch, so that
    /// [`values::write_early`](super::values::write_early) has already loaded its chunks.
    pub(super) is_case: bool,
    /// Whether the host may set `MgPoint::mip_bias`.
    pub(super) has_mip_bias: bool,
    /// Whether the pass takes derivatives of the results.
    pub(super) is_antialiased: bool,
}

/// A float that WGSL reads back bit for bit.
pub(super) fn float(x: f32) -> impl Display {
    let is_short = x == 0.0 || (1e-4..1e7).contains(&x.abs());
    fmt::from_fn(move |f| if is_short { write!(f, "{x:?}") } else { write!(f, "{x:e}f") })
}

/// The name of a number's type.
pub(super) fn type_of(ty: Ty) -> &'static str {
    match ty.kind {
        Kind::Int => ["u32", "vec2u", "vec3u", "vec4u"][ty.width() - 1],
        _ => float_type(ty.width()),
    }
}

/// `x` in every lane.
pub(super) fn splat(x: f32, width: usize) -> impl Display {
    fmt::from_fn(move |f| match width {
        1 if x.is_sign_negative() => write!(f, "({})", float(x)),
        1 => float(x).fmt(f),
        _ => write!(f, "{}({})", float_type(width), float(x)),
    })
}

pub(super) fn list<T: Display>(
    f: &mut Formatter<'_>,
    callee: &str,
    items: impl Iterator<Item = T>,
) -> fmt::Result {
    f.write_str(callee)?;
    for (index, item) in items.enumerate() {
        write!(f, "{}{item}", if index == 0 { "(" } else { ", " })?;
    }
    f.write_str(")")
}

/// Whether a value is spelt out where it is used, rather than named by a `let`.
pub(super) fn is_inline(inst: &Inst) -> bool {
    matches!(inst.op, Op::Constant(_) | Op::Slot(_) | Op::Table(..) | Op::Argument)
}

/// The library code that an operation calls.
pub(super) fn snippet(op: Op) -> Option<Snippet> {
    match op {
        Op::Math(Math::Perlin | Math::Fractal) => Some(Snippet::Perlin),
        Op::Math(Math::Cell) => Some(Snippet::Hash),
        Op::Math(Math::Worley | Math::WorleyPoint) => Some(Snippet::Worley),
        Op::Math(Math::Flake) => Some(Snippet::Flake),
        Op::Math(Math::UnpackNormal) => Some(Snippet::NormalMap),
        Op::Math(Math::TangentToWorld) => Some(Snippet::TangentSpace),
        Op::Element => Some(Snippet::Element),
        Op::SamplerSlot(..) => Some(Snippet::Texture),
        Op::Varying(Varying::ToObject(_) | Varying::ObjectPosition) => Some(Snippet::Inverse),
        _ => None,
    }
}

impl ExprWriter<'_> {
    /// How code refers to a value.
    pub(super) fn value(self, id: ValueId) -> impl Display {
        fmt::from_fn(move |f| match &self.program.insts[id] {
            inst if is_inline(inst) => self.operation(inst, f),
            inst if let Some(word) = self.stages.word(id).filter(|_| !self.is_vertex) => {
                write!(
                    f,
                    "p.varyings[{}].{}",
                    word / 4,
                    &"xyzw"[word as usize % 4..][..inst.width()]
                )
            }
            _ => write!(f, "v{}", id.0),
        })
    }

    /// Whether an operation reads `to_object`, the inverse of the point's transform.
    pub(super) fn reads_inverse(self, op: Op) -> bool {
        match op {
            Op::Varying(Varying::ToObject(_)) => true,
            Op::Varying(Varying::ObjectPosition)
            | Op::Neighbour { input: Varying::ObjectPosition, .. } => {
                self.is_vertex || !self.stages.receives_object_position
            }
            _ => false,
        }
    }

    pub(super) fn operation(self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let width = inst.width();
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|at| self.value(inst.operands().get(at).copied().unwrap_or_default()));
        match inst.op {
            Op::Constant(bits) if inst.ty.kind == Kind::Int => {
                list(f, type_of(inst.ty), bits[..width].iter().map(|lane| format!("{lane}u")))
            }
            Op::Constant(bits) if bits[..width].iter().all(|&lane| lane == bits[0]) => {
                splat(f32::from_bits(bits[0]), width).fmt(f)
            }
            Op::Constant(bits) => {
                list(f, float_type(width), bits[..width].iter().map(|&x| float(f32::from_bits(x))))
            }
            Op::Varying(Varying::ObjectPosition) if !self.reads_inverse(inst.op) => {
                f.write_str("p.rest_position.xyz")
            }
            Op::Varying(input) => varying(input, "p", self.options, f),
            Op::Neighbour { input, is_below } => {
                varying(input, if is_below { "mg_below" } else { "mg_right" }, self.options, f)
            }
            Op::Fetch(dimension) => {
                write!(f, "mg_channels({a}, mg_fetch_{}({a}, {b}, {c}))", dimension.name())
            }
            Op::Size if self.options.shares_bindings(self.program) => {
                write!(f, "vec2f(mg_size({a})) / mg_cells({a})")
            }
            Op::Size => write!(
                f,
                "vec2f(textureDimensions(mg_texture_{})) / mg_cells({a})",
                self.ordinal(inst)
            ),
            Op::When => write!(f, "select({c}, {b}, {a} != 0.0)"),
            Op::Yield => c.fmt(f),
            Op::Result => b.fmt(f),
            Op::Loop { .. } | Op::Carried(_) | Op::While => unreachable!("it is printed as a loop"),
            Op::Slot(at) => slot(at, width).fmt(f),
            Op::SamplerSlot(at, _) => write!(f, "mg_sampler_slot({})", slot(at, 2)),
            Op::Table(at, _) => write!(f, "{} + {}u", segment_start(at.segment), at.word / 4),
            Op::Element => self.element(inst, false, f),
            Op::Call(key) => self.call(key, inst, f),
            Op::Member(position) => {
                let name = match self.program.callee(inst.operands()[0]).map(|own| &own.output) {
                    Some(Output::Members(names)) => &names[usize::from(position)],
                    _ => Field::ALL[usize::from(position)].info().name,
                };
                write!(f, "{}({a}.{name})", type_of(inst.ty))
            }
            Op::Math(math) => self.math(math, inst, f),
            Op::Swizzle(_) if self.width_of(inst, 0) == 1 => {
                write!(f, "{}({a})", type_of(inst.ty))
            }
            Op::Swizzle(lanes) => {
                write!(f, "{a}.")?;
                lanes[..width]
                    .iter()
                    .try_for_each(|&lane| f.write_str(&"xyzw"[usize::from(lane)..][..1]))
            }
            Op::Concat => {
                list(f, type_of(inst.ty), inst.operands().iter().map(|&id| self.value(id)))
            }
            Op::Read => {
                let (texel, lanes) = (fmt::from_fn(|f| self.sample(inst, f)), &"xyzw"[..width]);
                write!(f, "select({texel}.{lanes}, {c}, mg_gives_default({a}, {b}))")
            }
            Op::Sample | Op::SampleGradient => self.sample(inst, f),
            Op::OrDefault => write!(f, "select({c}, {d}, mg_gives_default({a}, {b}))"),
            Op::Decode => write!(f, "mg_decode({a}, {b})"),
            Op::DerivativeX | Op::DerivativeY if self.is_vertex => splat(0.0, width).fmt(f),
            Op::DerivativeX => write!(f, "dpdxFine({a})"),
            Op::DerivativeY => write!(f, "dpdyFine({a})"),
            Op::Argument => unreachable!("a call spells its arguments"),
            preshader_op!() => unreachable!("programs hold slots instead"),
        }
    }

    /// Spells an element of an array. If `is_differentiated`, the value must also be right in
    /// helper pixels.
    pub(super) fn element(
        self,
        inst: &Inst,
        is_differentiated: bool,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let [start, index] = [0, 1].map(|at| self.value(inst.operands()[at]));
        let Op::Table(_, length) = self.program.insts[inst.operands()[0]].op else {
            unreachable!("the first operand is a table");
        };
        let index = format_args!("u32(clamp({index}, 0.0, {}.0))", length - 1);
        let lanes = &"xyzw"[..inst.width()];
        if is_differentiated {
            write!(f, "mg_element({start}, {index}).{lanes}")
        } else {
            write!(f, "mg_chunk({start} + {index}).{lanes}")
        }
    }

    fn call(self, key: [u32; 4], inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.program.functions.iter().find(|function| function.key == key);
        let function = function.expect("a program has the functions that it calls");
        let (mut values, mut rest) = (Vec::new(), inst.operands());
        while let [link] = rest {
            let (last, earlier) =
                self.program.insts[*link].operands().split_last().expect("an argument has a value");
            values.push(self.value(*last).to_string());
            rest = earlier;
        }
        let mut values = values.into_iter().rev();
        let arguments = function.inputs.iter().enumerate().map(|(at, &ty)| {
            let rows: Vec<String> =
                values.by_ref().take(ty.shape().map_or(1, |shape| shape.rows)).collect();
            let value = format!("{}({})", type_name(ty), rows.join(", "));
            if function.unsigned.contains(&at) { format!("u32({value})") } else { value }
        });
        let call = format!("{}({})", function.name, arguments.collect::<Vec<_>>().join(", "));
        if matches!(function.output, Output::One(Type::Boolean | Type::Integer)) {
            write!(f, "{}({call})", type_of(inst.ty))
        } else {
            f.write_str(&call)
        }
    }

    fn width_of(self, inst: &Inst, operand: usize) -> usize {
        self.program.insts[inst.operands()[operand]].width()
    }

    fn ordinal(self, inst: &Inst) -> u32 {
        let Op::SamplerSlot(_, ordinal) = self.program.insts[inst.operands()[0]].op else {
            unreachable!("the first operand is a sampler");
        };
        ordinal
    }

    fn sample(self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let operands = inst.operands();
        let (sampler, uv) = (self.value(operands[0]), self.value(operands[1]));
        let (ordinal, has_gradients) = (self.ordinal(inst), inst.op == Op::SampleGradient);
        let [right, down] = [("dpdx", 2), ("dpdy", 3)].map(|(derivative, at)| {
            match operands.get(at).filter(|_| has_gradients) {
                Some(&given) => self.value(given).to_string(),
                None if self.is_vertex => "vec2f()".to_owned(),
                None if self.has_mip_bias => format!("{derivative}({uv}) * exp2(p.mip_bias)"),
                None => format!("{derivative}({uv})"),
            }
        });
        let (function, pair) = match self.options.tier {
            Tier::Bindless => (
                format!("mg_texel_by_slot({sampler}"),
                super::bindings::bindless_pair(&sampler).to_string(),
            ),
            _ if self.options.shares_bindings(self.program) => {
                return write!(f, "mg_read({sampler}, {uv}, {right}, {down})");
            }
            _ => {
                let pair = format!("mg_texture_{ordinal}, mg_sampler_{ordinal}");
                (format!("mg_texel({sampler}, {pair}"), pair)
            }
        };
        let (kind, detail) = match has_gradients {
            true => ("Grad", format!(", {right}, {down}")),
            false if self.is_vertex => ("Level", ", 0.0".to_owned()),
            false if self.has_mip_bias => ("Bias", ", p.mip_bias".to_owned()),
            false => ("", String::new()),
        };
        // A driver may not cancel two flips, since each one rounds.
        let flipped = fmt::from_fn(|f| match self.program.insts[operands[1]].op {
            Op::Varying(Varying::Uv(set)) if self.options.uv_origin == UvOrigin::TopLeft => {
                write!(f, "p.uv{set}")
            }
            _ => write!(f, "mg_flipped({uv})"),
        });
        let whole = format_args!("textureSample{kind}({pair}, {flipped}{detail})");
        write!(f, "{function}, {whole}, {uv}, {right}, {down})")
    }

    fn math(self, operation: Math, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let (operands, width) = (inst.operands(), self.width_of(inst, 0));
        let is_never_zero = |at: usize| match self.program.insts[operands[at]].op {
            Op::Constant(bits) => bits[..width].iter().all(|&lane| f32::from_bits(lane) != 0.0),
            _ => false,
        };
        math(
            operation,
            [0, 1, 2, 3].map(|at| self.value(operands.get(at).copied().unwrap_or_default())),
            width,
            is_never_zero,
            f,
        )
    }
}

/// Spells an input of the point, whose variable is called `p`.
pub(super) fn varying(
    varying: Varying,
    p: &str,
    options: &ShaderOptions,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    match varying {
        Varying::Position => write!(f, "{p}.position"),
        Varying::Normal => write!(f, "{p}.normal"),
        Varying::Tangent => write!(f, "{p}.tangent"),
        Varying::Facing => write!(f, "select(-1.0, 1.0, {p}.front_facing)"),
        Varying::CameraPosition => write!(f, "{p}.camera_position"),
        Varying::Uv(set) => match options.uv_origin {
            UvOrigin::TopLeft => write!(f, "vec2f({p}.uv{set}.x, 1.0 - {p}.uv{set}.y)"),
            UvOrigin::BottomLeft => write!(f, "{p}.uv{set}"),
        },
        Varying::Color(set) => write!(f, "{p}.color{set}"),
        Varying::ToWorld(row) => write!(f, "{p}.transform[{row}].xyz"),
        Varying::ToObject(row) => write!(f, "to_object[{row}]"),
        Varying::ScreenUv => write!(f, "vec2f({p}.screen_uv.x, 1.0 - {p}.screen_uv.y)"),
        Varying::ViewDepth => write!(f, "{p}.view_depth"),
        Varying::Attribute(index) => write!(f, "{p}.attribute{index}"),
        Varying::Object(index) => write!(f, "{p}.object{index}"),
        Varying::Pixel => write!(f, "{p}.pixel"),
        Varying::FromClip(column) => write!(f, "{p}.from_clip[{column}]"),
        Varying::LightDirection => write!(f, "{p}.light_direction"),
        Varying::LightColor => write!(f, "{p}.light_color"),
        Varying::ObjectPosition => write!(f, "to_object * vec4f({p}.position, 1.0)"),
        Varying::RestPosition => write!(f, "{p}.rest_position"),
        Varying::RestNormal => write!(f, "{p}.rest_normal"),
        Varying::BoundsPosition => write!(f, "{p}.bounds_position"),
        Varying::IsZUp => write!(f, "f32({p}.is_z_up)"),
        Varying::MipScale => write!(f, "exp2({p}.mip_bias)"),
        Varying::Feature(_) | Varying::Path | Varying::ExtraPass => {
            unreachable!("a program is specialised before it is printed")
        }
    }
}

fn slot(at: Location, width: usize) -> impl Display {
    let name = SEGMENT_NAMES[usize::from(at.segment)];
    let lanes = &"xyzw"[at.word as usize % 4..][..width];
    fmt::from_fn(move |f| write!(f, "{name}{}.{lanes}", at.word / 4))
}
