//! What a renderer reads from a graph, and the further passes that a material brings.

use smol_str::SmolStr;

use crate::{Input, Link, RenderState, Type};

/// What a renderer reads from a graph, or a loop from its subgraph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terminal {
    /// The result of a shading model.
    Surface,
    /// How far each vertex moves, in world space.
    VertexOffset,
    /// The opacity below which a masked material is cut away. It is 0.5 by default.
    AlphaCutoff,
    /// What replaces each vertex's normal, in world space.
    VertexNormal,
    /// How far each pixel is behind the mesh, along the view.
    DepthOffset,
    /// The length to which offsets are cut, for culling. It is a literal or a parameter.
    OffsetBound,
    /// The name of the host's target whose fields the named outputs are. It is a literal.
    Target,
    /// Makes a subgraph a loop of so many rounds. An output that has an input's name is that
    /// input in the next round.
    Repeat,
    /// Ends a loop before the first round in which it is false.
    While,
}

/// What feeds each [`Terminal`]. The box keeps graphs small, in readers that recurse by levels of nesting.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terminals(pub(crate) Box<[Option<Link>; Terminal::ALL.len()]>);

/// A further drawing of the same mesh, such as an outline. It has the material's parameters.
#[derive(Clone, Debug)]
pub struct ExtraPass {
    pub(crate) name: SmolStr,
    pub(crate) terminals: Terminals,
    pub(crate) state: RenderState,
}

impl Terminal {
    /// Every terminal, in the order in which packs store them.
    pub(crate) const ALL: [Terminal; 9] = [
        Self::Surface,
        Self::VertexOffset,
        Self::AlphaCutoff,
        Self::VertexNormal,
        Self::DepthOffset,
        Self::OffsetBound,
        Self::Target,
        Self::Repeat,
        Self::While,
    ];

    /// The terminals that one drawing of a mesh has, and so each [`ExtraPass`] too.
    #[doc(hidden)]
    pub const DRAWN: [Terminal; 5] = *Terminal::ALL.first_chunk().unwrap();

    /// The type that it takes.
    pub fn ty(self) -> Type {
        match self {
            Terminal::Surface => Type::Surface,
            Terminal::VertexOffset | Terminal::VertexNormal => Type::Vector3,
            Terminal::AlphaCutoff | Terminal::DepthOffset | Terminal::OffsetBound => Type::Float,
            Terminal::Target => Type::String,
            Terminal::Repeat => Type::Integer,
            Terminal::While => Type::Boolean,
        }
    }

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Terminal::Surface => "the surface",
            Terminal::VertexOffset => "the vertex offset",
            Terminal::AlphaCutoff => "the alpha cutoff",
            Terminal::VertexNormal => "the vertex normal",
            Terminal::DepthOffset => "the depth offset",
            Terminal::OffsetBound => "the bound of the offset",
            Terminal::Target => "the target",
            Terminal::Repeat => "the count of a loop",
            Terminal::While => "the condition of a loop",
        }
    }
}

impl Terminals {
    pub(crate) fn link(&mut self, terminal: Terminal, mut link: Link) {
        if let Input::Value(value) = &mut link.input
            && let Some(settled) = value.convert(terminal.ty())
        {
            *value = settled;
        }
        self.0[terminal as usize] = Some(link);
    }

    pub(crate) fn get(&self, terminal: Terminal) -> Option<&Input> {
        self.0[terminal as usize].as_ref().map(|link| &link.input)
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = (Terminal, &Link)> {
        let all = Terminal::ALL.into_iter().zip(self.0.iter());
        all.filter_map(|(terminal, link)| Some((terminal, link.as_ref()?)))
    }
}

impl ExtraPass {
    /// The name that its file gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its render state, which takes nothing from the material's.
    pub fn state(&self) -> RenderState {
        self.state
    }

    /// Sets its render state.
    pub fn set_state(&mut self, state: impl Into<RenderState>) {
        self.state = state.into();
    }

    /// What feeds its surface, its cutoff, its depth offset, or its vertices' offset or normal.
    pub fn terminal(&self, terminal: Terminal) -> Option<&Input> {
        self.terminals.get(terminal)
    }

    /// Feeds one of the terminals that [`terminal`](Self::terminal) lists.
    pub fn set_terminal(&mut self, terminal: Terminal, input: impl Into<Input>) {
        self.terminals.link(terminal, Link { input: input.into(), place: None });
    }
}
