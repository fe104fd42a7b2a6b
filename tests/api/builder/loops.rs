//! Loops whose bodies are closures.

use matgraph::{Code, Color, GraphBuilder, Pack, PixelFormat, Texture};

use super::build;
use crate::files::native::assert_survives_saving;
use crate::support::{files, packed};

#[test]
fn a_loop_carries_a_tuple_and_reads_the_wires_around_it() {
    let mut material = build(|g| {
        let (u, gain, rounds) = (g.uv().x(), g.param("gain", 0.5), g.param("rounds", 3));
        let map =
            g.param("map", Texture::from_pixels("map", 1, 1, PixelFormat::Grey8, &[51]).unwrap());
        let ramp = g.param("ramp", &[0.0, 0.5][..]);
        let (sum, tint) = g.repeat(rounds, (u, Color::linear(1.0, 1.0, 1.0)), |(sum, tint)| {
            let step = g.switch("twice", false).select(gain * 2.0, gain) * g.global("scale", 1.0);
            let extra = map.sample::<f32>(g.uv()) + ramp.element(1.0);
            (sum * u + step + extra, tint * g.uv().y())
        });
        g.output("out", sum.extend(tint.g()));
    });
    let expected = |rounds: i32, step: f32| {
        move |u: f32, v: f32| [(0..rounds).fold(u, |sum, _| sum * u + step + 0.7), v.powi(rounds)]
    };
    files().assert_bakes(&material, expected(3, 0.5));
    assert_survives_saving(&material, &files().loader(), "".as_ref());
    let pack = Pack::from_bytes("a.mglib", packed(material.clone())).unwrap();
    files().assert_bakes(&pack.material("test").unwrap(), expected(3, 0.5));
    material.set("twice", true).unwrap();
    material.set("rounds", 2).unwrap();
    files().assert_bakes(&material, expected(2, 1.0));
}

#[test]
fn loops_nest_and_end_early() {
    let material = build(|g| {
        let u = g.uv().x();
        let total = g.repeat(2, 0.0, |total| {
            let (_, count) = g.repeat_while(
                8,
                (u + total, 0.0),
                |(x, _)| x.greater_than(0.1),
                |(x, count)| (x * 0.5, count + 1.0),
            );
            total + count * 0.25
        });
        g.output("out", total);
    });
    let halvings = |x: f32| (0..8).take_while(|&round| x * 0.5f32.powi(round) > 0.1).count() as f32;
    files().assert_bakes(&material, |u, _| {
        [(0..2).fold(0.0, |total, _| total + halvings(u + total) * 0.25)]
    });
    assert_survives_saving(&material, &files().loader(), "".as_ref());
}

#[test]
fn a_wire_that_leaves_its_loop_or_comes_from_another_graph_is_an_error() {
    let (g, mut inner) = (GraphBuilder::new("leaky"), None);
    g.repeat(2, 0.0, |x| *inner.insert(x + 1.0));
    g.output("out", inner.unwrap());
    assert_eq!(g.finish().unwrap_err()[0].code(), Code::UnknownName);

    let (g, other) = (GraphBuilder::new("mixed"), GraphBuilder::new("other"));
    let foreign = (0..9).fold(other.param("p", 1.0), |x, _| x + 1.0) + other.param("q", 1.0);
    g.output("out", g.repeat(2, 0.0, |x| x + foreign + other.param("r", 1.0)));
    assert_eq!(g.finish().unwrap_err()[0].code(), Code::UnknownName);
}
