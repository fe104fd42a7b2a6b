//! Puts a module together: the host's pass, the bindings, hand-written functions, generated ones, then the library.

use std::fmt::{self, Formatter, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use matgraph_graph::Diagnostics;

use super::expression::{self, ExprWriter};
use super::functions::{self, Cases};
use super::varyings::{self, Members};
use super::{bindings, interpreter, schema};
use crate::ir::Varying;
use crate::program::expansions::Expansion;
use crate::program::options::Values;
use crate::program::pass::Calls;
use crate::program::schema::Schema;
use crate::program::stages::Stages;
use crate::program::surface::Field;
use crate::script::listing::Listing;
use crate::script::preprocess::Preprocessed;
use crate::script::snippets::{Snippet, Snippets};
use crate::script::{Function, Inputs};
use crate::{PassSource, Program, Shader, ShaderOptions, Target, Tier};

struct Module<'m> {
    /// The shader, without what the pass does not call.
    cut: Shader,
    pass: Option<&'m PassSource>,
    calls: Calls,
    options: &'m ShaderOptions,
    /// The cases. The interpreter has one, which reads every field from its slot.
    programs: Vec<Arc<Program>>,
    /// The stages of each program.
    stages: Vec<Stages>,
    surface: Schema<'m>,
    /// The targets whose functions the module has.
    targets: &'m [Target],
    /// How many of the host's fields the module's functions read.
    host_fields: u8,
}

/// Where each of the first parts of a module ends in its text.
pub(super) struct PartEnds {
    pub(super) directives: usize,
    pub(super) pass: usize,
    pub(super) tables: usize,
    pub(super) images: usize,
}

pub(super) fn write(
    shader: &Shader,
    pass: Option<&PassSource>,
    options: &ShaderOptions,
) -> Result<(Listing, PartEnds), Diagnostics> {
    let mut module = Module::new(shader, pass.filter(|_| !shader.is_whole()), options)?;
    let (expansion, members) = module.host_code()?;
    let Preprocessed { listing: own, varyings: requests, .. } = &expansion.code;
    let mut snippets = expansion.code.snippets;

    let mut listing = Listing::default();
    listing.text.reserve(64 << 10);
    listing.text +=
        if options.tier == Tier::Bindless { "enable wgpu_binding_array;\n" } else { "" };
    // A material is constant over a triangle, which WGSL's analysis cannot know.
    listing.text += "diagnostic(off, derivative_uniformity);\n";
    let directives = listing.text.len();
    listing.append(own);
    // Inserting from the last directive to the first keeps the earlier offsets valid.
    for (request, room) in requests.iter().zip(&expansion.rooms).rev() {
        let lines = members.declarations(room.locations());
        listing.insert_lines(directives + request.offset, &lines, &request.place);
    }
    let ends = PartEnds {
        directives,
        pass: listing.text.len(),
        tables: append(&mut listing, |f| bindings::write_tables(module.calls, options, f)),
        images: append(&mut listing, |f| bindings::write_images(&module.cut, options, f)),
    };
    listing.text.push('\n');
    let handwritten = module.handwritten();
    for function in &handwritten {
        listing.append(&function.listing_beside(own));
        snippets.join(function.snippets);
        snippets.add(Snippet::Sampling);
    }
    module.add_snippets(&mut snippets);
    if members.has_object_position {
        snippets.add(Snippet::Inverse);
    }

    append(&mut listing, |f| {
        module.write_features(f)?;
        functions::write_prelude(&module.surface, f)?;
        if snippets.has(Snippet::Gbuffer) || !handwritten.is_empty() {
            f.write_str(&functions::DEFAULT_SURFACE)?;
        }
        if let Some(request) = requests.last() {
            members.write(&request.owner, f)?;
        }
        module.write_functions(f)?;
        module.targets.iter().try_for_each(|target| schema::write_target(target, f))
    });
    for source in snippets.sources() {
        listing.text.extend(["\n", source]);
    }
    Ok((listing, ends))
}

fn has_hair(program: &Program) -> bool {
    program.parts().any(|part| !program.is_zero(part.output(Field::HairWeight)))
}

