//! Specialised pipelines draw what general ones do.

use matgraph::{ColorSpace, Instance, Material, Texture};
use matgraph_render::{Frame, Renderer, Rig};

use crate::support::stage::{add, difference};
use crate::support::{files, pixel_png, toml};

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
fn any_value_draws_as_on_the_general_pipeline() {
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
            let Some(value) = crate::support::random::value(parameter.ty(), &mut rng) else {
                continue;
            };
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
        let [specialized, general] =
            renderers.map(|(renderer, _)| renderer.library.stats().pipelines);
        assert!(general == 1 && specialized < material.graph().parameters().len(), "{specialized}");
    }
}

#[test]
fn every_lobe_gets_a_pipeline_without_the_others() {
    for (lobe, name) in [
        ("base_metalness = 1", "the base lobes alone"),
        ("coat_weight = 'uv.x'", "coat"),
        ("fuzz_weight = 'uv.x'", "fuzz"),
        ("thin_film_weight = 1", "thin film"),
        ("specular_roughness_anisotropy = 0.5", "anisotropy"),
        ("subsurface_weight = 0.5", "subsurface"),
    ] {
        let [(mut renderer, instance), (mut general, same)] =
            both(&toml(&format!("[surface]\n{lobe}")));
        assert_eq!(
            renderer.library.explain_pipeline(instance).unwrap(),
            format!("its own code, with {name}")
        );
        assert_eq!(
            difference(&draw(&mut renderer, instance), &draw(&mut general, same), 1e-3),
            0.0,
            "{lobe}"
        );
    }
}

#[test]
fn an_instance_can_bring_borders_decoding_and_a_tilt() {
    let files = files().with("map.png", pixel_png([200, 90, 160, 255]));
    let material = files.mtlx(
        "<nodegraph name='maps'>
           <input name='map' type='filename' value='map.png'/>
           <input name='edge' type='string' value='periodic'/>
           <input name='tilt' type='vector3' value='0.5, 0.5, 1'/>
           <texcoord name='uv' type='vector2'/>
           <add name='far' type='vector2'><input name='in1' nodename='uv'/><input name='in2' type='float' value='2'/></add>
           <image name='read' type='color3'>
             <input name='file' interfacename='map'/><input name='uaddressmode' interfacename='edge'/><input name='texcoord' nodename='far'/>
           </image>
           <normalmap name='tilted' type='vector3'><input name='in' interfacename='tilt'/></normalmap>
           <output name='color' type='color3' nodename='read'/><output name='normal' type='vector3' nodename='tilted'/>
         </nodegraph>
         <gltf_pbr name='s' type='surfaceshader'>
           <input name='base_color' nodegraph='maps' output='color'/><input name='normal' nodegraph='maps' output='normal'/>
         </gltf_pbr>
         <surfacematerial name='m' type='material'><input name='surfaceshader' nodename='s'/></surfacematerial>",
    );
    let changes: [(&str, matgraph::Value); 3] = [
        ("map", Texture::new("map.png").with_color_space(ColorSpace::AcesCg).into()),
        ("edge", "constant".into()),
        ("tilt", [0.9, 0.5, 0.6].into()),
    ];
    let [specialized, general] = [true, false].map(|has_specializations| {
        let mut renderer =
            files.renderer_with(|options| options.has_specializations = has_specializations);
        let template = add(&mut renderer, &material);
        let plain = draw(&mut renderer, template);
        changes.each_ref().map(|(name, value)| {
            let child = renderer.library.instantiate(template).unwrap();
            let name = material.graph().names().find(|known| known.ends_with(name)).unwrap();
            renderer.library.set_by_name(child, name, value.clone()).unwrap();
            let changed = draw(&mut renderer, child);
            assert!(difference(&changed, &plain, 1e-3) > 0.0, "{name}");
            changed
        })
    });
    for (a, b) in specialized.iter().zip(&general) {
        assert_eq!(difference(a, b, 1e-3), 0.0);
    }
}

#[test]
fn what_stays_on_the_interpreter_is_specialized_too() {
    let material = toml("[surface]\nbase_color = 'abs(sin(position * 5))'\ncoat_weight = 'uv.x'");
    let [specialized, compiled] = [Some(0), None].map(|budget| {
        let mut renderer = files().renderer_with(|options| {
            (options.shader_budget, options.has_specializations) = (budget, budget.is_some())
        });
        let instance = add(&mut renderer, &material);
        let pipeline = renderer.library.explain_pipeline(instance).unwrap();
        assert_eq!(pipeline == "the interpreter, with coat", budget.is_some(), "{pipeline}");
        draw(&mut renderer, instance)
    });
    assert_eq!(difference(&specialized, &compiled, 1e-3), 0.0);
}
