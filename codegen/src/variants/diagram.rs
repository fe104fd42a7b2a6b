//! Values as functions of the switches, in a decision diagram. Equal functions are one node, so its
//! size follows what the switches do, and not how many combinations they have.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::Lanes;

/// The diagram gives up after this many steps.
const MOST_STEPS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Outcome(u32);

type Outcomes = SmallVec<[Outcome; 4]>;

/// Pairs of a switch's parameter and the index of its choice. The switches that are not listed do
/// not matter.
pub(super) type Combination = Vec<(usize, usize)>;

#[derive(PartialEq, Eq, Hash)]
enum Node {
    /// The bits of a value, or `None` for one that varies over the surface.
    Leaf(Option<[u32; 4]>),
    /// A switch, and the function for each of its choices. Those functions test only later
    /// switches.
    Test(usize, Outcomes),
}

#[derive(Default)]
pub(super) struct Diagram {
    nodes: IndexSet<Node, FxBuildHasher>,
    steps: usize,
}

impl Diagram {
    /// Whether the diagram ran out of steps, after which its results are not to be trusted.
    pub(super) fn has_given_up(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub(super) fn leaf(&mut self, value: Option<Lanes>) -> Outcome {
        Outcome(
            self.nodes.insert_full(Node::Leaf(value.map(|lanes| lanes.map(f32::to_bits)))).0 as u32,
        )
    }

    pub(super) fn number(&mut self, x: f32) -> Outcome {
        self.leaf(Some([x, 0.0, 0.0, 0.0]))
    }

    /// The index of a switch's choice.
    pub(super) fn switch(&mut self, parameter: usize, choices: usize) -> Outcome {
        let sides = (0..choices).map(|choice| self.number(choice as f32)).collect();
        self.test(parameter, sides)
    }

    fn test(&mut self, parameter: usize, sides: Outcomes) -> Outcome {
        if sides.iter().all(|&side| side == sides[0]) {
            sides[0]
        } else {
            Outcome(self.nodes.insert_full(Node::Test(parameter, sides)).0 as u32)
        }
    }

    /// The first switch that any of the functions tests, and what each of its choices leaves of them.
    fn split(&self, functions: &[Outcome]) -> Option<(usize, Vec<Outcomes>)> {
        let test = |function: Outcome| {
            if let Node::Test(parameter, sides) = &self.nodes[function.0 as usize] {
                Some((*parameter, sides))
            } else {
                None
            }
        };
        let (first, sides) =
            functions.iter().filter_map(|&function| test(function)).min_by_key(|test| test.0)?;
        let side = |choice: usize| {
            functions
                .iter()
                .map(|&function| {
                    test(function)
                        .filter(|test| test.0 == first)
                        .map_or(function, |test| test.1[choice])
                })
                .collect()
        };
        Some((first, (0..sides.len()).map(side).collect()))
    }

    /// An operation on the values of some functions.
    pub(super) fn map(
        &mut self,
        operands: &[Outcome],
        operation: impl Fn(&[Option<Lanes>]) -> Option<Lanes>,
    ) -> Outcome {
        self.map_known(operands.into(), &operation, &mut FxHashMap::default())
    }

    /// Applies an operation to functions. It recurses once for each switch, and their count is
    /// limited.
    fn map_known(
        &mut self,
        operands: Outcomes,
        operation: &impl Fn(&[Option<Lanes>]) -> Option<Lanes>,
        known: &mut FxHashMap<Outcomes, Outcome>,
    ) -> Outcome {
        self.steps += 1;
        if let Some(&result) = known.get(&operands) {
            return result;
        }
        let result = match self.split(&operands) {
            _ if self.has_given_up() => self.leaf(None),
            Some((parameter, sides)) => {
                let sides =
                    sides.into_iter().map(|side| self.map_known(side, operation, known)).collect();
                self.test(parameter, sides)
            }
            None => {
                let value = |function: &Outcome| {
                    if let Node::Leaf(bits) = self.nodes[function.0 as usize] {
                        bits.map(|bits| bits.map(f32::from_bits))
                    } else {
                        None
                    }
                };
                self.leaf(operation(&operands.iter().map(value).collect::<SmallVec<[_; 4]>>()))
            }
        };
        known.insert(operands, result);
        result
    }

    /// A combination for each set of values that the functions take together, unless there are more than `most`.
    pub(super) fn outcomes(
        &mut self,
        functions: &[Outcome],
        most: usize,
    ) -> Option<Vec<Combination>> {
        let mut pending = vec![(Outcomes::from(functions), Combination::new())];
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some((functions, combination)) = pending.pop() {
            self.steps += 1;
            match self.split(&functions) {
                _ if found.len() > most || self.has_given_up() => return None,
                None => found.push(combination),
                Some((parameter, sides)) => {
                    let new =
                        sides.into_iter().enumerate().filter(|side| seen.insert(side.1.clone()));
                    pending.extend(new.map(|(choice, side)| {
                        (side, [&combination[..], &[(parameter, choice)]].concat())
                    }));
                }
            }
        }
        Some(found)
    }
}
