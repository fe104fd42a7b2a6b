//! From a material to a program and a preshader.

use std::sync::Arc;

use matgraph_graph::{Code, Diagnostic, Diagnostics, Graph, Material, Terminal, Value};

use crate::ShaderOptions;
use crate::lower::{LoweredGraph, Switches, lower};
use crate::passes::split::split;
use crate::passes::{self, Goal};
use crate::{Compiled, Preshader};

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
    let (ir, outputs) = match passes::run(ir.code(&outputs), Goal::Material) {
        Some(rewritten) => (rewritten.ir, outputs.replaced(rewritten.outputs)),
        None => (ir, outputs),
    };
    let (program, writes) = split(&ir, &outputs, functions);
    let program = Arc::new(program);
    if !program.functions.is_empty() && !cfg!(feature = "unchecked-wgsl") {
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

#[cfg(test)]
mod tests {
    use matgraph_graph::{GraphBuilder, NodeDef, Type};

    use crate::ir::text;

    #[test]
    fn the_code_of_each_node_reads_back_from_its_text() {
        let defs = NodeDef::builtin_names().filter_map(NodeDef::builtin);
        let defs: Vec<_> =
            defs.filter(|def| def.signatures()[0].outputs()[0] == Type::Float).collect();
        assert!(defs.len() > 50);
        for def in defs {
            let g = GraphBuilder::new("one");
            g.surface().roughness(g.call(&def).out::<f32>());
            let compiled = super::compile(&g.finish().unwrap().into()).unwrap();
            let program = compiled.program().to_string();
            let (values, _) = program.split_once("base_color = ").unwrap();
            assert_eq!(text::read(values).unwrap(), compiled.program().insts, "{}", def.name());

            let preshader = compiled.preshader().to_string();
            let (values, _) = preshader.split_once("\nslot ").unwrap();
            let insts = text::read(values).unwrap();
            assert_eq!(std::fmt::from_fn(|f| text::write(&insts, f)).to_string().trim(), values);
        }
    }
}
