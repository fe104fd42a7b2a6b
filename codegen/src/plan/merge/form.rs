//! Finds the [`Structure`] of a compiled material, and the values that fill it.

use indexmap::IndexMap;

use super::affine::{Sum, Sums};
use super::structure::{ImageRead, Part, Structure, Subprogram, Term, UNPACKED};
use crate::Compiled;
use crate::ir::{Inst, Ir, Math, Op, ValueId, Varying, live, renumber};
use crate::passes::canonical;
use crate::program::directions::{is_unit_tangent, tilt_of};
use crate::program::surface::Field;

/// The longest program that is analysed. No other program is likely to have the same subprogram as
/// a longer one.
const MOST_INSTS: usize = 4096;

pub(super) struct Form {
    /// The preshader and the program, joined in one list. The ids below refer to it.
    pub(super) ir: Ir,
    pub(super) structure: Structure,
    pub(super) image_reads: Vec<ImageReadValues>,
    /// For each operation of the subprogram, the value that it stands for.
    pub(super) subprogram_values: Vec<ValueId>,
    /// The factor of each term, in the order of [`Part::terms`].
    pub(super) subprogram_factors: Vec<Vec<ValueId>>,
    /// For each field, the value that its terms are added to.
    pub(super) offsets: Vec<ValueId>,
}

pub(super) struct ImageReadValues {
    pub(super) sampler: ValueId,
    /// The vectors that u and v are multiplied by, and the origin.
    pub(super) uv_transform: [ValueId; 3],
    pub(super) default: ValueId,
    /// The factor of each term, in the order of [`ImageRead::terms`].
    pub(super) factors: Vec<ValueId>,
}

/// For each value that terms read, and each of those terms, the factor of each of the field's lanes.
type Gathered = IndexMap<ValueId, IndexMap<Term, [Option<ValueId>; 3]>>;

impl Form {
    /// Analyses a material. Returns `None` if its program has hand-written code, has something that
    /// no superset has, or is very long.
    pub(super) fn of(compiled: &Compiled) -> Option<Form> {
        if !compiled.program().functions.is_empty()
            || compiled.program().is_special()
            || compiled.program().insts.len() > MOST_INSTS
        {
            return None;
        }
        let (mut ir, outputs) = fuse(compiled);
        let insts = ir.insts().to_vec();
        let insts = &insts[..];
        let uvs = insts.iter().filter(|inst| inst.op == Op::Read).map(|read| read.operands()[1]);
        let tilts = [Field::Normal, Field::CoatNormal]
            .into_iter()
            .filter_map(|field| tilt_of(insts, outputs[field.index()]));
        let mut sums = Sums::new(&mut ir, outputs.iter().copied().chain(tilts).chain(uvs));

        let (mut directions, mut fields) = (Vec::new(), Vec::new());
        let own = &compiled.program().outputs;
        for (field, &output) in own.fields().zip(&outputs) {
            match field_sums(&mut sums, insts, field, output) {
                Some(lanes) => fields.push((field, lanes)),
                None => directions.push((field, output)),
            }
        }
        let [by_image_read, by_result] = gather(&mut sums, insts, &fields, &directions);

        let mut offsets = outputs;
        for (field, lanes) in fields.iter().filter(|entry| !entry.1.is_empty()) {
            let parts: Vec<ValueId> = lanes.iter().map(|sum| sums.factor(sum, None)).collect();
            offsets[field.index()] = sums.ir.concat(&parts);
        }
        let (image_reads, image_read_values) = by_image_read
            .into_iter()
            .filter_map(|(read, terms)| image_read(&mut sums, insts, read, terms))
            .unzip();
        let (subprogram, subprogram_values) =
            subprogram(&ir, by_result.keys().copied().collect(), directions);
        let (terms, subprogram_factors) =
            by_result.into_values().map(|terms| finish(&mut ir, terms)).unzip();
        let parts =
            Vec::from_iter((!subprogram.insts.is_empty()).then_some(Part { subprogram, terms }));
        ir.shrink();
        Some(Form {
            ir,
            structure: Structure { image_reads, parts, host_fields: own.host_fields() },
            image_reads: image_read_values,
            subprogram_values,
            subprogram_factors,
            offsets,
        })
    }
}

