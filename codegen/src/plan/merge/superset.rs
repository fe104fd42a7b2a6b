//! The program of a [`Structure`], and the preshaders that let materials of narrower structures use it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::form::Form;
use super::structure::{ImageRead, Part, Structure, Term, UNPACKED};
use crate::ir::math::HUGE;
use crate::ir::{ByValue, Ir, Location, Math, Op, Rate, ValueId, Varying};
use crate::passes::Known;
use crate::program::layout::{Layout, PATTERN};
use crate::program::preshader::Write;
use crate::program::surface::Field;
use crate::program::{Outputs, directions};
use crate::{Compiled, Preshader, Program};

/// Bounds on an image's factors and on its default. No term can overflow within them, so the pixel
/// code needs no check.
const GREATEST_FACTOR: f32 = 1e20;
const GREATEST_DEFAULT: f32 = 1e7;

/// What a slot holds. The first number picks an image read or a subprogram. A subprogram's second
/// number picks its operation or its result.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum Leaf {
    Offset(Field),
    IsUsed(usize),
    Sampler(usize),
    Set(usize),
    UvTransform(usize, usize),
    Default(usize),
    Factor(usize, Term),
    HasSubprogram(usize),
    Subprogram(usize, usize),
    SubprogramFactor(usize, usize, Term),
}

#[derive(Debug)]
pub(crate) struct Superset {
    pub(crate) structure: Structure,
    pub(crate) program: Arc<Program>,
    pub(crate) leaves: Vec<(Leaf, Location, usize)>,
    /// The structures that it was made for, with the positions of their image reads.
    pub(crate) members: FxHashMap<Structure, Vec<usize>>,
}

struct Writer {
    ir: Ir,
    layout: Layout,
    leaves: Vec<(Leaf, Location, usize)>,
    /// For each field, the sum so far.
    fields: Vec<ValueId>,
}

impl Superset {
    pub(super) fn new(structure: Structure, members: FxHashMap<Structure, Vec<usize>>) -> Superset {
        let mut writer = Writer {
            ir: Ir::default(),
            layout: Layout::new(structure.host_fields),
            leaves: Vec::new(),
            fields: Vec::new(),
        };
        let is_whole = |field| structure.directions().iter().any(|entry| entry.0 == field);
        for field in Field::with_hosts(structure.host_fields) {
            let value = match field {
                Field::Tangent | Field::CoatTangent => directions::unit_tangent(&mut writer.ir),
                _ if is_whole(field) => ValueId::default(),
                _ if field.is_optional() => writer.ir.constant([0.0; 4], field.info().width),
                _ => writer.slot(Leaf::Offset(field), PATTERN, field.info().width),
            };
            writer.fields.push(value);
        }
        for (index, image_read) in structure.image_reads.iter().enumerate() {
            writer.image_read(index, image_read);
        }
        for (index, part) in structure.parts.iter().enumerate() {
            writer.subprogram(index, part);
        }
        for field in
            [Field::Normal, Field::CoatNormal].into_iter().filter(|&field| !is_whole(field))
        {
            let world = directions::tilted(&mut writer.ir, writer.fields[field.index()]);
            writer.fields[field.index()] = directions::seen(&mut writer.ir, world);
        }

        let Writer { ir, layout, leaves, fields } = writer;
        let program = Program::new(
            ir.insts().to_vec(),
            Outputs::new(fields, structure.host_fields),
            layout.chunks(),
            layout.sampler_slots,
            Vec::new(),
        );
        Superset { structure, program: program.into(), leaves, members }
    }

    /// Returns a material's preshader for this superset, and a function that later computes the
    /// part of the superset's program that the material uses. `positions` has the position in the
    /// superset of each of the form's image reads.
    pub(super) fn adapt(
        &self,
        compiled: &Compiled,
        mut form: Form,
        positions: &[usize],
    ) -> (Preshader, impl FnOnce() -> Arc<Program> + use<>) {
        let own = form.structure.parts.first().and_then(|own| {
            self.structure.parts.iter().position(|part| part.subprogram == own.subprogram)
        });
        let write = |&(leaf, location, width): &(Leaf, Location, usize)| Write {
            value: value(&mut form, (leaf, width), positions, own, &self.structure),
            location,
        };
        let writes: Vec<Write> = self.leaves.iter().map(write).collect();
        let (known, program) = (self.known_slots(&form.ir, &writes), self.program.clone());
        (compiled.preshader().with_writes(&form.ir, writes), move || {
            program.with_known(&known).into()
        })
    }

