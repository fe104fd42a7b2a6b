//! The render thread's time in the library while a new graph arrives in each frame.

use std::time::Duration;

use anyhow::Context;
use matgraph::{Instance, Material, Options, Preset};

use crate::figures::{Figures, median, timed};
use crate::fill::{self, Fill};
use crate::{Settings, inputs};

const FRAME: Duration = Duration::from_millis(16);

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let fill = Fill::new(settings)?;
    let count = settings.scaled(200usize, 2);
    // The driver has seen none of these. Every frame of the baseline stalls alike, so it has fewer.
    let graphs = |count: usize| {
        (0..count)
            .map(|_| inputs::arithmetic(40, fastrand::u64(..)))
            .collect::<anyhow::Result<Vec<_>>>()
    };
    let [ours, baseline] = [
        frames(&fill, &graphs(count)?, Building::OnWorkers)?,
        frames(&fill, &graphs(count.div_ceil(10))?, Building::InTheFrame)?,
    ];
    let worst = |times: &[f64]| times.iter().copied().fold(0.0, f64::max);
    figures.compare(
        "A new graph each frame, the worst, beside building in it",
        "ms",
        worst(&ours),
        worst(&baseline),
    );
    figures.compare(
        "A new graph each frame, the median, beside building in it",
        "ms",
        median(ours),
        median(baseline),
    );
    Ok(())
}

#[derive(PartialEq)]
enum Building {
    OnWorkers,
    InTheFrame,
}

/// Each frame adds a graph, draws it, and looks up the batches of all earlier ones.
fn frames(fill: &Fill, materials: &[Material], building: Building) -> anyhow::Result<Vec<f64>> {
    let (mut library, pass) = fill.library(Options::default())?;
    library.warm(pass, [Preset::Opaque])?;
    let first = library.add(&inputs::arithmetic(2, 0)?)?;
    fill::ready_batch(&mut library, first, pass)?;
    library.set_blocking(building == Building::InTheFrame);

    let (mut instances, mut times) = (Vec::<Instance>::new(), Vec::new());
    for material in materials {
        let (batch, mut spent) = timed(|| {
            instances.push(library.add(material)?.into());
            library.upload()?;
            instances.iter().try_fold(None, |_, &instance| library.batch(instance, pass))
        });
        let batch = batch?.context("a new graph is not drawn")?;
        let id = instances[instances.len() - 1].id();
        fill.submit(|pass| spent += timed(|| fill::draw(&library, batch, id, pass)).1);
        fill.finish()?;
        std::thread::sleep(FRAME);
        times.push(spent);
    }
    Ok(times)
}
