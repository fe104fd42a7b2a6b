//! The `matgraph` command. JSON goes to stdout, and all else to stderr.

mod commands;
mod diagram;
mod drawing;
mod inputs;
mod manifest;
mod output;
mod sharing;
mod staging;
mod targets;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::{
    adapter, bake, batch, bindings, check, compile, convert, inspect, nodes, pack, render, stats,
    watch,
};
use crate::output::Report;

/// A short run spends a third of its time in the system's allocator and its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks, compiles and draws materials.
#[derive(Parser)]
#[command(name = "matgraph", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
A PATH is a file, or a directory that is searched for every format.
The exit status is 0 without errors, 1 if an input has one, and 2 for wrong usage.

Examples:
  matgraph check materials
  matgraph render materials -o sheet.png
  matgraph bake brick.mat.toml --element height --size 1024 -o height.exr
  matgraph compile materials --pass forward -o shaders";

#[derive(Subcommand)]
enum Command {
    /// Opens the node editor
    #[cfg(feature = "editor")]
    Edit(commands::edit::Arguments),
    /// Lists every error and warning
    Check(check::Arguments),
    /// Shows which materials share a shader, and why
    Stats(stats::Arguments),
    /// Writes WGSL and a manifest, without a GPU
    Compile(compile::Arguments),
    /// Draws one output of a graph over the unit square
    Bake(bake::Arguments),
    /// Draws a material on a sphere, several as a contact sheet, or a glTF model
    Render(render::Arguments),
    /// Runs a list of bakes and renders in one process
    Batch(batch::Arguments),
    /// Checks files whenever they are saved, and draws them again
    Watch(watch::Arguments),
    /// Writes a file of any format as TOML, JSON or MaterialX
    Convert(convert::Arguments),
    /// Builds one library file of materials and their images
    Pack(pack::Arguments),
    /// Builds every library of a project file
    Build(pack::BuildArguments),
    /// Writes typed Rust for some materials
    Bindings(bindings::Arguments),
    /// Shows what a material compiles to, or draws its graph
    Inspect(inspect::Arguments),
    /// Lists the nodes, or describes one
    Nodes(nodes::Arguments),
    /// Names the graphics adapter that draws
    Adapter,
}

fn main() -> ExitCode {
    let report = Report::default();
    let result = match Arguments::parse().command {
        #[cfg(feature = "editor")]
        Command::Edit(arguments) => commands::edit::run(&arguments),
        Command::Check(arguments) => check::run(&arguments, &report),
        Command::Stats(arguments) => stats::run(&arguments, &report),
        Command::Compile(arguments) => compile::run(&arguments, &report),
        Command::Bake(arguments) => bake::run(&arguments, &report),
        Command::Render(arguments) => render::run(&arguments, &report),
        Command::Batch(arguments) => batch::run(&arguments, &report),
        Command::Watch(arguments) => watch::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments, &report),
        Command::Pack(arguments) => pack::run(&arguments, &report),
        Command::Build(arguments) => pack::build(&arguments, &report),
        Command::Bindings(arguments) => bindings::run(&arguments, &report),
        Command::Inspect(arguments) => inspect::run(&arguments, &report),
        Command::Nodes(arguments) => nodes::run(&arguments),
        Command::Adapter => adapter::run(),
    };
    report.keep(result);
    ExitCode::from(u8::from(report.has_errors()))
}
