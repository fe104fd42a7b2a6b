//! The materials that benchmarks take.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use matgraph::{Loader, Material};
use rayon::prelude::*;

pub fn files(folder: &Path) -> Vec<PathBuf> {
    Loader::default().find(&[folder.to_owned()]).into_iter().map(|file| file.path).collect()
}

/// Those that load.
pub fn materials(folder: &Path) -> anyhow::Result<Vec<Material>> {
    let all: Vec<Material> = files(folder)
        .par_iter()
        .flat_map_iter(|path| Loader::default().load(path).materials)
        .collect();
    anyhow::ensure!(!all.is_empty(), "`{}` has no material", folder.display());
    Ok(all)
}

pub fn toml(name: &str, body: &str) -> anyhow::Result<Material> {
    Ok(Loader::default()
        .load_bytes(format!("{name}.mat.toml"), format!("format = 1\n{body}"))
        .into_material()?)
}

/// A colour from so many operations on vectors. Each seed gives another structure.
pub fn arithmetic(operations: usize, seed: u64) -> anyhow::Result<Material> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut body = String::from("[nodes]\nn0 = 'world_position'\n");
    for node in 1..operations {
        let (last, other) = (node - 1, rng.usize(node.saturating_sub(4)..node));
        let [x, y, z] = [(); 3].map(|()| 0.2 + 0.7 * rng.f32());
        let expression = match rng.u8(..7) {
            0 => format!("n{last} * vec3({x}, {y}, {z})"),
            1 => format!("n{last} + vec3({x}, {y}, {z})"),
            2 => format!("n{last} + n{other}"),
            3 => format!("sin(n{last})"),
            4 => format!("mix(n{last}, n{}, {x})", other.saturating_sub(1)),
            5 => format!("max(n{last}, {x} - 1)"),
            _ => format!("cos(n{last})"),
        };
        writeln!(body, "n{node} = '{expression}'")?;
    }
    toml("arithmetic", &format!("{body}[surface]\nbase_color = 'abs(n{})'", operations - 1))
}

/// One of some structures, each with a parameter `color`.
pub fn tinted(structure: usize) -> anyhow::Result<Material> {
    let pattern = format!("{}uv.x{}", "cos(".repeat(structure + 1), ")".repeat(structure + 1));
    toml(
        "tinted",
        &format!(
            "[parameters]\ncolor = '#ffffff'\n[surface]\nmodel = 'surface_unlit'\nemission_color = 'color * {pattern}'"
        ),
    )
}
