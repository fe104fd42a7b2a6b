//! From files to the first frame that has every material right, with the driver's caches cold.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use matgraph::compiler::{PassSource, Planner, Program, Shader};
use matgraph::{Instance, Library, Options, Preset, ShaderOptions, wgpu};
use rayon::prelude::*;

use crate::figures::{Figures, timed};
use crate::fill::{self, Fill};
use crate::{Settings, inputs};

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let fill = Fill::new(settings)?;
    let ([first_frame, all_ready], pipelines) = ours(settings, &fill)?;
    for (name, is_shared) in [("distinct graph", true), ("material", false)] {
        let (count, time) = timed(|| baseline(settings, &fill, is_shared));
        figures.compare(
            format!("Pipelines, beside one for each {name}"),
            "",
            pipelines as f64,
            count? as f64,
        );
        figures.compare(
            format!("First frame, beside a pipeline for each {name}"),
            "ms",
            first_frame,
            time,
        );
        figures.compare(
            format!("All pipelines ready, beside one for each {name}"),
            "ms",
            all_ready,
            time,
        );
    }
    Ok(())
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

/// The milliseconds to the first frame and to the last pipeline, and the count of those.
fn ours(settings: &Settings, fill: &Fill) -> anyhow::Result<([f64; 2], usize)> {
    let start = Instant::now();
    let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, Options::default());
    let pass = library.add_pass(fill.describe(Fill::cold_script()?))?;
    library.warm(pass, [Preset::Opaque])?;
    let instances = level(settings, &mut library)?;
    loop {
        let has_images = library.progress().pending_images == 0;
        library.upload()?;
        let batches = instances
            .iter()
            .map(|&instance| library.batch(instance, pass))
            .collect::<Result<Vec<_>, _>>()?;
        if has_images && batches.iter().all(Option::is_some) {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let first_frame = start.elapsed();
    library.wait();
    Ok((
        [first_frame, start.elapsed()].map(|time| time.as_secs_f64() * 1e3),
        library.stats().pipelines,
    ))
}

/// Builds pipelines on every core, each with just the lobes that its materials have, and gives their count.
fn baseline(settings: &Settings, fill: &Fill, is_shared: bool) -> anyhow::Result<usize> {
    let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, Options::default());
    let options = ShaderOptions::default();
    let mut wanted: HashMap<(Arc<Program>, u32), u32> = HashMap::new();
    for instance in level(settings, &mut library)? {
        let compiled = library.compiled(instance)?;
        let facts = Planner::new(&options, None).supersets(false).assign(&[compiled])[0]
            .specialization()
            .unwrap_or(0);
        *wanted
            .entry((compiled.program().clone(), if is_shared { 0 } else { instance.id() }))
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
