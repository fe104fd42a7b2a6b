//! Lowers a repeating subgraph to a loop in the IR, or else unrolls it.
//!
//! A loop is unrolled if the preshader can then compute all of it. It is also unrolled if its
//! rounds must pick code, as when its counter picks a channel or an image. The count of an unrolled
//! loop picks a variant.

use matgraph_graph::{
    Checked, Code, Diagnostic, Graph, Input, NodeId, ParameterId, Terminal, limits,
};

use super::formula::Values;
use super::lowered::Lowered;
use super::{Frame, Lowering, MOST_VALUES, Switches, reachable};
use crate::ir::{Math, Op, Rate, ValueId, loop_op};

/// A loop inside this many others is unrolled.
const MOST_NESTED: usize = 8;

/// The loops of the material that is being lowered.
#[derive(Default)]
pub(super) struct Loops {
    /// The heads of the loops around the present node, from the outermost.
    pub(super) open: Vec<ValueId>,
    /// The loops that had to be unrolled, so that each is tried as a real loop only once.
    unrolled: Vec<*const Graph>,
    unrolls_all: bool,
    /// How many values the loops' further rounds would add. They count towards the limit of size.
    pub(super) repeated_values: usize,
    pub(super) has_any: bool,
}

/// A subgraph that repeats.
struct Body<'g, 'c> {
    graph: &'g Graph,
    checked: &'c Checked,
    /// Each parameter that a round replaces, with the input that gives its next value.
    carried: Vec<(ParameterId, &'g Input)>,
    nodes: Vec<NodeId>,
}

/// What one round makes.
pub(super) struct Round {
    /// The next and the last value of each carried parameter.
    pub(super) steps: Vec<[ValueId; 2]>,
    /// Whether the round runs.
    pub(super) holds: ValueId,
}

/// A summary of the values that change between a loop's rounds.
struct Needs {
    values: usize,
    has_derivatives: bool,
    /// The rate that the loop's results would have if it were unrolled.
    rate: Rate,
}

impl Loops {
    /// The state for lowering a material with every loop unrolled.
    pub(super) fn unrolled() -> Loops {
        Loops { unrolls_all: true, ..Loops::default() }
    }
}

impl Body<'_, '_> {
    fn carry(&self, inputs: &mut [Option<Lowered>], values: Vec<ValueId>) {
        for ((id, _), value) in self.carried.iter().zip(values) {
            inputs[id.index()] = Some(value.into());
        }
    }
}

impl<'g> Lowering<'g> {
    /// Lowers a subgraph that is a loop, and returns its outputs. An output that the loop does not
    /// carry is computed from the carried values at the end.
    pub(super) fn repeat(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        arguments: Vec<Lowered>,
    ) -> Result<Values, Diagnostic> {
        let is_outermost = self.shared.is_none();
        self.shared.get_or_insert_default();
        let mut inputs: Vec<Option<Lowered>> = arguments.into_iter().map(Some).collect();
        let count = graph.terminal(Terminal::Repeat).expect("the subgraph is a loop");
        let frame = self.part(graph, checked, std::slice::from_ref(count), inputs.clone())?;
        let count = self.input(&frame, count).number();
        let count = self.ir.float(count);

        let carried: Vec<_> = graph.carried().map(|(id, link)| (id, &link.input)).collect();
        let roots = carried.iter().map(|entry| entry.1).chain(graph.terminal(Terminal::While));
        let body = Body { graph, checked, nodes: reachable(graph, checked, roots).0, carried };
        match self.looped(&body, &inputs, count)? {
            Some(ends) => body.carry(&mut inputs, ends),
            None => self.unroll(&body, &mut inputs, count)?,
        }

        let result = |(name, input): (&str, &Input)| match body
            .carried
            .iter()
            .find(|entry| graph.parameters()[entry.0.index()].name == name)
        {
            Some(entry) => Input::from(entry.0),
            None => input.clone(),
        };
        let results: Vec<Input> = graph.outputs().map(result).collect();
        let frame = self.part(graph, checked, &results, inputs)?;
        let results = results.iter().map(|input| self.input(&frame, input)).collect();
        self.shared.take_if(|_| is_outermost);
        Ok(results)
    }

    fn part(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        roots: &[Input],
        inputs: Vec<Option<Lowered>>,
    ) -> Result<Frame<'g>, Diagnostic> {
        self.graph(graph, checked, &reachable(graph, checked, roots.iter()).0, inputs)
    }

