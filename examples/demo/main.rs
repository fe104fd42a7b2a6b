//! What `cargo xtask demo` runs: draws the gallery's scene, the example materials, and 10,000
//! instances of those.

mod lakeside;
mod shapes;
mod spheres;

use std::error::Error;
use std::path::PathBuf;

use matgraph_render::Gpu;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("target/demo".into()));
    std::fs::create_dir_all(&folder)?;
    let gpu = Gpu::new()?;
    println!("Drawing on {}", gpu.name);
    lakeside::draw(&gpu, &folder)?;
    spheres::draw(&gpu, &folder)
}