/// Groups the terms of all fields by what they read: first by image read, and then by result of the
/// subprogram.
fn gather(
    sums: &mut Sums<'_>,
    insts: &[Inst],
    fields: &[(Field, Vec<Sum>)],
    directions: &[(Field, ValueId)],
) -> [Gathered; 2] {
    // Lists each product with its field and lane, and with its texel if a plain image read could
    // give that.
    let mut products = Vec::new();
    for (field, lanes) in fields {
        for (at, sum) in lanes.iter().enumerate() {
            for (atom, factor) in sum.iter().filter_map(|term| Some((term.0?, term.1))) {
                let image_read =
                    texel(insts, atom).filter(|texel| uv_transform(sums, insts, texel.0).is_some());
                products.push((image_read, atom, factor, (*field, at)));
            }
        }
    }
    let results =
        products.iter().filter_map(|&(image_read, (id, _), ..)| image_read.is_none().then_some(id));
    // An image that the subprogram reads too is read once, there.
    let is_in_subprogram = live(insts, results.chain(directions.iter().map(|entry| entry.1)));

    let (mut by_image_read, mut by_result) = (Gathered::new(), Gathered::new());
    for (image_read, atom, factor, (field, at)) in products {
        let (gathered, (value, lane)) = match image_read.filter(|texel| !is_in_subprogram[texel.0])
        {
            Some(texel) => (&mut by_image_read, texel),
            None => (&mut by_result, atom),
        };
        let terms = gathered.entry(value).or_default();
        let total = &mut terms.entry(Term::spread(field, lane)).or_default()[at];
        *total = Some(total.map_or(factor, |earlier| sums.ir.math(Math::Add, &[earlier, factor])));
    }
    [by_image_read, by_result]
}

/// Joins the preshader and the program into one list, and returns it with the program's outputs.
fn fuse(compiled: &Compiled) -> (Ir, Vec<ValueId>) {
    let program = compiled.program();
    let mut ir = Ir::with_capacity(4 * program.insts.len());
    let written = compiled.preshader().replay(&mut ir);
    let ids = program.code().copy_to(&mut ir, |_, _, inst| match inst.op {
        Op::Slot(at) | Op::SamplerSlot(at, _) | Op::Table(at, _) => Some(written[&at]),
        _ => None,
    });
    (ir, program.outputs.iter().map(|id| ids[*id]).collect())
}

/// The sum for each lane of a field. The list is empty if the field needs none, and `None` means a
/// direction that is not a sum.
fn field_sums(
    sums: &mut Sums<'_>,
    insts: &[Inst],
    field: Field,
    output: ValueId,
) -> Option<Vec<Sum>> {
    match field {
        Field::Tangent | Field::CoatTangent => is_unit_tangent(insts, output).then(Vec::new),
        Field::Normal | Field::CoatNormal => {
            tilt_of(insts, output).map(|tilt| (0..3).map(|lane| sums.lane(tilt, lane)).collect())
        }
        _ if sums.is_uniform(output) => Some(Vec::new()),
        _ => Some((0..field.info().width as u8).map(|lane| sums.lane(output, lane)).collect()),
    }
}

/// The image read and the lane of its texel that an atom is, if any. The channels of a colour count
/// only once they are decoded.
fn texel(insts: &[Inst], (id, lane): (ValueId, u8)) -> Option<(ValueId, u8)> {
    // Finds the image read whose first lanes a value is.
    let read_of = |id: ValueId| {
        let is_front = |lanes: [u8; 4]| [0, 1, 2, 3].starts_with(&lanes[..insts[id].width()]);
        let is_cut = matches!(insts[id].op, Op::Swizzle(lanes) if is_front(lanes));
        Some(if is_cut { insts[id].operands()[0] } else { id })
            .filter(|&id| insts[id].op == Op::Read)
    };
    let channels = |id: ValueId| match (insts[id].op, insts[id].operands()) {
        (Op::Decode, &[sampler, stored]) => {
            read_of(stored).filter(|&read| insts[read].operands()[0] == sampler)
        }
        _ => read_of(id).filter(|&read| !is_color(insts, read)),
    };
    match insts[id].op {
        Op::Math(Math::UnpackNormal) => Some((channels(insts[id].operands()[0])?, UNPACKED + lane)),
        op if lane == 3 => (op == Op::Read).then_some((id, lane)),
        _ => Some((channels(id)?, lane)),
    }
}

