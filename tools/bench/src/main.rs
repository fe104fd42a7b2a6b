//! Runs the benchmarks, and draws their chart.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use matgraph_bench::figures::Figures;
use matgraph_bench::*;

/// Measures matgraph beside baselines that do the same work.
#[derive(Parser)]
struct Arguments {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    #[command(flatten)]
    settings: Settings,
    /// Put the figures into this JSON file, in place of those of the same names, and their charts beside it
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// From MaterialX text to a shader
    Compiling,
    /// From files to the first frame
    Startup,
    /// CPU time with many objects
    Frames,
    /// GPU time beside hand-written shaders
    Handwritten,
    /// GPU time against the count of pipelines
    Pipelines,
    /// GPU time of switches and the interpreter
    Merging,
    /// GPU time that each assumption saves
    Assumptions,
    /// Frames in which new graphs arrive
    Streaming,
    /// A pack of 8 GiB, and its images under a budget. It needs 16 GiB of disk
    Images,
    /// Variants and packs
    Shipping,
    /// Time at ten times the size
    Growth,
    /// Memory of instances, and at ten times the size
    Memory,
}

/// Counting allocations slows them, so another program does it.
fn memory(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let found: Figures = serde_json::from_slice(&output_of(
        sibling("memory")?.args(settings.tiny.then_some("--tiny")),
    )?)?;
    for figure in found.0 {
        figures.add(figure);
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let Arguments { parts, settings, json } = Arguments::parse();
    let earlier = json.as_ref().filter(|path| path.exists()).map(std::fs::read).transpose()?;
    let mut figures: Figures =
        earlier.map(|bytes| serde_json::from_slice(&bytes)).transpose()?.unwrap_or_default();
    for part in if parts.is_empty() { Part::value_variants() } else { &parts } {
        let run = match part {
            Part::Compiling => compiling::run,
            Part::Startup => startup::run,
            Part::Frames => frames::run,
            Part::Handwritten => handwritten::run,
            Part::Pipelines => merging::pipelines,
            Part::Merging => merging::shaders,
            Part::Assumptions => assumptions::run,
            Part::Streaming => streaming::run,
            Part::Images => images::run,
            Part::Shipping => shipping::run,
            Part::Growth => growth::run,
            Part::Memory => memory,
        };
        run(&settings, &mut figures)?;
        if let Some(path) = &json {
            std::fs::write(path, serde_json::to_string_pretty(&figures)? + "\n")?;
            std::fs::write(path.with_extension("svg"), chart::svg(&figures))?;
            std::fs::write(path.with_extension("curve.svg"), chart::curve(&figures))?;
        }
    }
    Ok(())
}
