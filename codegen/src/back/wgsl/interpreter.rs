//! Prints the interpreter. Its arithmetic uses the same WGSL as compiled programs do, so that both
//! give the same results.

use std::fmt::{self, Formatter};

use super::expression::varying;
use super::math::math;
use crate::Inputs;
use crate::back::bytecode::{
    FIELD_BITS, FIELDS_PER_WORD, IN_HALVES, Opcode, READ_DEFAULT, READ_GRADIENTS, REGISTERS,
    Special, TILT_SEEN,
};
use crate::ir::{Kind, Math, Op, Varying};
use crate::program::pass::PassSource;
use crate::program::surface::{Entry, Field};
use crate::script::snippets::Snippet;
use crate::{Assumptions, Requirements, Shader, ShaderOptions};

pub(super) const SNIPPETS: [Snippet; 8] = [
    Snippet::TangentSpace,
    Snippet::NormalMap,
    Snippet::Texture,
    Snippet::Perlin,
    Snippet::Worley,
    Snippet::Flake,
    Snippet::Inverse,
    Snippet::Element,
];

/// The most named attributes and object values that the interpreter reads. More would exceed
/// WebGL2's limit of varyings.
const MOST_NAMED: usize = 3;
/// The varyings of the plain inputs, a rest pose, `front_facing`, and one of the pass's own.
const USUAL_VARYINGS: usize = 13;
const FIRST_FEATURE: u8 = 48;

const SHARED: &str = "
// Registers hold bits, since a driver may change an integer that is moved as a float.
var<private> mg_registers: array<vec4u, MG_REGISTERS>;

fn mg_segment(row: vec4u, code: u32, segment: u32) -> u32 {
    let pair = select(row.xy, row.zw, (segment & 2u) != 0u);
    return select(select(pair.x, pair.y, (segment & 1u) != 0u), code, (segment & 4u) != 0u);
}

// GLSL ES 3.00, which WebGL2 has, cannot select the lanes of integers all at once.
fn mg_select_lanes(no: vec4u, yes: vec4u, picks: vec4<bool>) -> vec4u {
    return vec4u(select(no.x, yes.x, picks.x), select(no.y, yes.y, picks.y), select(no.z, yes.z, picks.z), select(no.w, yes.w, picks.w));
}

fn mg_swizzled(v: vec4u, word: u32) -> vec4u {
    if (word & 0x1fe0u) == 0u {
        return v;
    }
    let low = (vec4u(word) & vec4u(0x20u, 0x80u, 0x200u, 0x800u)) != vec4u(0u, 0x80u, 0u, 0x800u);
    let high = (vec4u(word) & vec4u(0x40u, 0x100u, 0x400u, 0x1000u)) != vec4u(0u, 0u, 0x400u, 0x1000u);
    return mg_select_lanes(mg_select_lanes(v.xxxx, v.yyyy, low), mg_select_lanes(v.zzzz, v.wwww, low), high);
}

fn mg_second_integer(b: vec4u, c: vec4u, is_in_halves: bool) -> vec4u {
    return select(b, (vec4u(bitcast<vec4f>(b)) << vec4u(16u)) | vec4u(bitcast<vec4f>(c)), is_in_halves);
}

fn mg_first(v: vec4f, count: u32) -> vec4f {
    return select(vec4f(), v, vec4u(0u, 1u, 2u, 3u) < vec4u(count));
}
";

pub(crate) fn input_number(input: Varying) -> u8 {
    match input {
        Varying::Feature(index) => FIRST_FEATURE.saturating_add(index),
        _ => Varying::all().position(|known| known == input).expect("every input is listed") as u8,
    }
}

/// The fields of `MgPoint` that the interpreter can be passed.
pub(crate) fn interpreted_inputs(options: &ShaderOptions) -> Inputs {
    inputs_in_pass(options, None)
}

/// The fields of `MgPoint` that the interpreter is passed, without those that the pass never sets.
pub(super) fn inputs_in_pass(options: &ShaderOptions, pass: Option<&PassSource>) -> Inputs {
    let declared =
        |names: &[String], make: fn(u8) -> Varying| (0..Varying::NAMED).take(names.len()).map(make);
    let named = declared(&options.attributes, Varying::Attribute)
        .chain(declared(&options.object_values, Varying::Object))
        .take(MOST_NAMED);
    let has_room = USUAL_VARYINGS + named.clone().count() < options.varyings as usize;
    let named = named.chain(has_room.then_some(Varying::BoundsPosition));
    let plain = Varying::all().filter(|input| {
        !matches!(input, Varying::Attribute(_) | Varying::Object(_) | Varying::BoundsPosition)
    });
    Inputs::of_all(plain.chain(named).filter(|&input| PassSource::settles(pass, input).is_none()))
}

