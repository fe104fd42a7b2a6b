//! Render state, sort keys and the draw list.

use matgraph::draw::{DrawList, Placement, SortField, SortOrder};
use matgraph::state::Cull;
use matgraph::{Instance, Library, Pass, PassDescriptor, Preset, RenderState, Script, wgpu};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{Renderer, Scene, ShadingPath};

use crate::support::stage::{add, assert_shows, draw, layers};
use crate::support::{assert_close, files};

const UNDER: [f32; 3] = [0.5, 0.25, 1.0];
const OVER: [f32; 3] = [1.0, 0.5, 0.0];

fn under(renderer: &mut Renderer, state: &str) -> Instance {
    add(renderer, &files().unlit("color3(0.5, 0.25, 1)", &format!("[state]\n{state}")))
}

fn over(renderer: &mut Renderer, state: &str) -> Instance {
    add(renderer, &files().unlit("color3(1, 0.5, 0)", &format!("opacity = 0.25\n[state]\n{state}")))
}

#[test]
fn each_preset_and_override_meets_the_frame_as_stated() {
    let mut renderer = files().renderer();
    let below = under(&mut renderer, "");
    let cases = [
        ("preset = 'opaque'", 1.0, OVER),
        ("preset = 'masked'", 1.0, UNDER),
        ("preset = 'masked'\ncutoff = 0.2", 1.0, OVER),
        ("preset = 'blended'", 1.0, [0.625, 0.3125, 0.75]),
        ("preset = 'additive'", 1.0, [0.75, 0.375, 1.0]),
        ("preset = 'premultiplied'", 1.0, [1.375, 0.6875, 0.75]),
        ("blend = { source = 'dst', destination = 'zero' }", 1.0, [0.5, 0.125, 0.0]),
        ("blend = { operation = 'max' }", 1.0, [1.0, 0.5, 1.0]),
        ("write_mask = 'gb'\npriority = 1", 1.0, [0.5, 0.5, 0.0]),
        ("cull = 'front'", 1.0, UNDER),
        ("priority = 1", -1.0, UNDER),
        ("priority = 1\ndepth_test = 'always'", -1.0, OVER),
        ("priority = 1\ndepth_test = 'greater'", -1.0, OVER),
        ("priority = 1\ndepth_test = 'less'", 0.0, UNDER),
        ("priority = -1\ndepth_write = false", 1.0, UNDER),
        ("priority = 1\ndepth_bias = { constant = 64 }", 0.0, UNDER),
        ("priority = -1\ndepth_bias = { constant = -64 }", 0.0, OVER),
        ("skip = ['forward']", 1.0, UNDER),
    ];
    for (state, z, expected) in cases {
        let scene = layers(&[(over(&mut renderer, state), z), (below, 0.0)]);
        let found = draw(&mut renderer, &scene, 3).pixel(1, 1);
        assert!(crate::support::is_close(&found[..3], &expected, 2e-3), "{state}: {found:?}");
    }
}

#[test]
fn a_stencil_clips_and_its_reference_builds_no_pipeline() {
    let mut renderer = files().renderer();
    let mask = under(&mut renderer, "stencil = { reference = 7, pass = 'replace' }");
    let [same, other] = [7, 8].map(|n| {
        over(
            &mut renderer,
            &format!("priority = 1\nstencil = {{ reference = {n}, compare = 'equal' }}"),
        )
    });
    assert_shows(&mut renderer, &layers(&[(mask, 0.0), (same, 1.0)]), OVER);
    let pipelines = renderer.library.stats().pipelines;
    assert_shows(&mut renderer, &layers(&[(mask, 0.0), (other, 1.0)]), UNDER);
    assert_eq!(renderer.library.stats().pipelines, pipelines);
}

#[test]
fn alpha_to_coverage_covers_its_share_of_the_samples() {
    let mut renderer = files().renderer();
    let scene = layers(&[
        (under(&mut renderer, ""), 0.0),
        (over(&mut renderer, "preset = 'masked'\nalpha_to_coverage = true"), 1.0),
    ]);
    assert_shows(&mut renderer, &scene, UNDER);
    let frame = draw(&mut renderer, &Scene { path: ShadingPath::Multisampled, ..scene }, 8);
    let mean = [0, 1, 2]
        .map(|channel| frame.pixels().iter().map(|pixel| pixel[channel]).sum::<f32>() / 64.0);
    assert_close(&mean, &[0.625, 0.3125, 0.75], 0.03);
}

#[test]
fn an_instance_overrides_some_fields_of_its_state_and_inherits_the_rest() {
    let mut renderer = files().renderer();
    let below = under(&mut renderer, "");
    let template = over(&mut renderer, "");
    let child = renderer.library.instantiate(template).unwrap();
    let mut two_sided = RenderState::default();
    two_sided.cull = Some(Cull::None);
    renderer.library.set_state(child, two_sided).unwrap();
    let grandchild = renderer.library.instantiate(child).unwrap();
    let mut scene = layers(&[(below, 0.0), (grandchild, 1.0)]);
    scene.objects[1].transform *= Mat4::from_scale(Vec3::new(-1.0, 1.0, -1.0));

    assert_shows(&mut renderer, &scene, OVER);
    renderer.library.set_state(template, Preset::Additive).unwrap();
    assert_shows(&mut renderer, &scene, [0.75, 0.375, 1.0]);
    renderer.library.set_state(child, RenderState::default()).unwrap();
    assert_shows(&mut renderer, &scene, UNDER);
}

