//! Prints programs as WGSL. `module.rs` assembles a module, `functions.rs` prints the `mg_`
//! functions that a pass calls, and `values.rs` and `expression.rs` print their bodies.
//!
//! - No name or text from a graph reaches a shader, except hand-written code. So equal programs
//!   print the same text, and a stranger's material cannot inject any.
//! - Only the glue is generated. The library code is in the `.wgsl` files of `script/library/`.

mod bindings;
mod closure;
mod expression;
mod functions;
mod interpreter;
mod math;
mod module;
mod pieces;
mod schema;
mod values;
mod varyings;

use matgraph_graph::{Code, Diagnostic, Diagnostics, Preset};

pub use self::bindings::TABLE_WIDTH;
pub(crate) use self::interpreter::{input_number, interpreted_inputs};
use crate::program::driver::Driver;
use crate::{PassSource, Shader, ShaderOptions};

/// The names and values of a pipeline's constants, given its render state, its assumptions and its driver.
pub fn pipeline_constants(
    preset: Preset,
    assumptions: crate::Assumptions,
    driver: Driver,
) -> [(&'static str, f64); 4] {
    let mode: u8 = match preset {
        Preset::Opaque => 0,
        Preset::Masked => 1,
        Preset::Premultiplied => 3,
        _ => 2,
    };
    [
        ("mg_alpha_mode", mode.into()),
        ("mg_facts", assumptions.facts().into()),
        ("mg_more_facts", assumptions.more_facts().into()),
        driver.pipeline_constant(),
    ]
}

/// The values of the WGSL constants that a general pipeline in this render state needs, for a host
/// that builds its own.
///
/// ```
/// use matgraph::{Preset, compiler::general_constants};
///
/// assert_eq!(general_constants(Preset::Masked), [("mg_alpha_mode", 1.0)]);
/// ```
pub fn general_constants(preset: Preset) -> Vec<(&'static str, f64)> {
    vec![pipeline_constants(preset, Default::default(), Driver::Hardware)[0]]
}

/// A WGSL module in parts. WGSL takes declarations in any order, so only the directives must come first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WgslParts {
    /// The `enable` and `diagnostic` lines.
    pub directives: String,
    /// The host's pass, with its `#` directives applied. Empty without one.
    pub pass: String,
    /// The bindings of the tables, and the functions `mg_row` and `mg_chunk`, through which all other
    /// code reads them. A host that keeps the tables elsewhere writes those two itself.
    pub tables: String,
    /// The bindings of the images and samplers, and the functions that pick among them.
    pub images: String,
    /// The structs, the material's functions, and the library code that those call.
    pub code: String,
}

impl Shader {
    /// A WGSL module with `mg_point`, `mg_vertex`, `mg_coverage` and `mg_surface`. With a pass, or
    /// for a hand-written shader, it is complete.
    pub fn wgsl(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<String, Diagnostics> {
        module::write(self, pass, options).map(|(listing, _)| listing.text)
    }

    /// What [`Shader::wgsl`] gives, in parts, for a host whose own preprocessor puts a module together.
    pub fn wgsl_parts(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<WgslParts, Diagnostics> {
        let (listing, ends) = module::write(self, pass, options)?;
        let text = listing.text.as_str();
        Ok(WgslParts {
            directives: text[..ends.directives].into(),
            pass: text[ends.directives..ends.pass].into(),
            tables: text[ends.pass..ends.tables].into(),
            images: text[ends.tables..ends.images].into(),
            code: text[ends.images..].into(),
        })
    }

    #[doc(hidden)]
    pub fn has_fragment(&self, pass: &PassSource) -> bool {
        pass.has_fragment || self.is_whole()
    }

    /// Checks what [`Shader::wgsl`] gives. An error in hand-written code points at its line.
    pub fn validate(
        &self,
        pass: Option<&PassSource>,
        options: &ShaderOptions,
    ) -> Result<(), Diagnostics> {
        let (listing, _) = module::write(self, pass, options)?;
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
