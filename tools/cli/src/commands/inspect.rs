//! `matgraph inspect`

use std::path::PathBuf;

use matgraph::compiler::{Compiled, Shader, compile_for, costs, pipeline_alone};
use matgraph::{Material, ShaderOptions};

use crate::diagram::Diagram;
use crate::output::{Report, print, write_file};
use crate::{inputs, manifest, paths};

const MOST_COSTS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A material file
    file: PathBuf,
    /// The material or the output, where the file has several
    #[arg(long, value_name = "E")]
    element: Option<String>,
    /// What to print
    #[arg(long, value_delimiter = ',', default_value = "parameters,preshader,ir,cost,wgsl")]
    show: Vec<Section>,
    /// Draw the graph into a .dot or .svg file instead
    #[arg(short, long, value_name = "OUT", value_parser = paths::ending_in(&[".dot", ".svg"]), conflicts_with = "show")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Section {
    Parameters,
    Preshader,
    Ir,
    Cost,
    Wgsl,
    Dot,
    Svg,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let material = inputs::load_one(&arguments.file, arguments.element.as_deref(), report)?;
    let options = inputs::built_in_host();
    let compiled = compile_for(&material, &options)?;
    let text = |section: Section| -> anyhow::Result<String> {
        Ok(match section {
            Section::Parameters => parameters(&material, &compiled),
            Section::Preshader => compiled.preshader_listing(),
            Section::Ir => compiled.program().to_string(),
            Section::Cost => cost(&compiled) + &breakdown(&material, &options)?,
            Section::Wgsl => Shader::from(compiled.program().clone()).wgsl(None, &options)?,
            Section::Dot => Diagram::of(material.graph())?.dot(),
            Section::Svg => Diagram::of(material.graph())?.svg(),
        })
    };
    if let Some(path) = &arguments.output {
        let is_svg = paths::ending(path, &[".svg"]).is_some();
        return write_file(
            path,
            text(if is_svg { Section::Svg } else { Section::Dot })?.as_bytes(),
        );
    }
    for &section in &arguments.show {
        let heading = if arguments.show.len() > 1 {
            format!("== {section:?}\n").to_lowercase()
        } else {
            String::new()
        };
        print(format_args!("{heading}{}", text(section)?))?;
    }
    Ok(())
}

fn parameters(material: &Material, compiled: &Compiled) -> String {
    let line = |(descriptor, value): (matgraph::compiler::Descriptor<'_>, _)| {
        let note = if descriptor.picks_variant {
            " (picks code)"
        } else if descriptor.is_read {
            ""
        } else {
            " (not read)"
        };
        format!(
            "{}: {} = {}{note}\n",
            descriptor.parameter.name,
            descriptor.parameter.ty(),
            serde_json::to_string(&manifest::Literal(value)).unwrap_or_default()
        )
    };
    compiled.parameters().zip(material.values()).map(line).collect()
}

fn cost(compiled: &Compiled) -> String {
    let program = compiled.program();
    let inputs: Vec<&str> = program.inputs().names().collect();
    format!(
        "program: {}\ninstructions for a pixel, besides shading: about {}\nsamples: {}\ninputs: {}\n",
        program.key(),
        program.cost(),
        program.samples(),
        inputs.join(", ")
    )
}

fn breakdown(material: &Material, options: &ShaderOptions) -> anyhow::Result<String> {
    let pipeline =
        pipeline_alone(material, options).unwrap_or_else(|error| format!("none, since {error}"));
    let costs = costs(material, options)?;
    let lines: String = costs.iter().take(MOST_COSTS).map(|cost| format!("  {cost}\n")).collect();
    Ok(format!("pipeline: {pipeline}\ninstructions, from what costs most:\n{lines}"))
}