fn is_color(insts: &[Inst], read: ValueId) -> bool {
    matches!(insts[insts[read].operands()[0]].op, Op::Sampler { is_color: true, .. })
}

/// The set of coordinates that an image read uses, and their transform. Returns `None` if the
/// coordinates are computed in any other way.
fn uv_transform(sums: &mut Sums<'_>, insts: &[Inst], read: ValueId) -> Option<(u8, [ValueId; 3])> {
    let &[_, placed, default] = insts[read].operands() else { return None };
    sums.is_uniform(default).then_some(())?;
    let lanes = [0, 1].map(|lane| sums.lane(placed, lane));
    let mut values = lanes.iter().flatten().filter_map(|term| term.0).map(|atom| atom.0);
    let uv = values.next().filter(|&first| values.all(|other| other == first))?;
    let Op::Varying(Varying::Uv(set)) = sums.ir.inst(uv).op else { return None };
    Some((
        set,
        [Some((uv, 0)), Some((uv, 1)), None].map(|atom| {
            let parts = [0, 1].map(|lane| sums.factor(&lanes[lane], atom));
            sums.ir.concat(&parts)
        }),
    ))
}

fn image_read(
    sums: &mut Sums<'_>,
    insts: &[Inst],
    id: ValueId,
    terms: IndexMap<Term, [Option<ValueId>; 3]>,
) -> Option<(ImageRead, ImageReadValues)> {
    let &[sampler, _, default] = insts[id].operands() else { return None };
    let (set, uv_transform) = uv_transform(sums, insts, id)?;
    let (terms, factors) = finish(sums.ir, terms);
    let is_transformed = uv_transform
        != [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0; 4]]
            .map(|lanes| sums.ir.constant(lanes, 2));
    let image_read =
        ImageRead { terms, sets: 1 << set, is_transformed, is_decoded: is_color(insts, id) };
    Some((
        image_read,
        ImageReadValues { sampler, uv_transform, default: sums.ir.fit(default, 4), factors },
    ))
}

/// Sorts the terms, and returns them with their factors. Three terms that each feed their own lane
/// are joined into one.
fn finish(
    ir: &mut Ir,
    mut terms: IndexMap<Term, [Option<ValueId>; 3]>,
) -> (Vec<Term>, Vec<ValueId>) {
    for Term { field, lanes: [first, ..] } in terms.keys().copied().collect::<Vec<_>>() {
        let parts = [0, 1, 2].map(|lane| terms.get(&Term::spread(field, first + lane)).copied());
        if let [
            Some([x @ Some(_), None, None]),
            Some([None, y @ Some(_), None]),
            Some([None, None, z @ Some(_)]),
        ] = parts
            && first % UNPACKED == 0
        {
            for lane in 0..3 {
                _ = terms.swap_remove(&Term::spread(field, first + lane));
            }
            terms.insert(Term::straight(field, first), [x, y, z]);
        }
    }
    terms.sort_unstable_keys();
    let zero = ir.number(0.0);
    terms
        .into_iter()
        .map(|(term, lanes)| {
            (term, ir.concat(&lanes.map(|lane| lane.unwrap_or(zero))[..term.field.info().width]))
        })
        .unzip()
}

fn subprogram(
    ir: &Ir,
    results: Vec<ValueId>,
    directions: Vec<(Field, ValueId)>,
) -> (Subprogram, Vec<ValueId>) {
    let roots: Vec<ValueId> =
        results.iter().copied().chain(directions.iter().map(|entry| entry.1)).collect();
    if roots.is_empty() {
        return Default::default();
    }
    let ordered = canonical::order(ir, &roots);
    let values = ordered.iter().map(|&(id, _)| id).collect();
    let (insts, numbers) = renumber(ir.insts().len(), ordered);
    let results = results.into_iter().map(|id| numbers[id]).collect();
    (
        Subprogram {
            insts,
            results,
            directions: directions.into_iter().map(|(field, id)| (field, numbers[id])).collect(),
        },
        values,
    )
}
