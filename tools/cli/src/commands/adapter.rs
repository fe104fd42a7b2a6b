//! `matgraph adapter`

use matgraph_render::Gpu;

use crate::output::note;

pub fn run() -> anyhow::Result<()> {
    note(Gpu::new()?.name);
    Ok(())
}
