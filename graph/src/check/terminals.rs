//! Checks what a graph gives: its terminals, its extra passes and its loop.

use super::{Checker, mismatch};
use crate::graph::parameter::check_literal;
use crate::{Code, Diagnostic, ExtraPass, Input, Link, Terminal, limits};

impl Checker<'_> {
    pub(super) fn check_roots(&mut self) {
        for link in self.graph.roots() {
            self.arriving_type(link);
            if let Input::Value(value) = &link.input {
                let result = check_literal("the output", value, &[]);
                self.diagnostics
                    .keep(result.map_err(|diagnostic| diagnostic.at(link.place.clone())));
            }
        }
        for (terminal, link) in self.graph.terminal_links() {
            if let Some(ty) = self.checked.type_of(self.graph, &link.input)
                && !ty.converts_to(terminal.ty())
            {
                let diagnostic = mismatch(terminal.describe(), terminal.ty(), ty);
                self.diagnostics.push(diagnostic.at(link.place.clone()));
            }
        }
    }

    /// Checks the terminals that the CPU reads directly. No nodes run for those, so they cannot be
    /// computed.
    pub(super) fn check_declarations(&mut self) {
        let graph = self.graph;
        let has_surface =
            graph.terminal(Terminal::Surface).is_some() || graph.path_surfaces().next().is_some();
        for (terminal, link) in graph.terminal_links() {
            let (message, help) = match terminal {
                Terminal::OffsetBound if !self.is_known_length(&link.input) => (
                    "the bound of the offset is no length that the CPU knows",
                    "give it a number from 0 up, or the name of a parameter",
                ),
                Terminal::Target if graph.target().is_none() || has_surface => (
                    "a material has either surfaces or the name of a target",
                    "remove one; a target's fields are the `outputs`",
                ),
                Terminal::While if graph.terminal(Terminal::Repeat).is_none() => {
                    ("this loop has no bound", "give `repeat` the most rounds that it may take")
                }
                _ => continue,
            };
            self.refuse(Code::InvalidValue, message, help, link);
        }
    }

    /// Whether the CPU can read an input as a length. A parameter that is not in the graph is
    /// reported elsewhere.
    fn is_known_length(&self, input: &Input) -> bool {
        match input {
            Input::Value(value) => value.floats().iter().all(|&bound| bound >= 0.0),
            Input::Parameter(id) => {
                self.graph.parameters().get(id.index()).is_none_or(|own| !own.kind.is_hosts())
            }
            Input::Output(node, _) => self.graph.node(*node).is_none(),
        }
    }

    pub(super) fn check_extra_passes(&mut self) {
        let graph = self.graph;
        let place_of =
            |pass: &ExtraPass| pass.terminals.links().find_map(|entry| entry.1.place.clone());
        for pass in graph.extra_passes() {
            let is_drawn = |entry: (Terminal, &Link)| Terminal::DRAWN.contains(&entry.0);
            if pass.terminal(Terminal::Surface).is_none() || !pass.terminals.links().all(is_drawn) {
                let message = format!(
                    "the pass `{}` needs a surface, and takes no target, bound or loop",
                    pass.name()
                );
                self.diagnostics.push(
                    Diagnostic::error(Code::Incomplete, message)
                        .with_help("give it a `surface`")
                        .at(place_of(pass)),
                );
            }
        }
        if let Some(pass) = graph.extra_passes().get(limits::EXTRA_PASSES) {
            let message =
                format!("`{}` has over {} extra passes", graph.name(), limits::EXTRA_PASSES);
            self.diagnostics.push(
                Diagnostic::error(Code::Limit, message).with_help("remove some").at(place_of(pass)),
            );
        }
    }

    pub(super) fn check_loop(&mut self) {
        let graph = self.graph;
        for (id, link) in graph.carried() {
            let parameter = &graph.parameters()[id.index()];
            let (name, wanted) = (&parameter.name, parameter.ty());
            if !wanted.is_one_row() {
                let message = format!("a loop cannot carry the {wanted} `{name}`");
                self.refuse(
                    Code::TypeMismatch,
                    &message,
                    "carry numbers, colours or vectors",
                    link,
                );
            } else if let Some(ty) =
                self.checked.type_of(graph, &link.input).filter(|ty| !ty.converts_to(wanted))
            {
                self.diagnostics.push(
                    mismatch(&format!("the next `{name}`"), wanted, ty).at(link.place.clone()),
                );
            }
        }
        let repeat = graph.terminals.links().find(|entry| entry.0 == Terminal::Repeat);
        if let Some((_, link)) = repeat.filter(|_| graph.carried().next().is_none()) {
            let help = "give an output the name of the input that it feeds in the next round";
            self.refuse(Code::Incomplete, "nothing changes in this loop", help, link);
        }
    }

    fn refuse(&mut self, code: Code, message: &str, help: &str, link: &Link) {
        self.diagnostics
            .push(Diagnostic::error(code, message).with_help(help).at(link.place.clone()));
    }
}
