//! The example materials on a sheet, then 10,000 instances of them.

use std::error::Error;
use std::path::Path;

use matgraph::{Color, Instance, Loader, Options};
use matgraph_render::{FileFormat, Gpu, Mesh, Renderer, Scene, contact_sheet};

const MATERIALS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../materials");
const COLUMNS: usize = 125;
const ROWS: usize = 80;

pub fn draw(gpu: &Gpu, folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut renderer = Renderer::new(gpu, Options::default())?;

    let files = std::fs::read_dir(MATERIALS)?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let (mut templates, mut tiles) = (Vec::new(), Vec::new());
    for file in files {
        let material = Loader::default().load(file).into_material()?;
        let template = renderer.library.add(&material)?;
        let picture = renderer.photograph(&Scene::sphere(template), [256; 2])?;
        tiles.push((material.name().to_owned(), picture));
        templates.push((template, renderer.library.param::<Color>(template, "color")?));
    }
    let path = folder.join("materials.png");
    std::fs::write(&path, contact_sheet(&tiles).encode(FileFormat::Png)?)?;
    let stats = renderer.library.stats();
    println!(
        "{} materials, {} programs, {} pipelines: {}",
        templates.len(),
        stats.programs,
        stats.pipelines,
        path.display()
    );

    let mut instances: Vec<Instance> = Vec::new();
    for (index, &(template, color)) in templates.iter().cycle().take(COLUMNS * ROWS).enumerate() {
        let instance = renderer.library.instantiate(template)?;
        renderer.library.set(instance, color, rainbow(index))?;
        instances.push(instance);
    }
    let wall = Scene::wall(Mesh::sphere(6), &instances, COLUMNS, 1.0);
    let picture = renderer.photograph(&wall, [COLUMNS, ROWS].map(|count| 12 * count as u32))?;
    let path = folder.join("instances.png");
    std::fs::write(&path, picture.encode(FileFormat::Png)?)?;
    println!(
        "{} instances with their own colours, {} new pipelines, {} draw calls: {}",
        instances.len(),
        renderer.library.stats().pipelines - stats.pipelines,
        renderer.draw_calls(),
        path.display()
    );
    Ok(())
}

/// The hue changes along the rows, and the colours fade towards the bottom.
fn rainbow(index: usize) -> Color {
    let across = (index % COLUMNS) as f32 / COLUMNS as f32;
    let down = (index / COLUMNS) as f32 / ROWS as f32;
    let channel = |third: f32| {
        let wave = ((across - third / 3.0) * std::f32::consts::TAU).cos();
        0.55 + 0.3 * down + 0.4 * wave * (1.0 - 0.7 * down)
    };
    Color::srgb(channel(0.0), channel(1.0), channel(2.0))
}
