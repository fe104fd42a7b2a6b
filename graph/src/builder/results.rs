//! What a graph gives: its surfaces or the fields of a target, its vertices, and its extra passes.

use std::marker::PhantomData;

use super::{GraphBuilder, Operand, Surface, Wire};
use crate::{RenderState, Terminal};

/// The name and the type of a field of a host's target. The host declares the target with it, and
/// graphs feed it, so that Rust checks that both agree.
///
/// ```
/// use matgraph::builder::Field;
/// use matgraph::{GraphBuilder, Target};
///
/// const WETNESS: Field<f32> = Field::new("wetness");
///
/// let target = Target::new("weather").with(WETNESS, 0.0);
/// let g = GraphBuilder::new("puddles");
/// g.target(target.name()).set(WETNESS, g.uv().noise().saturate());
/// assert_eq!(g.finish()?.target(), Some("weather"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Field<T> {
    name: &'static str,
    holds: PhantomData<fn(T)>,
}

impl<T> Field<T> {
    /// The field of this name.
    pub const fn new(name: &'static str) -> Field<T> {
        Field { name, holds: PhantomData }
    }

    /// Its name.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// Feeds the fields of a host's target. Those that are not fed have the host's defaults.
#[derive(Clone, Copy, Debug)]
pub struct TargetBuilder<'g>(&'g GraphBuilder);

impl TargetBuilder<'_> {
    /// Feeds a field.
    pub fn set<T>(self, field: Field<T>, value: impl Operand<Type = T>) -> Self {
        self.with(field.name, value)
    }

    /// Feeds a field by its name. Its type is checked when the material is added to a library.
    pub fn with(self, field: &str, value: impl Operand) -> Self {
        self.0.output(field, value);
        self
    }
}

/// Feeds a further drawing of the same mesh, such as an outline.
#[derive(Clone, Copy, Debug)]
pub struct ExtraPassBuilder<'g> {
    builder: &'g GraphBuilder,
    name: &'g str,
}

impl ExtraPassBuilder<'_> {
    /// Moves each vertex, in world space.
    pub fn vertex_offset(self, offset: impl Operand<Type = [f32; 3]>) -> Self {
        self.terminal(Terminal::VertexOffset, offset)
    }

    /// Replaces each vertex's normal, in world space.
    pub fn vertex_normal(self, normal: impl Operand<Type = [f32; 3]>) -> Self {
        self.terminal(Terminal::VertexNormal, normal)
    }

    /// Moves each pixel's depth away from the camera, along the view.
    pub fn depth_offset(self, offset: impl Operand<Type = f32>) -> Self {
        self.terminal(Terminal::DepthOffset, offset)
    }

    /// Sets the opacity below which a masked pass is cut away.
    pub fn alpha_cutoff(self, cutoff: impl Operand<Type = f32>) -> Self {
        self.terminal(Terminal::AlphaCutoff, cutoff)
    }

    /// Sets the render state, which takes nothing from the material's.
    pub fn state(self, state: impl Into<RenderState>) -> Self {
        self.builder.0.borrow_mut().graph.extra_pass_mut(self.name).set_state(state);
        self
    }

    fn terminal(self, terminal: Terminal, value: impl Operand) -> Self {
        let input = value.into_input(self.builder);
        self.builder.0.borrow_mut().graph.extra_pass_mut(self.name).set_terminal(terminal, input);
        self
    }
}

impl GraphBuilder {
    /// Makes the graph fill the host's target of this name, in place of a surface.
    pub fn target(&self, name: &str) -> TargetBuilder<'_> {
        self.terminal(Terminal::Target, name);
        TargetBuilder(self)
    }

    /// Sets the graph's surface.
    pub fn set_surface(&self, surface: Wire<'_, Surface>) {
        self.terminal(Terminal::Surface, surface);
    }

    /// Sets the surface for the passes of one shading path, in place of the usual one.
    pub fn set_path_surface(&self, path: &str, surface: Wire<'_, Surface>) {
        let input = surface.into_input(self);
        self.0.borrow_mut().graph.set_path_surface(path, input);
    }

    /// Adds a further drawing of the same mesh, with a surface of its own.
    pub fn extra_pass<'g>(
        &'g self,
        name: &'g str,
        surface: Wire<'_, Surface>,
    ) -> ExtraPassBuilder<'g> {
        ExtraPassBuilder { builder: self, name }.terminal(Terminal::Surface, surface)
    }

    /// Leaves the material out of the host's passes of this name.
    pub fn skip_pass(&self, pass: &str) {
        self.0.borrow_mut().graph.skip_pass(pass);
    }

    /// Sets the length to which vertex offsets are cut, for culling. It is a literal or a parameter.
    pub fn offset_bound(&self, bound: impl Operand<Type = f32>) {
        self.terminal(Terminal::OffsetBound, bound);
    }

    /// Moves each vertex, in world space.
    pub fn vertex_offset(&self, offset: impl Operand<Type = [f32; 3]>) {
        self.terminal(Terminal::VertexOffset, offset);
    }

    /// Replaces each vertex's normal, in world space.
    pub fn vertex_normal(&self, normal: impl Operand<Type = [f32; 3]>) {
        self.terminal(Terminal::VertexNormal, normal);
    }

    /// Moves each pixel's depth away from the camera, along the view.
    pub fn depth_offset(&self, offset: impl Operand<Type = f32>) {
        self.terminal(Terminal::DepthOffset, offset);
    }

    /// Sets the opacity below which a masked material is cut away.
    pub fn alpha_cutoff(&self, cutoff: impl Operand<Type = f32>) {
        self.terminal(Terminal::AlphaCutoff, cutoff);
    }

    /// Sets the render state.
    pub fn state(&self, state: impl Into<RenderState>) {
        self.0.borrow_mut().graph.set_state(state);
    }

    /// Adds a named output: something to bake, or a result of a subgraph.
    pub fn output(&self, name: &str, value: impl Operand) {
        let input = value.into_input(self);
        self.0.borrow_mut().graph.set_output(name, input);
    }

    fn terminal(&self, terminal: Terminal, value: impl Operand) {
        let input = value.into_input(self);
        self.0.borrow_mut().graph.set_terminal(terminal, input);
    }
}
