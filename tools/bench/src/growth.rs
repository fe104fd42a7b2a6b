//! What ten times the work costs.

use std::fmt::Write;

use matgraph::compiler::{Shader, compile};
use matgraph::{Color, Graph, Library, Options, ShaderOptions};

use crate::figures::{Figures, best_of};
use crate::{Settings, fill, inputs};

/// It gives what must be kept until it has been measured.
pub type Work<'w> = &'w dyn Fn() -> anyhow::Result<Option<Library>>;

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    measure(settings, figures, "Time", &|work| best_of(settings.scaled(5, 1), work))
}

/// States the greatest factor between the `cost` of one size and that of the next.
pub fn measure(
    settings: &Settings,
    figures: &mut Figures,
    what: &str,
    cost: &dyn Fn(Work<'_>) -> anyhow::Result<f64>,
) -> anyhow::Result<()> {
    let mut report = |name: &str, sizes: &[usize], cost: &dyn Fn(usize) -> anyhow::Result<f64>| {
        let costs = sizes
            .iter()
            .map(|size| cost(size / settings.scaled(1, 100)))
            .collect::<anyhow::Result<Vec<_>>>()?;
        eprintln!("{sizes:?}: {costs:.3?}");
        figures.state(
            format!("{what} for ten times the {name}"),
            "times",
            costs.windows(2).map(|pair| pair[1] / pair[0]).fold(0.0, f64::max),
        );
        anyhow::Ok(())
    };
    for (name, per_step, step) in [
        ("nodes of a chain", 2, "sin(LAST * 0.9)"),
        ("nodes of stacked diamonds", 3, "sin(LAST) + cos(LAST)"),
    ] {
        let shader_of = |nodes: usize| {
            let steps = nodes.div_ceil(per_step);
            let mut text = String::from("[nodes]\nn0 = 'uv.x'\n");
            (0..steps).try_for_each(|at| {
                writeln!(text, "n{} = '{}'", at + 1, step.replace("LAST", &format!("n{at}")))
            })?;
            write!(text, "[surface]\nspecular_roughness = 'n{steps}'")?;
            anyhow::Ok(move || {
                anyhow::Ok(Shader::from(compile(&inputs::toml("large", &text)?)?.program().clone()))
            })
        };
        let options = ShaderOptions::default();
        report(name, &[100, 1000, 10_000], &|nodes| {
            let shader = shader_of(nodes)?;
            cost(&|| Ok(shader()?.wgsl(None, &options).map(|_| None)?))
        })?;
        report(&format!("{name}, with validation"), &[100, 1000, 10_000], &|nodes| {
            let shader = shader_of(nodes)?;
            cost(&|| Ok(shader()?.validate(None, &options).map(|()| None)?))
        })?;
    }
    let gpu = fill::open_gpu()?;
    let structures = (0..16).map(inputs::tinted).collect::<anyhow::Result<Vec<_>>>()?;
    let filled = |fill: &dyn Fn(&mut Library) -> Result<(), matgraph::Error>| {
        let mut library = Library::new(&gpu.device, &gpu.queue, Options::default());
        fill(&mut library)?;
        library.upload()?;
        gpu.queue.submit([]);
        Ok(Some(library))
    };
    report("materials", &[1000, 10_000, 100_000], &|count| {
        cost(&|| {
            filled(&|library| {
                structures
                    .iter()
                    .cycle()
                    .take(count)
                    .try_for_each(|like| library.add(&Graph::clone(like.graph()).into()).map(drop))
            })
        })
    })?;
    let instantiate = |library: &mut Library, count: usize| {
        let template = library.add(&structures[0])?;
        let color = library.param(template, "color")?;
        (0..count).try_for_each(|_| {
            library
                .instantiate(template)
                .and_then(|instance| library.set(instance, color, Color::linear(0.1, 0.2, 0.3)))
        })
    };
    report("instances", &[100_000, 1_000_000], &|count| {
        cost(&|| filled(&|library| instantiate(library, count)))
    })
}
