//! The call after a failure: a refused call changes nothing, and one bad object costs only itself.

use matgraph::draw::{Bins, DrawList, Placement};
use matgraph::{
    Code, Error, Instance, Library, Material, Pass, PassDescriptor, Script, Texture, Tier, wgpu,
};

use crate::support::probe::draw_screen;
use crate::support::stage::{add, assert_color};
use crate::support::{Files, GPU, files, pixel_png};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// The images `0.png` to `19.png`, each with its number in red.
fn images() -> Files {
    (0..20).fold(files(), |files, n| files.with(&format!("{n}.png"), pixel_png([n, 0, 0, 255])))
}

/// Shows the sum of the numbers of these images. The parameters are `map0` and so on.
fn sum_of(numbers: impl IntoIterator<Item = u8>, rest: &str) -> Material {
    let (mut terms, mut parameters) = (Vec::new(), String::from("[parameters]\n"));
    for (at, number) in numbers.into_iter().enumerate() {
        terms.push(format!("image(file = map{at}, type = 'float')"));
        parameters += &format!("map{at} = {{ type = 'texture', default = '{number}.png' }}\n");
    }
    images().unlit(&format!("255 * ({})", terms.join(" + ")), &(parameters + rest))
}

fn screen_pass(library: &mut Library) -> Pass {
    let code = "#include \"matgraph/fullscreen\"
        @fragment fn shade(screen: MgScreen) -> @location(0) vec4f {
            return vec4f(mg_surface(screen.material, mg_point()).emission, 1.0);
        }";
    let pass = PassDescriptor::new("screen", Script::new("screen.wgsl", code));
    library.add_pass(pass.color_target(FORMAT).without_render_state()).unwrap()
}

fn portable_library() -> Library {
    let mut options = images().options();
    options.tier = Tier::Portable;
    Library::new(&GPU.device, &GPU.queue, options)
}

/// A material that compiles, but whose pipeline fails: its shader writes integers.
fn unbuildable() -> Material {
    let code = "#include \"matgraph/fullscreen\"
        @fragment fn shade() -> @location(0) vec4u { return vec4u(); }";
    files().with("ids.wgsl", code).toml("name = 'Ids'\nshader = 'ids.wgsl'")
}

#[test]
fn a_refused_material_leaves_nothing_for_prepare_to_trip_over() {
    let mut library = portable_library();
    let pass = screen_pass(&mut library);
    let empty = library.stats();
    assert!(matches!(library.add(&sum_of(0..13, "")), Err(Error::TooManyImages { .. })));
    library.wait();
    assert_eq!((library.stats(), library.take_warnings().len()), (empty, 0));

    let removed = library.add(&files().unlit("noise3d()", "")).unwrap();
    library.remove(removed).unwrap();
    let kept = library.add(&files().unlit("0.5", "")).unwrap();
    library.prepare(pass).unwrap();
    library.wait();
    assert!(library.batch(kept, pass).unwrap().is_some());
    assert_eq!(library.stats().pipelines, 1);
}

#[test]
fn one_texture_too_many_is_refused_by_whichever_call_brings_it() {
    let mut renderer = images().renderer_with(|options| options.tier = Tier::Portable);
    // Thirteen reads of eleven images leave room for one more image.
    let material = sum_of((0..11).chain([0, 0]), "");
    let template = renderer.library.add(&material).unwrap();
    let child = renderer.library.instantiate(template).unwrap();
    renderer.library.set_by_name(child, "map11", Texture::new("11.png")).unwrap();
    assert_color(&mut renderer, child, [66.0; 3]);

    let library = &mut renderer.library;
    let before = library.stats();
    let refusals = [
        library.set_by_name(child, "map12", Texture::new("12.png")),
        library.set_by_name(template, "map12", Texture::new("12.png")),
        library.reload(template, &sum_of((0..11).chain([0, 12]), "")),
    ];
    for refused in refusals {
        assert!(matches!(refused, Err(Error::TooManyImages { count: 13, .. })), "{refused:?}");
    }
    library.wait();
    assert_eq!(library.stats(), before);
    assert_color(&mut renderer, template.into(), [55.0; 3]);
    assert_color(&mut renderer, child, [66.0; 3]);

    // The child hides its parent's twelfth image, and so may not follow the parent again.
    let library = &mut renderer.library;
    library.set_by_name(child, "map12", Texture::new("1.png")).unwrap();
    library.set_by_name(template, "map12", Texture::new("12.png")).unwrap();
    assert!(matches!(library.clear(child, "map12"), Err(Error::TooManyImages { .. })));
    assert_color(&mut renderer, child, [67.0; 3]);
}

