//! What one WGSL module draws.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use matgraph_graph::Preset;

use crate::{PassSource, Program, ProgramKey, Requirements};

/// A program, several under a `switch` on the material, or the interpreter.
///
/// A [`Planner`](crate::Planner) picks the shaders of many materials. This makes one for a program alone:
///
/// ```
/// use matgraph::compiler::{Shader, compile};
/// use matgraph::{GraphBuilder, ShaderOptions};
///
/// let g = GraphBuilder::new("striped");
/// g.surface().roughness((g.uv().x() * 12.5).fract());
/// let shader = Shader::from(compile(&g.finish()?.into())?.program().clone());
///
/// let options = ShaderOptions::default();
/// shader.validate(None, &options)?;
/// let wgsl = shader.wgsl(None, &options)?;
/// assert!(wgsl.contains("fn mg_surface(") && !wgsl.contains("12.5"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    key: ProgramKey,
    /// The first float of a template's frame values picks one. The interpreter has none.
    pub(crate) cases: Vec<Arc<Program>>,
    requirements: Requirements,
}

impl Shader {
    pub(crate) fn new(cases: Vec<Arc<Program>>) -> Shader {
        Shader::with_requirements(cases, Requirements::default())
    }

    /// `needs` count only for an interpreter. Any other shader has those of its cases.
    pub(crate) fn with_requirements(
        cases: Vec<Arc<Program>>,
        requirements: Requirements,
    ) -> Shader {
        let key = match &cases[..] {
            [] => ProgramKey::of(&[requirements.0]),
            [only] => only.key(),
            _ => ProgramKey::of(&cases.iter().flat_map(|case| case.key().0).collect::<Vec<u8>>()),
        };
        let requirements = cases
            .iter()
            .map(|case| case.requirements())
            .reduce(Requirements::with)
            .unwrap_or(requirements);
        Shader { key, cases, requirements }
    }

    /// The shader that runs programs from bytecode, but for hand-written code. Those that read more
    /// than 2D images, or move depth, have an interpreter that is like it.
    pub fn interpreter() -> Shader {
        Shader::interpreter_for(Requirements::default())
    }

    #[doc(hidden)]
    pub fn interpreter_for(requirements: Requirements) -> Shader {
        Shader::with_requirements(Vec::new(), requirements)
    }

    #[doc(hidden)]
    pub fn requirements(&self) -> Requirements {
        self.requirements
    }

    /// Whether this is the [interpreter](Shader::interpreter).
    pub fn is_interpreter(&self) -> bool {
        self.cases.is_empty()
    }

    /// A hash of its programs.
    pub fn key(&self) -> ProgramKey {
        self.key
    }

    /// What a pass needs of it. Where that is the same for all cases, there is no switch.
    pub(crate) fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Shader {
        self.map(|case| case.for_pass(pass, is_opaque))
    }

    /// What a pass needs of the shader, for materials that it draws in this preset. Shaders that
    /// differ only in what the pass does not call give equal cuts, and so can share pipelines.
    pub fn cut(&self, pass: &PassSource, preset: Preset) -> Shader {
        self.for_pass(pass, preset == Preset::Opaque)
    }

    pub(crate) fn map(&self, change: impl Fn(&Program) -> Program) -> Shader {
        let mut cases: Vec<Arc<Program>> =
            self.cases.iter().map(|case| change(case).into()).collect();
        if cases.iter().all(|case| *case == cases[0]) {
            cases.truncate(1);
        }
        Shader::with_requirements(cases, self.requirements)
    }

    #[doc(hidden)]
    pub fn reads_images(&self) -> bool {
        self.is_interpreter() || self.cases.iter().any(|case| case.sampler_slots() > 0)
    }

    #[doc(hidden)]
    pub fn is_blank(&self) -> bool {
        matches!(&self.cases[..], [only] if only.is_blank())
    }

    /// Whether it is hand-written as a whole, with its own entry points.
    #[doc(hidden)]
    pub fn is_whole(&self) -> bool {
        self.cases.iter().any(|case| case.shader().is_some())
    }
}

impl From<Arc<Program>> for Shader {
    fn from(program: Arc<Program>) -> Shader {
        Shader::new(vec![program])
    }
}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}
