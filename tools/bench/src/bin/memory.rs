//! The benchmarks that count bytes. It prints their figures as JSON.

use clap::Parser;
use matgraph::{Color, Library, Options};
use matgraph_bench::figures::Figures;
use matgraph_bench::{Settings, fill, growth, inputs};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The most bytes that some work held at once, and those that it kept.
fn bytes<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<[f64; 2]> {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage() as f64;
    work().map(|_kept| [HEAP.peak_usage(), HEAP.current_usage()].map(|after| after as f64 - before))
}

fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let mut figures = Figures::default();
    let gpu = fill::open_gpu()?;
    let mut library = Library::new(&gpu.device, &gpu.queue, Options::default());
    let template = library.add(&inputs::tinted(0)?)?;
    library.upload()?;
    // Lists double as they grow, so just under a power of two they have no spare room.
    let count = settings.scaled(131_000, 1000);
    let color = library.param(template, "color")?;
    let mut instances = Vec::with_capacity(count);
    let [_, kept] = bytes(|| {
        Ok((0..count).try_for_each(|_| {
            library.instantiate(template).map(|instance| instances.push(instance))
        })?)
    })?;
    figures.state(
        "An instance, without its row",
        "bytes",
        (kept - library.stats().row_bytes as f64) / count as f64,
    );

    let mut set_all = |grey| {
        Ok(instances.iter().try_for_each(|&instance| {
            library.set(instance, color, Color::linear(grey, grey, grey))
        })?)
    };
    figures.state(
        "Its first override, with the values that it copies",
        "bytes",
        bytes(|| set_all(0.25))?[1] / count as f64,
    );
    figures.state("Allocated in setting that again", "bytes", bytes(|| set_all(0.5))?[0]);

    growth::measure(&settings, &mut figures, "Memory", &|work| Ok(bytes(work)?[0]))?;
    Ok(serde_json::to_writer(std::io::stdout(), &figures)?)
}
