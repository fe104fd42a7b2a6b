//! Draws from `matgraph-store` alone, as an engine with its own pipelines and images does.
//!
//! `cargo run --example own_engine [FILE] [OUT.png]` draws the flat colour of a file's first material.

mod engine;

use matgraph_render::{FileFormat, Gpu};
use matgraph_store::{Loader, Store, StoreOptions};

use self::engine::{Engine, FORMAT, Outcome};

fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let marble = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/materials/marble.mat.toml");
    let file = arguments.next().unwrap_or(marble.into());
    let output = arguments.next().unwrap_or("flat.png".into());

    let (mut store, loader) = (Store::new(StoreOptions::default()), Loader::default());
    let template = store.add(&loader.load(&file).into_material()?)?;

    // `Gpu` only opens a device, and reads the picture back.
    let gpu = Gpu::new()?;
    let mut engine = Engine::new(&gpu.device, &gpu.queue, &store)?;
    engine.update(&mut store, loader.resolver().as_ref())?;

    let target = gpu.target(FORMAT, [512; 2], 1)?;
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let color = wgpu::RenderPassColorAttachment {
        view: &target,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        ..Default::default()
    });
    engine.draw(&store, template.into(), &mut pass)?;
    drop(pass);
    gpu.queue.submit([encoder.finish()]);

    std::fs::write(&output, gpu.read(target.texture())?.encode(FileFormat::Png)?)?;
    println!("{} pipeline: {output}", engine.pipelines.len());
    Ok(())
}
