//! Draw lists: hiding, new materials, layers, distances, and several views at once.

use matgraph::draw::{DrawList, Placement, SortField, SortOrder};
use matgraph::{Instance, Library, Pass, Preset};

use crate::support::screen::{centre, glow_pass, picture};
use crate::support::{GPU, files};

struct Host {
    library: Library,
    pass: Pass,
    /// Red, green and blue, each half opaque.
    panes: [Instance; 3],
}

impl Host {
    fn new() -> Host {
        let mut library = files().blocking_library(&GPU, |_| {});
        let pane = library
            .add(&files().unlit("tint", "opacity = 0.5\n[parameters]\ntint = [1, 1, 1]"))
            .unwrap();
        library.set_state(pane, Preset::Blended).unwrap();
        let panes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|tint: [f32; 3]| {
            let instance = library.instantiate(pane).unwrap();
            library.set_by_name(instance, "tint", tint).unwrap();
            instance
        });
        library.upload().unwrap();
        Host { pass: library.add_pass(glow_pass()).unwrap(), library, panes }
    }

    fn show(&mut self, list: &mut DrawList<()>) -> [f32; 3] {
        list.update(&mut self.library).unwrap();
        draw(&self.library, list)
    }
}

/// Every object covers the target.
fn draw(library: &Library, list: &DrawList<()>) -> [f32; 3] {
    let ids: Vec<u32> = list.objects().map(|(material, _)| material.id()).collect();
    centre(&picture(&GPU, |drawing| {
        for draw in list.draws() {
            library.bind(draw.batch, drawing).unwrap();
            for at in draw.instances.clone() {
                drawing.draw(0..3, ids[at as usize]..ids[at as usize] + 1);
            }
        }
    }))
}

#[test]
fn an_object_can_be_hidden_and_given_another_material() {
    let (mut host, mut list) = (Host::new(), DrawList::default());
    let [red, green, blue] = host.panes;
    let near = list.insert(red, host.pass, Placement::new(0, 1.0), ());
    list.insert(green, host.pass, Placement::new(0, 2.0), ());
    assert_eq!(host.show(&mut list), [0.5, 0.25, 0.0]);
    list.set_visible(near, false).unwrap();
    assert_eq!(host.show(&mut list), [0.0, 0.5, 0.0]);

    list.set_placement(near, Placement::new(0, 3.0)).unwrap();
    list.set_visible(near, true).unwrap();
    assert_eq!(host.show(&mut list), [0.25, 0.5, 0.0]);
    list.set_material(near, blue).unwrap();
    assert!(list.update(&mut host.library).unwrap());
    assert_eq!(host.show(&mut list), [0.0, 0.5, 0.25]);

    list.remove(near);
    assert!(list.set_visible(near, true).is_err() && list.set_material(near, red).is_err());
}

#[test]
fn distances_sort_on_both_sides_of_the_camera() {
    let mut host = Host::new();
    let pairs = [
        (-2.0, -1.0),
        (-0.5, 0.5),
        (-1e-3, 0.0),
        (0.0, 1e-3),
        (-100.01, -100.0),
        (100.0, 100.01),
        (1e9, f32::INFINITY),
    ];
    for (near, far) in pairs {
        let mut list = DrawList::default();
        list.insert(host.panes[0], host.pass, Placement::new(0, near), ());
        list.insert(host.panes[1], host.pass, Placement::new(1, far), ());
        assert_eq!(host.show(&mut list), [0.5, 0.25, 0.0], "{near} and {far}");
    }
}

#[test]
fn each_draw_is_of_one_layer() {
    let (mut host, mut list) =
        (Host::new(), DrawList::new(SortOrder::new(&[(SortField::Layer, 4)]).unwrap()));
    for (pane, layer) in host.panes.into_iter().zip([7, 2, 2]) {
        let mut placement = Placement::new(0, 1.0);
        placement.layer = layer;
        list.insert(pane, host.pass, placement, ());
    }
    assert_eq!(host.show(&mut list), [0.5, 0.125, 0.25]);
    let layers: Vec<_> =
        list.draws().iter().map(|draw| (draw.layer, draw.instances.len())).collect();
    assert_eq!(layers, [(2, 2), (7, 1)]);
}

#[test]
fn the_lists_of_several_views_are_prepared_at_once() {
    let host = Host::new();
    let view = |pane| {
        let mut list = DrawList::default();
        list.insert(pane, host.pass, Placement::new(0, 1.0), ());
        assert!(list.update_shared(&host.library).unwrap());
        draw(&host.library, &list)
    };
    let colors = std::thread::scope(|scope| {
        host.panes.map(|pane| scope.spawn(move || view(pane))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(colors, [[0.5, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 0.5]]);
}
