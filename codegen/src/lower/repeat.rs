//! Unrolls loops, so that every evaluator runs them as it runs any other code.

use matgraph_graph::{Checked, Code, Diagnostic, Graph, Input, Terminal, limits};

use super::formula::Values;
use super::lowered::Lowered;
use super::{Frame, Lowering, Switches, reachable};
use crate::ir::{Op, Rate, ValueId};

impl<'g> Lowering<'g> {
    /// The outputs of a subgraph that is a loop. Those that it does not carry are worked out from
    /// what it carries at its end.
    pub(super) fn repeat(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        arguments: Vec<Lowered>,
    ) -> Result<Values, Diagnostic> {
        let is_outermost = self.shared.is_none();
        self.shared.get_or_insert_default();
        let mut inputs: Vec<Option<Lowered>> = arguments.into_iter().map(Some).collect();
        let rounds = self.rounds(graph, checked, &inputs)?;

        let carried = graph.carried().collect::<Vec<_>>();
        let condition = graph.terminal(Terminal::While);
        let (body, _) =
            reachable(graph, checked, carried.iter().map(|entry| &entry.1.input).chain(condition));
        let mut is_running = self.ir.number(1.0);
        for _ in 0..rounds {
            let frame = self.graph(graph, checked, &body, inputs.clone())?;
            let steps = carried.iter().map(|&(id, link)| {
                let last = self.input(&frame, &id.into()).number();
                let next = self.input(&frame, &link.input).number();
                [self.ir.fit(next, self.ir.width(last)), last]
            });
            let steps: Vec<[ValueId; 2]> = steps.collect();
            if let Some(condition) = condition {
                let holds = self.input(&frame, condition).number();
                is_running = self.times(is_running, holds);
            }
            for (entry, value) in carried.iter().zip(self.step_if(is_running, &steps)) {
                inputs[entry.0.index()] = Some(value.into());
            }
        }

        let result = |(name, input): (&str, &Input)| match carried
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

    fn rounds(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        inputs: &[Option<Lowered>],
    ) -> Result<usize, Diagnostic> {
        let count = graph.terminal(Terminal::Repeat).expect("the subgraph is a loop");
        let frame = self.part(graph, checked, std::slice::from_ref(count), inputs.to_vec())?;
        let count = self.input(&frame, count).number();
        if self.switches == Switches::Open {
            self.decide(vec![count]);
        }
        let count = self.freeze("repeat", count);
        let count = self.ir.uniform_constant(count).unwrap_or_default();
        if !(0.0..=limits::ROUNDS as f32).contains(&count) {
            let help = format!("use a count from 0 to {}", limits::ROUNDS);
            self.fail(Code::Limit, format!("the loop has {count} rounds"), &help);
            return Ok(0);
        }
        Ok(count as usize)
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
                Some(*end).filter(|&end| end <= 4)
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
