//! Loops. A loop's body is built in the graph around it, so that it can use that graph's wires. Its
//! nodes then move into a subgraph, and each wire that enters them becomes an input of that.

use rustc_hash::FxHashMap;

use super::subgraph::as_port;
use super::{GraphBuilder, Operand, Operands, State, Values, Wire};
use crate::{Graph, Input, Link, Node, NodeDef, NodeId, Parameter, ParameterId, Terminal, Value};

/// The wires of a loop, while its nodes are still in the graph around it.
struct Body {
    /// The index of the loop's first node. The loop has this node and all later ones, and the first
    /// few stand for the values that it carries.
    first: usize,
    initial: Vec<Input>,
    next: Vec<Input>,
    rounds: Input,
    condition: Option<Input>,
}

/// A loop's subgraph, as it is being filled.
struct Extraction<'s> {
    outer: &'s State,
    inner: Graph,
    /// What feeds each input of `inner` from outside.
    arguments: Vec<Input>,
    /// The input in `inner` that replaces each output of a node outside the loop, and each carried
    /// value.
    outputs: FxHashMap<(NodeId, usize), Input>,
    parameters: FxHashMap<ParameterId, Input>,
    moved: FxHashMap<NodeId, NodeId>,
}

impl GraphBuilder {
    /// Runs `step` for up to 256 `rounds`. It takes one value or a tuple, which is `initial` in the
    /// first round, and gives the next. The result is the last.
    ///
    /// `step` is called once, to build the loop. It may use any wire of this graph, but the wires
    /// that it makes cannot be used after it.
    ///
    /// ```
    /// let g = matgraph::GraphBuilder::new("turbulence");
    /// let at = g.position();
    /// let (sum, _) = g.repeat(4, (0.0, 1.0), |(sum, scale)| {
    ///     (sum + (at * scale).noise().abs() / scale, scale * 2.0)
    /// });
    /// g.surface().roughness(sum);
    /// g.finish()?;
    /// # Ok::<(), matgraph::Diagnostics>(())
    /// ```
    pub fn repeat<'g, V: Values>(
        &'g self,
        rounds: impl Operand<Type = i32>,
        initial: impl Operands<Types = V>,
        step: impl FnOnce(V::Wires<'g>) -> V::Wires<'g>,
    ) -> V::Wires<'g> {
        self.add_loop(rounds, initial, |_| None, step)
    }

    /// As [`repeat`](GraphBuilder::repeat), but ends before the first round in which `condition` is false.
    pub fn repeat_while<'g, V: Values>(
        &'g self,
        most_rounds: impl Operand<Type = i32>,
        initial: impl Operands<Types = V>,
        condition: impl FnOnce(V::Wires<'g>) -> Wire<'g, bool>,
        step: impl FnOnce(V::Wires<'g>) -> V::Wires<'g>,
    ) -> V::Wires<'g> {
        self.add_loop(most_rounds, initial, |values| Some(condition(values)), step)
    }

    fn add_loop<'g, V: Values>(
        &'g self,
        rounds: impl Operand<Type = i32>,
        initial: impl Operands<Types = V>,
        condition: impl FnOnce(V::Wires<'g>) -> Option<Wire<'g, bool>>,
        step: impl FnOnce(V::Wires<'g>) -> V::Wires<'g>,
    ) -> V::Wires<'g> {
        let (rounds, initial) = (rounds.into_input(self), initial.into_inputs(self));
        let first = self.0.borrow().graph.node_capacity();
        let stand_in = |_| Input::from(self.insert(Node::standard("dot")));
        let carried = V::wires(self, &Vec::from_iter(V::TYPES.iter().map(stand_in)));
        let condition = condition(carried).map(|wire| wire.into_input(self));
        let next = step(carried).into_inputs(self);

        let body = Body { first, initial, next, rounds, condition };
        let (subgraph, arguments) = extract(&mut self.0.borrow_mut(), body, V::TYPES);
        match NodeDef::from_subgraph(subgraph) {
            Ok(def) => {
                let mut node = Node::new(def);
                for (port, input) in arguments.into_iter().enumerate() {
                    node.link(port, Link { input, place: None });
                }
                self.results::<V>(node)
            }
            Err(faults) => {
                self.0.borrow_mut().faults.extend(faults);
                V::wires(
                    self,
                    &Vec::from_iter(V::TYPES.iter().map(|&ty| Value::neutral(ty).into())),
                )
            }
        }
    }
}

/// Moves a loop's nodes into a subgraph. Gives that, and what feeds each of its inputs.
fn extract(outer: &mut State, body: Body, types: &[crate::Type]) -> (Graph, Vec<Input>) {
    let mut nodes = outer.graph.take_nodes_from(body.first).into_iter();
    let (arguments, outputs, parameters, moved) = Default::default();
    let mut extraction =
        Extraction { outer, inner: Graph::new("loop"), arguments, outputs, parameters, moved };
    for ((&ty, initial), (id, _)) in types.iter().zip(body.initial).zip(&mut nodes) {
        let input = extraction.add_input(Parameter::new("", Value::neutral(ty)), initial);
        extraction.outputs.insert((id, 0), input);
    }
    for (id, mut node) in nodes {
        for (_, link) in &mut node.links {
            link.input = extraction.inside(&link.input);
        }
        extraction.moved.insert(id, extraction.inner.add_unnamed(node));
    }
    for (at, next) in body.next.iter().enumerate() {
        let next = extraction.inside(next);
        extraction.inner.set_output(&input_name(at), next);
    }
    for (terminal, input) in
        [(Terminal::Repeat, Some(body.rounds)), (Terminal::While, body.condition)]
    {
        if let Some(input) = input {
            let input = extraction.inside(&input);
            extraction.inner.set_terminal(terminal, input);
        }
    }
    (extraction.inner, extraction.arguments)
}

fn input_name(position: usize) -> String {
    format!("value{}", position + 1)
}

impl Extraction<'_> {
    fn add_input(&mut self, port: Parameter, argument: Input) -> Input {
        let port = Parameter { name: input_name(self.arguments.len()).into(), ..port };
        self.arguments.push(argument);
        self.inner.add_parameter(port).expect("each input has another number").into()
    }

    /// The input in the subgraph that replaces a wire. A wire of another graph has already been
    /// reported, and becomes a zero.
    fn inside(&mut self, input: &Input) -> Input {
        match *input {
            Input::Value(_) => input.clone(),
            Input::Output(node, output) if let Some(&moved) = self.moved.get(&node) => {
                Input::Output(moved, output)
            }
            Input::Output(node, output) => {
                let key = (node, output);
                if let (None, Some(&ty)) = (self.outputs.get(&key), self.outer.types.get(&key)) {
                    let port =
                        self.add_input(Parameter::new("", Value::neutral(ty)), input.clone());
                    self.outputs.insert(key, port);
                }
                self.outputs.get(&key).cloned().unwrap_or(0.0.into())
            }
            Input::Parameter(id) => {
                let own = self.outer.graph.parameters().get(id.index());
                if let (None, Some(own)) = (self.parameters.get(&id), own) {
                    let port = self.add_input(as_port(own), input.clone());
                    self.parameters.insert(id, port);
                }
                self.parameters.get(&id).cloned().unwrap_or(0.0.into())
            }
        }
    }
}
