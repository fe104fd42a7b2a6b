//! Proves every variant of a material valid, without listing the combinations of its switches.
//!
//! With its switches lowered as values, a graph is one program that has every branch, and one
//! validation covers that. What remains are the places where a switch must pick code. For each of
//! those, a decision diagram gives one combination for each possible outcome, and those
//! combinations are compiled.
//!
//! If there are too many outcomes, a warning says that the proof is partial.

mod branches;
mod diagram;
mod witnesses;

use std::sync::{Arc, Mutex};

use matgraph_graph::{Code, Diagnostic, Diagnostics, Material, Parameter, ParameterKind, Value};
use rustc_hash::FxHashSet;

use self::witnesses::Witnesses;
use crate::compile::lower_drawn;
use crate::lower::Switches;
use crate::program::options::setting;
use crate::{Inputs, PassSource, Program, Shader, ShaderOptions, compile_variant, parallel};

/// The most switches that are checked, since the diagram recurses once for each.
const MOST_SWITCHES: usize = 512;

/// Checks materials in every combination of their switches, in each of a host's passes.
///
/// ```
/// use matgraph::compiler::{PassSource, VariantChecker};
/// use matgraph::{Feature, GraphBuilder, Script, ShaderOptions};
///
/// let mut options = ShaderOptions::default();
/// options.features = vec![Feature::flag("fog")];
/// let script = Script::new("pass.wgsl", "#if fog\nconst DENSITY = missing;\n#endif");
/// let checker = VariantChecker::new(&options, PassSource::all(&script, &options, None)?);
///
/// let g = GraphBuilder::new("plain");
/// g.surface().roughness(0.5);
/// let faults = checker.check(&g.finish()?.into());
/// assert!(faults[0].message().ends_with("fog = true"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub struct VariantChecker {
    options: ShaderOptions,
    passes: Vec<PassSource>,
    /// The sets of inputs that the passes were already checked with. A pass sees no more of a
    /// program than its inputs.
    checked_inputs: Mutex<FxHashSet<Inputs>>,
}

/// Each value that a switch can have.
pub fn switch_values(switch: &Parameter) -> Vec<Value> {
    if switch.choices.is_empty() {
        vec![false.into(), true.into()]
    } else {
        switch.choices.iter().cloned().map(Value::String).collect()
    }
}

/// Keeps the errors among some diagnostics, and adds the circumstances in which they show.
pub(crate) fn qualified(faults: Diagnostics, circumstances: &str) -> Diagnostics {
    let qualify = |fault: Diagnostic| {
        let error =
            Diagnostic::error(fault.code(), format!("{}, where {circumstances}", fault.message()))
                .at(fault.place().cloned());
        fault.help().into_iter().fold(error, Diagnostic::with_help)
    };
    let mut errors = Diagnostics::default();
    errors.extend(
        faults
            .into_iter()
            .filter(|fault| fault.severity() == matgraph_graph::Severity::Error)
            .map(qualify),
    );
    errors
}

impl VariantChecker {
    /// [`PassSource::all`] gives the variants of each pass.
    pub fn new(options: &ShaderOptions, passes: Vec<PassSource>) -> VariantChecker {
        VariantChecker { options: options.clone(), passes, checked_inputs: Mutex::default() }
    }

    /// Checks a material. Returns the errors of one failing combination, and each names that
    /// combination. A warning says if the switches pick too much code for a full proof. An error in
    /// a pass is reported for the first material that shows it.
    pub fn check(&self, material: &Material) -> Diagnostics {
        self.prove(material).unwrap_or_else(|errors| errors)
    }

    fn prove(&self, material: &Material) -> Result<Diagnostics, Diagnostics> {
        let (graph, values) = (material.graph(), material.values());
        let switches: Vec<usize> = (0..values.len())
            .filter(|&index| graph.parameters()[index].kind == ParameterKind::Switch)
            .collect();
        let compile = |combination: &Vec<(usize, usize)>| {
            let chosen: Vec<_> = combination
                .iter()
                .map(|&(index, choice)| {
                    (index, switch_values(&graph.parameters()[index]).swap_remove(choice))
                })
                .collect();
            let mut values = values.clone();
            for (index, value) in chosen.iter() {
                values[*index] = value;
            }
            let settings: Vec<String> = switches
                .iter()
                .map(|&index| setting(&graph.parameters()[index].name, values[index]))
                .collect();
            let compiled = compile_variant(graph, &values, &self.options)
                .and_then(|compiled| self.check_passes(compiled.program()));
            compiled.map_err(|faults| {
                if settings.is_empty() { faults } else { qualified(faults, &settings.join(", ")) }
            })
        };
        compile(&Vec::new())?;
        let mut is_partial = switches.len() > MOST_SWITCHES;
        if !is_partial {
            let lowered = lower_drawn(graph, &values, &self.options, Switches::Open)?;
            let program = (!lowered.warnings.has_errors()).then(|| {
                Arc::new(
                    crate::passes::split::split(
                        &lowered.ir,
                        &lowered.outputs,
                        lowered.functions.clone(),
                    )
                    .0,
                )
            });
            let program = program.filter(|program| {
                Shader::from(program.clone()).validate(None, &self.options).is_ok()
            });
            let witnesses = Witnesses::of(graph, &lowered, program.is_some());
            parallel::try_each(&Vec::from_iter(&witnesses.combinations), |combination| {
                compile(combination).map(drop)
            })?;
            program.iter().try_for_each(|program| self.check_passes(program))?;
            is_partial = witnesses.is_partial;
        }
        let message = format!(
            "the switches of `{}` pick too much different code to prove it all, though what was tried is valid",
            material.name()
        );
        let warning = Diagnostic::warning(Code::Limit, message).with_help(
            "keep each `#if` around whole statements, with names of its own; or use `select`",
        );
        Ok(if is_partial { warning.into() } else { Diagnostics::default() })
    }

    fn check_passes(&self, program: &Arc<Program>) -> Result<(), Diagnostics> {
        let shader = Shader::from(program.clone());
        if shader.is_whole()
            || !self
                .checked_inputs
                .lock()
                .expect("nothing panics under the lock")
                .insert(program.inputs())
        {
            return Ok(());
        }
        distinct_texts(
            &self.passes.iter().map(|pass| (&shader, pass)).collect::<Vec<_>>(),
            &self.options,
        )
        .map(drop)
    }
}

/// The validated WGSL that these shaders have in these passes: each text once, and which each pair has.
pub(crate) fn distinct_texts(
    pairs: &[(&Shader, &PassSource)],
    options: &ShaderOptions,
) -> Result<(Vec<String>, Vec<usize>), Diagnostics> {
    let in_pass = |pass: &PassSource, faults| qualified(faults, &pass.describe(options));
    let texts = parallel::map(pairs, |(shader, pass)| {
        shader.wgsl(Some(pass), options).map_err(|faults| in_pass(pass, faults))
    });
    let mut distinct = indexmap::IndexMap::<_, _, rustc_hash::FxBuildHasher>::default();
    let index =
        |(text, pair): (Result<String, Diagnostics>, _)| Ok(distinct.insert_full(text?, pair).0);
    let indices = texts.into_iter().zip(pairs).map(index).collect::<Result<_, Diagnostics>>()?;
    let firsts: Vec<_> = distinct.values().collect();
    parallel::try_each(&firsts, |(shader, pass)| {
        shader.validate(Some(pass), options).map_err(|faults| in_pass(pass, faults))
    })?;
    Ok((distinct.into_keys().collect(), indices))
}