    fn round(
        &mut self,
        body: &Body<'g, '_>,
        inputs: Vec<Option<Lowered>>,
    ) -> Result<Round, Diagnostic> {
        let frame = self.graph(body.graph, body.checked, &body.nodes, inputs)?;
        let steps = body.carried.iter().map(|&(id, next)| {
            let last = self.input(&frame, &id.into()).number();
            let next = self.input(&frame, next).number();
            let next = self.ir.convert(next, self.ir.ty(last).kind);
            [self.ir.fit(next, self.ir.width(last)), last]
        });
        let steps = steps.collect();
        let holds = match body.graph.terminal(Terminal::While) {
            Some(condition) => self.input(&frame, condition).number(),
            None => self.ir.number(1.0),
        };
        Ok(Round { steps, holds })
    }

    /// Lowers a loop to one in the IR, and returns the carried values at its end. Returns `None` if
    /// the loop must be unrolled.
    fn looped(
        &mut self,
        body: &Body<'g, '_>,
        inputs: &[Option<Lowered>],
        count: ValueId,
    ) -> Result<Option<Vec<ValueId>>, Diagnostic> {
        let is_refused = self.loops.unrolls_all
            || self.loops.open.len() >= MOST_NESTED
            || self.loops.unrolled.contains(&std::ptr::from_ref(body.graph))
            || body.carried.is_empty();
        let head = if is_refused { None } else { self.head(count) };
        let Some((head, most_rounds)) = head else { return Ok(None) };
        let mut inputs = inputs.to_vec();
        let firsts = (0..).zip(&body.carried).map(|(position, (id, _))| {
            let first = inputs[id.index()].as_ref().expect("a use gives every input").number();
            self.ir.add(Op::Carried(position), self.ir.width(first), &[head, first])
        });
        let firsts: Vec<ValueId> = firsts.collect();
        body.carry(&mut inputs, firsts);

        let (faults, decisions) = (std::mem::take(&mut self.faults), self.decisions.len());
        let repeated_before = self.loops.repeated_values;
        self.loops.open.push(head);
        let round = self.round(body, inputs)?;
        self.loops.open.pop();
        let own_faults = std::mem::replace(&mut self.faults, faults);

        let needs = self.needs(head, &round);
        let values = needs.values + self.loops.repeated_values - repeated_before;
        let repeated = repeated_before + values * most_rounds;
        let varies = self.ir.rate(count) == Rate::Pixel;
        let cannot_loop = own_faults.has_errors()
            || self.ir.insts().len() + repeated > MOST_VALUES
            || needs.has_derivatives && varies;
        if cannot_loop || needs.rate < Rate::Pixel && self.ir.peek(count).is_some() {
            if cannot_loop {
                self.loops.unrolled.push(std::ptr::from_ref(body.graph));
            }
            self.loops.repeated_values = repeated_before;
            self.decisions.truncate(decisions);
            return Ok(None);
        }
        self.faults.extend(own_faults);
        (self.loops.repeated_values, self.loops.has_any) = (repeated, true);
        Ok(Some(self.close(head, round, needs.has_derivatives)))
    }

    /// The head of a loop and its most rounds. `None` for a count that is out of range.
    fn head(&mut self, count: ValueId) -> Option<(ValueId, usize)> {
        let limit = limits::ROUNDS as f32;
        let present = self.ir.peek(count).map_or(limit, |lanes| lanes[0]);
        if !(0.0..=limit).contains(&present) {
            return None;
        }
        // A count that is written in the graph reaches code, so that a driver can unroll a short loop.
        let count =
            if self.ir.rate(count) <= Rate::Literal { self.ir.number(present) } else { count };
        Some(self.loop_head(count, limit as u16))
    }

    /// The head of a loop that ends after `most_rounds` at the latest, and the most that it can run.
    pub(super) fn loop_head(&mut self, count: ValueId, most_rounds: u16) -> (ValueId, usize) {
        let whole = self.ir.math(Math::Floor, &[count]);
        let [zero, most] = [0.0, most_rounds.into()].map(|x| self.ir.number(x));
        let count = self.ir.math(Math::Clamp, &[whole, zero, most]);
        let most_rounds = self.ir.uniform_constant(count).map_or(most_rounds, |count| count as u16);
        let operands: Vec<ValueId> =
            [count].into_iter().chain(self.loops.open.last().copied()).collect();
        let op = Op::Loop { ordinal: self.ir.insts().len() as u32, most_rounds };
        (self.ir.add(op, 1, &operands), most_rounds.into())
    }

