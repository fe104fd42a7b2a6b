//! Finds the [`Structure`] of a compiled material, and the values that fill it.

use indexmap::IndexMap;

use super::affine::{Sum, Sums};
use super::structure::{ImageRead, Part, Structure, Subprogram, Term, UNPACKED};
use crate::Compiled;
use crate::ir::{Ir, Math, Op, ValueId, Varying, live};
use crate::passes::canonical;
use crate::program::patterns::Matcher;
use crate::program::surface::Field;

/// Past this, no other program is likely to have the same subprogram.
const MOST_INSTS: usize = 4096;

pub(super) struct Form {
    /// The preshader and the program in one list, which the values below are in.
    pub(super) ir: Ir,
    pub(super) structure: Structure,
    pub(super) image_reads: Vec<ImageReadValues>,
    /// By the subprogram's operation: the value that it stands for.
    pub(super) subprogram_values: Vec<ValueId>,
    /// As [`Part::terms`].
    pub(super) subprogram_factors: Vec<Vec<ValueId>>,
    /// By field: what terms are added to.
    pub(super) offsets: Vec<ValueId>,
}

pub(super) struct ImageReadValues {
    pub(super) sampler: ValueId,
    /// What u and v are multiplied by, and the origin.
    pub(super) uv_transform: [ValueId; 3],
    pub(super) default: ValueId,
    /// As [`ImageRead::terms`].
    pub(super) factors: Vec<ValueId>,
}

/// For each value that terms read, and each of those terms, the factor of each of the field's lanes.
type Gathered = IndexMap<ValueId, IndexMap<Term, [Option<ValueId>; 3]>>;

impl Form {
    /// `None` for a program that has hand-written code, is special, or is very long.
    pub(super) fn of(compiled: &Compiled) -> Option<Form> {
        if !compiled.program().functions.is_empty()
            || compiled.program().is_special()
            || compiled.program().insts.len() > MOST_INSTS
        {
            return None;
        }
        let (mut ir, outputs) = fuse(compiled);
        let insts = ir.insts().to_vec();
        let matcher = Matcher(&insts);
        let reads = (0..insts.len() as u32).filter_map(|id| matcher.read(ValueId(id)));
        let tilts = [Field::Normal, Field::CoatNormal]
            .into_iter()
            .filter_map(|field| matcher.tilt(outputs[field as usize]));
        let mut sums = Sums::new(
            &mut ir,
            outputs.iter().copied().chain(tilts.flatten()).chain(reads.map(|read| read.uv)),
        );

        let (mut directions, mut fields) = (Vec::new(), Vec::new());
        for (&field, &output) in Field::ALL.iter().zip(&outputs) {
            match field_sums(&mut sums, matcher, field, output) {
                Some(lanes) => fields.push((field, lanes)),
                None => directions.push((field, output)),
            }
        }
        let [by_tap, by_result] = gather(&mut sums, matcher, &fields, &directions);

        let mut offsets = outputs;
        for (field, lanes) in fields.iter().filter(|entry| !entry.1.is_empty()) {
            let parts: Vec<ValueId> = lanes.iter().map(|sum| sums.factor(sum, None)).collect();
            offsets[*field as usize] = sums.ir.concat(&parts);
        }
        let (image_reads, tap_values) = by_tap
            .into_iter()
            .filter_map(|(read, terms)| image_read(&mut sums, matcher, read, terms))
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
            structure: Structure { image_reads, parts },
            image_reads: tap_values,
            subprogram_values,
            subprogram_factors,
            offsets,
        })
    }
}

/// The terms of the fields: by the read of each image read, then by each result of the subprogram.
fn gather(
    sums: &mut Sums<'_>,
    matcher: Matcher<'_>,
    fields: &[(Field, Vec<Sum>)],
    directions: &[(Field, ValueId)],
) -> [Gathered; 2] {
    // Each product, with its field and lane, and the texel that it reads if an image read could give that.
    let mut products = Vec::new();
    for (field, lanes) in fields {
        for (at, sum) in lanes.iter().enumerate() {
            for (atom, factor) in sum.iter().filter_map(|term| Some((term.0?, term.1))) {
                let image_read = texel(matcher, atom)
                    .filter(|texel| uv_transform(sums, matcher, texel.0).is_some());
                products.push((image_read, atom, factor, (*field, at)));
            }
        }
    }
    let results =
        products.iter().filter_map(|&(image_read, (id, _), ..)| image_read.is_none().then_some(id));
    // An image that the subprogram reads too is read once, there.
    let is_core = live(matcher.0, results.chain(directions.iter().map(|entry| entry.1)));

    let (mut by_tap, mut by_result) = (Gathered::new(), Gathered::new());
    for (image_read, atom, factor, (field, at)) in products {
        let (gathered, (value, lane)) = match image_read.filter(|texel| !is_core[texel.0.index()]) {
            Some(texel) => (&mut by_tap, texel),
            None => (&mut by_result, atom),
        };
        let terms = gathered.entry(value).or_default();
        let total = &mut terms.entry(Term::spread(field, lane)).or_default()[at];
        *total = Some(total.map_or(factor, |earlier| sums.ir.math(Math::Add, &[earlier, factor])));
    }
    [by_tap, by_result]
}

