//! `matgraph stats`

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::inputs;
use crate::output::{Report, counted, note, print};
use crate::sharing::{Sharing, check_budget};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
    /// Fail if the materials need more shaders than this
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

const NAMES_SHOWN: usize = 3;

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let files = inputs::load_reporting(&arguments.paths, report);
    let Sharing { mut programs, materials, failed, pipelines } = Sharing::of(&files);
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for file in &files {
        for (material, compiled) in file.materials() {
            users
                .entry(&**compiled.program())
                .or_default()
                .push((material.name(), file.file.full_name(material.name())));
        }
    }
    programs.sort_by_key(|program| std::cmp::Reverse(users[program].len()));

    if arguments.json {
        let groups = programs.iter().map(|program| {
            let names: Value = users[program].iter().map(|user| user.1.as_str()).collect();
            json!({ "program": program.key().to_string(), "materials": names })
        });
        let counts = json!({
            "materials": materials,
            "failed": failed,
            "programs": programs.len(),
            "shaders": programs.len(),
            "interpreted": 0,
            "pipelines": pipelines,
            "groups": groups.collect::<Value>(),
        });
        print(format_args!("{counts:#}"))?;
    } else {
        for program in &programs {
            let users = &users[program];
            let names: Vec<&str> = users.iter().map(|user| user.0).take(NAMES_SHOWN).collect();
            let more = if users.len() > NAMES_SHOWN { ", …" } else { "" };
            note(format_args!(
                "{:.8} {:>5}  {}{more}",
                program.key().to_string(),
                users.len(),
                names.join(", ")
            ));
        }
        let [materials, programs, pipelines] =
            [(materials, "material"), (programs.len(), "program"), (pipelines, "pipeline")]
                .map(|(count, noun)| counted(count, noun));
        note(format_args!("{materials}, {failed} failed, {programs}, {pipelines}"));
    }
    check_budget(programs.len(), arguments.budget)
}
