//! Cuts a program down to what one pass or one material needs. Its slots stay where they are, so
//! that an instance has one row for all passes.

use matgraph_graph::Preset;
use rustc_hash::FxHashMap;

use crate::ir::{Inst, Ir, Lanes, Location, Math, Op, ValueId, Varying, live, regions};
use crate::program::Part;
use crate::program::layout::FIELDS;
use crate::program::surface::{Field, Stage};
use crate::{PassSource, Program, Shader};

/// One of up to four copies of an operation. Those of a loop must not be taken for the same value,
/// since their bodies may differ.
fn apart(inst: &Inst, copy: usize) -> Inst {
    let mut inst = *inst;
    if let Op::Loop { ordinal: number, .. } | Op::Carried(number) = &mut inst.op {
        *number = 4 * *number + copy as u32;
    }
    inst
}

impl Program {
    /// The program with the pass's features folded in, and without what the pass does not call.
    /// Programs that differ only in what is gone come out equal.
    #[doc(hidden)]
    pub fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Program {
        let calls = pass.calls;
        let has_coverage = calls.coverage && (calls.surface || !is_opaque);
        let cut = self.cut_down(Some(pass), |field| match field.info().stage {
            Stage::Surface => calls.surface || has_coverage && field == Field::Opacity,
            Stage::Closure => false,
            Stage::Coverage => has_coverage,
            Stage::Vertex => calls.vertex,
            Stage::Depth => calls.depth,
        });
        if calls.gradients { cut.with_neighbours(pass) } else { cut }
    }

    /// The program of the flat surface, with every feature at its first value.
    pub(crate) fn without_pass(&self) -> Program {
        self.cut_down(None, |_| true)
    }

    fn cut_down(&self, pass: Option<&PassSource>, is_kept: impl Fn(Field) -> bool) -> Program {
        // A zero that is copied would keep its place in the list, which differs between programs.
        let is_set = |field: Field| !field.is_optional() || self.sets(field);
        let keeps_all = self.shader().is_some() || pass.is_some_and(|pass| pass.calls.closure);
        let kept = &self.outputs[..if keeps_all { self.outputs.len() } else { Field::COUNT }];
        let is_wanted = |index: usize| {
            Field::ALL.get(index).is_none_or(|&field| is_kept(field) && is_set(field))
        };
        let wanted = kept.iter().enumerate().filter(|entry| is_wanted(entry.0));
        let is_live = live(&self.insts, wanted.map(|entry| *entry.1));
        let mut ir = Ir::with_capacity(self.insts.len());
        let mut ids = vec![ValueId::default(); self.insts.len()];
        for (index, inst) in self.insts.iter().enumerate().filter(|entry| is_live[entry.0]) {
            ids[index] = match inst.op {
                Op::Varying(input) if let Some(number) = PassSource::settles(pass, input) => {
                    ir.constant([number.into(); 4], inst.width())
                }
                _ => ir.copy(inst, &ids),
            };
        }
        let output = |(index, id): (usize, &ValueId)| match is_wanted(index) {
            true => ids[id.index()],
            false => ir.constant([0.0; 4], Field::ALL[index].info().width),
        };
        let mut outputs: Vec<ValueId> = kept.iter().enumerate().map(output).collect();
        // A part of another shading path, or of another extra pass, now has no weight.
        if Part::among(&outputs).len() > 0 {
            let parts = Part::among(&outputs)
                .filter(|part| ir.uniform_constant(part.weight()) != Some(0.0));
            let parts: Vec<ValueId> = parts.flat_map(|part| part.outputs().to_vec()).collect();
            outputs.splice(Field::COUNT.., parts);
        }
        self.with_code(ir.insts(), &outputs)
    }

    /// The program that takes no derivatives of its own. It works out what it would differentiate at
    /// the two points beside its own too.
    fn with_neighbours(&self, pass: &PassSource) -> Program {
        const POINTS: usize = 3;
        let mut ir = Ir::with_capacity(self.insts.len());
        // The values here, to the right and below. The last are the vertex stage's, which stay as they are.
        let mut ids: [Vec<ValueId>; POINTS + 1] = Default::default();
        let scopes = regions::scopes(&self.insts);
        let differentiates = regions::differentiating_loops(&self.insts, &scopes);
        for (inst, scope) in self.insts.iter().zip(scopes) {
            // A loop that takes derivatives carries the values of all three points.
            let is_shared = scope.is_some_and(|head| differentiates[head.index()]);
            let change = |ir: &mut Ir, at: usize, point: usize| {
                let operand = inst.operands()[at].index();
                ir.math(Math::Subtract, &[ids[point][operand], ids[0][operand]])
            };
            let mut copies: [ValueId; POINTS + 1] = std::array::from_fn(|point| match inst.op {
                Op::Loop { .. } if is_shared && point < POINTS => ir.copy(&apart(inst, 0), &ids[0]),
                Op::Loop { .. } | Op::Carried(_) => ir.copy(&apart(inst, point), &ids[point]),
                _ if point == POINTS => ir.copy(inst, &ids[point]),
                Op::Varying(input) if point > 0 && input.is_interpolated() => {
                    ir.add(Op::Neighbour { input, is_below: point == 2 }, inst.width(), &[])
                }
                Op::DerivativeX => change(&mut ir, 0, 1),
                Op::DerivativeY => change(&mut ir, 0, 2),
                Op::Sample => {
                    let [source, uv] = [0, 1].map(|at| ids[point][inst.operands()[at].index()]);
                    let [right, down] = [1, 2].map(|point| {
                        let gradient = change(&mut ir, 1, point);
                        if !pass.calls.mip_bias {
                            return gradient;
                        }
                        let scale = ir.varying(Varying::MipScale);
                        ir.math(Math::Multiply, &[gradient, scale])
                    });
                    ir.add(Op::SampleGradient, 4, &[source, uv, right, down])
                }
                _ => ir.copy(inst, &ids[point]),
            });
            if is_shared && inst.op == Op::Yield {
                let end = ids[1..POINTS].iter().fold(copies[0], |previous, own| {
                    let [carried, next] = [1, 2].map(|at| own[inst.operands()[at].index()]);
                    ir.add(Op::Yield, 1, &[previous, carried, next])
                });
                copies[..POINTS].fill(end);
            }
            for (ids, copy) in ids.iter_mut().zip(copies) {
                ids.push(copy);
            }
        }
        self.with_stages(&ir, [&ids[POINTS], &ids[0]])
    }

