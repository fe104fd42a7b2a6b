//! `matgraph stats`

use std::collections::BTreeMap;

use matgraph::compiler::{Cost, Shader, costs};
use matgraph_store::DrawKey;
use serde_json::{Value, json};

use crate::inputs::{Inputs, built_in_host};
use crate::output::{Report, counted, note, print};
use crate::sharing::{self, Budget, Member, Pipelines, Sharing};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let files = arguments.inputs.load_reporting(report);
    let sharing = Sharing::of(&files, arguments.budget);
    let (groups, materials) = (sharing.groups(), sharing.members.len());
    let failed: usize = files.iter().map(|file| file.file.document.failed).sum();
    let shaders = groups.iter().filter(|group| !group.0.is_interpreter()).count();
    let interpreted =
        groups.iter().find(|group| group.0.is_interpreter()).map_or(0, |group| group.1.len());
    let pipelines =
        Pipelines::of(sharing.members.iter().map(|member| member.material), arguments.budget);
    let general = pipelines.keys.iter().flatten().filter(|key| is_general(key)).count();
    if arguments.json {
        let counts = json!({
            "materials": materials,
            "failed": failed,
            "programs": sharing.programs(),
            "shaders": shaders,
            "interpreted": interpreted,
            "pipelines": pipelines.count,
            "general": general,
            "assignments": sharing.members.iter().zip(&pipelines.keys).map(assignment).collect::<Value>(),
        });
        return print(format_args!("{counts:#}"));
    }
    for (shader, members) in groups.iter() {
        explain(shader, members);
    }
    explain_pipelines(&sharing, &pipelines);
    let [materials, programs, shaders, pipelines] = [
        (materials, "material"),
        (sharing.programs(), "program"),
        (shaders, "shader"),
        (pipelines.count, "pipeline"),
    ]
    .map(|(count, noun)| counted(count, noun));
    note(format_args!(
        "{materials}, {failed} failed, {programs}, {shaders}, {interpreted} interpreted, {pipelines}, {general} on a general one"
    ));
    Ok(())
}

/// A whole hand-written shader has no lobes to leave out.
fn is_general(key: &DrawKey) -> bool {
    key.shaders[0].is_general() && key.interpreter.is_some()
}

fn assignment((member, key): (&Member<'_>, &Option<DrawKey>)) -> Value {
    json!({
        "material": member.full_name(),
        "program": member.compiled.program().key().to_string(),
        "shader": sharing::name(member.assignment.shader()),
        "specialized": key.as_ref().is_some_and(|key| !key.shaders[0].is_general()),
        "pipeline": key.as_ref().map(DrawKey::explanation),
        "costs": dearest(member).into_iter().map(|cost| json!({ "name": cost.name, "instructions": cost.instructions })).collect::<Value>(),
        "explanation": member.assignment.explanation(),
    })
}

fn explain(shader: &Shader, members: &[&Member<'_>]) {
    note(format_args!(
        "shader {:.11}: {}",
        sharing::name(shader),
        counted(members.len(), "material")
    ));
    let mut by_reason: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for member in members.iter() {
        by_reason.entry(member.assignment.explanation()).or_default().push(member.full_name())
    }
    for (reason, names) in by_reason {
        note(format_args!("  {reason}\n    {}", names.join("\n    ")));
    }
}

/// The nodes and lobes that cost a material most.
fn dearest(member: &Member<'_>) -> Vec<Cost> {
    costs(member.material, &built_in_host()).into_iter().flatten().take(3).collect()
}

fn explain_pipelines(sharing: &Sharing<'_>, pipelines: &Pipelines) {
    let mut by_pipeline: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (member, key) in sharing.members.iter().zip(&pipelines.keys) {
        let Some(key) = key else { continue };
        let costs: Vec<String> = dearest(member).iter().map(Cost::to_string).collect();
        let heading = format!(
            "pipeline of {:.11}: {}",
            sharing::name(&key.shaders[0].shader),
            key.explanation()
        );
        by_pipeline.entry(heading).or_default().push(format!(
            "{} ({})",
            member.full_name(),
            costs.join("; ")
        ));
    }
    for (heading, lines) in by_pipeline {
        note(format_args!("{heading}\n    {}", lines.join("\n    ")));
    }
}