/// Appends generated code, and returns the offset of its end.
fn append(listing: &mut Listing, write: impl Fn(&mut Formatter<'_>) -> fmt::Result) -> usize {
    write!(listing.text, "{}", fmt::from_fn(write)).expect("a string takes any text");
    listing.text.len()
}

impl<'m> Module<'m> {
    fn new(
        shader: &Shader,
        pass: Option<&'m PassSource>,
        options: &'m ShaderOptions,
    ) -> Result<Module<'m>, Diagnostics> {
        // Opacity is a pipeline constant, so one text serves all presets and must include the
        // coverage code.
        let is_opaque = false;
        let cut = shader.map(|case| {
            pass.map_or_else(|| case.without_pass(), |pass| case.for_pass(pass, is_opaque))
        });
        let calls = pass.map_or(Calls::WITHOUT_PASS, |pass| pass.calls);
        let surface = options.surface_schema()?;
        let targets = match calls.target {
            Some(called) => &options.targets[called..=called],
            None if pass.is_none() && !shader.is_whole() => &options.targets,
            None => &[][..],
        };
        let counts = targets.iter().flat_map(Target::schema).map(|schema| schema.host_fields);
        let host_fields =
            counts.fold(if calls.target.is_none() { surface.host_fields } else { 0 }, u8::max);
        let programs = match cut.is_interpreter() {
            true => vec![Program::of_slots(host_fields).into()],
            false => cut.cases.clone(),
        };
        let stages = match &programs[..] {
            [only] if calls.varyings && calls.vertex => vec![Stages::with_varyings(only)],
            all => all.iter().map(|program| Stages::without_varyings(program)).collect(),
        };
        Ok(Module { cut, pass, calls, options, programs, stages, surface, targets, host_fields })
    }

    /// The pass with its directives applied, and the members that its `#varyings` stands for. Work
    /// moves between the stages until those fit.
    fn host_code(&mut self) -> Result<(Arc<Expansion>, Members), Diagnostics> {
        let Some(pass) = self.pass else { return Ok(Default::default()) };
        let given = match self.cut.is_interpreter() {
            true => interpreter::inputs_in_pass(self.options, self.pass),
            false => Inputs::default(),
        };
        let curved = Inputs::of(Varying::Position).with(Inputs::of(Varying::Normal));
        let given = if self.calls.closure { given.with(curved) } else { given };
        let all = self.stages.iter().map(|stages| stages.all).fold(given, Inputs::with);
        let expansion =
            pass.expand(self.options, all, self.cut.requirements(), self.cut.assumed)?;
        let Some(room) = expansion.rooms.iter().map(|room| room.count).min() else {
            return Ok((expansion, Members::default()));
        };
        let wanted = expansion.code.varyings.iter().map(|request| request.wanted);
        let whole = wanted.fold(given, Inputs::with);
        let members = varyings::fit(&self.programs, &mut self.stages, self.calls, whole, room);
        Ok((expansion, members))
    }

    /// The hand-written functions, each listed once even if several cases call it.
    fn handwritten(&self) -> Vec<&Function> {
        let all = self.programs.iter().flat_map(|program| &program.functions);
        let distinct: IndexMap<_, _> = all.map(|function| (function.key, &**function)).collect();
        distinct.into_values().collect()
    }

    /// Adds the library snippets that the generated code calls.
    fn add_snippets(&self, snippets: &mut Snippets) {
        let insts = self.programs.iter().flat_map(|program| &program.insts);
        let needed = insts
            .filter_map(|inst| expression::snippet(inst.op))
            .chain(interpreter::SNIPPETS.into_iter().filter(|_| self.cut.is_interpreter()))
            .chain(self.calls.closure.then_some(Snippet::Curvature))
            .chain(self.programs.iter().any(|program| has_hair(program)).then_some(Snippet::Hair))
            .chain(self.calls.history.then_some(Snippet::History))
            .chain(self.calls.gradients.then_some(Snippet::Neighbours));
        for snippet in needed {
            snippets.add(snippet);
        }
    }

    fn write_features(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let numbers = self.pass.iter().flat_map(|pass| &pass.features);
        (self.options.features.iter().zip(numbers))
            .filter(|entry| matches!(entry.0.values, Values::UpTo(_)))
            .try_for_each(|(feature, number)| {
                writeln!(f, "const FEATURE_{} = {number};", feature.name)
            })
    }

    fn write_functions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (options, requirements) = (self.options, self.cut.requirements());
        if self.cut.is_interpreter() {
            interpreter::write(options, self.pass, &self.cut, f)?;
        }
        let pieces = super::pieces::Declarations::default();
        let writers: Vec<ExprWriter<'_>> = (self.programs.iter().zip(&self.stages))
            .map(|(program, stages)| ExprWriter {
                program,
                options,
                stages,
                pieces: &pieces,
                is_vertex: false,
                is_case: false,
                has_mip_bias: self.calls.mip_bias,
                is_antialiased: self.calls.antialiasing,
            })
            .collect();
        let cases = Cases {
            writers: &writers,
            is_interpreter: self.cut.is_interpreter(),
            assumed: self.cut.assumed,
            has_quads: !self.calls.gradients,
            moves_depth: requirements.moves_depth(),
            host_fields: self.host_fields,
            surface: &self.surface,
        };
        functions::write(cases, self.calls, f)?;
        f.write_str(&pieces.borrow())
    }
}