/// The preshader, then the program, with its outputs.
fn fuse(compiled: &Compiled) -> (Ir, Vec<ValueId>) {
    let program = compiled.program();
    let mut ir = Ir::with_capacity(4 * program.insts.len());
    let written = compiled.preshader().replay(&mut ir);
    let mut ids: Vec<ValueId> = Vec::with_capacity(program.insts.len());
    for inst in &program.insts {
        ids.push(match inst.op {
            Op::Slot(at) | Op::SamplerSlot(at, _) | Op::Table(at, _) => written[&at],
            _ => ir.copy(inst, &ids),
        });
    }
    (ir, program.outputs.iter().map(|id| ids[id.index()]).collect())
}

/// The sum of each lane: none for a field that needs none, and `None` for a direction that has none.
fn field_sums(
    sums: &mut Sums<'_>,
    matcher: Matcher<'_>,
    field: Field,
    output: ValueId,
) -> Option<Vec<Sum>> {
    match field {
        Field::Tangent | Field::CoatTangent => matcher.is_unit_tangent(output).then(Vec::new),
        Field::Normal | Field::CoatNormal => {
            let scalar = |part: ValueId| {
                let [x, y, z] = [0, 1, 2].map(|lane| sums.lane(part, lane));
                (x == y && y == z).then_some(x)
            };
            matcher.tilt(output)?.into_iter().map(scalar).collect()
        }
        _ if sums.is_uniform(output) => Some(Vec::new()),
        _ => Some((0..field.info().width as u8).map(|lane| sums.lane(output, lane)).collect()),
    }
}

/// The read, and the lane of its texel, that an atom is.
fn texel(matcher: Matcher<'_>, (id, lane): (ValueId, u8)) -> Option<(ValueId, u8)> {
    let is_data = |id| matcher.read(id).is_some_and(|read| !is_color(matcher, read.source));
    let channels =
        |id| matcher.decoded(id).or(Some(matcher.whole(id)).filter(|&read| is_data(read)));
    match matcher.unpacked(id) {
        Some(stored) => Some((channels(stored)?, UNPACKED + lane)),
        None if lane == 3 => matcher.read(id).map(|_| (id, lane)),
        None => Some((channels(id)?, lane)),
    }
}

fn is_color(matcher: Matcher<'_>, source: ValueId) -> bool {
    matches!(matcher.0[source.index()].op, Op::Sampler { is_color: true, .. })
}

/// The set of coordinates that a read has, and their transform, if that is all that it takes.
fn uv_transform(
    sums: &mut Sums<'_>,
    matcher: Matcher<'_>,
    read: ValueId,
) -> Option<(u8, [ValueId; 3])> {
    let read = matcher.read(read).filter(|read| sums.is_uniform(read.default))?;
    let lanes = [0, 1].map(|lane| sums.lane(read.uv, lane));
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
    matcher: Matcher<'_>,
    id: ValueId,
    terms: IndexMap<Term, [Option<ValueId>; 3]>,
) -> Option<(ImageRead, ImageReadValues)> {
    let read = matcher.read(id)?;
    let (set, uv_transform) = uv_transform(sums, matcher, id)?;
    let (terms, factors) = finish(sums.ir, terms);
    let is_transformed = uv_transform
        != [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0; 4]]
            .map(|lanes| sums.ir.constant(lanes, 2));
    let image_read = ImageRead {
        terms,
        sets: 1 << set,
        is_transformed,
        is_decoded: is_color(matcher, read.source),
    };
    Some((
        image_read,
        ImageReadValues {
            sampler: read.source,
            uv_transform,
            default: sums.ir.fit(read.default, 4),
            factors,
        },
    ))
}

/// The terms in order, with their factors. Three that each feed their own lane become one.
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
    let (values, mut insts): (Vec<ValueId>, Vec<_>) =
        canonical::order(ir, &roots).into_iter().unzip();
    let mut numbers = vec![ValueId::default(); ir.insts().len()];
    for (number, id) in (0..).zip(&values) {
        numbers[id.index()] = ValueId(number);
    }
    for operand in insts.iter_mut().flat_map(|inst| inst.operands_mut()) {
        *operand = numbers[operand.index()];
    }
    let results = results.into_iter().map(|id| numbers[id.index()]).collect();
    (
        Subprogram {
            insts,
            results,
            directions: directions
                .into_iter()
                .map(|(field, id)| (field, numbers[id.index()]))
                .collect(),
        },
        values,
    )
}
