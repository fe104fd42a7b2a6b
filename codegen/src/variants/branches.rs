//! What the `#if`s of hand-written code make of the switches.

use matgraph_graph::Script;
use matgraph_graph::expression::Operator;
use matgraph_graph::script::lines;

use super::diagram::{Diagram, Outcome};
use crate::script::Definition;
use crate::script::condition::{self, Arithmetic};

struct Symbolic<'s> {
    diagram: &'s mut Diagram,
    values: &'s [Outcome],
}

impl Arithmetic for Symbolic<'_> {
    type Number = Outcome;

    fn constant(&mut self, x: f32) -> Outcome {
        self.diagram.number(x)
    }

    fn defined(&mut self, index: usize) -> Outcome {
        self.values[index]
    }

    fn binary(&mut self, operator: Operator, a: Outcome, b: Outcome) -> Outcome {
        self.diagram
            .map(&[a, b], |x| Some([condition::apply(operator, x[0]?[0], x[1]?[0]), 0.0, 0.0, 0.0]))
    }
}

/// For each block of a script, a function that is 1 where the block is kept and `is_called` holds.
/// `values` has the value of each definition.
pub(super) fn blocks(
    script: &Script,
    (definitions, values): (&[Definition], &[Outcome]),
    is_called: Outcome,
    diagram: &mut Diagram,
) -> Vec<Outcome> {
    let mut symbolic = Symbolic { diagram, values };
    let mut kept = Vec::new();
    for file in script.sources() {
        // For each open `#if`, where its present side is kept, and where a later side can be.
        let mut open: Vec<[Outcome; 2]> = Vec::new();
        for line in lines(file) {
            let Some(directive) = line.directive() else { continue };
            let word = directive.word;
            let left = match word {
                "if" => open.last().map_or(is_called, |outer| outer[0]),
                "elif" | "else" | "endif" => open.pop().map_or(is_called, |sides| sides[1]),
                _ => continue,
            };
            if word != "endif" {
                let holds = condition::evaluate(directive, definitions, &mut symbolic)
                    .unwrap_or_else(|_| symbolic.constant(1.0));
                open.push(
                    [Operator::And, Operator::Greater]
                        .map(|operator| symbolic.binary(operator, left, holds)),
                );
                kept.push(open[open.len() - 1][0]);
            }
        }
    }
    kept
}
