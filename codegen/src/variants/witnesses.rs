//! Finds combinations of switches that together reach all the code that the switches can pick.

use std::collections::BTreeSet;

use matgraph_graph::{Graph, ParameterKind, Script};

use super::branches;
use super::diagram::{Combination, Diagram, Outcome};
use crate::ir::math::scalar;
use crate::ir::{ByValue, Inst, Lanes, Op, Rate, ValueId, live};
use crate::lower::{Decision, LoweredGraph, Tested};

/// The most combinations that are compiled for one node.
const MOST_OUTCOMES: usize = 1024;
/// In a script with more blocks than this, pairs of blocks are not tried.
const MOST_PAIRED: usize = 32;

#[derive(Default)]
pub(super) struct Witnesses {
    pub(super) combinations: BTreeSet<Combination>,
    /// Whether some outcomes are missing from the combinations.
    pub(super) is_partial: bool,
    diagram: Diagram,
}

impl Witnesses {
    /// `are_branches_valid` says that the program, with its switches open, is valid WGSL.
    pub(super) fn of(graph: &Graph, lowered: &LoweredGraph, are_branches_valid: bool) -> Witnesses {
        let mut this = Witnesses::default();
        let is_open = |decision: &&Decision| match decision {
            Decision::Script { script, .. } => {
                !are_branches_valid || crate::script::with_branches(script).is_none()
            }
            Decision::Ports(_) => true,
        };
        let decisions: Vec<&Decision> = lowered.decisions.iter().filter(is_open).collect();
        let values = this.values(graph, lowered, &decisions);
        let is_needed = if has_script(&decisions) {
            this.requirements(lowered, &values)
        } else {
            ByValue::default()
        };
        for decision in decisions {
            match decision {
                Decision::Ports(ports) => {
                    this.is_partial |=
                        !this.add(&ports.iter().map(|&id| values[id]).collect::<Vec<_>>())
                }
                Decision::Script { script, call, definitions } => {
                    this.add_script(script, definitions, &values, is_needed[*call])
                }
            }
        }
        this.is_partial |= this.diagram.has_given_up();
        this
    }

    /// Adds a combination for each outcome of the functions. Returns `false` if there are too many.
    fn add(&mut self, functions: &[Outcome]) -> bool {
        self.diagram
            .outcomes(functions, MOST_OUTCOMES)
            .map(|found| self.combinations.extend(found))
            .is_some()
    }

    /// Adds the combinations that reach a script's blocks. `values` has an entry for each value of
    /// the IR.
    fn add_script(
        &mut self,
        script: &Script,
        tested: &[Tested],
        values: &ByValue<Outcome>,
        is_called: Outcome,
    ) {
        let as_defined = |tested: &Tested| {
            let value = values[tested.value];
            self.diagram.map(&[value], |x| Some(scalar(tested.as_defined(x[0]?[0]))))
        };
        let numbers: Vec<Outcome> = tested.iter().map(as_defined).collect();
        let definitions: Vec<_> = tested.iter().map(|tested| tested.definition.clone()).collect();
        let mut blocks =
            branches::blocks(script, (&definitions, &numbers), is_called, &mut self.diagram);
        blocks.push(is_called);
        self.add_blocks(&blocks);
    }

    fn add_blocks(&mut self, blocks: &[Outcome]) {
        if !self.add(blocks) {
            self.is_partial = true;
            for (at, &block) in blocks.iter().enumerate() {
                let others =
                    if blocks.len() <= MOST_PAIRED { &blocks[at..] } else { &blocks[at..=at] };
                for &other in others.iter() {
                    _ = self.add(&[block, other]);
                }
            }
        }
    }

