//! `cargo xtask demo`, `test`, `bench`, `bevy`, `web` and `release-check`. Each builds what it needs, and sees to an adapter.

mod adapter;
mod serve;
mod web;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Outcome<T = ()> = Result<T, String>;

const USAGE: &str = "\
usage: cargo xtask demo                   draw the gallery, the example materials and 10,000 instances
       cargo xtask test [ARGS]            run the tests; ARGS go to `cargo test`
       cargo xtask bench [ARGS]           measure beside baselines; `--help` lists the ARGS
       cargo xtask bevy [ARGS]            build Bevy and test the plugin; ARGS go to `cargo test`
       cargo xtask web [--build]          build the npm package and the playground, and test them unless --build
       cargo xtask web --serve [PORT]     build the playground, and serve it to this machine
       cargo xtask release-check [PART]…  run the checks that are too slow for CI; `--help` lists them";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, [])) if task == "demo" => demo(),
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, rest)) if task == "bench" => bench(rest),
        Some((task, rest)) if task == "bevy" => bevy(rest),
        Some((task, rest)) if task == "web" => web::main(rest),
        Some((task, parts)) if task == "release-check" => release_check(parts),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |cause| {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn demo() -> Outcome {
    let demo = build("quick", &["--package", "matgraph-demo"])?.join("demo");
    adapter::ensure(&demo, &adapter::ANY)?;
    run(Command::new(demo).arg(target_directory()?.join("demo")))
}

fn test(arguments: &[String]) -> Outcome {
    build_tests()?;
    run(cargo().args(["test", "--workspace"]).args(arguments))
}

/// Builds the tests and the command, and sees to the adapters that they need.
fn build_tests() -> Outcome {
    run(cargo().args(["test", "--workspace", "--no-run"]))?;
    let matgraph = target_directory()?.join("debug/matgraph");
    [adapter::ANY, adapter::GL].iter().try_for_each(|backend| adapter::ensure(&matgraph, backend))
}

/// The plugin is a workspace of its own. Bevy declares a newer Rust than it needs.
fn bevy(arguments: &[String]) -> Outcome {
    run(cargo().args(["build", "--workspace", "--bin", "matgraph"]))?;
    adapter::ensure(&target_directory()?.join("debug/matgraph"), &adapter::ANY)?;
    let workspace = ["--manifest-path", "hosts/bevy/Cargo.toml", "--ignore-rust-version"];
    run(cargo().arg("test").args(workspace).args(arguments))
}

fn release_check(parts: &[String]) -> Outcome {
    let script = root().join(".ci/release-check");
    run(Command::new("sh").arg(script).args(parts))
}

fn bench(arguments: &[String]) -> Outcome {
    let programs = build("release", &["--package", "matgraph-bench", "--package", "matgraph-cli"])?;
    adapter::ensure(&programs.join("matgraph"), &adapter::ANY)?;
    run(Command::new(programs.join("matgraph-bench")).args(arguments))
}

/// Gives the directory of the programs.
fn build(profile: &str, selection: &[&str]) -> Outcome<PathBuf> {
    run(cargo().args(["build", "--profile", profile]).args(selection))?;
    Ok(target_directory()?.join(profile))
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// This program is `debug/xtask` in it, wherever the user's settings put it.
fn target_directory() -> Outcome<PathBuf> {
    let program = std::env::current_exe().map_err(|error| error.to_string())?;
    let target = program.ancestors().nth(2).map(Path::to_owned);
    target.ok_or_else(|| "start this program with `cargo xtask`".into())
}

fn run(command: &mut Command) -> Outcome {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` ended with {status}")),
        Err(error) => Err(format!("cannot run `{line}`: {error}")),
    }
}
