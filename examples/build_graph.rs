//! Builds a graph in code, compiles it without a GPU, and prints it as a native file.

use matgraph::compiler::compile;
use matgraph::{Color, Diagnostics, GraphBuilder, Material};

fn worn_paint(paint: Color, scratches: f32) -> Result<Material, Diagnostics> {
    let g = GraphBuilder::new("worn_paint");
    let paint = g.param("paint", paint);
    let wear = g.param_with("wear", 0.3, |wear| wear.range = Some([0.0, 1.0]));
    let bare = ((g.position() * scratches).noise() + wear).smoothstep(0.45, 0.55);
    g.surface()
        .base_color(paint.mix(Color::linear(0.56, 0.57, 0.58), bare))
        .metalness(bare)
        .roughness(0.2 + bare * 0.2);
    Ok(g.finish()?.into())
}

fn main() -> Result<(), Diagnostics> {
    let red = worn_paint(Color::srgb(0.7, 0.1, 0.1), 4.0)?;
    let blue = worn_paint(Color::srgb(0.1, 0.2, 0.7), 12.0)?;
    println!("{}", red.to_toml("worn_paint.mat.toml"));
    // The two differ only in numbers, so they need one shader.
    println!("# red:  program {}", compile(&red)?.program().key());
    println!("# blue: program {}", compile(&blue)?.program().key());
    Ok(())
}
