//! `matgraph batch`

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, bail, ensure};
use matgraph::compiler::{Program, compile_for};
use matgraph::{Material, ShaderOptions, Template};
use matgraph_render::{Gpu, Renderer};

use crate::drawing::{self, Content, LARGEST_SIZE, Lighting};
use crate::inputs;
use crate::output::{Progress, Report, counted, note};
use crate::sharing::Budget;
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
    #[command(flatten)]
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum EvaluatorName {
    /// Generated WGSL
    Compiled,
    /// Bytecode on the GPU, for all that the interpreter can run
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

struct Loaded {
    index: usize,
    job: Job,
    material: Material,
    program: Arc<Program>,
}

/// What became of a job that was done.
struct Done {
    has_pixel_code: bool,
    is_interpreted: bool,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let read = || -> anyhow::Result<Vec<serde_json::Value>> {
        Ok(serde_json::from_str(
            std::fs::read_to_string(&arguments.jobs)?.trim_start_matches('\u{feff}'),
        )?)
    };
    let listed = read().with_context(|| {
        format!(
            "cannot read `{}` as a list of jobs, in JSON without comments",
            arguments.jobs.display()
        )
    })?;
    let (total, mut options) = (listed.len(), arguments.budget.options());
    let load = |(index, listed)| {
        report.keep(load(index, listed, report).with_context(|| format!("job {index} failed")))
    };
    let mut jobs: Vec<Loaded> = listed.into_iter().enumerate().filter_map(load).collect();

    let (progress, count) = (Progress::new("job"), jobs.len());
    let step = || progress.step(count);

    // Jobs that share a program go to one thread, which builds its pipeline once. A budget is for all.
    jobs.sort_by_key(|job| job.program.key());
    if arguments.evaluator == EvaluatorName::Interpreted {
        options.shader_budget = Some(0);
    }
    let is_one_plan = options.shader_budget.is_some_and(|budget| budget > 0);
    let mut groups: Vec<_> = jobs.chunk_by(|a, b| is_one_plan || a.program == b.program).collect();
    groups.sort_by_key(|group| group.len());

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(groups.len().clamp(1, cores.min(MOST_DEVICES)))
        .build()?;
    let groups = Mutex::new(groups);
    let next = || groups.lock().expect("no thread panics while it takes jobs").pop();
    // Each thread has a device, since a driver may compile one shader at a time.
    let work = |_: rayon::BroadcastContext<'_>| -> anyhow::Result<Vec<Done>> {
        let gpu = (arguments.evaluator != EvaluatorName::Cpu).then(Gpu::new).transpose()?;
        let renderer = |options| gpu.as_ref().map(|gpu| Renderer::new(gpu, options)).transpose();
        let (mut rigs, mut studio) =
            (renderer(drawing::for_rigs(options.clone()))?, renderer(options.clone())?);
        let mut done = Vec::new();
        while let Some(group) = next() {
            let (on_rigs, in_studio): (Vec<_>, Vec<_>) = group.iter().partition(|loaded| {
                matches!(loaded.job.command, JobKind::Bake) || loaded.job.rig.is_some()
            });
            done.extend(
                run_all(&on_rigs, rigs.as_mut(), report, &step).into_iter().chain(run_all(
                    &in_studio,
                    studio.as_mut(),
                    report,
                    &step,
                )),
            );
        }
        Ok(done)
    };
    let done: Vec<Done> = threads
        .broadcast(work)
        .into_iter()
        .collect::<anyhow::Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    let with_code = || done.iter().filter(|done| done.has_pixel_code);
    note(format_args!(
        "{}, {} failed; {} had per-pixel code, and the interpreter ran {} of those",
        counted(total, "job"),
        total - done.len(),
        with_code().count(),
        with_code().filter(|done| done.is_interpreted).count(),
    ));
    Ok(())
}

fn load(index: usize, listed: serde_json::Value, report: &Report) -> anyhow::Result<Loaded> {
    let job: Job = serde_json::from_value(listed)?;
    ensure!((1..=LARGEST_SIZE).contains(&job.size), "`size` must be from 1 to {LARGEST_SIZE}");
    let material = inputs::load_one(&job.file, job.element.as_deref(), report)?;
    let material = if matches!(job.command, JobKind::Bake) {
        drawing::baked_part(material)?
    } else {
        material
    };
    let options = matgraph_render::shader_options(ShaderOptions::default());
    Ok(Loaded {
        index,
        program: compile_for(&material, &options)?.program().clone(),
        job,
        material,
    })
}

/// Adds all of the materials before it draws any.
fn run_all(
    jobs: &[&Loaded],
    mut renderer: Option<&mut Renderer>,
    report: &Report,
    step: &dyn Fn(),
) -> Vec<Done> {
    let materials = jobs.iter().map(|loaded| &loaded.material);
    let mut templates = renderer
        .as_mut()
        .map(|renderer| drawing::add_all(renderer, materials, report))
        .into_iter()
        .flatten();
    let run = |loaded: &&Loaded| {
        let done = templates
            .next()
            .transpose()
            .and_then(|template| loaded.run(renderer.as_deref_mut().zip(template), report));
        step();
        report.keep(done.with_context(|| format!("job {} failed", loaded.index)))
    };
    jobs.iter().filter_map(run).collect()
}

impl Loaded {
    fn run(
        &self,
        mut drawn: Option<(&mut Renderer, Template)>,
        report: &Report,
    ) -> anyhow::Result<Done> {
        let Job { command, size, rig, ref out, .. } = self.job;
        let assignment = drawn
            .as_mut()
            .map(|(renderer, template)| renderer.library.assignment(*template))
            .transpose()?;
        let is_interpreted =
            assignment.is_some_and(|assignment| assignment.shader().is_interpreter());
        match (command, drawn) {
            (JobKind::Bake, drawn) => {
                drawing::bake(drawn, &self.material, (size, None), out, report)?
            }
            (JobKind::Render, Some((renderer, template))) => {
                let frame =
                    drawing::sphere(renderer, template, (rig, size), &Stage::default(), out)?;
                drawing::save(&frame, Content::Color, out)?;
            }
            (JobKind::Render, None) => {
                bail!("the CPU evaluator only bakes; use `--evaluator compiled`")
            }
        }
        Ok(Done { has_pixel_code: !self.program.is_constant(), is_interpreted })
    }
}
