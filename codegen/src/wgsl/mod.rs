//! Prints programs as WGSL. No name or text from a graph reaches a shader, but hand-written code.

mod bindings;
pub(crate) mod condition;
mod custom;
mod expression;
mod functions;
mod interpreter;
mod listing;
mod pass;
mod preprocess;
mod snippets;
mod stages;
mod values;
mod varyings;

use std::fmt::{self, Write};

use indexmap::IndexMap;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Preset};

pub use self::bindings::TABLE_WIDTH;
pub(crate) use self::condition::Definition;
pub(crate) use self::custom::Function;
use self::expression::Speller;
use self::functions::Cases;
pub(crate) use self::interpreter::{input_number, interpreted_inputs};
use self::listing::Listing;
use self::pass::Calls;
pub use self::pass::PassSource;
use self::preprocess::Preprocessed;
pub(crate) use self::preprocess::directive;
use self::snippets::Snippet;
pub use self::stages::Inputs;
use self::stages::Stages;
use crate::driver::Driver;
use crate::options::Values;
use crate::{Program, Shader, ShaderOptions, Tier};

/// The names and values of a pipeline's constants, given its render state, its facts and its adapter's name.
pub fn pipeline_constants(
    preset: Preset,
    facts: crate::Facts,
    adapter: &str,
) -> [(&'static str, f64); 3] {
    let mode: u8 = match preset {
        Preset::Opaque => 0,
        Preset::Masked => 1,
        Preset::Premultiplied => 3,
        _ => 2,
    };
    [
        ("mg_alpha_mode", mode.into()),
        ("mg_facts", facts.0.into()),
        ("mg_is_software", (Driver::of_adapter(adapter) == Driver::Software).into()),
    ]
}

/// The values of the WGSL constants that a general pipeline in this render state needs, for a host that builds its own.
pub fn general_constants(preset: Preset) -> Vec<(&'static str, f64)> {
    vec![pipeline_constants(preset, Default::default(), "")[0]]
}

impl Shader {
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
        pass.has_fragment || self.is_whole()
    }

    fn listing(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<Listing, Diagnostics> {
        let (pass, is_interpreter) = (pass.filter(|_| !self.is_whole()), self.is_interpreter());
        let cut = self.map(|case| {
            pass.map_or_else(|| case.without_pass(), |pass| case.for_pass(pass, false))
        });
        let programs =
            if is_interpreter { vec![Program::of_slots().into()] } else { cut.cases.clone() };
        let calls = pass.map_or(Calls::WITHOUT_PASS, |pass| pass.calls);
        let stages: Vec<Stages> = programs
            .iter()
            .map(|program| {
                Stages::of(program, calls.varyings && calls.vertex && programs.len() == 1)
            })
            .collect();
        let given = if is_interpreter { interpreted_inputs(options) } else { Inputs::default() };
        let [pixel, all] = [|stages: &Stages| stages.pixel, |stages: &Stages| stages.all]
            .map(|read| stages.iter().map(read).fold(given, Inputs::with));

        let mut members = Vec::new();
        let mut declare = |words: &str| {
            let (first, wanted) = varyings::request(words)?;
            members = varyings::members(wanted.with(pixel), stages[0].chunks);
            Ok(varyings::declarations(&members, first))
        };
        let own = pass
            .map(|pass| pass.preprocess(options, (all, cut.needs().moves_depth()), &mut declare))
            .transpose()?;
        let Preprocessed { listing: own, mut snippets, varyings: owner } = own.unwrap_or_default();

        let mut listing = Listing::default();
        listing.text.reserve(64 << 10);
        listing.text +=
            if options.tier == Tier::Bindless { "enable wgpu_binding_array;\n" } else { "" };
        // A material is constant over a triangle, which WGSL's analysis cannot know.
        listing.text += "diagnostic(off, derivative_uniformity);\n";
        listing.append(&own);
        let functions: IndexMap<_, _> = programs
            .iter()
            .flat_map(|program| &program.functions)
            .map(|function| (function.key, function))
            .collect();
        for function in functions.values() {
            listing.append(&function.listing);
            snippets.join(function.snippets);
            snippets.add(Snippet::Sampling);
        }
        let called = programs
            .iter()
            .flat_map(|program| &program.insts)
            .filter_map(|inst| expression::snippet(inst.op));
        called
            .chain(interpreter::SNIPPETS.into_iter().filter(|_| is_interpreter))
            .for_each(|snippet| snippets.add(snippet));

        let asked = [(calls.history, Snippet::History), (calls.gradients, Snippet::Neighbours)];
        asked.into_iter().filter(|entry| entry.0).for_each(|entry| snippets.add(entry.1));
        let spellers: Vec<Speller<'_>> = programs
            .iter()
            .zip(&stages)
            .map(|(program, stages)| Speller {
                program,
                options,
                stages,
                is_vertex: false,
                is_case: false,
            })
            .collect();
        let generated = fmt::from_fn(|f| {
            for (feature, number) in
                options.features.iter().zip(pass.iter().flat_map(|pass| &pass.features))
            {
                if matches!(feature.values, Values::UpTo(_)) {
                    writeln!(f, "const FEATURE_{} = {number};", feature.name)?;
                }
            }
            f.write_str(&functions::PRELUDE)?;
            if snippets.has(Snippet::Gbuffer) || !functions.is_empty() {
                f.write_str(&functions::DEFAULT_SURFACE)?;
            }
            bindings::write(&cut, calls.history, options, f)?;
            owner.iter().try_for_each(|owner| varyings::write(&members, owner, f))?;
            if is_interpreter {
                interpreter::write(options, pass, cut.needs(), f)?;
            }
            let (has_quads, moves_depth) = (!calls.gradients, cut.needs().moves_depth());
            functions::write(
                Cases { spellers: &spellers, is_interpreter, has_quads, moves_depth },
                calls,
                f,
            )?;
            let is_wanted =
                |at: usize| pass.is_none() && !self.is_whole() || calls.target == Some(at);
            options
                .targets
                .iter()
                .enumerate()
                .filter(|entry| is_wanted(entry.0))
                .try_for_each(|entry| functions::write_target(entry.1, f))
        });
        write!(listing.text, "{generated}").expect("a string takes any text");
        snippets.sources().for_each(|source| listing.text.extend(["\n", source]));
        Ok(listing)
    }

    /// Checks what [`Shader::wgsl`] gives. An error in hand-written code points at its line.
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
