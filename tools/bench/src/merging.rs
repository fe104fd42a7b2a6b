//! GPU time of merged and interpreted materials, beside each one compiled alone.

use matgraph::{Batch, Instance, Library, Material, Options, Pass};

use crate::figures::Figures;
use crate::fill::{self, Drawing, Fill};
use crate::{Settings, inputs};

/// A name, a budget, and whether pipelines are specialised.
const PLANS: [(&str, Option<usize>, bool); 5] = [
    ("default plan", None, true),
    ("budget of 2", Some(2), true),
    ("merged", None, false),
    ("interpreted, unspecialised", Some(0), false),
    ("interpreted", Some(0), true),
];
/// Each plan, and what it is set beside: the material alone by default, or alone on a general pipeline.
const COMPARED: [(usize, usize); 6] = [(0, 0), (1, 0), (2, 1), (3, 0), (3, 1), (4, 0)];
const ALONE: [&str; 2] = ["alone", "alone, unspecialised"];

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
        budget: Option<usize>,
        has_specializations: bool,
    ) -> anyhow::Result<Planned> {
        let mut options = Options::default();
        options.shader_budget = budget;
        options.has_specializations = has_specializations;
        options.has_supersets = materials.len() > 1;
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
    let mut fill = Fill::new(settings)?;
    let mut materials = inputs::materials(&settings.examples)?;
    materials.truncate(settings.scaled(usize::MAX, 1));
    let examples = materials.len();
    let mut plans = PLANS
        .iter()
        .map(|plan| Planned::new(&fill, &materials, plan.1, plan.2))
        .collect::<anyhow::Result<Vec<_>>>()?;
    // It comes later, so that it changes no plan for the examples.
    materials.push(inputs::arithmetic(40, 1)?);
    for plan in &mut plans {
        plan.instances.push(plan.library.add(&materials[examples])?.into());
    }

    // By the count of lights, then by material: the times alone, then under each plan.
    let mut times = [(4, Vec::new()), (0, Vec::new())];
    let mut differing = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        let mut alone = [true, false]
            .into_iter()
            .map(|flag| Planned::new(&fill, &materials[index..=index], None, flag))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let batches = alone
            .iter_mut()
            .map(|own| own.batch(0))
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
        let drawings: Vec<_> = drawings.iter().map(|drawing| drawing as Drawing<'_>).collect();
        fill.lights = 4;
        differing.extend(fill.check(material.name(), &drawings).err());
        for (lights, by_material) in &mut times {
            fill.lights = *lights;
            by_material.push(fill.time(&drawings)?);
        }
        eprintln!("{:32} {:.2?}", material.name(), times.each_ref().map(|entry| &entry.1[index]));
    }
    for difference in differing.iter() {
        eprintln!("{difference}");
    }
    figures.state("Examples whose pictures differ between plans", "", differing.len() as f64);
    for (lights, times) in &times {
        for (plan, alone) in COMPARED {
            let ratio = |&index: &usize| times[index][ALONE.len() + plan] / times[index][alone];
            let worst = (0..examples)
                .max_by(|a, b| ratio(a).total_cmp(&ratio(b)))
                .map(|index| ("the worst", index));
            let named = |word| {
                Some((
                    word,
                    materials
                        .iter()
                        .position(|material| material.name().to_lowercase().contains(word))?,
                ))
            };
            let singled_out =
                SINGLED_OUT.into_iter().filter(|_| PLANS[plan].1 == Some(0)).filter_map(named);
            for (which, index) in worst.into_iter().chain(singled_out) {
                let name = format!(
                    "GPU, {}, {lights} lights, {which}, beside {}",
                    PLANS[plan].0, ALONE[alone]
                );
                figures.compare(name, "ms", times[index][ALONE.len() + plan], times[index][alone]);
            }
        }
    }
    Ok(())
}
