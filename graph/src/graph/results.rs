//! What a graph gives: its terminals, extra passes, surfaces for other paths, and named outputs.

use smol_str::SmolStr;

use super::{Graph, Named};
use crate::{
    Code, Diagnostic, ExtraPass, Input, Link, Node, ParameterId, Place, Terminal, Type, Value,
};

impl Graph {
    /// Feeds what a renderer reads.
    pub fn set_terminal(&mut self, terminal: Terminal, input: impl Into<Input>) {
        self.link_terminal(terminal, Link { input: input.into(), place: None });
    }

    pub(crate) fn link_terminal(&mut self, terminal: Terminal, link: Link) {
        self.terminals.link(terminal, link);
    }

    /// What feeds a terminal.
    pub fn terminal(&self, terminal: Terminal) -> Option<&Input> {
        self.terminals.get(terminal)
    }

    /// Where a file feeds a terminal.
    #[doc(hidden)]
    pub fn place_of(&self, terminal: Terminal) -> Option<Place> {
        self.terminals.0[terminal as usize].as_ref()?.place.clone()
    }

    /// The named outputs, with where a file has each.
    #[doc(hidden)]
    pub fn output_links(&self) -> impl Iterator<Item = (&str, &Link)> {
        self.outputs.iter().map(|(name, link)| (name.as_str(), link))
    }

    /// The terminals of the graph, of its extra passes and of its shading paths.
    pub(crate) fn terminal_links(&self) -> impl Iterator<Item = (Terminal, &Link)> {
        let extra = self.passes.iter().flat_map(|pass| pass.terminals.links());
        let paths = self.paths.values().map(|link| (Terminal::Surface, link));
        self.terminals.links().chain(extra).chain(paths)
    }

    /// The name of the host's target that it fills, unless it gives a surface.
    pub fn target(&self) -> Option<&str> {
        match self.terminal(Terminal::Target)? {
            Input::Value(Value::String(name)) => Some(name),
            _ => None,
        }
    }

    /// Gives the surface for the passes of one shading path, in place of the usual one.
    pub fn set_path_surface(&mut self, path: &str, input: impl Into<Input>) {
        self.link_path(path, Link { input: input.into(), place: None });
    }

    pub(crate) fn link_path(&mut self, path: &str, link: Link) {
        self.paths.insert(path.into(), link);
    }

    /// The shading paths that have a surface of their own.
    pub fn path_surfaces(&self) -> impl Iterator<Item = (&str, &Input)> {
        self.paths.iter().map(|(path, link)| (path.as_str(), &link.input))
    }

    pub(crate) fn path_links(&self) -> impl Iterator<Item = &Link> {
        self.paths.values()
    }

    /// The extra pass of this name, which is added if it is new.
    pub fn extra_pass_mut(&mut self, name: &str) -> &mut ExtraPass {
        let at = self.passes.iter().position(|pass| pass.name == name).unwrap_or_else(|| {
            let (terminals, state) = Default::default();
            self.passes.push(ExtraPass { name: name.into(), terminals, state });
            self.passes.len() - 1
        });
        &mut self.passes[at]
    }

    /// The further drawings that the material brings.
    pub fn extra_passes(&self) -> &[ExtraPass] {
        &self.passes
    }

    /// If it is a loop: each input that changes from round to round, and its next value.
    #[doc(hidden)]
    pub fn carried(&self) -> impl Iterator<Item = (ParameterId, &Link)> {
        let outputs = self.outputs.iter().filter(|_| self.terminal(Terminal::Repeat).is_some());
        outputs.filter_map(|(name, link)| match self.names.get(name)? {
            Named::Parameter(id) => Some((*id, link)),
            Named::Node(_) => None,
        })
    }

    /// Adds or replaces a named output: something to bake, or a result of a subgraph.
    pub fn set_output(&mut self, name: &str, input: impl Into<Input>) {
        self.link_output(name, Link { input: input.into(), place: None });
    }

    pub(crate) fn link_output(&mut self, name: &str, link: Link) {
        self.outputs.insert(name.into(), link);
    }

    /// The named outputs, in the order in which they were added.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &Input)> {
        self.outputs.iter().map(|(name, link)| (name.as_str(), &link.input))
    }

    /// The terminals and the named outputs.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &Link> {
        self.terminal_links().map(|entry| entry.1).chain(self.outputs.values())
    }

    /// What feeds each terminal and named output, and where a file says so.
    pub fn results(&self) -> impl Iterator<Item = (&Input, Option<&Place>)> {
        self.roots().map(|link| (&link.input, link.place.as_ref()))
    }

    /// A copy whose surface shows a named output, unlit: its colour as emission, and its fourth
    /// channel, if it has one, as opacity.
    pub fn showing(&self, output: &str) -> Result<Graph, Diagnostic> {
        let Some(link) = self.outputs.get(output) else {
            let message = format!("`{}` has no output `{output}`", self.name);
            return Err(Diagnostic::error(Code::UnknownName, message)
                .with_help("add it to the graph's outputs")
                .suggest(output, self.outputs.keys().map(SmolStr::as_str)));
        };
        let mut graph = Graph {
            terminals: Default::default(),
            passes: Vec::new(),
            paths: Default::default(),
            shader: None,
            ..self.clone()
        };
        graph.show(link.clone());
        Ok(graph)
    }

    pub(crate) fn show(&mut self, link: Link) {
        let mut unlit = Node::standard("convert").typed(Type::Surface);
        unlit.link(0, link);
        let unlit = self.add_unnamed(unlit);
        self.set_terminal(Terminal::Surface, unlit);
    }
}
