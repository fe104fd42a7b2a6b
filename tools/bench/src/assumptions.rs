//! What each assumption saves on a GPU. The compiler's cost model is set from this.

use matgraph::{Options, PassDescriptor, wgpu};

use crate::figures::Figures;
use crate::fill::{self, Drawing, Fill};
use crate::{Settings, inputs};

/// A pass whose pipelines have these bits in `mg_facts`, whatever the library would give them.
fn with_facts(pass: PassDescriptor, facts: u32) -> PassDescriptor {
    pass.create_pipelines_with(move |device, descriptor| {
        let mut fragment = descriptor.fragment.clone().expect("the pass shades");
        let replace =
            |&(name, value)| (name, if name == "mg_facts" { facts.into() } else { value });
        let constants: Vec<(&str, f64)> =
            fragment.compilation_options.constants.iter().map(replace).collect();
        fragment.compilation_options.constants = &constants;
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            fragment: Some(fragment),
            ..descriptor
        })
    })
}

/// Takes each assumption in turn from the exact pipelines of some examples.
pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let fill = Fill::new(settings)?;
    let mut losses: [Vec<f64>; u32::BITS as usize] = Default::default();
    for material in inputs::materials(&settings.examples)?
        .iter()
        .step_by(3)
        .take(settings.scaled(usize::MAX, 1))
    {
        let mut options = Options::default();
        options.has_supersets = false;
        let (mut library, exact) = fill.library(options)?;
        let template = library.add(material)?;
        let facts = library.assignment(template)?.specialization().unwrap_or(0);
        let bits: Vec<u32> =
            (0..settings.scaled(u32::BITS, 1)).filter(|bit| facts >> bit & 1 != 0).collect();
        let mut passes = vec![exact];
        for bit in &bits {
            let descriptor = fill.describe(fill::script("material.wgsl")?);
            passes.push(library.add_pass(with_facts(descriptor, facts & !(1 << bit)))?);
        }
        passes.iter().try_for_each(|&pass| library.prepare(pass))?;
        let batches = passes.iter().map(|&pass| fill::ready_batch(&mut library, template, pass));
        let batches = batches.collect::<anyhow::Result<Vec<_>>>()?;
        let (library, id) = (&library, matgraph::Instance::from(template).id());
        let drawings: Vec<_> = batches
            .into_iter()
            .map(|batch| {
                move |pass: &mut wgpu::RenderPass<'_>| fill::draw(library, batch, id, pass)
            })
            .collect();
        let times =
            fill.time(&drawings.iter().map(|drawing| drawing as Drawing<'_>).collect::<Vec<_>>())?;
        let lost: Vec<_> =
            bits.iter().zip(&times[1..]).map(|(&bit, time)| (bit, time - times[0])).collect();
        eprintln!("{:32} {:.2} {lost:.2?}", material.name(), times[0]);
        for (bit, loss) in lost {
            losses[bit as usize].push(loss);
        }
    }
    for (bit, losses) in losses.into_iter().enumerate().filter(|(_, losses)| !losses.is_empty()) {
        figures.state(
            format!("GPU, the median loss without bit {bit} of mg_facts"),
            "ms",
            crate::figures::median(losses),
        );
    }
    Ok(())
}