pub(super) fn write(
    options: &ShaderOptions,
    pass: Option<&PassSource>,
    shader: &Shader,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let (has_jumps, jump) = (!shader.assumed.omit(Op::When), Opcode::Special(Special::JumpUnless));
    writeln!(f, "\nconst MG_HAS_JUMPS = {has_jumps};\nconst MG_JUMP = {}u;", jump.number())?;
    writeln!(
        f,
        "const MG_REGISTERS = {REGISTERS}u;{SHARED}\nfn mg_input(which: u32, p: MgPoint) -> vec4f {{\n    switch which {{"
    )?;
    let features = (0..options.features.len() as u8).map(Varying::Feature);
    let passed = inputs_in_pass(options, pass);
    let is_kept = |&input: &Varying| {
        passed.covers(Inputs::of(input)) && !shader.assumed.omit(Op::Varying(input))
    };
    for input in Varying::all().filter(is_kept).chain(features) {
        let value = fmt::from_fn(|f| match input {
            _ if let Some(number) = PassSource::settles(pass, input) => write!(f, "{number}.0"),
            Varying::ToObject(row) => write!(f, "mg_inverse(p.transform)[{row}]"),
            Varying::ObjectPosition => f.write_str("mg_object_position(p, vec3f())"),
            _ => varying(input, "p", options, f),
        });
        let padding = ["", ", 0.0, 0.0", ", 0.0", ""][input.width() - 1];
        writeln!(
            f,
            "        case {}u: {{ return vec4f({value}{padding}); }}",
            input_number(input)
        )?;
    }
    writeln!(f, "        default: {{ return vec4f(); }}\n    }}\n}}")?;
    [Entry::Surface, Entry::Vertex]
        .into_iter()
        .filter(|&entry| runs(entry, shader.assumed))
        .try_for_each(|entry| write_stage(entry, pass, shader, f))
}

/// Whether an interpreter runs an entry's code. If not, the entry's fields come from their slots.
pub(super) fn runs(entry: Entry, assumed: Assumptions) -> bool {
    entry != Entry::Vertex || !assumed.include(Assumptions::NO_VERTEX_STEPS)
}

/// The suffix of the names of the functions that run an entry.
fn stage(entry: Entry) -> &'static str {
    if entry == Entry::Vertex { "vertex" } else { "pixel" }
}

/// Writes the functions that run an entry. Other entries of the same stage use them too.
fn write_stage(
    entry: Entry,
    pass: Option<&PassSource>,
    shader: &Shader,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let stage = stage(entry);
    let load = if entry == Entry::Vertex {
        "mg_chunk(index)"
    } else {
        "mg_in_whole_quad(mg_chunk(index))"
    };
    writeln!(f, "\nfn mg_load_{stage}(index: u32) -> vec4f {{ return {load}; }}\n")?;
    let any = if entry == Entry::Vertex { "own" } else { "mg_quad_max(vec4f(f32(own))).x > 0.0" };
    writeln!(f, "fn mg_any_{stage}(own: bool) -> bool {{ return {any}; }}\n")?;
    f.write_str(&include_str!("../../script/library/interpreter.wgsl").replace("STAGE", stage))?;
    writeln!(
        f,
        "\nfn mg_step_{stage}(operation: u32, detail: u32, x: vec4u, y: vec4u, z: vec4u, row: vec4u, p: MgPoint) -> vec4u {{"
    )?;
    for (floats, bits) in [("a", "x"), ("b", "y"), ("c", "z")] {
        writeln!(f, "    let {floats} = bitcast<vec4f>({bits});")?;
    }
    writeln!(f, "    var r: vec4f;\n    switch operation {{")?;
    for &operation in Math::ALL.iter().filter(|operation| operation.is_lane_wise()) {
        write_lane_wise(operation, shader.assumed, f)?;
    }
    for (specials, body) in special_steps(entry, pass, shader.requirements()) {
        let body = stand_in_for(specials[0], shader.assumed).unwrap_or(&body);
        let numbers: Vec<String> = specials
            .iter()
            .map(|&special| format!("{}u", Opcode::Special(special).number()))
            .collect();
        writeln!(f, "        case {}: {{ {body} }}", numbers.join(", "))?;
    }
    writeln!(f, "        default: {{ return x; }}\n    }}\n    return bitcast<vec4u>(r);\n}}")
}