    /// The slots that a material's own code need not read. `writes` has its value for each leaf.
    fn known_slots(&self, ir: &Ir, writes: &[Write]) -> FxHashMap<Location, Known> {
        let leaves = || self.leaves.iter().map(|entry| entry.0).zip(writes);
        let constant = |id| ir.peek(id).filter(|_| ir.rate(id) == Rate::Constant);
        let textured: Vec<Field> = leaves()
            .filter_map(|(leaf, write)| match leaf {
                Leaf::Factor(_, term) if ir.uniform_constant(write.value) != Some(0.0) => {
                    Some(term.field)
                }
                _ => None,
            })
            .collect();
        let mut first_slots = FxHashMap::default();
        let known = leaves().filter_map(|(leaf, &Write { value, location })| {
            let known = match (leaf, constant(value)) {
                // A plain field stays in its slot, so that materials of other shading models, and
                // depth passes, share the code.
                (Leaf::Offset(field), Some(lanes)) if textured.contains(&field) => {
                    Known::Constant(lanes)
                }
                (Leaf::Offset(_), _) => return None,
                (_, Some(lanes)) => Known::Constant(lanes),
                (Leaf::UvTransform(..) | Leaf::Factor(..), None) => {
                    Known::Like(*first_slots.entry(value).or_insert(location))
                }
                _ => return None,
            };
            Some((location, known))
        });
        known.collect()
    }
}

/// `own_subprogram` is the place of the form's subprogram in the structure `wider`.
fn value(
    form: &mut Form,
    (leaf, width): (Leaf, usize),
    positions: &[usize],
    own_subprogram: Option<usize>,
    wider: &Structure,
) -> ValueId {
    let Form { ir, structure, image_reads, subprogram_values, subprogram_factors, offsets } = form;
    let own = |image_read: usize| positions.iter().position(|&place| place == image_read);
    let factor = |terms: &[Term], factors: &[ValueId], term| {
        terms.binary_search(&term).ok().map(|at| factors[at])
    };
    let bounded = |ir: &mut Ir, id, bound: f32| {
        let [low, high] = [-bound, bound].map(|x| ir.number(x));
        ir.math(Math::Clamp, &[id, low, high])
    };
    let found = match leaf {
        Leaf::Offset(field) => Some(offsets[field.index()]),
        Leaf::IsUsed(image_read) => own(image_read).map(|_| ir.number(1.0)),
        Leaf::Sampler(image_read) => {
            Some(own(image_read).map_or_else(|| ir.no_image(), |own| image_reads[own].sampler))
        }
        Leaf::Set(image_read) => {
            own(image_read).map(|own| ir.number(structure.image_reads[own].sets.ilog2() as f32))
        }
        Leaf::UvTransform(image_read, part) => {
            own(image_read).map(|own| image_reads[own].uv_transform[part])
        }
        Leaf::Default(image_read) => {
            own(image_read).map(|own| bounded(ir, image_reads[own].default, GREATEST_DEFAULT))
        }
        Leaf::Factor(image_read, term) => own(image_read)
            .and_then(|own| {
                factor(&structure.image_reads[own].terms, &image_reads[own].factors, term)
            })
            .map(|id| bounded(ir, id, GREATEST_FACTOR)),
        Leaf::HasSubprogram(subprogram) => {
            (own_subprogram == Some(subprogram)).then(|| ir.number(1.0))
        }
        Leaf::Subprogram(subprogram, index) if own_subprogram == Some(subprogram) => {
            Some(subprogram_values[index])
        }
        Leaf::Subprogram(subprogram, index) => {
            matches!(wider.parts[subprogram].subprogram.insts[index].op, Op::Sampler { .. })
                .then(|| ir.no_image())
        }
        Leaf::SubprogramFactor(subprogram, result, term) => (own_subprogram == Some(subprogram))
            .then(|| factor(&structure.parts[0].terms[result], &subprogram_factors[result], term))
            .flatten(),
    };
    found.unwrap_or_else(|| ir.constant([0.0; 4], width))
}

impl Writer {
    fn slot(&mut self, leaf: Leaf, segment: u8, width: usize) -> ValueId {
        let fixed = if let Leaf::Offset(field) = leaf { field.location() } else { None };
        let at = fixed.unwrap_or_else(|| self.layout.allocate(segment, width));
        self.leaves.push((leaf, at, width));
        self.ir.add(Op::Slot(at), width, &[])
    }

    /// Allocates the slot for a leaf, and returns the value that reads it.
    fn placed(&mut self, leaf: Leaf, op: Op, width: usize) -> Option<ValueId> {
        let (op, at) = self.layout.allocate_leaf(op, width)?;
        self.leaves.push((leaf, at, width));
        Some(self.ir.add(op, width, &[]))
    }

