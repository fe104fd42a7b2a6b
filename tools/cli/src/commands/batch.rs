//! `matgraph batch`

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, bail, ensure};
use matgraph::Options;
use matgraph_render::{Gpu, Renderer};

use crate::drawing::{self, Content, LARGEST_SIZE, Lighting};
use crate::inputs;
use crate::output::{Report, counted, note};
use crate::sharing::check_budget;
use crate::staging::Stage;

const MOST_DEVICES: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// A JSON list of {"command": "bake" or "render", "file", "element", "size", "rig", "out"}
    #[arg(value_name = "JOBS.json")]
    jobs: PathBuf,
    /// What runs the graphs
    #[arg(long, default_value = "compiled")]
    evaluator: EvaluatorName,
    /// Fail if the materials need more shaders than this
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum EvaluatorName {
    /// Generated WGSL
    Compiled,
    /// Reserved: this version has no GPU interpreter
    Interpreted,
    /// No GPU, for bakes only
    Cpu,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    command: JobKind,
    file: PathBuf,
    element: Option<String>,
    size: u32,
    rig: Option<Lighting>,
    out: PathBuf,
}

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum JobKind {
    Bake,
    Render,
}

/// One thread's renderers. Each thread has a device, since a driver may compile one shader at a time.
struct Renderers {
    rigs: Renderer,
    studio: Renderer,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let read = || -> anyhow::Result<Vec<serde_json::Value>> {
        Ok(serde_json::from_str(
            std::fs::read_to_string(&arguments.jobs)?.trim_start_matches('\u{feff}'),
        )?)
    };
    let listed = read()
        .with_context(|| format!("cannot read `{}` as a list of jobs", arguments.jobs.display()))?;
    let needs_gpu = match arguments.evaluator {
        EvaluatorName::Compiled => true,
        EvaluatorName::Cpu => false,
        EvaluatorName::Interpreted => {
            bail!("this version has no GPU interpreter; use `compiled` or `cpu`")
        }
    };

    let total = listed.len();
    let load = |(index, listed): (usize, serde_json::Value)| {
        let job = serde_json::from_value::<Job>(listed).map_err(anyhow::Error::from);
        let loaded = job.and_then(|job| {
            Ok((inputs::load_one(&job.file, job.element.as_deref(), report)?, job))
        });
        let compiled = loaded.and_then(|(material, job)| {
            Ok((matgraph::compile(&material)?.program().key(), index, material, job))
        });
        report.keep(compiled.with_context(|| format!("job {index} failed")))
    };
    let mut jobs: Vec<_> = listed.into_iter().enumerate().filter_map(load).collect();
    // Jobs that share a program go to one thread, which builds its pipeline once.
    jobs.sort_by_key(|job| job.0);
    let mut groups: Vec<_> = jobs.chunk_by(|a, b| a.0 == b.0).collect();
    check_budget(groups.len(), arguments.budget)?;
    groups.sort_by_key(|group| group.len());

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(groups.len().clamp(1, cores.min(MOST_DEVICES)))
        .build()?;
    let groups = Mutex::new(groups);
    let next = || groups.lock().expect("no thread panics while it takes jobs").pop();
    let work = |_: rayon::BroadcastContext<'_>| -> anyhow::Result<usize> {
        let mut renderers = needs_gpu.then(Renderers::new).transpose()?;
        let run = |(_, index, material, job): &(_, usize, _, Job)| {
            report.keep(
                job.run(material, renderers.as_mut(), report)
                    .with_context(|| format!("job {index} failed")),
            )
        };
        Ok(std::iter::from_fn(next).flatten().filter_map(run).count())
    };
    let done: usize = threads.broadcast(work).into_iter().sum::<anyhow::Result<_>>()?;
    note(format_args!("{}, {} failed", counted(total, "job"), total - done));
    Ok(())
}

impl Renderers {
    fn new() -> anyhow::Result<Renderers> {
        let gpu = &Gpu::new()?;
        Ok(Renderers {
            rigs: drawing::rig_renderer(gpu)?,
            studio: Renderer::new(gpu, Options::default())?,
        })
    }
}

impl Job {
    fn run(
        &self,
        material: &matgraph::Material,
        renderers: Option<&mut Renderers>,
        report: &Report,
    ) -> anyhow::Result<()> {
        ensure!((1..=LARGEST_SIZE).contains(&self.size), "`size` must be from 1 to {LARGEST_SIZE}");
        let renderer = match (self.command, renderers) {
            (JobKind::Bake, renderers) => {
                return drawing::bake(
                    renderers.map(|all| &mut all.rigs),
                    material,
                    self.size,
                    &self.out,
                    report,
                );
            }
            (JobKind::Render, Some(all)) if self.rig.is_some() => &mut all.rigs,
            (JobKind::Render, Some(all)) => &mut all.studio,
            (JobKind::Render, None) => {
                bail!("the CPU evaluator only bakes; use `--evaluator compiled`")
            }
        };
        let frame = drawing::sphere(
            renderer,
            material,
            (self.rig, self.size),
            &Stage::default(),
            &self.out,
            report,
        )?;
        drawing::save(&frame, Content::Color, &self.out)
    }
}
