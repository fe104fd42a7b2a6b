//! The benchmarks. `docs/performance.md` has their method and their figures.

mod figures;
mod fill;
mod handwritten;
mod inputs;
mod merging;
mod streaming;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::figures::Figures;

/// Measures matgraph beside baselines that do the same work.
#[derive(Parser)]
pub struct Settings {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Materials to compile, merge and interpret, such as MaterialX's examples
    #[arg(long, value_name = "DIR", default_value = "examples/materials")]
    examples: PathBuf,
    /// Run each benchmark once, at a size that only shows that it works
    #[arg(long)]
    tiny: bool,
    /// Also write the figures to this JSON file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// GPU time beside hand-written shaders
    Handwritten,
    /// GPU time of merged and interpreted materials
    Merging,
    /// Frames in which new graphs arrive
    Streaming,
}

impl Settings {
    /// A size or a count, in a full run or a tiny one.
    fn scaled<T>(&self, full: T, tiny: T) -> T {
        if self.tiny { tiny } else { full }
    }
}

fn main() -> anyhow::Result<()> {
    let (settings, mut figures) = (Settings::parse(), Figures::default());
    for part in if settings.parts.is_empty() { Part::value_variants() } else { &settings.parts } {
        let run = match part {
            Part::Handwritten => handwritten::run,
            Part::Merging => merging::run,
            Part::Streaming => streaming::run,
        };
        run(&settings, &mut figures)?;
    }
    if let Some(path) = &settings.json {
        std::fs::write(path, serde_json::to_string_pretty(&figures)?)?;
    }
    Ok(())
}
