//! `matgraph stats`

use std::collections::BTreeMap;

use matgraph::compiler::Shader;
use serde_json::{Value, json};

use crate::inputs::Inputs;
use crate::output::{Report, counted, note, print};
use crate::sharing::{self, Budget, Member, Sharing};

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
    if arguments.json {
        let counts = json!({
            "materials": materials,
            "failed": failed,
            "programs": sharing.programs(),
            "shaders": shaders,
            "interpreted": interpreted,
            "pipelines": sharing.pipelines(),
            "assignments": sharing.members.iter().map(assignment).collect::<Value>(),
        });
        return print(format_args!("{counts:#}"));
    }
    for (shader, members) in groups.iter() {
        explain(shader, members);
    }
    let [materials, programs, shaders, pipelines] = [
        (materials, "material"),
        (sharing.programs(), "program"),
        (shaders, "shader"),
        (sharing.pipelines(), "pipeline"),
    ]
    .map(|(count, noun)| counted(count, noun));
    note(format_args!(
        "{materials}, {failed} failed, {programs}, {shaders}, {interpreted} interpreted, {pipelines}"
    ));
    Ok(())
}

fn assignment(member: &Member<'_>) -> Value {
    json!({
        "material": member.full_name(),
        "program": member.compiled.program().key().to_string(),
        "shader": sharing::name(member.assignment.shader()),
        "specialized": member.assignment.specialization().is_some(),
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