fn flat_pass(library: &mut Library) -> Pass {
    let wgsl = "#include \"matgraph/fullscreen\"\n@fragment fn f(s: MgScreen) -> @location(0) vec4f { return vec4f(mg_surface(s.material, mg_point()).emission, 1.0); }";
    library.set_blocking(true);
    library
        .add_pass(
            PassDescriptor::new("flat", Script::new("flat.wgsl", wgsl))
                .color_target(wgpu::TextureFormat::Rgba8Unorm),
        )
        .unwrap()
}

#[test]
fn the_host_sets_the_order_of_a_sort_key() {
    let mut renderer = files().renderer();
    let [plain, late, glass] =
        ["", "priority = 3", "preset = 'blended'"].map(|state| over(&mut renderer, state));
    let library = &mut renderer.library;
    let objects =
        [(late, 1.0, 0), (glass, 2.0, 0), (glass, 300.0, 1), (plain, 9.0, 1), (plain, 4.0, 2)];
    let pass = flat_pass(library);
    let mut sorted = |order: SortOrder| {
        let mut list = DrawList::new(order);
        for (index, (material, distance, layer)) in objects.into_iter().enumerate() {
            let mut placement = Placement::new(0, distance);
            placement.layer = layer;
            list.insert(material, pass, placement, index);
        }
        list.update(library).unwrap();
        list.objects().map(|object| *object.1).collect::<Vec<_>>()
    };
    use SortField::*;
    assert_eq!(sorted(SortOrder::default()), [3, 4, 2, 1, 0]);
    assert_eq!(
        sorted(SortOrder::new(&[(Transparency, 1), (NearFirst, 16), (FarFirst, 16)]).unwrap()),
        [0, 4, 3, 2, 1]
    );
    assert_eq!(
        sorted(SortOrder::new(&[(Layer, 24), (Priority, 8), (FarFirst, 32)]).unwrap()),
        [1, 0, 3, 2, 4]
    );
    assert_eq!(SortOrder::new(&[(Layer, 32), (Mesh, 32), (Priority, 1)]), None);
}

#[test]
fn a_retained_list_changes_only_when_its_draws_do() {
    let mut renderer = files().renderer();
    let template = add(&mut renderer, &files().unlit("gain", "[parameters]\ngain = 1"));
    let library = &mut renderer.library;
    let pass = flat_pass(library);
    let instances = [(); 6].map(|()| library.instantiate(template).unwrap());
    // The key is too short to tell the meshes apart.
    let mut list = DrawList::new(SortOrder::new(&[(SortField::Transparency, 1)]).unwrap());
    let ids: Vec<_> = (0..6)
        .map(|n| list.insert(instances[n], pass, Placement::new(n as u32 % 2, 1.0), ()))
        .collect();
    let mut step = |library: &mut Library, edit: &dyn Fn(&mut DrawList<()>)| {
        edit(&mut list);
        list.update(library).map(|has_changed| {
            (
                has_changed,
                list.draws()
                    .iter()
                    .map(|draw| (draw.mesh, draw.instances.len()))
                    .collect::<Vec<_>>(),
            )
        })
    };
    assert_eq!(step(library, &|_| {}).unwrap(), (true, vec![(0, 3), (1, 3)]));
    library.set_by_name(instances[0], "gain", 2.0).unwrap();
    assert!(
        !step(library, &|list| list.set_placement(ids[1], Placement::new(1, 5.0)).unwrap())
            .unwrap()
            .0
    );
    library.set_state(instances[0], Preset::Blended).unwrap();
    assert_eq!(step(library, &|_| {}).unwrap(), (true, vec![(0, 2), (1, 3), (0, 1)]));
    library.remove(instances[1]).unwrap();
    assert_eq!(step(library, &|_| {}).unwrap(), (true, vec![(0, 2), (1, 2), (0, 1)]));
    assert_eq!(
        step(library, &|list| list.remove(ids[1]).unwrap()).unwrap(),
        (true, vec![(0, 2), (1, 2), (0, 1)])
    );
}

#[test]
fn an_id_in_a_list_ends_with_its_object() {
    let mut renderer = files().renderer();
    let material = add(&mut renderer, &files().unlit("uv.x", ""));
    let pass = renderer
        .library
        .add_pass(matgraph::PassDescriptor::new("empty", matgraph::Script::new("empty.wgsl", "")))
        .unwrap();
    let mut list = matgraph::draw::DrawList::default();
    let insert = |list: &mut matgraph::draw::DrawList<_>, name| {
        list.insert(material, pass, Default::default(), name)
    };
    let [first, second] = ["first", "second"].map(|name| insert(&mut list, name));
    assert_eq!([list.remove(first), list.remove(first)], [Some("first"), None]);
    let third = insert(&mut list, "third");
    assert!(list.set_placement(first, Default::default()).is_err());
    assert_eq!([list.remove(first), list.remove(third)], [None, Some("third")]);
    list.clear();
    let later = ["fourth", "fifth"].map(|name| insert(&mut list, name));
    assert_eq!([list.remove(second), list.remove(later[1])], [None, Some("fifth")]);
}
