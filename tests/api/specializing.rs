//! Specialised pipelines draw what general ones do.

use matgraph::{Instance, Material};
use matgraph_render::{Frame, Renderer, Rig};

use crate::stage::{add, difference};
use crate::support::{files, toml};

fn draw(renderer: &mut Renderer, instance: Instance) -> Frame {
    renderer.draw_rig(instance, Rig::Sun, 16).unwrap()
}

fn both(material: &Material) -> [(Renderer, Instance); 2] {
    [true, false].map(|has_specializations| {
        let mut renderer =
            files().renderer_with(|options| options.has_specializations = has_specializations);
        let instance = add(&mut renderer, material);
        (renderer, instance)
    })
}

#[test]
fn any_value_can_change_without_a_new_pipeline() {
    for model in ["open_pbr_surface", "standard_surface", "gltf_pbr"] {
        let text = format!(
            "<materialx version='1.39'><{model} name='s' type='surfaceshader'/></materialx>"
        );
        let material = files().loader().load_bytes("test.mtlx", text).into_material().unwrap();
        let mut renderers = both(&material);
        let first = renderers.each_mut().map(|(renderer, instance)| draw(renderer, *instance));
        assert_eq!(difference(&first[0], &first[1], 1e-4), 0.0);

        let (mut rng, mut changed) = (fastrand::Rng::with_seed(7), 0);
        for parameter in material.graph().parameters() {
            let Some(value) = crate::random::value(parameter.ty(), &mut rng) else { continue };
            let [specialized, general] = renderers.each_mut().map(|(renderer, instance)| {
                let child = renderer.library.instantiate(*instance).unwrap();
                let grandchild = renderer.library.instantiate(child).unwrap();
                renderer.library.set_by_name(child, &parameter.name, value.clone()).unwrap();
                draw(renderer, grandchild)
            });
            assert_eq!(difference(&specialized, &general, 1e-3), 0.0, "{}", parameter.name);
            changed += usize::from(difference(&general, &first[1], 1e-3) > 0.0);
        }
        assert!(changed >= 4, "{model}: {changed}");
        assert_eq!(renderers.map(|(renderer, _)| renderer.library.stats().pipelines), [2, 1]);
    }
}

#[test]
fn only_surfaces_without_costly_lobes_are_specialized() {
    for (lobe, is_specialized) in [
        ("coat_weight = 1", true),
        ("coat_weight = 'uv.x'", true),
        ("fuzz_weight = 'uv.x'", false),
        ("thin_film_weight = 1", false),
    ] {
        let [(mut renderer, instance), (mut general, same)] =
            both(&toml(&format!("[surface]\n{lobe}")));
        assert_eq!(
            renderer.library.assignment(instance).unwrap().specialization().is_some(),
            is_specialized,
            "{lobe}"
        );
        assert_eq!(
            difference(&draw(&mut renderer, instance), &draw(&mut general, same), 1e-3),
            0.0,
            "{lobe}"
        );
    }
}
