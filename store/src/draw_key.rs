//! All that a host needs to draw a class of instances, as plain data.

use std::sync::Arc;

use matgraph_codegen::{
    Assumptions, Driver, Lobe, PassSource, Precedent, Program, ProgramKey, Shader,
};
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
    /// The shaders that draw the class, from the quickest. All give the same picture. Build the first,
    /// and until that is ready draw with any that other classes have had built. The last is the
    /// [general](DrawKey::general) one.
    pub shaders: Vec<ShaderChoice>,
    /// One of those shaders that many new classes share. Build it before the first, and a level
    /// shows after fewer builds.
    pub starter: Option<ShaderChoice>,
    /// The shaders of this variant's other classes, from the most similar. They lack something that
    /// this class has, such as a coat, but they keep an instance on screen after a number has
    /// turned that on.
    pub approximations: Vec<ShaderChoice>,
    /// The interpreter that can draw the class meanwhile. A whole hand-written shader has none.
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
    /// The smallest program that draws the class from its rows.
    pub(crate) own_code: Arc<Program>,
    /// Every assumption that holds for the class's values.
    pub(crate) assumptions: Assumptions,
    pub(crate) precedent: Option<Precedent>,
    /// Whether a budget has left the class on a wider pipeline than it asked for.
    pub(crate) is_widened: bool,
}

/// A shader, with the assumptions of its pipelines. Equal choices can share pipelines.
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

    /// Whether the class's values use a lobe.
    pub fn has_lobe(&self, lobe: Lobe) -> bool {
        self.assumptions.allow(lobe)
    }

    /// Whether the class has more lobes than the flat surface holds. A pass that calls `mg_surface`
    /// in place of `mg_closure` then draws it only approximately, as the interpreter does.
    pub fn has_parts(&self) -> bool {
        self.own_code.has_parts()
    }

    /// Whether the class moves vertices or depth. Its passes must then all leave the interpreter in
    /// the same frame, since the interpreter may round differently from compiled code.
    pub fn moves_geometry(&self) -> bool {
        self.own_code.moves_geometry()
    }

    /// Text with which a later run can [follow](crate::Store::follow_plan) this one's plan for the
    /// class. A line replaces any that has the same first word. `None` where nothing is specialised.
    pub fn plan(&self) -> Option<String> {
        self.precedent.map(|precedent| precedent.to_string())
    }

    /// Says which pipeline the class ends on, and why.
    pub fn explanation(&self) -> String {
        let best = &self.shaders[0];
        if best.shader.is_whole() {
            return "its own hand-written shader".into();
        }
        if best.is_general() {
            return "a general pipeline, which has every lobe, since nothing is specialised".into();
        }
        let code = match &best.shader {
            shader if shader.is_interpreter() => "the interpreter",
            shader if **shader == Shader::from(self.own_code.clone()) => "its own code",
            _ => "a shared shader",
        };
        let names = |is_used: bool| {
            let lobes = Lobe::ALL
                .iter()
                .filter(|&&lobe| best.has_lobe(lobe) && self.has_lobe(lobe) == is_used);
            lobes.map(|lobe| lobe.name()).collect::<Vec<_>>().join(", ")
        };
        let (used, unused) = (names(true), names(false));
        let mut text = format!(
            "{code}, with {}",
            if used.is_empty() { "the base lobes alone" } else { &used }
        );
        if !unused.is_empty() {
            text += &format!("; other materials bring {unused}");
        }
        if self.is_widened {
            text += "; a pipeline budget has no room for a narrower one";
        }
        text
    }

    /// Cuts one of this class's shaders down to what a pass needs, and drops the assumptions that
    /// the pass has no use for. `preset` is the one that the pass draws the class in.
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

    /// Whether its pipelines must shade a lobe. A host with its own BRDF can leave out the others.
    pub fn has_lobe(&self, lobe: Lobe) -> bool {
        self.assumptions.allow(lobe)
    }

    /// An interpreter as a quick stand-in: with the base lobes alone, and without noises. It builds
    /// several times as fast, and its picture is approximate.
    pub fn as_stand_in(&self) -> ShaderChoice {
        let shader = Shader::clone(&self.shader).as_stand_in().into();
        ShaderChoice { shader, assumptions: Assumptions::BASE_ONLY, driver: self.driver }
    }

    /// An estimate of how long a driver takes to build the choice, so that the quickest can be
    /// built first.
    pub fn build_cost(&self) -> u32 {
        self.shader.build_cost(self.assumptions)
    }

    /// The choice with a cut of its shader that the host has kept from before.
    #[doc(hidden)]
    pub fn with_cut(&self, cut: Arc<Shader>, pass: &PassSource) -> ShaderChoice {
        let (shader, assumptions) = cut.specialized(pass, self.assumptions);
        ShaderChoice { shader, assumptions, driver: self.driver }
    }

    pub(crate) fn general(shader: Arc<Shader>, driver: Driver) -> ShaderChoice {
        ShaderChoice { shader, assumptions: Assumptions::default(), driver }
    }
}
