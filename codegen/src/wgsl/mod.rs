//! Prints programs as WGSL. No name or text from a graph reaches a shader, but hand-written code.

mod bindings;
mod condition;
mod custom;
mod expression;
mod functions;
mod listing;
mod pass;
mod preprocess;
mod snippets;
mod stages;
mod varyings;

use std::fmt::{self, Write};

use matgraph_graph::{Code, Diagnostic, Diagnostics, Preset};

pub use self::bindings::TABLE_WIDTH;
pub(crate) use self::condition::Definition;
pub(crate) use self::custom::Function;
use self::expression::Speller;
use self::listing::Listing;
use self::pass::Calls;
pub use self::pass::PassSource;
use self::preprocess::Preprocessed;
use self::snippets::Snippet;
pub use self::stages::Inputs;
use self::stages::Stages;
use crate::options::Values;
use crate::{Program, ShaderOptions, Tier};

/// The names and values of a pipeline's constants, given its render state and its adapter's name.
pub fn pipeline_constants(preset: Preset, adapter: &str) -> [(&'static str, f64); 2] {
    let mode: u8 = match preset {
        Preset::Opaque => 0,
        Preset::Masked => 1,
        Preset::Premultiplied => 3,
        _ => 2,
    };
    [("mg_alpha_mode", mode.into()), ("mg_fills_helpers", adapter.starts_with("llvmpipe").into())]
}

impl Program {
    /// A WGSL module with `mg_point`, `mg_vertex`, `mg_coverage` and `mg_surface`. With a pass, or
    /// for a hand-written shader, it is complete.
    pub fn wgsl(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<String, Diagnostics> {
        self.listing(pass, options).map(|listing| listing.text)
    }

    #[doc(hidden)]
    pub fn has_fragment(&self, pass: &PassSource) -> bool {
        pass.has_fragment || self.shader().is_some()
    }

    fn listing(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<Listing, Diagnostics> {
        let pass = pass.filter(|_| self.shader().is_none());
        let program = &pass
            .map_or_else(|| self.specialized(&[], 0, |_| true), |pass| self.for_pass(pass, false));
        let calls = pass.map_or(Calls::WITHOUT_PASS, |pass| pass.calls);
        let stages = &Stages::of(program, calls.varyings && calls.vertex);
        let mut members = Vec::new();
        let mut declare = |words: &str| {
            let (first, wanted) = varyings::request(words)?;
            members = varyings::members(stages, wanted);
            Ok(varyings::declarations(&members, first))
        };
        let own =
            pass.map(|pass| pass.preprocess(options, stages.all, &mut declare)).transpose()?;
        let Preprocessed { listing: own, mut snippets, varyings: owner } = own.unwrap_or_default();

        let mut listing = Listing::default();
        listing.text.reserve(64 << 10);
        listing.text +=
            if options.tier == Tier::Bindless { "enable wgpu_binding_array;\n" } else { "" };
        // A material is constant over a triangle, which WGSL's analysis cannot know.
        listing.text += "diagnostic(off, derivative_uniformity);\n";
        let mut functions = program.functions.iter();
        listing.append(
            program.shader().and_then(|_| functions.next()).map_or(&own, |shader| &shader.listing),
        );
        functions.for_each(|function| listing.append(&function.listing));
        for function in &program.functions {
            snippets.join(function.snippets);
            snippets.add(Snippet::Sampling);
        }
        program
            .insts
            .iter()
            .filter_map(|inst| expression::snippet(inst.op))
            .for_each(|snippet| snippets.add(snippet));

        let generated = fmt::from_fn(|f| {
            for (feature, number) in
                options.features.iter().zip(pass.iter().flat_map(|pass| &pass.features))
            {
                if matches!(feature.values, Values::UpTo(_)) {
                    writeln!(f, "const FEATURE_{} = {number};", feature.name)?;
                }
            }
            f.write_str(&functions::PRELUDE)?;
            if snippets.has(Snippet::Gbuffer) || !program.functions.is_empty() {
                f.write_str(&functions::DEFAULT_SURFACE)?;
            }
            bindings::write(program, options, f)?;
            owner.iter().try_for_each(|owner| varyings::write(&members, owner, f))?;
            functions::write(Speller { program, options, stages, is_vertex: false }, calls, f)
        });
        write!(listing.text, "{generated}").expect("a string takes any text");
        snippets.sources().for_each(|source| listing.text.extend(["\n", source]));
        Ok(listing)
    }

    /// Checks what [`Program::wgsl`] gives. An error in hand-written code points at its line.
    pub fn validate(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<(), Diagnostics> {
        let listing = self.listing(pass, options)?;
        let fault = |message: String, spans: Vec<naga::Span>| {
            let mut ranges: Vec<_> = spans.into_iter().filter_map(|span| span.to_range()).collect();
            ranges.sort_by_key(|range| range.len());
            Diagnostic::error(Code::Shader, message)
                .at(ranges.into_iter().find_map(|range| listing.place(range)))
        };
        let module = naga::front::wgsl::parse_str(&listing.text).map_err(|error| {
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
            fault(causes.join(": "), error.spans().map(|span| span.0).collect()).into()
        })
    }
}
