//! GPU time of merged and interpreted materials, beside each one compiled alone.

use matgraph::{Batch, Instance, Library, Material, Options, Pass};

use crate::figures::Figures;
use crate::fill::{self, Drawing, Fill};
use crate::{Settings, inputs};

const PLANS: [(&str, Option<usize>); 3] =
    [("default plan", None), ("budget of 2", Some(2)), ("interpreted", Some(0))];

/// The interpreter's figures for materials with these words in their names stand on their own.
const SINGLED_OUT: [&str; 4] = ["marble", "brick", "chessboard", "arithmetic"];

struct Planned {
    library: Library,
    pass: Pass,
    instances: Vec<Instance>,
}

impl Planned {
    fn new(
        fill: &Fill,
        materials: &[Material],
        mut options: Options,
        budget: Option<usize>,
    ) -> anyhow::Result<Planned> {
        options.shader_budget = budget;
        let (mut library, pass) = fill.library(options)?;
        let instances = materials
            .iter()
            .map(|material| library.add(material).map(Into::into))
            .collect::<Result<_, _>>()?;
        library.prepare(pass)?;
        Ok(Planned { library, pass, instances })
    }

    fn batch(&mut self, index: usize) -> anyhow::Result<(&Library, Batch, u32)> {
        let batch = fill::ready_batch(&mut self.library, self.instances[index], self.pass)?;
        Ok((&self.library, batch, self.instances[index].id()))
    }
}

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let (mut fill, mut materials) = (Fill::new(settings)?, inputs::materials(&settings.examples)?);
    materials.truncate(settings.scaled(usize::MAX, 1));
    let examples = materials.len();
    let mut plans = PLANS
        .iter()
        .map(|plan| Planned::new(&fill, &materials, Options::default(), plan.1))
        .collect::<anyhow::Result<Vec<_>>>()?;
    // It comes later, so that it changes no plan for the examples.
    materials.push(inputs::arithmetic(40, 1)?);
    for plan in &mut plans {
        plan.instances.push(plan.library.add(&materials[examples])?.into());
    }

    // By the count of lights, then by material: the time alone, then under each plan.
    let mut times = [(4, Vec::new()), (0, Vec::new())];
    for (index, material) in materials.iter().enumerate() {
        let mut unmerged = Options::default();
        unmerged.has_supersets = false;
        let mut alone = Planned::new(&fill, &materials[index..=index], unmerged, None)?;
        let batches = [alone.batch(0)]
            .into_iter()
            .chain(plans.iter_mut().map(|plan| plan.batch(index)))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let drawings: Vec<_> = batches
            .into_iter()
            .map(|(library, batch, id)| {
                move |pass: &mut matgraph::wgpu::RenderPass<'_>| {
                    fill::draw(library, batch, id, pass)
                }
            })
            .collect();
        for (lights, by_material) in &mut times {
            fill.lights = *lights;
            by_material.push(fill.compare(
                material.name(),
                &drawings.iter().map(|drawing| drawing as Drawing<'_>).collect::<Vec<_>>(),
            )?);
        }
        eprintln!("{:32} {:.2?}", material.name(), times.each_ref().map(|entry| &entry.1[index]));
    }
    for (lights, times) in &times {
        let mut report = |index: usize, plan: usize, which: &str| {
            let name = format!(
                "GPU time, {}, {lights} lights, {which}{}",
                PLANS[plan].0,
                materials[index].name()
            );
            figures.compare(name, "ms", times[index][plan + 1], times[index][0]);
        };
        for plan in 0..PLANS.len() {
            let ratio = |&index: &usize| times[index][plan + 1] / times[index][0];
            (0..examples)
                .max_by(|a, b| ratio(a).total_cmp(&ratio(b)))
                .into_iter()
                .for_each(|worst| report(worst, plan, "the worst: "));
        }
        for word in SINGLED_OUT {
            let named =
                materials.iter().position(|material| material.name().to_lowercase().contains(word));
            named.into_iter().for_each(|index| report(index, PLANS.len() - 1, ""));
        }
    }
    Ok(())
}