/// A case reads floats from `a`, `b` and `c`, or their bits from `x`, `y` and `z`. It returns bits, or
/// leaves floats in `r`.
fn write_lane_wise(operation: Math, assumed: Assumptions, f: &mut Formatter<'_>) -> fmt::Result {
    let takes_integers = operation.operand_kind() == Kind::Int;
    let gives_integer = operation.result(4).kind == Kind::Int;
    let is_omitted = assumed.omit(Op::Math(operation));
    if is_omitted && (takes_integers || gives_integer) {
        return Ok(());
    }
    write!(f, "        case {}u: {{ ", Opcode::Lanes(operation).number())?;
    if takes_integers && operation.arity() == 2 {
        write!(f, "let n = mg_second_integer(y, z, detail == {IN_HALVES}u); ")?;
    }
    f.write_str(if gives_integer { "return " } else { "r = " })?;
    match operation {
        _ if is_omitted => f.write_str("vec4f(0.5)")?,
        _ if takes_integers => math(operation, ["x", "n", "", ""], 4, |_| false, f)?,
        _ if operation.is_selection() => {
            math(operation, ["a", "b", "vec4f(1.0)", "vec4f()"], 4, |_| false, f)?
        }
        _ => math(operation, ["a", "b", "c", ""], 4, |_| false, f)?,
    }
    writeln!(f, "; }}")
}

/// The code that replaces a step which the interpreter leaves out. Only a quick stand-in ever runs
/// it, and each noise then gives its mean.
fn stand_in_for(step: Special, assumed: Assumptions) -> Option<&'static str> {
    let (omission, body) = match step {
        Special::Fractal => (Assumptions::NO_PERLIN_STEPS, "r = vec4f();"),
        Special::Worley => (Assumptions::NO_WORLEY_STEPS, "r = vec4f(0.5);"),
        Special::Flake => (Assumptions::NO_FLAKE_STEPS, "r = vec4f();"),
        Special::Read | Special::Size | Special::GivesDefault | Special::Decode => {
            (Assumptions::NO_IMAGE_STEPS, "r = vec4f();")
        }
        Special::Cell | Special::Element => (Assumptions::NO_RARE_STEPS, "r = vec4f(0.5);"),
        _ => return None,
    };
    assumed.include(omission).then_some(body)
}

