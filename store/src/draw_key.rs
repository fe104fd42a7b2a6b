//! All that a host needs to draw a class of instances, as plain data.

use std::sync::Arc;

use matgraph_codegen::{Assumptions, Driver, PassSource, Program, ProgramKey, Shader};
use matgraph_graph::{Graph, Preset, RenderState};

use crate::{Bindings, ClassId, ImageId};

/// How the instances of a class are drawn, in any pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DrawKey {
    /// The graph, which has the material's name, its target, its extra passes and those it skips.
    pub graph: Arc<Graph>,
    /// The key of the variant's own program, which is the same in every run.
    pub program: ProgramKey,
    /// The render state.
    pub state: RenderState,
    /// The shaders that draw the class, from the quickest. All give the same picture, so draw with
    /// the first whose pipeline is ready. The last is the [general](DrawKey::general) one.
    pub shaders: Vec<ShaderChoice>,
    /// The interpreter that can draw the class meanwhile, unless that is a whole hand-written shader.
    pub interpreter: Option<ShaderChoice>,
    /// Why the interpreter draws only the class's constants, if it cannot run the program.
    pub interpreter_refusal: Option<String>,
    /// The material bind group.
    pub bindings: Bindings,
    /// The images that the class reads. One may repeat.
    pub images: Vec<ImageId>,
    /// The class that these instances had before a switch or a reload gave them another variant.
    /// Until this class can be drawn, draw them with that one's pipelines and its
    /// [`with_previous_rows`](Bindings::with_previous_rows). [`Store::mark_drawn`](crate::Store::mark_drawn) ends that.
    pub previous: Option<ClassId>,
    /// The least code that draws the class from its rows.
    pub(crate) own_code: Arc<Program>,
}

/// A shader, with what its pipelines take for granted. Equal choices can share pipelines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ShaderChoice {
    /// The code.
    pub shader: Arc<Shader>,
    pub(crate) assumptions: Assumptions,
    pub(crate) driver: Driver,
}

impl DrawKey {
    /// The shader that draws the class with any values. A simple host needs no other.
    pub fn general(&self) -> &ShaderChoice {
        self.shaders.last().expect("every class has a general shader")
    }

    /// What a pass needs of one of this class's shaders, with no more assumptions than the pass has
    /// a use for. `preset` is the one that the pass draws the class in.
    pub fn cut(&self, choice: &ShaderChoice, pass: &PassSource, preset: Preset) -> ShaderChoice {
        let shader = if choice.shader.is_interpreter() && !pass.can_be_interpreted() {
            Shader::from(self.own_code.clone()).cut(pass, preset)
        } else {
            choice.shader.cut(pass, preset)
        };
        choice.with_cut(shader.into(), pass)
    }
}

impl ShaderChoice {
    /// The values of the WGSL constants that a pipeline in this preset needs.
    pub fn constants(&self, preset: Preset) -> Vec<(&'static str, f64)> {
        matgraph_codegen::pipeline_constants(preset, self.assumptions, self.driver).into()
    }

    /// Whether the choice relies on no assumption about a material's values.
    pub fn is_general(&self) -> bool {
        self.assumptions == Assumptions::default()
    }

    /// The choice with a cut of its shader that the host has kept from before.
    #[doc(hidden)]
    pub fn with_cut(&self, cut: Arc<Shader>, pass: &PassSource) -> ShaderChoice {
        let assumptions =
            if pass.can_be_specialized() { self.assumptions } else { Default::default() };
        ShaderChoice { shader: cut, assumptions, driver: self.driver }
    }
}
