//! What one WGSL module draws.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Assumptions, PassSource, Program, ProgramKey, Requirements};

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
    /// The programs. The first float of a template's frame values picks one. The interpreter has
    /// none.
    pub(crate) cases: Vec<Arc<Program>>,
    requirements: Requirements,
    /// The assumptions that change the WGSL text: those about lobes that a pass tests, and about an
    /// interpreter's steps.
    pub(crate) assumed: Assumptions,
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
        Shader { key, cases, requirements, assumed: Assumptions::default() }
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

    pub(crate) fn map(&self, change: impl Fn(&Program) -> Program) -> Shader {
        let mut cases: Vec<Arc<Program>> =
            self.cases.iter().map(|case| change(case).into()).collect();
        if cases.iter().all(|case| *case == cases[0]) {
            cases.truncate(1);
        }
        Shader::with_requirements(cases, self.requirements).with_assumed(self.assumed)
    }

    /// Keeps only the assumptions that a pass has a use for, and returns this cut specialised for
    /// them, with those assumptions.
    #[doc(hidden)]
    pub fn specialized(
        self: Arc<Shader>,
        pass: &PassSource,
        assumptions: Assumptions,
    ) -> (Arc<Shader>, Assumptions) {
        // An interpreter takes long to build, so only a pass that shades gets several.
        let useful = match self.is_interpreter() {
            true if pass.calls.shading => Assumptions::ALL,
            true => Assumptions::default(),
            false => pass.useful_assumptions & !Assumptions::NO_STEPS,
        };
        let assumptions = assumptions & useful;
        let assumed = assumptions & (pass.tested_lobes | Assumptions::NO_STEPS);
        let shader = if assumed == Assumptions::default() {
            self
        } else {
            Shader::clone(&self).with_assumed(assumed).into()
        };
        (shader, assumptions)
    }

    /// A guess at a driver's time to build the shader, in the units of [`Program::cost`].
    #[doc(hidden)]
    pub fn build_cost(&self, assumptions: Assumptions) -> u32 {
        const INTERPRETER: u32 = 4000;
        let code = self.cases.iter().map(|case| case.code_cost()).reduce(u32::saturating_add);
        code.unwrap_or(INTERPRETER).saturating_add(assumptions.cost())
    }

    /// The interpreter without its noises, its rare steps and its vertex code, for a quick stand-in.
    #[doc(hidden)]
    pub fn as_stand_in(self) -> Shader {
        self.with_assumed(Assumptions::BASE_ONLY & Assumptions::NO_STEPS)
    }

    fn with_assumed(self, assumed: Assumptions) -> Shader {
        let assumed = assumed | self.assumed;
        if assumed == self.assumed {
            return self;
        }
        let plain = Shader::with_requirements(self.cases, self.requirements);
        let key = ProgramKey::of(&[&plain.key.0[..], &assumed.0.to_le_bytes()].concat());
        Shader { key, assumed, ..plain }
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
