//! The data that the compiler's stages pass to one another: what it makes of a material, and what a
//! host tells it.
//!
//! - A *program* is the per-vertex and per-pixel code of a graph. It reads slots, and has no names
//!   or values, so many materials share one.
//! - A *preshader* is the rest of the graph. The CPU runs it to fill those slots.
//! - Each field of the surface has the same slot in every program, and an instance has one row for
//!   all passes.
//! - A *shader* is one or more programs, or the interpreter. With a host's pass it gives one WGSL
//!   module.

pub(crate) mod assumptions;
pub(crate) mod compiled;
pub(crate) mod directions;
pub(crate) mod driver;
pub(crate) mod expansions;
pub(crate) mod layout;
pub(crate) mod options;
mod outputs;
pub(crate) mod pass;
pub(crate) mod preshader;
pub(crate) mod requirements;
pub(crate) mod sampling;
pub(crate) mod schema;
pub(crate) mod shader;
pub(crate) mod stages;
mod stand_ins;
pub(crate) mod surface;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use self::outputs::{Outputs, Part};
use crate::Requirements;
use crate::ir::{self, Inst, Op, ValueId};
use crate::program::layout::{FRAME, SEGMENTS};
use crate::program::surface::{Field, Stage};
use crate::script::Function;

/// The code that is left when every value of a material has moved into its row.
///
/// Equal programs give equal shaders. `Display` lists the operations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    // The key comes first, so that unequal programs compare quickly. Equal keys alone prove
    // nothing.
    key: ProgramKey,
    pub(crate) insts: Vec<Inst>,
    pub(crate) outputs: Outputs,
    chunks: [u32; SEGMENTS + 1],
    sampler_slots: u32,
    /// Whether hand-written code takes a sampler slot.
    pub(crate) passes_samplers: bool,
    requirements: Requirements,
    /// Whether no field can overflow, so that the printer need not clamp any.
    pub(crate) is_bounded: bool,
    /// The hand-written functions, sorted by key, except that a whole shader comes first.
    pub(crate) functions: Vec<Arc<Function>>,
}

/// A hash of a program, or of a shader's programs, that is the same in every run and on every machine, for one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProgramKey(pub(crate) [u8; 16]);

impl ProgramKey {
    pub(crate) fn of(bytes: &[u8]) -> ProgramKey {
        ProgramKey(blake3::hash(bytes).as_bytes().as_chunks().0[0])
    }
}

impl Program {
    pub(crate) fn new(
        insts: Vec<Inst>,
        outputs: Outputs,
        chunks: [u32; SEGMENTS + 1],
        sampler_slots: u32,
        functions: Vec<Arc<Function>>,
    ) -> Program {
        let requirements = Requirements::of_samples(&insts);
        Program::bound_as(requirements, insts, outputs, chunks, sampler_slots, functions)
    }

    fn bound_as(
        mut requirements: Requirements,
        insts: Vec<Inst>,
        outputs: Outputs,
        chunks: [u32; SEGMENTS + 1],
        sampler_slots: u32,
        mut functions: Vec<Arc<Function>>,
    ) -> Program {
        if insts[outputs.of(Field::DepthOffset)].op != Op::Constant([0; 4]) {
            requirements = requirements.with(Requirements::MOVES_DEPTH);
        }
        functions.retain(|function| insts.iter().any(|inst| inst.op == Op::Call(function.key)));
        functions.sort_by_key(|function| (!function.is_shader, function.key));
        let passes_samplers = functions
            .iter()
            .any(|function| function.inputs.contains(&matgraph_graph::Type::Texture));
        debug_assert_eq!(ir::verify(&insts), Ok(()));
        let mut bytes = Vec::with_capacity(insts.len() * 32);
        let mut push = |word: u32| bytes.extend_from_slice(&word.to_le_bytes());
        for inst in &insts {
            push(inst.ty.code() | (inst.operands().len() as u32) << 8);
            inst.op.code().into_iter().for_each(&mut push);
            for id in inst.operands().iter() {
                push(id.0);
            }
        }
        for id in outputs.iter() {
            push(id.0);
        }
        bytes.extend([requirements.0, outputs.host_fields()]);
        let key = ProgramKey::of(&bytes);
        Program {
            key,
            insts,
            outputs,
            chunks,
            sampler_slots,
            passes_samplers,
            requirements,
            is_bounded: false,
            functions,
        }
    }