    /// The sum of each lane of `weights` times its axis.
    fn combination(&mut self, weights: ValueId, axes: &[ValueId]) -> ValueId {
        let zero = self.ir.number(0.0);
        (0..).zip(axes).fold(zero, |sum, (lane, &axis)| {
            let weight = self.ir.swizzle(weights, &[lane]);
            let product = self.ir.math(Math::Multiply, &[weight, axis]);
            self.ir.math(Math::Add, &[sum, product])
        })
    }

    fn coordinates(&mut self, index: usize, image_read: &ImageRead) -> ValueId {
        let mut uv = self.ir.varying(Varying::Uv(image_read.sets.trailing_zeros() as u8));
        if image_read.sets.count_ones() > 1 {
            let wanted = self.slot(Leaf::Set(index), PATTERN, 1);
            for set in (0..Varying::UV_SETS).filter(|set| image_read.sets >> set & 1 != 0).skip(1) {
                let number = self.ir.number(set.into());
                let other = self.ir.varying(Varying::Uv(set));
                uv = self.ir.math(Math::IfEqual, &[wanted, number, other, uv]);
            }
        }
        if !image_read.is_transformed {
            return uv;
        }
        let [u, v, origin] =
            [0, 1, 2].map(|part| self.slot(Leaf::UvTransform(index, part), PATTERN, 2));
        let turned = self.combination(uv, &[u, v]);
        self.ir.math(Math::Add, &[turned, origin])
    }

    fn image_read(&mut self, index: usize, image_read: &ImageRead) {
        let is_used = self.slot(Leaf::IsUsed(index), PATTERN, 1);
        let sampler = self
            .placed(Leaf::Sampler(index), Op::Sampler { is_color: false, layer: None }, 4)
            .expect("a sampler is a leaf");
        let uv = self.coordinates(index, image_read);
        let default = self.slot(Leaf::Default(index), PATTERN, 4);
        let texel = self.ir.add(Op::Read, 4, &[sampler, uv, default]);
        let stored = self.ir.fit(texel, 3);
        let color = if image_read.is_decoded {
            self.ir.add(Op::Decode, 3, &[sampler, stored])
        } else {
            stored
        };

        let before = self.fields.clone();
        for &term in &image_read.terms {
            let read = match term.lanes[0] {
                UNPACKED.. => (
                    self.ir.math(Math::UnpackNormal, &[color]),
                    term.lanes.map(|lane| lane - UNPACKED),
                ),
                3 => (texel, term.lanes),
                _ => (color, term.lanes),
            };
            self.add_term(Leaf::Factor(index, term), term.field, read);
        }
        self.branch(is_used, before);
    }

    /// Keeps the fields as they were `before`, unless a flag is set.
    fn branch(&mut self, is_used: ValueId, before: Vec<ValueId>) {
        // These selections are added one after another, so that they become one branch.
        for (sum, before) in self.fields.iter_mut().zip(before).filter(|entry| *entry.0 != entry.1)
        {
            *sum = self.ir.add(Op::When, self.ir.width(before), &[is_used, *sum, before]);
        }
    }

    /// Adds a term to a field. Its factor goes in the field's own segment, so that an override of
    /// the factor copies only that segment.
    fn add_term(&mut self, leaf: Leaf, field: Field, (value, lanes): (ValueId, [u8; 3])) {
        let info = field.info();
        let factor = self.slot(leaf, info.segment, info.width);
        let read = self.ir.swizzle(value, &lanes[..info.width]);
        let product = self.ir.math(Math::Multiply, &[factor, read]);
        self.fields[field.index()] =
            self.ir.math(Math::Add, &[self.fields[field.index()], product]);
    }

    fn subprogram(&mut self, at: usize, Part { subprogram, terms }: &Part) {
        let before = self.fields.clone();
        let mut ids = ByValue::with_capacity(subprogram.insts.len());
        let is_used = subprogram.is_small().then(|| self.slot(Leaf::HasSubprogram(at), PATTERN, 1));
        for (index, inst) in subprogram.insts.iter().enumerate() {
            ids.push(
                self.placed(Leaf::Subprogram(at, index), inst.op, inst.width())
                    .unwrap_or_else(|| self.ir.add_inst(inst.renumbered(&ids))),
            );
        }
        let [low, high] = [-HUGE, HUGE].map(|x| self.ir.number(x));
        for (index, (result, terms)) in subprogram.results.iter().zip(terms).enumerate() {
            // A factor of zero cancels only a finite number, so the result is clamped first.
            let finite = self.ir.math(Math::Clamp, &[ids[*result], low, high]);
            for &term in terms.iter() {
                self.add_term(
                    Leaf::SubprogramFactor(at, index, term),
                    term.field,
                    (finite, term.lanes),
                )
            }
        }
        for &(field, id) in subprogram.directions.iter() {
            self.fields[field.index()] = ids[id];
        }
        if let Some(is_used) = is_used {
            self.branch(is_used, before);
        }
    }
}
