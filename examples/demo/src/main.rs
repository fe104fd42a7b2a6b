//! What `cargo xtask demo` runs: draws the gallery's scene, the example materials, and 10,000
//! instances of those.

mod lakeside;
mod shapes;
mod spheres;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use matgraph_render::Gpu;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

/// The one argument is the folder for the pictures, or `adapter` to only look for one.
fn run() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args_os().nth(1).unwrap_or("target/demo".into());
    let gpu = Gpu::new()?;
    println!("Drawing on {}", gpu.name);
    if argument == "adapter" {
        return Ok(());
    }
    let folder = PathBuf::from(argument);
    std::fs::create_dir_all(&folder)?;
    lakeside::draw(&gpu, &folder)?;
    spheres::draw(&gpu, &folder)
}