    /// Marks the program as one whose fields cannot overflow, if that is so.
    pub(crate) fn bounded_if(self, is_bounded: bool) -> Program {
        let key = if is_bounded { ProgramKey::of(&self.key.0) } else { self.key };
        Program { key, is_bounded, ..self }
    }

    /// A program with other code that reads the same rows and bindings as this one. It has no
    /// layout of its own.
    pub(crate) fn with_code(&self, insts: &[Inst], outputs: &Outputs) -> Program {
        let (insts, numbers) = ir::compact(insts, &ir::live(insts, outputs.iter().copied()));
        let has_samplers = insts.iter().any(|inst| matches!(inst.op, Op::SamplerSlot(..)));
        let outputs = outputs.replaced(outputs.iter().map(|&id| numbers[id]).collect());
        let program = Program::bound_as(
            if has_samplers { self.requirements.of_bindings() } else { Requirements::default() },
            insts,
            outputs,
            Default::default(),
            if has_samplers { self.sampler_slots } else { 0 },
            self.functions.clone(),
        );
        // Only images need the mark. Without them, the cuts of a depth pass must stay equal.
        Program { passes_samplers: has_samplers && self.passes_samplers, ..program }
            .bounded_if(has_samplers && self.is_bounded)
    }

    pub(crate) fn code(&self) -> ir::Code<'_> {
        ir::Code { insts: &self.insts, leaves: &[], outputs: &self.outputs }
    }

    /// Whether every field is constant over the surface, apart from the mesh's own normal and
    /// tangent.
    pub fn is_constant(&self) -> bool {
        let op = |id: ValueId| self.insts[id].op;
        let is_slot = |id| matches!(op(id), Op::Slot(at) if at.segment != FRAME);
        let is_own = |id| {
            directions::is_unit_tangent(&self.insts, id)
                || directions::tilt_of(&self.insts, id).is_some_and(is_slot)
        };
        self.outputs.iter().all(|&id| is_slot(id) || is_own(id) || op(id) == Op::Constant([0; 4]))
            && !self.is_special()
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        field.index() < self.outputs.field_count()
    }

    pub(crate) fn sets(&self, field: Field) -> bool {
        !self.is_zero(self.output(field))
    }

    pub(crate) fn is_zero(&self, id: ValueId) -> bool {
        self.insts[id].op == Op::Constant([0; 4])
    }

    pub(crate) fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> + Clone {
        self.outputs.parts()
    }

    /// Whether the program's closure has more than the flat surface, so that only `mg_closure`
    /// gives it exactly.
    pub fn has_parts(&self) -> bool {
        self.parts().len() > 0
    }

    /// Whether the program has something that no superset has.
    pub(crate) fn is_special(&self) -> bool {
        self.moves_depth()
            || self.sets(Field::VertexNormal)
            || self.has_parts()
            || self.insts.iter().any(|inst| matches!(inst.op, Op::Loop { .. }))
    }

    /// Whether the program has a depth offset, which a depth prepass must then apply too.
    pub fn moves_depth(&self) -> bool {
        self.requirements.moves_depth()
    }

    #[doc(hidden)]
    pub fn requirements(&self) -> Requirements {
        self.requirements
    }

    /// How far vertices move, given the floats of a row. Returns `None` if the offset is computed
    /// for each vertex.
    #[doc(hidden)]
    pub fn fixed_reach<'r>(&self, row: impl Fn(crate::Location) -> &'r [f32]) -> Option<f32> {
        let length = |field: Field| match self.insts[self.output(field)].op {
            Op::Slot(at) if Some(at) == field.location() => {
                Some(row(at)[..field.info().width].iter().map(|x| x * x).sum::<f32>().sqrt())
            }
            _ => None,
        };
        Some(length(Field::VertexOffset)? + length(Field::Displacement)?)
    }

    /// Whether the program computes an offset of vertices or of depth. An offset that is only read
    /// from a slot does not count.
    #[doc(hidden)]
    pub fn moves_geometry(&self) -> bool {
        let is_computed =
            |field| !matches!(self.insts[self.output(field)].op, Op::Slot(_) | Op::Constant(_));
        self.moves_depth() || is_computed(Field::VertexOffset) || is_computed(Field::Displacement)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.insts.iter().all(|inst| inst.op == Op::Constant([0; 4]))
    }

    /// The hand-written function, if the value is a call of one.
    pub(crate) fn callee(&self, call: ValueId) -> Option<&Function> {
        let op = self.insts[call].op;
        self.functions.iter().map(AsRef::as_ref).find(|function| op == Op::Call(function.key))
    }

    pub(crate) fn shader(&self) -> Option<&Function> {
        self.functions.first().map(AsRef::as_ref).filter(|function| function.is_shader)
    }

    /// An estimate of the program's scalar instructions for each pixel. Shading under a few lights
    /// adds about 1,000.
    pub fn cost(&self) -> u32 {
        ir::cost::of_insts(&self.insts)
    }

    /// As [`cost`](Self::cost), with one round of each loop.
    pub(crate) fn code_cost(&self) -> u32 {
        ir::cost::of_code(&self.insts)
    }

    /// How many values the program computes or loads. The interpreter takes about one step for each
    /// computed value.
    pub fn operations(&self) -> usize {
        self.insts.len()
    }

    /// How many times it samples an image.
    pub fn samples(&self) -> usize {
        self.insts
            .iter()
            .filter(|inst| {
                matches!(inst.op, Op::Read | Op::Sample | Op::SampleGradient | Op::Fetch(_))
            })
            .count()
    }

    /// The program's hash.
    pub fn key(&self) -> ProgramKey {
        self.key
    }

    pub(crate) fn output(&self, field: Field) -> ValueId {
        self.outputs.of(field)
    }

    /// The length of each segment of an instance's data, then of the frame's, in chunks of four floats.
    #[doc(hidden)]
    pub fn chunks(&self) -> [u32; SEGMENTS + 1] {
        self.chunks
    }

    /// How many samplers the program reads. Several may turn out to be the same.
    #[doc(hidden)]
    pub fn sampler_slots(&self) -> u32 {
        self.sampler_slots
    }
}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl fmt::Display for ProgramKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ir::text::write(&self.insts, f)?;
        for field in self.outputs.fields().filter(|field| field.info().stage != Stage::Closure) {
            writeln!(f, "{field} = v{}", self.output(field).0)?;
        }
        for part in self.parts() {
            writeln!(f, "part, times v{}:", part.weight().0)?;
            for field in Field::of_parts().filter(|&field| !self.is_zero(part.output(field))) {
                writeln!(f, "  {} = v{}", field.info().name, part.output(field).0)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use matgraph_graph::GraphBuilder;

    #[test]
    fn programs_whose_keys_collide_stay_apart() {
        let [mut first, second] = [false, true].map(|is_swapped| {
            let g = GraphBuilder::new("difference");
            let (u, v) = (g.uv().x(), g.uv().y());
            g.surface().roughness(if is_swapped { v - u } else { u - v });
            super::Program::clone(crate::compile(&g.finish().unwrap().into()).unwrap().program())
        });
        assert_ne!(first.key, second.key);
        first.key = second.key;
        assert_eq!(HashSet::from([first, second]).len(), 2);
    }
}
