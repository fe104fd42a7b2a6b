//! The passes over the IR. Each is a function from code to code, in a file of its name.
//!
//! - No pass changes what the outputs that it keeps compute. Debug builds verify the IR after each.
//! - [`PASSES`] gives their order. A pass looks at the [`Goal`], and returns `None` if it has
//!   nothing to do.
//! - For a new material, `split` follows the passes. It makes the program, in the order that
//!   `canonical` gives.

pub(crate) mod canonical;
#[cfg(test)]
mod file_tests;
mod fix_slots;
mod halve_integers;
mod lone_vertices;
mod neighbours;
mod prune_loops;
mod settle_inputs;
pub(crate) mod split;

use matgraph_graph::Preset;
use rustc_hash::FxHashMap;

use crate::ir::{Code, Inst, Kind, Lanes, Location, Op, Rewritten, ValueId, verify};
use crate::program::surface::{Field, Stage};
use crate::program::{Outputs, Part};
use crate::{PassSource, Program, Shader};

/// What the code is being prepared for.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'g> {
    /// A material that has just been lowered, and is about to be split.
    Material,
    /// A program, for the rows of which this is known about some slots.
    Rows(&'g FxHashMap<Location, Known>),
    /// A program, for a host's pass. Without one, every feature has its first value.
    Pass(Option<&'g PassSource>),
    /// A program, for the evaluator that runs both stages at once.
    Cpu,
}

/// What a slot holds in every row of a material.
#[derive(Clone, Copy)]
pub(crate) enum Known {
    Constant(Lanes),
    /// The same value as another slot.
    Like(Location),
}

type Pass = fn(Code<'_>, Goal<'_>) -> Option<Rewritten>;

const PASSES: &[(&str, Pass)] = &[
    ("fix_slots", fix_slots::run),
    ("settle_inputs", settle_inputs::run),
    ("prune_loops", prune_loops::run),
    ("neighbours", neighbours::run),
    ("lone_vertices", lone_vertices::run),
    ("halve_integers", halve_integers::run),
];

/// Runs every pass. Returns `None` if none of them changed the code.
pub(crate) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    debug_assert_eq!(verify(code.insts), Ok(()), "before any pass");
    let mut latest: Option<Rewritten> = None;
    for (name, pass) in PASSES {
        if let Some(next) = pass(latest.as_ref().map_or(code, Rewritten::code), goal) {
            debug_assert_eq!(verify(next.ir.insts()), Ok(()), "after `{name}`");
            latest = Some(next);
        }
    }
    latest
}

/// Marks one of up to four copies of an operation. The copies of a loop must not be shared as one
/// value, since their bodies may differ.
fn apart(mut inst: Inst, copy: usize) -> Inst {
    if let Op::Loop { ordinal: number, .. } | Op::Carried(number) = &mut inst.op {
        *number = 4 * *number + copy as u32;
    }
    inst
}

impl Program {
    /// The program with the pass's features folded in, and without the code that the pass does not
    /// call. Programs that differ only in that code come out equal. Slots stay where they are, so
    /// that an instance has one row for all passes.
    #[doc(hidden)]
    pub fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Program {
        let calls = pass.calls;
        let has_coverage = calls.coverage && (calls.surface || !is_opaque);
        let is_kept = |field: Field| match field.info().stage {
            Stage::Surface => calls.surface || has_coverage && field == Field::Opacity,
            Stage::Closure => false,
            Stage::Coverage => has_coverage,
            Stage::Vertex => calls.vertex,
            Stage::Depth => calls.depth,
        };
        self.cut_down(Goal::Pass(Some(pass)), calls.closure, is_kept)
    }

    /// The program of the flat surface, with every feature at its first value.
    pub(crate) fn without_pass(&self) -> Program {
        self.cut_down(Goal::Pass(None), false, |_| true)
    }

    pub(crate) fn for_cpu(&self) -> Program {
        self.cut_down(Goal::Cpu, false, |_| true)
    }

    /// A superset's program, for the rows of one material.
    pub(crate) fn with_known(&self, known: &FxHashMap<Location, Known>) -> Program {
        let fixed = run(self.code(), Goal::Rows(known)).expect("`fix_slots` rewrites");
        // A superset bounds what each branch adds, and that still holds once the branches are gone.
        let is_bounded = self.outputs.fields().all(|field| {
            let op = self.insts[self.output(field)].op;
            field.is_direction() || matches!(op, Op::When | Op::Slot(_) | Op::Constant(_))
        });
        let program = self.with_code(fixed.ir.insts(), &self.outputs.replaced(fixed.outputs));
        let reads_images = program.sampler_slots() > 0;
        program.bounded_if(is_bounded && reads_images)
    }

    /// Removes the code of the fields that are not kept, which become zero.
    fn cut_down(
        &self,
        goal: Goal<'_>,
        has_parts: bool,
        is_kept: impl Fn(Field) -> bool,
    ) -> Program {
        // An optional field that is already zero is dropped too. Its old zero would keep a position
        // in the list that differs between programs.
        let is_dropped = |field: Field| !is_kept(field) || field.is_optional() && !self.sets(field);
        // Without the host's fields, the cuts of a depth pass are equal for all schemas.
        let host_fields = if is_kept(Field::Host(0)) { self.outputs.host_fields() } else { 0 };
        let count = Field::COUNT + usize::from(host_fields);
        let rest = if has_parts || self.shader().is_some() { self.outputs.rest() } else { &[] };
        let mut insts = self.insts.clone();
        let mut outputs = [&self.outputs[..count], rest].concat();
        let zeros = [1, 3].map(|width| {
            insts.push(Inst::new(Op::Constant([0; 4]), Kind::Float.of(width), &[]));
            ValueId(insts.len() as u32 - 1)
        });
        for &field in Field::ALL.iter().filter(|&&field| is_dropped(field)) {
            outputs[field.index()] = zeros[field.info().width / 3];
        }
        let code = Code { insts: &insts, leaves: &[], outputs: &outputs };
        let Rewritten { ir, mut outputs } = run(code, goal).expect("`settle_inputs` rewrites");
        // A part of another shading path, or of another extra pass, now has no weight.
        if Part::among(&outputs[count..]).len() > 0 {
            let parts = Part::among(&outputs[count..])
                .filter(|part| ir.uniform_constant(part.weight()) != Some(0.0));
            let parts: Vec<_> = parts.flat_map(|part| part.outputs().to_vec()).collect();
            outputs.splice(count.., parts);
        }
        self.with_code(ir.insts(), &Outputs::new(outputs, host_fields))
    }
}

impl Shader {
    /// Cuts each case down for a pass. If all cases then come out equal, the shader has no switch.
    pub(crate) fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Shader {
        self.map(|case| case.for_pass(pass, is_opaque))
    }

    /// What a pass needs of the shader, for materials that it draws in this preset. Shaders that
    /// differ only in what the pass does not call give equal cuts, and so can share pipelines.
    pub fn cut(&self, pass: &PassSource, preset: Preset) -> Shader {
        self.for_pass(pass, preset == Preset::Opaque)
    }
}
