//! The typed builder.

mod loops;
#[cfg(all(feature = "glam", feature = "mint"))]
mod math_crates;
mod results;
mod subgraphs;

use matgraph::{GraphBuilder, Material};

fn build(describe: impl FnOnce(&GraphBuilder)) -> Material {
    let g = GraphBuilder::new("test");
    describe(&g);
    g.finish().unwrap().into()
}
