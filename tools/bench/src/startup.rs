//! From files to the first frame that has every material right, with the driver's caches cold.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use matgraph::compiler::{PassSource, Planner, Program, Shader};
use matgraph::{Instance, Library, Options, Preset, ShaderOptions, wgpu};
use rayon::prelude::*;

use crate::figures::{Figures, median, timed};
use crate::fill::{self, Fill};
use crate::{Settings, inputs};

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let fill = Fill::new(settings)?;
    let (mut plain, mut early, mut by_graph) = (Vec::new(), Vec::new(), Vec::new());
    let mut graphs = 0;
    for _ in 0..settings.scaled(5, 1) {
        plain.push(ours(settings, &fill, None)?);
        early.push(ours(settings, &fill, Some(Preset::Opaque))?);
        let (count, time) = timed(|| baseline(settings, &fill, Sharing::ByGraph));
        graphs = count?;
        by_graph.push(time);
    }
    eprintln!("{plain:.0?}\n{early:.0?}\n{by_graph:.0?}");
    let of = |runs: &[Start], time: fn(&Start) -> f64| median(runs.iter().map(time).collect());
    let by_graph = median(by_graph);
    for (name, time) in [
        ("Files loaded", of(&plain, |start| start.loaded)),
        ("First right frame", of(&plain, |start| start.right)),
        ("Every object shows, with a stand-in", of(&early, |start| start.shown)),
        ("First right frame, with a stand-in", of(&early, |start| start.right)),
        ("All pipelines final", of(&plain, |start| start.settled)),
    ] {
        figures.compare(format!("{name}, beside a pipeline for each graph"), "ms", time, by_graph);
    }
    figures.compare(
        "Pipelines, beside one for each graph",
        "",
        plain[0].pipelines as f64,
        graphs as f64,
    );
    let builds = |is_quick| {
        (0..settings.scaled(3, 1))
            .map(|_| interpreter(&fill, is_quick))
            .collect::<anyhow::Result<_>>()
            .map(median)
    };
    figures.compare(
        "Building the quick stand-in, beside the interpreter",
        "ms",
        builds(true)?,
        builds(false)?,
    );
    let (count, by_material) = timed(|| baseline(settings, &fill, Sharing::None));
    count?;
    figures.compare(
        "First right frame, beside a pipeline for each material",
        "ms",
        of(&plain, |start| start.right),
        by_material,
    );
    Ok(())
}

/// The milliseconds from the first file to each stage of a level's start.
#[derive(Debug)]
struct Start {
    loaded: f64,
    shown: f64,
    right: f64,
    settled: f64,
    pipelines: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    ByGraph,
    None,
}

fn level(settings: &Settings, library: &mut Library) -> anyhow::Result<Vec<Instance>> {
    let materials = inputs::materials(&settings.level)?;
    Ok(materials
        .iter()
        .take(settings.scaled(usize::MAX, 2))
        .flat_map(|material| library.add(material))
        .map(Into::into)
        .collect())
}

/// Draws frames until every pipeline is final. `stand_in` is the state of the quick stand-in, if there is one.
fn ours(settings: &Settings, fill: &Fill, stand_in: Option<Preset>) -> anyhow::Result<Start> {
    let start = Instant::now();
    let now = || start.elapsed().as_secs_f64() * 1e3;
    let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, Options::default());
    let pass = library.add_pass(fill.describe(Fill::cold_script()?))?;
    library.warm_stand_in(pass, stand_in)?;
    let instances = level(settings, &mut library)?;
    let (loaded, mut shown, mut right) = (now(), None, None);
    loop {
        let was_idle = library.progress().pending == 0;
        library.upload()?;
        let (mut is_shown, mut is_right) = (true, true);
        for &instance in &instances {
            is_shown &= library.batch(instance, pass)?.is_some();
            is_right &= library.is_ready(instance)?;
        }
        shown = shown.or(is_shown.then(now));
        right = right.or((is_shown && is_right).then(now));
        if let (Some(shown), Some(right), true) =
            (shown, right, was_idle && library.progress().pending == 0)
        {
            let settled = now();
            library.upload()?;
            return Ok(Start {
                loaded,
                shown,
                right,
                settled,
                pipelines: library.stats().pipelines,
            });
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// The milliseconds that the driver takes for the interpreter alone, or for its quick stand-in.
fn interpreter(fill: &Fill, is_quick: bool) -> anyhow::Result<f64> {
    let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, Options::default());
    let pass = library.add_pass(fill.describe(Fill::cold_script()?))?;
    library.warm_stand_in(pass, is_quick.then_some(Preset::Opaque))?;
    library.warm(pass, (!is_quick).then_some(Preset::Opaque))?;
    Ok(timed(|| library.wait()).1)
}

/// Builds pipelines on every core, each with just the lobes that its materials have, and gives their count.
fn baseline(settings: &Settings, fill: &Fill, sharing: Sharing) -> anyhow::Result<usize> {
    let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, Options::default());
    let options = ShaderOptions::default();
    let mut wanted: HashMap<(Arc<Program>, u32), u32> = HashMap::new();
    for instance in level(settings, &mut library)? {
        let compiled = library.compiled(instance)?;
        let facts = Planner::new(&options, None).supersets(false).assign(&[compiled])[0]
            .specialization()
            .unwrap_or(0);
        *wanted
            .entry((
                compiled.program().clone(),
                if sharing == Sharing::ByGraph { 0 } else { instance.id() },
            ))
            .or_insert(facts) &= facts;
    }
    let build = |((program, _), &facts): (&(Arc<Program>, u32), &u32)| {
        let pass = PassSource::new(&Fill::cold_script()?, &options, &[], None)?;
        let wgsl = Shader::from(program.clone()).wgsl(Some(&pass), &options)?;
        Ok(fill::pipeline(&fill.gpu, &wgsl, None, &[("mg_facts", facts.into())]))
    };
    let pipelines: Vec<wgpu::RenderPipeline> =
        wanted.par_iter().map(build).collect::<anyhow::Result<_>>()?;
    library.wait();
    Ok(pipelines.len())
}
