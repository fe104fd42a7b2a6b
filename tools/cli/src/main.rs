//! The `matgraph` command. What was asked for goes to stdout, and messages to stderr.

mod commands;
mod diagram;
mod drawing;
mod files;
mod inputs;
mod manifest;
mod models;
mod output;
mod paths;
mod progress;
mod sharing;
mod staging;
mod targets;
mod trust;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    adapter, bake, batch, bindings, check, compile, convert, export, import, inspect, nodes, pack,
    render, stats, watch,
};
use crate::output::Report;
use crate::progress::Progress;

/// A short run spends a third of its time in the system's allocator and its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks, compiles and draws materials.
#[derive(Parser)]
#[command(name = "matgraph", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    search: files::Search,
    #[command(flatten)]
    libraries: files::NodeLibraries,
    #[command(flatten)]
    trust: trust::Trust,
}

const AFTER_HELP: &str = "\
A PATH is a file, or a directory that is searched for every format but those of --also.
The exit status is 0 without errors, 1 if an input has one, and 2 for wrong usage.

Examples:
  matgraph check materials
  matgraph render materials -o sheet.png
  matgraph bake brick.mat.toml --element height --size 1024 -o height.exr
  matgraph compile materials --pass forward -o shaders";

fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| format!("{text}\n  matgraph {line}"))
}

#[derive(Subcommand)]
enum Command {
    /// Opens the node editor
    #[cfg(feature = "editor")]
    #[command(after_help = examples(&["edit materials", "edit brick.mat.toml", "edit mods --root mods --no-wgsl"]))]
    Edit(commands::edit::Arguments),
    /// Lists every error and warning
    #[command(after_help = examples(&["check materials", "check materials --all-variants --decode --json", "check look.mtlx --library studio/nodes", "check mods --root mods --no-wgsl"]))]
    Check(check::Arguments),
    /// Shows which materials share a shader, and why
    #[command(after_help = examples(&["stats materials", "stats materials --budget 4 --json"]))]
    Stats(stats::Arguments),
    /// Writes WGSL and a manifest, without a GPU
    #[command(after_help = examples(&["compile materials --pass forward -o shaders", "compile materials --target hlsl -o shaders"]))]
    Compile(compile::Arguments),
    /// Draws one output of a graph over the unit square
    #[command(after_help = examples(&["bake brick.mat.toml --element height --size 1024 -o height.exr"]))]
    Bake(bake::Arguments),
    /// Draws a material on a sphere, several as a contact sheet, or a glTF model
    #[command(after_help = examples(&["render brick.mat.toml -o brick.png", "render materials -o sheet.png", "render helmet.glb --floor -o helmet.png", "render rust.mat.toml --mesh barrel.glb -o barrel.png"]))]
    Render(render::Arguments),
    /// Runs a list of bakes and renders in one process
    #[command(after_help = examples(&["batch jobs.json", "batch jobs.json --evaluator cpu"]))]
    Batch(batch::Arguments),
    /// Checks files whenever they are saved, and draws them again
    #[command(after_help = examples(&["watch materials -o sheet.png"]))]
    Watch(watch::Arguments),
    /// Writes a file of any format as TOML, JSON or MaterialX
    #[command(after_help = examples(&["convert brass.mtlx -o brass.mat.toml"]))]
    Convert(convert::Arguments),
    /// Makes a material from a folder of texture maps
    #[command(after_help = examples(&["import Bricks076 -o bricks.mat.toml", "import textures --set rock --normals directx -o rock.mat.toml"]))]
    Import(import::Arguments),
    /// Bakes a material to texture maps, or to a glTF model
    #[command(after_help = examples(&["export brick.mat.toml --preset unreal -o maps", "export rust.mat.toml --mesh barrel.glb --size 2048 -o rusty.glb"]))]
    Export(export::Arguments),
    /// Builds one library file of materials and their images
    #[command(after_help = examples(&["pack materials -o game.mglib"]))]
    Pack(pack::Arguments),
    /// Builds every library of a project file
    #[command(after_help = examples(&["build", "build assets/matgraph.toml"]))]
    Build(pack::BuildArguments),
    /// Writes typed Rust for some materials
    #[command(after_help = examples(&["bindings materials -o src/materials.rs"]))]
    Bindings(bindings::Arguments),
    /// Shows what a material compiles to, or draws its graph
    #[command(after_help = examples(&["inspect brick.mat.toml", "inspect brick.mat.toml -o graph.svg"]))]
    Inspect(inspect::Arguments),
    /// Lists the nodes, or describes one
    #[command(after_help = examples(&["nodes", "nodes noise3d"]))]
    Nodes(nodes::Arguments),
    /// Names the graphics adapter that draws
    #[command(after_help = examples(&["adapter"]))]
    Adapter,
    /// Prints completions for a shell to load
    #[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/matgraph"]))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it runs until a person ends it.
    fn is_interactive(&self) -> bool {
        match self {
            #[cfg(feature = "editor")]
            Command::Edit(_) => true,
            Command::Watch(_) => true,
            _ => false,
        }
    }
}

fn main() -> ExitCode {
    let Arguments { command, search, libraries, trust } = Arguments::parse();
    let report = Report::default();
    let _progress = (!command.is_interactive()).then(|| Progress::start("working"));
    let result = files::start(&trust, &libraries, search).and_then(|()| match command {
        #[cfg(feature = "editor")]
        Command::Edit(arguments) => commands::edit::run(&arguments, &trust),
        Command::Check(arguments) => check::run(&arguments, &report),
        Command::Stats(arguments) => stats::run(&arguments, &report),
        Command::Compile(arguments) => compile::run(&arguments, &report),
        Command::Bake(arguments) => bake::run(&arguments, &report),
        Command::Render(arguments) => render::run(&arguments, &report),
        Command::Batch(arguments) => batch::run(&arguments, &report),
        Command::Watch(arguments) => watch::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments, &report),
        Command::Import(arguments) => import::run(&arguments, &report),
        Command::Export(arguments) => export::run(&arguments, &report),
        Command::Pack(arguments) => pack::run(&arguments, &report),
        Command::Build(arguments) => pack::build(&arguments, &report),
        Command::Bindings(arguments) => bindings::run(&arguments, &report),
        Command::Inspect(arguments) => inspect::run(&arguments, &report),
        Command::Nodes(arguments) => nodes::run(&arguments),
        Command::Adapter => adapter::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "matgraph", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
    });
    progress::end();
    report.keep(result);
    ExitCode::from(u8::from(report.has_errors()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let root = Arguments::command();
        for command in root.get_subcommands().chain([&root]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let lines: Vec<&str> =
                help.lines().filter(|line| line.starts_with("  matgraph ")).collect();
            assert!(!lines.is_empty(), "`{}` has no example", command.get_name());
            for line in lines {
                let words = line.split_whitespace().take_while(|&word| word != ">");
                Arguments::try_parse_from(words)
                    .map(drop)
                    .unwrap_or_else(|error| panic!("{line}: {error}"));
            }
        }
    }
}