    /// Each value of the IR that a decision depends on, as a function of the switches.
    fn values(
        &mut self,
        graph: &Graph,
        LoweredGraph { ir, .. }: &LoweredGraph,
        decisions: &[&Decision],
    ) -> ByValue<Outcome> {
        let mut roots = Vec::new();
        for decision in decisions {
            match decision {
                Decision::Ports(ports) => roots.extend(ports),
                Decision::Script { definitions, .. } => {
                    roots.extend(definitions.iter().map(|tested| tested.value))
                }
            }
        }
        if has_script(decisions) {
            let selections = ir.insts().iter().filter(|inst| is_selection(inst));
            roots.extend(selections.flat_map(|inst| &inst.operands()[..2]));
        }
        let mut values: ByValue<Outcome> = ByValue::default();
        for ((id, inst), is_needed) in
            (0..).map(ValueId).zip(ir.insts()).zip(live(ir.insts(), roots))
        {
            let operands: Vec<Outcome> = inst.operands().iter().map(|&id| values[id]).collect();
            values.push(match inst.op {
                _ if !is_needed => self.diagram.leaf(None),
                Op::Parameter { index, .. }
                    if let parameter = &graph.parameters()[index as usize]
                        && parameter.kind == ParameterKind::Switch =>
                {
                    self.diagram.switch(
                        index as usize,
                        if parameter.choices.is_empty() { 2 } else { parameter.choices.len() },
                    )
                }
                _ if operands.is_empty() || ir.rate(id) < Rate::Instance => {
                    self.diagram.leaf(ir.peek(id).map(|_| ir.bits(id)))
                }
                _ => self.diagram.map(&operands, |x| match picked(inst, x) {
                    Some(side) => x[side],
                    None if x.contains(&None) => None,
                    None => inst.evaluate(ir.insts(), |id| {
                        inst.operands()
                            .iter()
                            .zip(x)
                            .find(|entry| *entry.0 == id)
                            .and_then(|entry| *entry.1)
                            .unwrap_or_default()
                    }),
                }),
            });
        }
        values
    }

    /// For each value of the IR, a function that is 1 for the variants that keep it.
    fn requirements(
        &mut self,
        LoweredGraph { ir, outputs, .. }: &LoweredGraph,
        values: &ByValue<Outcome>,
    ) -> ByValue<Outcome> {
        let mut requirements = ByValue::filled(ir.insts(), self.diagram.number(0.0));
        for id in outputs.iter() {
            requirements[*id] = self.diagram.number(1.0);
        }
        for (user, inst) in crate::ir::values(ir.insts()).rev() {
            for (at, operand) in
                inst.operands().iter().enumerate().filter(|entry| ir.rate(*entry.1) == Rate::Pixel)
            {
                let tested = inst
                    .operands()
                    .iter()
                    .take(2)
                    .filter(|_| is_selection(inst))
                    .map(|&id| values[id]);
                let operands: Vec<Outcome> = [requirements[*operand], requirements[user]]
                    .into_iter()
                    .chain(tested)
                    .collect();
                requirements[*operand] = self.diagram.map(&operands, |x| {
                    if x[0]?[0] == 0.0 && picked(inst, &x[2..]).is_none_or(|side| side == at) {
                        x[1]
                    } else {
                        x[0]
                    }
                });
            }
        }
        requirements
    }
}

fn has_script(decisions: &[&Decision]) -> bool {
    decisions.iter().any(|decision| matches!(decision, Decision::Script { .. }))
}

fn is_selection(inst: &Inst) -> bool {
    matches!(inst.op, Op::Math(math) if math.is_selection())
}

/// The operand that a selection gives, if its first two settle that for every lane.
fn picked(inst: &Inst, operands: &[Option<Lanes>]) -> Option<usize> {
    let Op::Math(math) = inst.op else { return None };
    let sides = is_selection(inst).then(|| {
        Some(math.evaluate(&[operands[0]?, operands[1]?, [2.0; 4], [3.0; 4]], inst.width()))
    })??;
    sides[..inst.width()].iter().all(|&side| side == sides[0]).then_some(sides[0] as usize)
}
