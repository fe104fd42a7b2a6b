//! Prints programs as WGSL. No name or text from a material reaches a shader.

mod expression;
mod functions;
mod pass;
mod snippets;

use std::fmt::{self, Write};

use matgraph_graph::{Code, Diagnostic, Preset};

pub use self::pass::PassSource;
use crate::Program;

/// What a host fixes for all of its shaders.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderOptions {
    /// The index of the one bind group that materials use. The default is 1.
    pub group: u32,
    /// How many pairs of a texture and a sampler that group has. The default is 12, which leaves
    /// the host four of WebGPU's sixteen.
    pub textures: u32,
    /// Where the host's meshes have the origin of their texture coordinates.
    pub uv_origin: UvOrigin,
}

/// The corner of an image at which texture coordinates are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UvOrigin {
    /// As in glTF.
    #[default]
    TopLeft,
    /// As in MaterialX, and as graphs see it.
    BottomLeft,
}

impl Default for ShaderOptions {
    fn default() -> ShaderOptions {
        ShaderOptions { group: 1, textures: 12, uv_origin: UvOrigin::default() }
    }
}

impl ShaderOptions {
    /// Whether each row says which binding a source reads. While there are enough bindings, each
    /// source has its own, which needs no branch.
    #[doc(hidden)]
    pub fn shares_bindings(&self, program: &Program) -> bool {
        program.sources() > self.textures
    }
}

/// The names and values of a pipeline's constants, given its render state and its adapter's name.
pub fn pipeline_constants(preset: Preset, adapter: &str) -> [(&'static str, f64); 2] {
    let mode = if preset.is_transparent() { 2 } else { u8::from(preset == Preset::Masked) };
    [("mg_alpha_mode", mode.into()), ("mg_fills_helpers", adapter.starts_with("llvmpipe").into())]
}

impl Program {
    /// A WGSL module with `mg_point`, `mg_vertex`, `mg_coverage` and `mg_surface`. With a pass, it
    /// is a complete shader.
    pub fn wgsl(&self, pass: Option<&PassSource>, options: &ShaderOptions) -> String {
        let mut snippets = pass.map(|pass| pass.snippets).unwrap_or_default();
        self.insts
            .iter()
            .filter_map(|inst| expression::snippet(inst.op))
            .for_each(|s| snippets.add(s));
        let mut text = String::with_capacity(48 << 10);
        // The pass goes first, so that its lines keep their numbers.
        if let Some(pass) = pass {
            text.extend([&pass.text, "\n"]);
        }
        text.push_str(&functions::PRELUDE);
        write!(text, "{}", fmt::from_fn(|f| functions::write(self, options, f)))
            .expect("a string takes any text");
        snippets.sources().for_each(|source| text.extend(["\n", source]));
        text
    }

    /// Checks what [`Program::wgsl`] gives. An error in the pass points at its line.
    pub fn validate(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<(), Diagnostic> {
        let fault = |message: String, spans: Vec<naga::Span>| {
            let ranges = spans.into_iter().filter_map(|span| span.to_range());
            let place = pass.and_then(|pass| {
                let narrowest =
                    ranges.filter(|range| range.end <= pass.text.len()).min_by_key(|r| r.len());
                narrowest.map(|range| pass.source.place(range))
            });
            Diagnostic::error(Code::Shader, message).at(place)
        };
        let module = naga::front::wgsl::parse_str(&self.wgsl(pass, options)).map_err(|error| {
            let help = error.labels().map(|label| label.1).filter(|label| !label.is_empty()).last();
            let found =
                fault(error.message().to_owned(), error.labels().map(|label| label.0).collect());
            help.into_iter().fold(found, Diagnostic::with_help)
        })?;
        let mut validator =
            naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
        validator.validate(&module).map(drop).map_err(|error| {
            let first: &dyn std::error::Error = error.as_inner();
            let causes: Vec<String> =
                std::iter::successors(Some(first), |e| e.source()).map(|e| e.to_string()).collect();
            fault(causes.join(": "), error.spans().map(|span| span.0).collect())
        })
    }
}