#[test]
fn a_switch_that_brings_too_many_images_stays_as_it_was() {
    let reads: Vec<_> =
        (0..13).map(|n| format!("image(file = '{n}.png', type = 'float')")).collect();
    let color = format!("select(0.5, {}, is_textured)", reads.join(" + "));
    let mut renderer = images().renderer_with(|options| options.tier = Tier::Portable);
    let template = add(&mut renderer, &images().unlit(&color, "[switches]\nis_textured = false"));
    let refused = renderer.library.set_by_name(template, "is_textured", true);
    assert!(matches!(refused, Err(Error::TooManyImages { .. })), "{refused:?}");
    assert_eq!(renderer.library.stats().templates, 1);
    assert_color(&mut renderer, template, [0.5; 3]);
}

#[test]
fn a_removed_instance_or_a_failed_pipeline_costs_a_list_one_object() {
    let mut library = portable_library();
    let pass = screen_pass(&mut library);
    let good: Instance = library.add(&files().unlit("0.5", "")).unwrap().into();
    let removed = library.instantiate(good).unwrap();
    let failing: Instance = library.add(&unbuildable()).unwrap().into();
    let mut list = DrawList::default();
    let ids = [failing, removed, good, failing, good]
        .map(|material| list.insert(material, pass, Placement::new(0, 1.0), ()));
    list.update(&mut library).unwrap();
    library.remove(removed).unwrap();

    for round in 0..3 {
        library.wait();
        library.upload().unwrap();
        list.insert(good, pass, Placement::new(0, 1.0), ());
        assert!(list.update(&mut library).unwrap());
        assert!(list.objects().map(|(material, ())| material).eq(vec![good; 3 + round]));
        let skipped = list.skipped().iter().map(|own| (own.object().unwrap(), own.error().code()));
        let expected =
            [(ids[0], Code::Shader), (ids[1], Code::StaleHandle), (ids[3], Code::Shader)];
        assert!(skipped.eq(expected));
        assert_eq!(library.take_warnings().len(), if round == 0 { 2 } else { 0 });
    }
    let said = list.skipped()[0].to_string();
    assert!(said.contains("`Ids`") && said.contains("`screen`"), "{said}");
    let bind =
        |drawing: &mut wgpu::RenderPass| library.bind(list.draws()[0].batch, drawing).unwrap();
    assert_eq!(draw_screen(FORMAT, [1; 2], good.id(), bind).pixel(0, 0), [0.5, 0.5, 0.5, 1.0]);

    list.set_placement(ids[0], Placement::new(1, 2.0)).unwrap();
    for id in [ids[0], ids[1], ids[3]] {
        list.remove(id).unwrap();
    }
    list.update(&mut library).unwrap();
    assert!(list.skipped().is_empty());
}

#[test]
fn a_failed_pipeline_costs_bins_one_material() {
    let mut library = portable_library();
    library.set_blocking(true);
    let pass = screen_pass(&mut library);
    let failing = library.add(&unbuildable()).unwrap();
    let good = library.add(&files().unlit("0.5", "")).unwrap();
    let mut bins = Bins::new(pass);
    library.upload().unwrap();
    bins.update(&mut library).unwrap();
    assert_eq!(bins.batches(), [library.batch(good, pass).unwrap().unwrap()]);
    assert!(bins.skipped().iter().map(|skipped| skipped.material()).eq([failing.into()]));
    assert!(library.take_warnings().to_string().contains("`Ids`"));

    library.reload(failing, &files().unlit("uv.x", "")).unwrap();
    library.upload().unwrap();
    bins.update(&mut library).unwrap();
    assert_eq!((bins.batches().len(), bins.skipped().len()), (2, 0));
}

#[test]
fn a_global_reads_as_it_was_last_set() {
    let mut library = portable_library();
    let template = library.add(&files().unlit("wind", "[globals]\nwind = 1")).unwrap();
    library.set_global("wind", 3.0).unwrap();
    assert_eq!(library.get(template, "wind").unwrap(), &3.0.into());
}

#[test]
fn the_list_of_pipelines_forgets_what_a_reload_replaced_but_not_what_was_unloaded() {
    let mut library = portable_library();
    let pass = screen_pass(&mut library);
    let edit = |count: usize| files().unlit(&format!("uv.x{}", " * uv.y".repeat(count)), "");
    let [unloaded, edited] = [9, 0].map(|count| library.add(&edit(count)).unwrap());
    library.prepare(pass).unwrap();
    library.remove(unloaded).unwrap();
    for count in 1..5 {
        library.reload(edited, &edit(count)).unwrap();
        library.prepare(pass).unwrap();
        library.collect();
        // A heading, and a pipeline and a plan for each of two programs.
        assert_eq!(library.used_pipelines().lines().count(), 5);
    }
}
