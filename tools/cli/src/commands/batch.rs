//! `matgraph batch`

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, bail, ensure};
use matgraph::compiler::{Program, compile_for};
use matgraph::{Material, Options, Template};
use matgraph_render::{Gpu, Renderer};

use crate::drawing::{self, Content, LARGEST_SIZE, Lighting};
use crate::output::{Report, counted, note};
use crate::progress::Progress;
use crate::sharing::Budget;
use crate::staging::Stage;
use crate::{files, inputs, paths};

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

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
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

/// What the threads share.
struct Queue<'q> {
    groups: Mutex<Vec<&'q [Loaded]>>,
    options: Options,
    progress: Progress,
    report: &'q Report,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let listed = read_list(&arguments.jobs)?;
    let total = listed.len();
    let mut jobs = load_all(listed, report);

    let mut options = arguments.budget.options();
    if arguments.evaluator == EvaluatorName::Interpreted {
        options.shader_budget = Some(0);
    }
    // Jobs that share a program go to one thread, which builds its pipeline once. A budget is for all.
    jobs.sort_by_key(|job| job.program.key());
    let is_one_plan =
        [options.shader_budget, options.pipeline_budget].iter().flatten().any(|&budget| budget > 0);
    let mut groups: Vec<_> = jobs.chunk_by(|a, b| is_one_plan || a.program == b.program).collect();
    groups.sort_by_key(|group| group.len());

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Each thread has a device, since a driver may compile one shader at a time.
    let gpus = (0..groups.len().clamp(1, cores.min(MOST_DEVICES)))
        .map(|_| (arguments.evaluator != EvaluatorName::Cpu).then(Gpu::new).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    let queue = Queue {
        groups: Mutex::new(groups),
        options,
        progress: Progress::counting("drawing", jobs.len(), "jobs"),
        report,
    };
    let done = queue.work_on(&gpus)?;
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

/// Each job is parsed on its own later, so that a wrong one stops no other.
fn read_list(path: &Path) -> anyhow::Result<Vec<serde_json::Value>> {
    let name = path.display();
    files::guard().add_input(path);
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read `{name}`"))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("`{name}` is not a list of jobs, in JSON without comments"))
}

fn load_all(listed: Vec<serde_json::Value>, report: &Report) -> Vec<Loaded> {
    let progress = Progress::counting("loading", listed.len(), "jobs");
    let mut jobs = Vec::new();
    for (index, listed) in listed.into_iter().enumerate() {
        let loaded = load(index, listed, report).with_context(|| format!("job {index} failed"));
        jobs.extend(report.keep(loaded));
        progress.step();
    }
    // Any job may read what another would write, so outputs are claimed once all inputs are known.
    jobs.retain(|Loaded { index, job, .. }| {
        let claimed = files::guard().claim(&job.out);
        report.keep(claimed.with_context(|| format!("job {index} failed"))).is_some()
    });
    jobs
}

fn parse(listed: serde_json::Value) -> anyhow::Result<Job> {
    let job: Job = serde_json::from_value(listed)?;
    ensure!((1..=LARGEST_SIZE).contains(&job.size), "`size` must be from 1 to {LARGEST_SIZE}");
    paths::required_ending(&job.out, &drawing::ENDINGS)?;
    Ok(job)
}

fn load(index: usize, listed: serde_json::Value, report: &Report) -> anyhow::Result<Loaded> {
    // A job that is wrong will be mended and run again, so its files are inputs too.
    let file = listed["file"].as_str().map(PathBuf::from);
    let job = parse(listed).inspect_err(|_| {
        if let Some(file) = &file {
            files::guard().add_document(file);
        }
    })?;
    let mut material = inputs::load_one(&job.file, job.element.as_deref(), report)?;
    if job.command == JobKind::Bake {
        material = drawing::baked_part(material)?;
    }
    let program = compile_for(&material, &inputs::built_in_host())?.program().clone();
    Ok(Loaded { index, job, material, program })
}

impl<'q> Queue<'q> {
    fn next(&self) -> Option<&'q [Loaded]> {
        self.groups.lock().expect("no thread panics while it takes jobs").pop()
    }

    /// Every thread has ended when this returns. NVIDIA's driver crashes a process in which a
    /// thread that used it ends after the last device has closed.
    fn work_on(&self, gpus: &[Option<Gpu>]) -> anyhow::Result<Vec<Done>> {
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                gpus.iter().map(|gpu| scope.spawn(|| self.work(gpu.as_ref()))).collect();
            let shares: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
            let mut done = Vec::new();
            for share in shares {
                done.extend(share.unwrap_or_else(|cause| std::panic::resume_unwind(cause))?);
            }
            Ok(done)
        })
    }

    fn work(&self, gpu: Option<&Gpu>) -> anyhow::Result<Vec<Done>> {
        let renderer = |options| gpu.map(|gpu| Renderer::new(gpu, options)).transpose();
        let mut rigs = renderer(drawing::for_rigs(self.options.clone()))?;
        let mut studio = renderer(self.options.clone())?;
        let is_on_rig =
            |loaded: &&Loaded| loaded.job.command == JobKind::Bake || loaded.job.rig.is_some();
        let mut done = Vec::new();
        while let Some(group) = self.next() {
            let (on_rigs, in_studio): (Vec<_>, Vec<_>) = group.iter().partition(is_on_rig);
            done.extend(self.run_all(&on_rigs, rigs.as_mut()));
            done.extend(self.run_all(&in_studio, studio.as_mut()));
        }
        Ok(done)
    }

    /// Adds all of the materials before it draws any.
    fn run_all(&self, jobs: &[&Loaded], mut renderer: Option<&mut Renderer>) -> Vec<Done> {
        let materials = jobs.iter().map(|loaded| &loaded.material);
        let templates =
            renderer.as_mut().map(|renderer| drawing::add_all(renderer, materials, self.report));
        let mut templates = templates.into_iter().flatten();
        let mut done = Vec::new();
        for loaded in jobs {
            let result = templates.next().transpose().and_then(|template| {
                loaded.run(renderer.as_deref_mut().zip(template), self.report)
            });
            let result = result.with_context(|| format!("job {} failed", loaded.index));
            done.extend(self.report.keep(result));
            self.progress.step();
        }
        done
    }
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
