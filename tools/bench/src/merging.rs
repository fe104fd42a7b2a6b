//! GPU time of materials that share pipelines, beside each on an exact pipeline of its own.

use matgraph::{Instance, Library, Material, Options, Pass, wgpu};

use crate::figures::Figures;
use crate::fill::{self, Drawing, Fill};
use crate::{Settings, inputs};

/// The points of the curve of GPU time against pipelines, besides the default.
const PIPELINE_BUDGETS: [usize; 7] = [0, 6, 10, 14, 20, 26, 32];

/// The interpreter's figures for materials with these words in their names stand on their own.
const SINGLED_OUT: [&str; 3] = ["marble", "brick", "chessboard"];

/// A library with some materials, whose pipelines are being built.
struct Planned {
    library: Library,
    pass: Pass,
    instances: Vec<Instance>,
}

impl Planned {
    fn new(
        fill: &Fill,
        materials: &[Material],
        change: impl FnOnce(&mut Options),
    ) -> anyhow::Result<Planned> {
        let mut options = Options::default();
        change(&mut options);
        let (mut library, pass) = fill.library(options)?;
        let instances = materials
            .iter()
            .map(|material| library.add(material).map(Into::into))
            .collect::<Result<_, _>>()?;
        library.prepare(pass)?;
        Ok(Planned { library, pass, instances })
    }

    fn drawing(&mut self, index: usize) -> anyhow::Result<impl Fn(&mut wgpu::RenderPass<'_>)> {
        let instance = self.instances[index];
        let (batch, library) =
            (fill::ready_batch(&mut self.library, instance, self.pass)?, &self.library);
        Ok(move |pass: &mut wgpu::RenderPass<'_>| fill::draw(library, batch, instance.id(), pass))
    }
}

/// The milliseconds of one material.
struct Times {
    exact: f64,
    by_plan: Vec<f64>,
}

/// Times each material under each plan. The pictures of the first `checked` plans must be the exact one's.
fn measure(
    fill: &Fill,
    materials: &[Material],
    plans: &mut [Planned],
    checked: usize,
) -> anyhow::Result<Vec<Times>> {
    let alone = |material| {
        Planned::new(fill, std::slice::from_ref(material), |options| options.has_supersets = false)
    };
    let exact = materials.iter().map(alone).collect::<anyhow::Result<Vec<_>>>()?;
    let mut all = Vec::new();
    for (index, (material, mut exact)) in materials.iter().zip(exact).enumerate() {
        let drawings =
            [exact.drawing(0)].into_iter().chain(plans.iter_mut().map(|plan| plan.drawing(index)));
        let drawings = drawings.collect::<anyhow::Result<Vec<_>>>()?;
        let drawings: Vec<_> = drawings.iter().map(|drawing| drawing as Drawing<'_>).collect();
        if let Err(difference) = fill.check(material.name(), &drawings[..=checked]) {
            eprintln!("{difference}");
        }
        let mut by_plan = fill.time(&drawings)?;
        eprintln!("{:32} {by_plan:.2?}", material.name());
        all.push(Times { exact: by_plan.remove(0), by_plan });
    }
    Ok(all)
}

fn compare(figures: &mut Figures, name: &str, times: &[Times], plan: usize) {
    let total = |time: &dyn Fn(&Times) -> f64| times.iter().map(time).sum();
    figures.compare(
        format!("GPU, {name}, together"),
        "ms",
        total(&|own| own.by_plan[plan]),
        total(&|own| own.exact),
    );
    let ratio = |own: &Times| own.by_plan[plan] / own.exact;
    if let Some(worst) = times.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b))) {
        figures.compare(format!("GPU, {name}, the worst"), "ms", worst.by_plan[plan], worst.exact);
    }
}

fn examples(settings: &Settings) -> anyhow::Result<Vec<Material>> {
    let mut materials = inputs::materials(&settings.examples)?;
    materials.truncate(settings.scaled(usize::MAX, 1));
    Ok(materials)
}

/// The default plan, and each pipeline budget.
pub fn pipelines(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let (fill, materials) = (Fill::new(settings)?, examples(settings)?);
    let mut budgets = vec![None, Some(20)];
    budgets.extend(
        PIPELINE_BUDGETS.into_iter().filter(|&budget| budget != 20 && !settings.tiny).map(Some),
    );
    let plan = |&budget: &Option<usize>| {
        Planned::new(&fill, &materials, |options| options.pipeline_budget = budget)
    };
    let mut plans = budgets.iter().map(plan).collect::<anyhow::Result<Vec<_>>>()?;
    let times = measure(&fill, &materials, &mut plans, 2)?;
    for (index, (budget, plan)) in budgets.iter().zip(&plans).enumerate() {
        let name = budget
            .map_or("the default plan".into(), |budget| format!("a pipeline budget of {budget}"));
        compare(figures, &name, &times, index);
        figures.state(format!("Pipelines, {name}"), "", plan.library.stats().pipelines as f64);
    }
    Ok(())
}

/// Switches under a shader budget, and the interpreter.
pub fn shaders(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let (fill, materials) = (Fill::new(settings)?, examples(settings)?);
    let plan =
        |budget| Planned::new(&fill, &materials, |options| options.shader_budget = Some(budget));
    let times = measure(&fill, &materials, &mut [plan(2)?, plan(0)?], 2)?;
    compare(figures, "a shader budget of 2", &times, 0);
    compare(figures, "interpreted", &times, 1);
    for word in SINGLED_OUT {
        if let Some(index) =
            materials.iter().position(|material| material.name().to_lowercase().contains(word))
        {
            figures.compare(
                format!("GPU, interpreted, {word}"),
                "ms",
                times[index].by_plan[1],
                times[index].exact,
            );
        }
    }
    Ok(())
}
