//! What formulas can call, besides the IR's operations by name and the library's functions.

use matgraph_graph::{Code, Geometry, Texture, channel_index};
use smallvec::SmallVec;

use super::Lowering;
use super::bsdf::LobeKind;
use super::fields::Fields;
use super::lowered::{Lowered, Rows};
use super::ports::Visibility;
use crate::Dimension;
use crate::ir::{Kind, Math, Op, Rate, ValueId, Varying};
use crate::program::directions;
use crate::program::surface::Field;

pub(super) type Primitive = fn(&mut Lowering<'_>, &[Lowered]) -> Lowered;

/// As `choose`, but a constant index saves the work of the other options. A node of many modes needs that.
pub(super) const PICK: &str = "pick";

const PRIMITIVES: &[(&str, Primitive)] = &[
    ("mix", |this, a| this.mix(&a[0], &a[1], a[2].number())),
    ("select", |this, a| this.select(a[2].number(), &a[1], &a[0])),
    ("choose", choose),
    (PICK, |this, a| match this.picked(&a[0], a.len() - 1) {
        Some(option) => a[1 + option].clone(),
        None => choose(this, a),
    }),
    ("vec", |this, a| this.ir.concat(&numbers(a)).into()),
    ("fit", |this, a| this.ir.fit(a[0].number(), this.ir.width(a[1].number())).into()),
    ("by_width", |this, a| a[this.ir.width(a[0].number())].clone()),
    ("width", |this, a| this.ir.number(this.ir.width(a[0].number()) as f32).into()),
    ("channel", channel),
    ("swizzle", swizzle),
    ("rows", |_, a| Lowered::Rows(numbers(a))),
    ("apply", |this, a| this.each_row([&a[0]], |this, [vector]| this.apply(vector, a[1].rows()))),
    ("transpose", transpose),
    ("input", input),
    ("is_mesh_normal", |this, a| {
        let is_same = a[0].number() == this.geometry(Geometry::Normal);
        this.ir.number(f32::from(is_same)).into()
    }),
    ("is_same", |this, a| this.ir.number(f32::from(a[0].number() == a[1].number())).into()),
    ("from_frame", from_frame),
    ("int", |this, a| this.ir.convert(a[0].number(), Kind::Int).into()),
    ("float", |this, a| this.ir.float(a[0].number()).into()),
    ("ddx", |this, a| this.unary(Op::DerivativeX, &a[0])),
    ("ddy", |this, a| this.unary(Op::DerivativeY, &a[0])),
    ("slope", |this, a| this.slope(a[0].number(), a[1].number()).into()),
    ("attribute", |this, a| this.attribute(a[0].text(), a[1].number()).into()),
    ("element", element),
    ("sampler", sampler),
    ("read_or", |this, a| this.ir.add(Op::Read, this.ir.width(a[2].number()), &numbers(a)).into()),
    ("sample", |this, a| this.ir.add(Op::Sample, 4, &numbers(a)).into()),
    ("sample_gradient", |this, a| this.ir.add(Op::SampleGradient, 4, &numbers(a)).into()),
    ("or_default", |this, a| {
        this.ir.add(Op::OrDefault, this.ir.width(a[2].number()), &numbers(a)).into()
    }),
    ("decode", decode),
    ("sample_array", |this, a| this.fetch(Dimension::Array, a)),
    ("sample_cube", |this, a| this.fetch(Dimension::Cube, a)),
    ("sample_volume", |this, a| this.fetch(Dimension::Volume, a)),
    ("sample_depth", |this, a| this.fetch(Dimension::Depth, a)),
    ("size", |this, a| this.ir.add(Op::Size, 2, &numbers(a)).into()),
    ("host_texture", |this, a| this.value(&Texture::host(a[0].text()).into(), Visibility::Opaque)),
    ("when", |this, a| this.ir.add(Op::When, this.ir.width(a[1].number()), &numbers(a)).into()),
    ("joined_channels", super::composite::joined_channels),
    ("lobes", |_, a| a[0].clone()),
    ("amended", |this, a| this.amended(&a[0], &a[1]).into()),
    ("field", |this, a| {
        let (fields, field) = (this.fields(&a[0]), Field::from_name(a[1].text()));
        this.field(&fields, field.expect("the formula names a field")).into()
    }),
    ("blended", |this, a| this.blended(&a[0], &a[1], a[2].number()).into()),
    ("brightened", |this, a| this.brightened(&a[0], a[1].number()).into()),
    ("lobe", lobe),
    ("layered", layered),
    ("emitter", |_, a| Lowered::Emitter(std::array::from_fn(|part| a[part].number()))),
    ("flatten", flatten),
    ("refined", refined),
    ("displaced", displaced),
    ("approximated", approximated),
];

pub(super) fn find(name: &str) -> Option<Primitive> {
    PRIMITIVES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn numbers(arguments: &[Lowered]) -> SmallVec<[ValueId; 4]> {
    arguments.iter().map(Lowered::number).collect()
}

impl Lowering<'_> {
    /// The position of the option that an index picks, if it is a constant.
    pub(super) fn picked(&self, index: &Lowered, options: usize) -> Option<usize> {
        self.ir.uniform_constant(index.number()).map(|index| (index as usize).min(options - 1))
    }

    fn unary(&mut self, op: Op, operand: &Lowered) -> Lowered {
        self.ir.add(op, self.ir.width(operand.number()), &[operand.number()]).into()
    }

    fn fetch(&mut self, dimension: Dimension, arguments: &[Lowered]) -> Lowered {
        self.ir.add(Op::Fetch(dimension), 4, &numbers(arguments)).into()
    }

    /// Adds a sampler. `operands` are a texture, two address modes and a filter.
    pub(super) fn sampler(&mut self, op: Op, operands: &[ValueId]) -> ValueId {
        let sampler = self.ir.add(op, 4, operands);
        if self.ir.rate(sampler) >= Rate::Frame {
            if self.switches == super::Switches::Open {
                self.decide(operands.into());
            }
            let help = "sample each image, and select between the results";
            self.fail(
                Code::Unsupported,
                "the choice of image varies over the surface or comes from the host".into(),
                help,
            );
        }
        sampler
    }

    /// A structural index, or 0 with an error if it is not below `count`.
    fn index(&mut self, index: &Lowered, count: u8, what: &str) -> u8 {
        let index = self.ir.uniform_constant(index.number()).expect("the port is structural");
        if (0.0..f32::from(count)).contains(&index) {
            return index as u8;
        }
        let help = format!("use an index from 0 to {}", count - 1);
        self.fail(Code::InvalidValue, format!("there is no {what} {index}"), &help);
        0
    }
}

/// The name of a layer may follow the operands of [`Lowering::sampler`].
fn sampler(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let name = arguments.get(4).map(Lowered::text).filter(|name| !name.is_empty());
    let layer = name.map(|name| {
        let name = matgraph_graph::Value::from(name);
        this.literals.iter().position(|known| *known == name).unwrap_or_else(|| {
            this.literals.push(name);
            this.literals.len() - 1
        }) as u32
    });
    this.sampler(Op::Sampler { is_color: this.site.gives_color, layer }, &numbers(&arguments[..4]))
        .into()
}

/// `from_frame(direction, tangent, bitangent, normal)` is the direction along those axes. With the
/// mesh's own, it is one operation.
fn from_frame(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let (direction, axes) = (arguments[0].number(), numbers(&arguments[1..]));
    let own = [Geometry::WorldTangent, Geometry::WorldBitangent, Geometry::WorldNormal];
    match own.map(|axis| this.geometry(axis)) == axes[..] {
        true => directions::tilted(&mut this.ir, direction).into(),
        false => this.apply(direction, &axes).into(),
    }
}

/// `choose(i, a, b, …)` is `a` below 1, `b` below 2, and the last from there on.
fn choose(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let (which, options) = (this.ir.float(arguments[0].number()), &arguments[1..]);
    let mut chosen = options[options.len() - 1].clone();
    for (position, option) in options[..options.len() - 1].iter().enumerate().rev() {
        let bound = this.ir.number(position as f32 + 1.0);
        let is_below = this.ir.compare(Math::IfGreater, bound, which);
        chosen = this.select(is_below, option, &chosen);
    }
    chosen
}

fn channel(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    match &arguments[0] {
        Lowered::Rows(rows) => {
            rows[usize::from(this.index(&arguments[1], rows.len() as u8, "row"))].into()
        }
        vector => {
            let lane = this.index(&arguments[1], this.ir.width(vector.number()) as u8, "channel");
            this.ir.swizzle(vector.number(), &[lane]).into()
        }
    }
}

fn swizzle(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let (source, letters) = (arguments[0].number(), arguments[1].text());
    let width = this.ir.width(source);
    let lane = |letter| channel_index(letter).filter(|&lane| lane < width).map(|lane| lane as u8);
    let is_valid =
        letters.chars().all(|letter| matches!(letter, '0' | '1') || lane(letter).is_some());
    if !is_valid || !(1..=4).contains(&letters.len()) {
        let help = "use one to four of `xyzw`, `rgba`, `0` and `1`";
        this.fail(
            Code::InvalidValue,
            format!("`{letters}` is no swizzle of {width} channels"),
            help,
        );
        return arguments[0].clone();
    }
    if let Some(lanes) = letters.chars().map(lane).collect::<Option<Vec<u8>>>() {
        return this.ir.swizzle(source, &lanes).into();
    }
    let part = |letter| match lane(letter) {
        Some(lane) => this.ir.swizzle(source, &[lane]),
        None => this.ir.number(f32::from(letter == '1')),
    };
    let parts: Rows = letters.chars().map(part).collect();
    this.ir.concat(&parts).into()
}

fn transpose(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let rows = arguments[0].rows();
    let column = |lane| {
        let parts: Rows = rows.iter().map(|&row| this.ir.swizzle(row, &[lane])).collect();
        this.ir.concat(&parts)
    };
    Lowered::Rows((0..rows.len() as u8).map(column).collect())
}

fn input(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let mut matrix =
        |row: fn(u8) -> Varying| Lowered::Rows((0..4).map(|i| this.ir.varying(row(i))).collect());
    let varying = match arguments[0].text() {
        "to_world" => return matrix(Varying::ToWorld),
        "to_object" => return matrix(Varying::ToObject),
        "uv" => {
            Varying::Uv(this.index(&arguments[1], Varying::UV_SETS, "set of texture coordinates"))
        }
        "color" => Varying::Color(this.index(&arguments[1], Varying::COLOR_SETS, "vertex colour")),
        "from_clip" => return matrix(Varying::FromClip),
        "facing" => Varying::Facing,
        "pixel" => Varying::Pixel,
        "light_direction" => Varying::LightDirection,
        "light_color" => Varying::LightColor,
        "position" => Varying::Position,
        "object_position" => Varying::ObjectPosition,
        "rest_position" => Varying::RestPosition,
        "rest_normal" => Varying::RestNormal,
        "bounds_position" => Varying::BoundsPosition,
        "is_z_up" => Varying::IsZUp,
        "mip_scale" => Varying::MipScale,
        "normal" => Varying::Normal,
        "tangent" => Varying::Tangent,
        "camera_position" => Varying::CameraPosition,
        "screen_uv" => Varying::ScreenUv,
        "view_depth" => Varying::ViewDepth,
        "time" => return this.clock(0).into(),
        "frame" => return this.clock(1).into(),
        other => panic!("a formula reads the unknown input `{other}`"),
    };
    this.ir.varying(varying).into()
}

fn element(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let Lowered::Array(array, width) = arguments[0] else {
        panic!("a formula indexes {arguments:?}")
    };
    this.ir.add(Op::Element, width, &[array, arguments[1].number()]).into()
}

fn decode(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let (sampler, stored) = (arguments[0].number(), arguments[1].number());
    if !this.site.gives_color {
        return stored.into();
    }
    let rgb = this.ir.fit(stored, 3);
    let mut parts = Rows::from_slice(&[this.ir.add(Op::Decode, 3, &[sampler, rgb])]);
    if this.ir.width(stored) == 4 {
        parts.push(this.ir.swizzle(stored, &[3]));
    }
    this.ir.concat(&parts).into()
}

fn lobe(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let kind = LobeKind::ALL.into_iter().find(|kind| kind.name() == arguments[0].text());
    let fields = this.fields(&arguments[2]);
    this.lobe_closure(
        kind.expect("the formula names a kind of lobe"),
        arguments[1].number(),
        fields,
    )
    .into()
}

fn layered(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    match arguments {
        [Lowered::Bsdf(top), Lowered::Bsdf(base)] => this.layer_closures(top, base).into(),
        [Lowered::Bsdf(top), medium] => this.layer_over_medium(top, medium.number()).into(),
        other => panic!("a formula layers {other:?}"),
    }
}

fn flatten(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let [Lowered::Bsdf(bsdf), Lowered::Emitter(emitter), opacity] = arguments else {
        panic!("a formula flattens {arguments:?}");
    };
    let mut emission = Fields::default();
    let parts =
        [Field::Emission, Field::EmissionFacing, Field::EmissionGrazing, Field::EmissionExponent];
    for (field, &value) in parts.into_iter().zip(emitter) {
        emission.set(field, value);
    }
    let mut fields = this.surface(bsdf, &emission);
    fields.set(Field::Opacity, opacity.number());
    fields.into()
}

/// `refined(bsdf, condition, fields…)` sets the fields on the BSDF's exact form only, and not on
/// its flat form. It does nothing if the condition is zero for every instance.
fn refined(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let [Lowered::Bsdf(bsdf), condition, Lowered::Surface(changes)] = arguments else {
        panic!("a formula refines {arguments:?}");
    };
    match this.is_zero(condition.number()) {
        true => arguments[0].clone(),
        false => this.refined(bsdf, changes).into(),
    }
}

pub(super) fn displaced(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let mut fields = this.fields(&arguments[0]);
    let earlier = this.field(&fields, Field::VertexOffset);
    fields.set(Field::VertexOffset, this.plus(earlier, arguments[1].number()));
    fields.into()
}

/// `approximated(value, condition, loss)` is `value`, with a warning unless the condition is zero.
fn approximated(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let applies = match &arguments[1] {
        Lowered::Number(condition) => !this.looks_zero(*condition),
        Lowered::Bsdf(bsdf) => bsdf.flat.lobes().next().is_some(),
        other => !matches!(other, Lowered::Nothing),
    };
    if applies {
        this.approximate(arguments[2].text());
    }
    arguments[0].clone()
}
