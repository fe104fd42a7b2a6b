//! An engine's own views, and its setting for anisotropy.

use matgraph::draw::{DrawList, Placement};
use matgraph::{Library, Texture, Tier, wgpu};
use serde_json::json;

use crate::support::screen::{COLOR, Targets, cover, glow_pass, screen_pass, show};
use crate::support::{GPU, assert_close, files, png};

fn solid(red: u8) -> wgpu::TextureView {
    GPU.image(wgpu::TextureFormat::Rgba8Unorm, [1, 1], 1, &[red, 0, 0, 255])
}

#[test]
#[ignore = "needs binding arrays"]
fn the_hosts_views_share_one_draw_when_bindless() {
    let mut library = files().blocking_library(&GPU, |_| {});
    assert_eq!(library.shader_options().tier, Tier::Bindless);
    let pass = library.add_pass(glow_pass()).unwrap();
    let template = library
        .add(&files().unlit(
            "image(file = map, default = vec3(0))",
            "[parameters]\nmap = { type = 'texture' }",
        ))
        .unwrap();
    let (mut list, mut instances) = (DrawList::default(), Vec::new());
    for index in 0..500 {
        let (instance, name) = (library.instantiate(template).unwrap(), index.to_string());
        library.set_by_name(instance, "map", Texture::host(&name)).unwrap();
        library.set_texture(&name, Some(&solid(index as u8))).unwrap();
        list.insert(instance, pass, Placement::new(0, 1.0), ());
        instances.push(instance);
    }
    let mut count_draws = |library: &mut Library| {
        library.upload().unwrap();
        list.update(library).unwrap();
        list.draws().len()
    };
    assert_eq!(count_draws(&mut library), 1);
    assert_close(&show(&mut library, instances[307], pass), &[0.2, 0.0, 0.0], 1e-3);
    library.set_texture("307", Some(&solid(255))).unwrap();
    assert_eq!(show(&mut library, instances[307], pass), [1.0, 0.0, 0.0]);

    // A view that a pass writes stays out of the other materials' group, unless the host shares it.
    let mirror = GPU.target(COLOR, [8; 2], 1).unwrap();
    library.set_texture("5", Some(&mirror)).unwrap();
    assert_eq!(count_draws(&mut library), 2);
    let targets = Targets { colors: &[&mirror], ..Default::default() };
    targets.render(&GPU, |drawing| cover(&mut library, instances[307], pass, drawing));
    assert_eq!(show(&mut library, instances[5], pass), [1.0, 0.0, 0.0]);
    library.set_shared_texture("5", &mirror).unwrap();
    assert_eq!(count_draws(&mut library), 1);
    assert_eq!(show(&mut library, instances[5], pass), [1.0, 0.0, 0.0]);
}

#[test]
fn the_librarys_anisotropy_reaches_gltf_textures() {
    // Stripes of four texels run along v, where a pixel covers eight texels.
    let stripes: Vec<[u8; 4]> =
        (0..1024).map(|n: u32| [255 * (n >> 2 & 1) as u8, 0, 0, 255]).collect();
    let files = files().with("stripes.png", png(32, &stripes));
    let model = json!({
        "asset": { "version": "2.0" },
        "materials": [{ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "stripes.png" }],
    });
    let material =
        files.loader().load_bytes("slant.gltf", model.to_string()).into_material().unwrap();
    let slant = "@fragment fn shade(s: MgScreen) -> @location(0) vec4f {
        return glow(MgScreen(s.position, vec2f(6.0 / 32.0 + 0.16 * (s.uv.x - 0.5625), 2.0 * s.uv.y), s.material));
    }";
    let mut library = files.blocking_library(&GPU, |options| options.anisotropy = 16);
    let pass = library.add_pass(screen_pass(slant).color_target(COLOR)).unwrap();
    let instance = library.add(&material).unwrap().into();
    library.wait();
    assert_close(&show(&mut library, instance, pass), &[1.0, 0.0, 0.0], 0.1);
    library.set_anisotropy(1);
    assert_close(&show(&mut library, instance, pass), &[0.5, 0.0, 0.0], 0.1);
}
