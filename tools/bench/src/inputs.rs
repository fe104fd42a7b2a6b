//! The materials that benchmarks take.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use matgraph::{Loader, Material};

pub fn files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let (entries, loader) = (walkdir::WalkDir::new(folder).sort_by_file_name(), Loader::default());
    let paths = entries
        .into_iter()
        .map(|entry| Ok(entry?.into_path()))
        .collect::<anyhow::Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| loader.recognizes(path)).collect())
}

/// Those that load.
pub fn materials(folder: &Path) -> anyhow::Result<Vec<Material>> {
    Ok(files(folder)?.iter().flat_map(|path| Loader::default().load(path).materials).collect())
}

pub fn toml(name: &str, body: &str) -> anyhow::Result<Material> {
    Ok(Loader::default()
        .load_bytes(format!("{name}.mat.toml"), format!("format = 1\n{body}"))
        .into_material()?)
}

/// A colour from so many operations on vectors. Each seed gives another structure.
pub fn arithmetic(operations: usize, seed: u64) -> anyhow::Result<Material> {
    let (mut rng, mut body) =
        (fastrand::Rng::with_seed(seed), String::from("[nodes]\nn0 = 'world_position'\n"));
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
