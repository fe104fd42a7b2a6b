//! From MaterialX text to a complete forward shader, beside the peers.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Context;
use matgraph::Loader;
use matgraph::compiler::{Shader, compile_for};
use matgraph::files::MemoryResolver;

use crate::figures::{Figures, best_of, median};
use crate::{Settings, inputs, output_of, sibling};

#[derive(serde::Deserialize)]
struct Peer {
    median_ms: f64,
    total_ms: f64,
    failed: usize,
}

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let files = inputs::files(&settings.examples);
    let runs = settings.scaled(20, 1);
    let in_memory = files.iter().try_fold(MemoryResolver::default(), |all, path| {
        std::fs::read(path).map(|bytes| all.with(path, bytes))
    })?;
    let loader = Loader::new(Arc::new(in_memory));
    let pass = matgraph_render::forward_source();
    let options = matgraph_render::shader_options(Default::default());
    let mut times = Vec::new();
    for path in &files {
        for name in loader.load(path).materials.iter().map(|material| material.name()) {
            times.push(best_of(runs, || {
                let compiled =
                    compile_for(&loader.load_element(path, name).into_material()?, &options)?;
                Ok(Shader::from(compiled.program().clone()).wgsl(Some(&pass), &options)?)
            })?);
        }
    }
    let scratch = tempfile::tempdir()?;
    let mut command = sibling("matgraph")?;
    command
        .args(["compile", "--pass=forward", "--jobs=1", "--no-validate", "-o"])
        .arg(scratch.path())
        .arg(&settings.examples);
    let ours = [
        ("Text to a shader, the median", median(times)),
        ("The whole folder as a process", best_of(runs, || output_of(&mut command))?),
    ];

    let Some(peers) = &settings.peers else {
        for (name, time) in ours {
            figures.state(name, "ms", time);
        }
        return Ok(());
    };
    let mut words = peers.split_whitespace();
    let mut command = std::process::Command::new(words.next().context("--peers is empty")?);
    let peers: HashMap<String, Peer> =
        serde_json::from_slice(&output_of(command.args(words).arg(&settings.examples))?)?;
    for (name, peer) in peers.iter() {
        eprintln!(
            "{name}: median {} ms, total {} ms, {} failed",
            peer.median_ms, peer.total_ms, peer.failed
        )
    }
    let fastest = [|peer: &Peer| peer.median_ms, |peer: &Peer| peer.total_ms]
        .map(|time| peers.values().map(time).fold(f64::INFINITY, f64::min));
    for ((name, time), peer) in ours.into_iter().zip(fastest) {
        figures.compare(format!("{name}, beside the faster peer"), "ms", time, peer)
    }
    Ok(())
}