    /// The program whose vertices have no derivatives, for an evaluator that runs both stages at once.
    pub(crate) fn with_lone_vertices(&self) -> Program {
        let mut ir = Ir::default();
        let mut vertex = Vec::new();
        let mut pixel = Vec::new();
        for inst in &self.insts {
            pixel.push(ir.copy(&apart(inst, 0), &pixel));
            vertex.push(match matches!(inst.op, Op::DerivativeX | Op::DerivativeY) {
                true => ir.constant([0.0; 4], inst.width()),
                false => ir.copy(&apart(inst, 1), &vertex),
            });
        }
        self.with_stages(&ir, [&vertex, &pixel])
    }

    /// The program with other code. Each stage has a list of what this one's values are there.
    fn with_stages(&self, ir: &Ir, [vertex, pixel]: [&[ValueId]; 2]) -> Program {
        let output = |(index, id): (usize, &ValueId)| {
            if Field::is_vertex_output(index) { vertex[id.index()] } else { pixel[id.index()] }
        };
        self.with_code(ir.insts(), &self.outputs.iter().enumerate().map(output).collect::<Vec<_>>())
    }

    /// The program for rows that have these numbers in some slots.
    pub(crate) fn with_constants(&self, constants: &FxHashMap<Location, Lanes>) -> Program {
        let mut ir = Ir::with_capacity(self.insts.len());
        let mut ids = Vec::with_capacity(self.insts.len());
        for inst in &self.insts {
            ids.push(match inst.op {
                Op::Slot(at) if let Some(&lanes) = constants.get(&at) => {
                    ir.constant(lanes, inst.width())
                }
                _ => ir.copy(inst, &ids),
            });
        }
        self.with_code(
            ir.insts(),
            &self.outputs.iter().map(|id| ids[id.index()]).collect::<Vec<_>>(),
        )
    }

    /// The program that reads each field from its own slot.
    pub(crate) fn of_slots() -> Program {
        Program::of_fields(|ir, field| {
            FIELDS.locations[field as usize].map(|at| ir.add(Op::Slot(at), field.info().width, &[]))
        })
    }

    /// This program's slots, with defaults in place of all that it computes.
    pub(crate) fn without_pixel_work(&self) -> Program {
        Program::of_fields(|ir, field| match (field, self.insts[self.output(field).index()]) {
            (Field::Normal | Field::CoatNormal, _) => {
                let [normal, facing] =
                    [Varying::Normal, Varying::Facing].map(|input| ir.varying(input));
                let unit = ir.math(Math::Normalize, &[normal]);
                Some(ir.math(Math::Multiply, &[unit, facing]))
            }
            (Field::Tangent | Field::CoatTangent, _) => {
                Some(ir.varying(Varying::Tangent)).map(|tangent| ir.fit(tangent, 3))
            }
            (field, _) if field.is_optional() => None,
            (_, inst) => matches!(inst.op, Op::Slot(_)).then(|| ir.copy(&inst, &[])),
        })
    }

    /// A field for which `value` gives `None` has its default.
    fn of_fields(value: impl Fn(&mut Ir, Field) -> Option<ValueId>) -> Program {
        let mut ir = Ir::default();
        let outputs = Field::ALL
            .iter()
            .map(|&field| {
                value(&mut ir, field)
                    .unwrap_or_else(|| ir.constant(field.info().default, field.info().width))
            })
            .collect();
        Program::new(ir.insts().to_vec(), outputs, Default::default(), 0, Vec::new())
    }
}

impl Shader {
    /// What a pass needs of it. Where that is the same for all cases, there is no switch.
    pub(crate) fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Shader {
        self.map(|case| case.for_pass(pass, is_opaque))
    }

    /// What a pass needs of the shader, for materials that it draws in this preset. Shaders that
    /// differ only in what the pass does not call give equal cuts, and so can share pipelines.
    pub fn cut(&self, pass: &PassSource, preset: Preset) -> Shader {
        self.for_pass(pass, preset == Preset::Opaque)
    }
}