/// The cases of the steps that are not lane-wise. [`Special::Move`] is the default.
fn special_steps(
    entry: Entry,
    pass: Option<&PassSource>,
    requirements: Requirements,
) -> Vec<(&'static [Special], String)> {
    use Special::*;
    let is_vertex = entry == Entry::Vertex;
    let unit =
        |x: &str| fmt::from_fn(|f| math(Math::Normalize, [x; 4], 4, |_| false, f)).to_string();
    let derivative = |call: &str| {
        if is_vertex { "r = vec4f();".to_owned() } else { format!("r = {call}(a);") }
    };
    let own = if is_vertex {
        "vec4f()"
    } else if pass.is_none_or(|pass| pass.calls.mip_bias) {
        "vec4f(dpdx(b.xy), dpdy(b.xy)) * exp2(p.mip_bias)"
    } else {
        "vec4f(dpdx(b.xy), dpdy(b.xy))"
    };
    let gradients = format!("select({own}, c, detail == {READ_GRADIENTS}u)");
    let fetch = requirements.dimensions().map(|dimension| {
        format!(
            "if detail == {}u {{ let slot = mg_sampler_slot(a.xy); r = mg_channels(slot, mg_fetch_{}(slot, b.xyz, c)); }} ",
            dimension as u8,
            dimension.name()
        )
    });
    let read = format!(
        "let slot = mg_sampler_slot(a.xy); let slopes = {gradients}; \
         let texel = mg_read(slot, b.xy, slopes.xy, slopes.zw); \
         r = select(texel, c, detail == {READ_DEFAULT}u && mg_gives_default(slot, b.xy));"
    );
    let tilt = format!(
        "let sum = mg_tangent_to_world(a.xyz, p.normal, p.tangent); \
         r = vec4f(select(sum, {} * select(-1.0, 1.0, p.front_facing), detail == {TILT_SEEN}u), 0.0);",
        unit("sum"),
    );
    let worley = format!(
        "var found: MgWorley; if detail == 2u {{ found = mg_worley2(a.xy, b.x); }} else {{ found = mg_worley3(a.xyz, b.x); }} \
         r = vec4f(select(found.nearest, found.distances, operation == {}u), 0.0);",
        Opcode::Special(Worley).number()
    );
    let (start, index) = ("mg_segment(row, 0u, u32(a.x)) + u32(a.y)", "u32(clamp(b.x, 0.0, a.z))");
    let element = if is_vertex {
        format!("r = mg_chunk({start} + {index});")
    } else {
        format!("r = mg_element({start}, {index});")
    };
    vec![
        (&[MultiplyAdd], "r = a * b + c;".into()),
        (&[Blend], "return mg_select_lanes(x, y, (vec4u(detail) & vec4u(1u, 2u, 4u, 8u)) != vec4u());".into()),
        (&[Pick], "return mg_select_lanes(z, y, a != vec4f());".into()),
        (&[Input], "r = mg_input(detail, p);".into()),
        (&[Dot], "r = vec4f(dot(mg_first(a, detail), mg_first(b, detail)));".into()),
        (&[Length], "r = vec4f(length(mg_first(a, detail)));".into()),
        (&[Normalize], format!("let v = mg_first(a, detail); r = {};", unit("v"))),
        (&[Cross], "r = vec4f(cross(a.xyz, b.xyz), 0.0);".into()),
        (&[Fractal], "if detail == 2u { r = vec4f(mg_fractal2(a.xy, b.x, b.y, b.z), 0.0); } else { r = vec4f(mg_fractal3(a.xyz, b.x, b.y, b.z), 0.0); }".into()),
        (&[Cell], "if detail == 2u { r = vec4f(mg_cell2(a.xy)); } else if detail == 3u { r = vec4f(mg_cell3(a.xyz)); } else { r = vec4f(mg_cell4(a)); }".into()),
        (&[Worley, WorleyPoint], worley),
        (&[Flake], "r = mg_flake(a.xyz, b.x);".into()),
        (&[Tilt], tilt),
        (&[UnitTangent], format!("r = vec4f({}, 0.0);", unit("p.tangent.xyz"))),
        (&[Unpack], "r = vec4f(mg_unpack_normal(a.xyz), 0.0);".into()),
        (&[Read], read),
        (&[Fetch], fetch.collect()),
        (&[Size], "let slot = mg_sampler_slot(a.xy); r = (vec2f(mg_size(slot)) / mg_cells(slot)).xyxy;".into()),
        (&[GivesDefault], "r = vec4f(f32(mg_gives_default(mg_sampler_slot(a.xy), b.xy)));".into()),
        (&[Decode], "r = vec4f(mg_decode(mg_sampler_slot(a.xy), b.xyz), 0.0);".into()),
        (&[DerivativeX], derivative("dpdxFine")),
        (&[DerivativeY], derivative("dpdyFine")),
        (&[Element], element),
    ]
}

/// Writes the call that runs an entry's code. After it, `fixed` reads every field from its slot,
/// and `assign` replaces a field by a computed value.
pub(super) fn write_call(
    entry: Entry,
    fields: &[Field],
    f: &mut Formatter<'_>,
    fixed: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
    assign: impl Fn(Field, &dyn fmt::Display, &mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    let stage = stage(entry);
    writeln!(f, "    let listed = mg_run_{stage}(row, {}u, p);", entry as u32)?;
    fixed(f)?;
    for (index, fields) in fields.chunks(FIELDS_PER_WORD).enumerate() {
        if index % 4 == 0 {
            writeln!(f, "    let words{} = mg_words_{stage}(listed + {0}u);", index / 4)?;
        }
        let word = format!("words{}[{}]", index / 4, index % 4);
        writeln!(f, "    if {word} != 0u {{")?;
        for (at, &field) in fields.iter().enumerate() {
            let register = format!("(({word} >> {}u) & 127u)", at * FIELD_BITS);
            write!(f, "        if {register} != 0u {{ ")?;
            assign(
                field,
                &format_args!(
                    "bitcast<vec4f>(mg_registers[{register}]).{}",
                    &"xyz"[..field.info().width]
                ),
                f,
            )?;
            writeln!(f, " }}")?;
        }
        writeln!(f, "    }}")?;
    }
    Ok(())
}
