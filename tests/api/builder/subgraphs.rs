//! Typed calls, and functions that declare what they read.

use matgraph::builder::{Subgraph, Surface, Wire};
use matgraph::{Code, Color, Diagnostics, GraphBuilder, Loader, Pack, Script};
use matgraph_render::Rig;

use super::build;
use crate::files::native::assert_survives_saving;
use crate::support::{files, packed};

fn codes(faults: Diagnostics) -> Vec<Code> {
    faults.iter().map(|fault| fault.code()).collect()
}

#[test]
fn a_function_reads_one_global_twice() {
    fn windy<'g>(g: &'g GraphBuilder, x: Wire<'g, f32>) -> Wire<'g, f32> {
        x * g.global("wind", 0.5)
    }

    let scaled = Subgraph::<f32, f32>::new("scaled", &["x"], |g, x| windy(g, windy(g, x))).unwrap();
    let material = build(|g| {
        let one = g.value(1.0);
        g.output("out", windy(g, windy(g, one)).extend(scaled.call(g, scaled.call(g, one))));
    });
    assert_eq!(material.graph().parameters().len(), 1);
    let mut renderer = files().renderer();
    let template = renderer.library.add(&material).unwrap();
    renderer.library.set_global("wind", 2.0).unwrap();
    assert_eq!(renderer.draw_rig(template, Rig::Square, 1).unwrap().pixel(0, 0)[..2], [4.0, 16.0]);

    let g = GraphBuilder::new("contradictory");
    let wind = g.global("wind", 1.0);
    g.output("out", windy(&g, wind) + g.object_value("wind", 1.0));
    assert_eq!(codes(g.finish().unwrap_err()), [Code::DuplicateName; 2]);
}

#[test]
fn a_subgraph_takes_and_gives_tuples_and_shares_its_parameters() {
    let split = Subgraph::<([f32; 2], i32, &[f32]), (f32, Color)>::new(
        "split",
        &["at", "rounds", "ramp"],
        |g, (at, rounds, ramp)| {
            let doubled = g.repeat(rounds, at.x(), |x| x * 2.0);
            (doubled + ramp.element(2.0), g.param("tint", Color::linear(0.5, 0.0, 0.0)) * at.y())
        },
    )
    .unwrap();
    let glowing = Subgraph::<Color, Surface>::new("glowing", &["color"], |g, color| {
        g.surface_unlit().emission_color(color).out()
    })
    .unwrap();
    let mut material = build(|g| {
        let ramp = g.param("ramp", &[0.0, 0.0, 1.0][..]);
        let (x, first) = split.call(g, (g.uv(), 2, ramp));
        let (_, second) = split.call(g, ([0.0, 1.0], 0, ramp));
        g.set_surface(glowing.call(g, (first + second) * x));
    });
    material.set("tint", Color::linear(0.0, 1.0, 0.0)).unwrap();
    let expected = |u: f32, v: f32| [0.0, (v + 1.0) * (4.0 * u + 1.0), 0.0];
    files().assert_bakes(&material, expected);
    let pack = Pack::from_bytes("a.mglib", packed(material.clone())).unwrap();
    files().assert_bakes(&pack.material("test").unwrap(), expected);
    assert_survives_saving(
        &material.graph().as_ref().clone().into(),
        &files().loader(),
        "".as_ref(),
    );
}

#[test]
fn a_custom_node_gets_types_or_says_which_differ() {
    let code =
        "#parameter gain = 0.5\nfn dim(gain: f32, color: vec3f) -> vec3f { return color * gain; }";
    let node = Loader::default().custom_node(&Script::new("dim.wgsl", code), "dim").unwrap();
    let dim = Subgraph::<Color, Color>::from_node(node.clone(), &["color"]).unwrap();
    let mut material =
        build(|g| g.output("out", dim.call(g, dim.call(g, Color::linear(1.0, 2.0, 4.0)))));
    material.set("gain", 0.25).unwrap();
    let mut renderer = files().renderer();
    let template = renderer.library.add(&material).unwrap();
    let pixel = renderer.draw_rig(template, Rig::Square, 1).unwrap().pixel(0, 0);
    assert_eq!(pixel[..3], [0.0625, 0.125, 0.25]);

    let refusal = |names| codes(Subgraph::<f32, f32>::from_node(node.clone(), names).unwrap_err());
    assert_eq!(refusal(&["color"]), [Code::TypeMismatch; 2]);
    assert_eq!(refusal(&["colour"]), [Code::UnknownPort, Code::TypeMismatch]);
    assert_eq!(refusal(&[]), [Code::TypeMismatch]);
    let twice = Subgraph::<(f32, f32), f32>::new("twice", &["x", "x"], |_, (x, _)| x);
    assert_eq!(codes(twice.unwrap_err()), [Code::DuplicateName]);
}
