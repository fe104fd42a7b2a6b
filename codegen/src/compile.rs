//! From a material to a program and a preshader.

use std::sync::Arc;

use matgraph_graph::{Code, Diagnostic, Diagnostics, Graph, Material, Parameter, Terminal, Value};

use crate::ShaderOptions;
use crate::lower::{LoweredGraph, Switches, lower};
use crate::preshader::Preshader;
use crate::program::Program;
use crate::split::split;

/// One variant of a graph, as [`compile`] gives it. It needs no GPU.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub(crate) graph: Arc<Graph>,
    /// With the values that it was compiled with.
    pub(crate) assumptions: crate::Assumptions,
    pub(crate) program: Arc<Program>,
    pub(crate) preshader: Arc<Preshader>,
    pub(crate) is_read: Vec<bool>,
    pub(crate) is_structural: Vec<bool>,
    pub(crate) warnings: Diagnostics,
}

/// A parameter or a switch, as one variant sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Descriptor<'a> {
    /// What the graph declares: name, type, default, label, group, range and so on.
    pub parameter: &'a Parameter,
    /// Whether this variant reads it. A user interface can grey out the others.
    pub is_read: bool,
    /// Whether a new value picks another variant, and so perhaps another pipeline.
    pub picks_variant: bool,
}

/// Compiles the variant that a material's switches and `fixed` parameters pick.
///
/// A graph that has outputs but no surface shows its first output.
///
/// ```
/// use matgraph::{GraphBuilder, compiler::compile};
///
/// let g = GraphBuilder::new("worn");
/// g.param("spare", 0.0);
/// g.surface().roughness(g.param("wear", 0.5) * g.uv().x());
/// let compiled = compile(&g.finish()?.into())?;
///
/// let read = compiled.parameters().filter(|descriptor| descriptor.is_read);
/// assert!(read.map(|descriptor| &descriptor.parameter.name).eq(["wear"]));
/// assert!(compiled.program().inputs().contains("uv0"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub fn compile(material: &Material) -> Result<Compiled, Diagnostics> {
    compile_for(material, &ShaderOptions::default())
}

/// [`compile`], for a host that declares features, paths, attributes or object values.
pub fn compile_for(material: &Material, options: &ShaderOptions) -> Result<Compiled, Diagnostics> {
    compile_variant(material.graph(), &material.values(), options)
}

/// Compiles a graph, given the value of each of its parameters.
pub fn compile_variant(
    graph: &Arc<Graph>,
    values: &[&Value],
    options: &ShaderOptions,
) -> Result<Compiled, Diagnostics> {
    let LoweredGraph { ir, outputs, literals, functions, is_structural, warnings, .. } =
        lower_drawn(graph, values, options, Switches::Settled)?;
    debug_assert_eq!(crate::ir::verify(ir.insts()), Ok(()));
    let (program, writes) = split(&ir, &outputs, functions);
    let program = Arc::new(program);
    if !program.functions.is_empty() {
        crate::Shader::from(program.clone()).validate(None, options)?;
    }
    let preshader = Preshader::new(&ir, writes, values.len(), literals);
    let assumptions = crate::Assumptions::of(&ir, &outputs, preshader.sampler_words(values));
    let is_read = preshader.reads().into_iter().zip(&is_structural).map(|(a, b)| a || *b).collect();
    Ok(Compiled {
        graph: graph.clone(),
        assumptions,
        program,
        preshader: preshader.into(),
        is_read,
        is_structural,
        warnings,
    })
}

pub(crate) fn lower_drawn(
    graph: &Graph,
    values: &[&Value],
    options: &ShaderOptions,
    switches: Switches,
) -> Result<LoweredGraph, Diagnostics> {
    options.check()?;
    let shown = match (graph.terminal(Terminal::Surface), graph.outputs().next()) {
        (Some(_), _) => None,
        _ if graph.shader().is_some()
            || options.targets.iter().any(|own| graph.target() == Some(&own.name)) =>
        {
            None
        }
        (None, Some((output, _))) => Some(graph.showing(output)?),
        (None, None) => {
            let error = Diagnostic::error(
                Code::Incomplete,
                format!("`{}` has nothing to draw", graph.name()),
            );
            return Err(error.with_help("give it a surface or an output").into());
        }
    };
    let drawn = shown.as_ref().unwrap_or(graph);
    let split = drawn.split_composites(values);
    let drawn = split.graph.as_ref().unwrap_or(drawn);
    let mut lowered = lower(drawn, &drawn.check()?, values, options, switches)?;
    for parameter in split.deciding {
        lowered.is_structural[parameter.index()] = true;
    }
    if let Some(target) = graph.target().filter(|_| shown.is_some()) {
        let message = format!(
            "the host has no target `{target}`, so `{}` shows its first output",
            graph.name()
        );
        let warning = Diagnostic::warning(Code::Approximated, message)
            .with_help("declare it in `ShaderOptions::targets`");
        let warning = warning.suggest(target, options.targets.iter().map(|own| own.name.as_str()));
        lowered.warnings.push(warning.at(graph.place_of(Terminal::Target)));
    }
    Ok(lowered)
}

impl Compiled {
    /// The code, which many materials may share.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The parameters and switches, in the graph's order.
    pub fn parameters(&self) -> impl Iterator<Item = Descriptor<'_>> {
        let flags = self.is_read.iter().zip(&self.is_structural);
        self.graph.parameters().iter().zip(flags).map(|(parameter, (&is_read, &picks_variant))| {
            Descriptor { parameter, is_read, picks_variant }
        })
    }

    /// The preshader's operations and the slots that they fill, for people to read.
    pub fn preshader_listing(&self) -> String {
        self.preshader.to_string()
    }

    /// What is drawn only approximately.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    #[doc(hidden)]
    pub fn preshader(&self) -> &Arc<Preshader> {
        &self.preshader
    }

    /// Whether two values of a parameter that picks a variant pick the same one.
    #[doc(hidden)]
    pub fn picks_alike(&self, parameter: usize, a: &Value, b: &Value) -> bool {
        self.graph.parameters()[parameter].picks_alike(a, b)
    }

    #[doc(hidden)]
    pub fn picks_variant(&self, parameter: usize) -> bool {
        self.is_structural[parameter]
    }
}