    fn needs(&self, head: ValueId, round: &Round) -> Needs {
        let own = &self.ir.insts()[head.index()..];
        let place = |id: &ValueId| id.index().checked_sub(head.index());
        let mut changes = vec![true];
        for inst in &own[1..] {
            changes.push(inst.operands().iter().filter_map(place).any(|at| changes[at]));
        }
        let mut needs = Needs { values: 0, has_derivatives: false, rate: Rate::Constant };
        let mut pending: Vec<ValueId> =
            round.steps.iter().flatten().copied().chain([round.holds]).collect();
        let mut is_seen = vec![false; own.len()];
        is_seen[0] = true;
        while let Some(id) = pending.pop() {
            let Some(at) = place(&id).filter(|&at| changes[at]) else {
                needs.rate = needs.rate.join(self.ir.rate(id));
                continue;
            };
            if !std::mem::replace(&mut is_seen[at], true) {
                needs.values += 1;
                needs.has_derivatives |= own[at].op.takes_derivative();
                if !matches!(own[at].op, loop_op!()) {
                    needs.rate = needs.rate.join(own[at].op.least_rate());
                }
                pending.extend(own[at].operands());
            }
        }
        needs
    }

    /// Ends a loop, and gives its results.
    pub(super) fn close(
        &mut self,
        head: ValueId,
        round: Round,
        has_derivatives: bool,
    ) -> Vec<ValueId> {
        let (Round { mut steps, mut holds }, one) = (round, self.ir.number(1.0));
        let count = steps.len();
        // Derivatives need the whole quad in every round, so a pixel that is done keeps looping,
        // and only its values stop changing.
        if has_derivatives && holds != one {
            let was_running = self.ir.add(Op::Carried(count as u32), 1, &[head, one]);
            let is_running = self.times(was_running, holds);
            for [next, last] in &mut steps {
                *next = self.ir.select(is_running, *next, *last);
            }
            steps.push([is_running, was_running]);
            holds = one;
        }
        let test = self.ir.add(Op::While, 1, &[head, holds]);
        let end = steps.iter().fold(test, |previous, &[next, last]| {
            self.ir.add(Op::Yield, 1, &[previous, last, next])
        });
        let result =
            |&[_, last]: &[ValueId; 2]| self.ir.add(Op::Result, self.ir.width(last), &[end, last]);
        steps[..count].iter().map(result).collect()
    }

    fn unroll(
        &mut self,
        body: &Body<'g, '_>,
        inputs: &mut [Option<Lowered>],
        count: ValueId,
    ) -> Result<(), Diagnostic> {
        let mut is_running = self.ir.number(1.0);
        for _ in 0..self.fixed_rounds(count) {
            let Round { steps, holds } = self.round(body, inputs.to_vec())?;
            is_running = self.times(is_running, holds);
            body.carry(inputs, self.step_if(is_running, &steps));
        }
        Ok(())
    }

    fn fixed_rounds(&mut self, count: ValueId) -> usize {
        if self.switches == Switches::Open {
            self.decide(vec![count]);
        }
        let count = self.freeze("repeat", count);
        let count = self.ir.uniform_constant(count).unwrap_or_default();
        if !(0.0..=limits::ROUNDS as f32).contains(&count) {
            let help = format!("use a count from 0 to {}", limits::ROUNDS);
            self.fail(Code::Limit, format!("the loop has {count} rounds"), &help);
            return 0;
        }
        count as usize
    }

    /// The first of each pair where the flag is set, and else the second. Up to four lanes share a
    /// branch, so that a shader can skip the work that they have in common.
    fn step_if(&mut self, flag: ValueId, steps: &[[ValueId; 2]]) -> Vec<ValueId> {
        if self.ir.rate(flag) < Rate::Pixel {
            return steps.iter().map(|&[next, last]| self.ir.select(flag, next, last)).collect();
        }
        let (mut results, mut rest) = (Vec::new(), steps);
        while !rest.is_empty() {
            let ends = rest.iter().scan(0, |end, step| {
                *end += self.ir.width(step[0]) as u8;
                let is_alike = self.ir.ty(step[0]).kind == self.ir.ty(rest[0][0]).kind;
                Some(*end).filter(|&end| end <= 4 && is_alike)
            });
            let ends: Vec<u8> = ends.collect();
            let together = rest.split_off(..ends.len()).expect("each end is that of a step");
            let [next, last] = [0, 1].map(|side| {
                self.ir.concat(&together.iter().map(|step| step[side]).collect::<Vec<_>>())
            });
            let joined = self.ir.add(Op::When, self.ir.width(next), &[flag, next, last]);
            for (start, &end) in std::iter::once(0).chain(ends.iter().copied()).zip(&ends) {
                results.push(self.ir.swizzle(joined, &Vec::from_iter(start..end)));
            }
        }
        results
    }
}
