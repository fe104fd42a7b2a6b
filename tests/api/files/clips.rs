//! `KHR_animation_pointer` on the values of materials.

use std::path::Path;

use matgraph::files::Limits;
use matgraph::{Code, Document, Material, Severity, Value as Setting};
use serde_json::{Value, json};

use crate::files::gltf::{data_uri, file, load, unlit};
use crate::files::native::assert_survives_saving;
use crate::support::probe::probe;
use crate::support::stage::{add, assert_color};
use crate::support::{assert_close, files, packed, pixel_png};

/// A glTF file that grows by accessors and animations.
pub struct Animated(pub Value);

impl Animated {
    fn new(material: Value) -> Animated {
        Animated(file(material, &data_uri(&pixel_png([255; 4]))))
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.0[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        self.0[list] = items.into();
        self.0[list].as_array().unwrap().len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let buffer =
            self.push("buffers", json!({ "byteLength": bytes.len(), "uri": data_uri(bytes) }));
        self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }))
    }

    /// An accessor of floats.
    pub fn accessor(&mut self, width: usize, floats: &[f32]) -> usize {
        let view = self.view(bytemuck::cast_slice(floats));
        let ty = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        let accessor = json!({ "bufferView": view, "componentType": 5126, "count": floats.len() / width, "type": ty });
        self.push("accessors", accessor)
    }

    /// Adds a channel to the last animation, and returns the accessor of its values.
    pub fn channel(
        &mut self,
        pointer: &str,
        interpolation: &str,
        times: &[f32],
        values: &[f32],
    ) -> usize {
        let width = values.len() / times.len() / if interpolation == "CUBICSPLINE" { 3 } else { 1 };
        let (input, output) = (self.accessor(1, times), self.accessor(width, values));
        let animation = self.0["animations"].as_array_mut().unwrap().last_mut().unwrap();
        let samplers = animation["samplers"].as_array_mut().unwrap();
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
        let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
        let channel = json!({ "sampler": samplers.len() - 1, "target": target });
        animation["channels"].as_array_mut().unwrap().push(channel);
        output
    }

    pub fn animation(&mut self, name: &str) {
        self.push("animations", json!({ "name": name, "channels": [], "samplers": [] }));
    }

    fn document(&self) -> Document {
        load(&files(), &self.0)
    }

    #[track_caller]
    fn material(&self) -> Material {
        let document = self.document();
        assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
        document.into_material().unwrap()
    }
}

const BASE_COLOR: &str = "/materials/0/pbrMetallicRoughness/baseColorFactor";

/// White at rest. `fade` goes from red to blue, and the next two animations have no name.
fn fading() -> Animated {
    let mut model = Animated::new(unlit(json!({ "index": 0 })));
    model.animation("fade");
    model.channel(BASE_COLOR, "LINEAR", &[1.0, 3.0], &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    // A channel of a node makes the loop longer.
    model.channel("/nodes/0/translation", "LINEAR", &[0.0, 4.0], &[0.0; 6]);
    model.animation("");
    model.animation("");
    model.channel(&format!("{BASE_COLOR}/1"), "STEP", &[0.0, 1.0, 2.0], &[0.25, 0.5, 0.75]);
    model
}

/// A parameter's value at each of some times of the material's first clip.
fn played(material: &Material, parameter: &str, times: &[f32]) -> Vec<Setting> {
    let mut material = material.clone();
    let clip = material.clips()[0].name().to_owned();
    material.play(&clip).unwrap();
    let library = &mut files().renderer().library;
    let template = library.add(&material).unwrap();
    let at = |&time: &f32| {
        library.set_time(time.into(), 0);
        let mut settings = library.parameters(template).unwrap().into_iter();
        settings
            .find(|setting| setting.descriptor.parameter.name == parameter)
            .unwrap()
            .value
            .clone()
    };
    times.iter().map(at).collect()
}

#[test]
fn a_clip_plays_only_when_it_is_picked_and_loops_with_its_whole_animation() {
    let mut material = fading().material();
    let listed = material.clips().iter().map(|clip| (clip.name(), clip.gltf_index()));
    assert_eq!(Vec::from_iter(listed), [("fade", Some(0)), ("animation_2", Some(2))]);
    let mut renderer = files().renderer();
    let still = add(&mut renderer, &material);
    material.play("fade").unwrap();
    let fade = add(&mut renderer, &material);
    let stepping = renderer.library.instantiate(still).unwrap();
    for (name, animation) in material.clips()[1].animations() {
        renderer.library.animate(stepping, name, animation.clone()).unwrap();
    }
    for (time, blue, green) in
        [(0.5, 0.0, 0.25), (1.5, 0.25, 0.5), (3.5, 1.0, 0.5), (6.0, 0.5, 0.25)]
    {
        renderer.library.set_time(time, 0);
        assert_color(&mut renderer, still, [1.0; 3]);
        assert_color(&mut renderer, fade, [1.0 - blue, 0.0, blue]);
        assert_color(&mut renderer, stepping, [1.0, green, 1.0]);
    }
    assert_eq!(material.play("fad").unwrap_err().help(), Some("did you mean `fade`?"));
    assert_eq!(material.animations().count(), 1);
}

#[test]
fn another_clip_releases_what_the_last_one_moved() {
    let mut model = Animated::new(json!({ "pbrMetallicRoughness": {} }));
    for name in ["metallicFactor", "roughnessFactor"] {
        model.animation(name);
        model.channel(
            &format!("/materials/0/pbrMetallicRoughness/{name}"),
            "LINEAR",
            &[0.0],
            &[0.25],
        );
    }
    let mut material = model.material();
    material.play("metallicFactor").unwrap();
    material.play("roughnessFactor").unwrap();
    let values =
        ["metallicFactor", "roughnessFactor"].map(|name| material.get(name).unwrap().clone());
    assert_eq!(values, [1.0.into(), 0.25.into()]);
}

#[test]
fn pointers_reach_the_values_of_textures_and_extensions() {
    let map = json!({ "index": 0 });
    let mut model = Animated::new(json!({
        "normalTexture": map, "occlusionTexture": map, "alphaMode": "MASK",
        "extensions": {
            "KHR_materials_clearcoat": { "clearcoatNormalTexture": map },
            "KHR_materials_transmission": {}, "KHR_materials_volume": {}, "KHR_materials_emissive_strength": {},
        },
    }));
    let pointers = [
        ("alphaCutoff", "alphaCutoff"),
        ("normalTexture/scale", "normalScale"),
        ("occlusionTexture/strength", "occlusionStrength"),
        ("extensions/KHR_materials_clearcoat/clearcoatNormalTexture/scale", "clearcoatNormalScale"),
        ("extensions/KHR_materials_volume/thicknessFactor", "thicknessFactor"),
        ("extensions/KHR_materials_emissive_strength/emissiveStrength", "emissiveStrength"),
    ];
    model.animation("all");
    for (path, _) in pointers {
        model.channel(&format!("/materials/0/{path}"), "LINEAR", &[0.0, 2.0], &[0.0, 1.0]);
    }
    let material = model.material();
    for (_, parameter) in pointers {
        assert_eq!(played(&material, parameter, &[0.5]), [0.25.into()], "{parameter}");
    }
}

#[test]
fn a_cubic_spline_follows_its_tangents() {
    let mut model = Animated::new(json!({}));
    model.animation("swell");
    // From 0.2 to 0.6 in two seconds, leaving at a slope of 1 and arriving at one of -0.5.
    model.channel(
        "/materials/0/emissiveFactor/0",
        "CUBICSPLINE",
        &[0.0, 2.0],
        &[9.0, 0.2, 1.0, -0.5, 0.6, 9.0],
    );
    let times = [0.1, 0.7, 1.0, 1.63];
    for (value, time) in played(&model.material(), "emissiveFactor", &times).iter().zip(times) {
        let t = time / 2.0;
        let hermite = (2.0 * t * t * t - 3.0 * t * t + 1.0) * 0.2
            + 2.0 * (t * t * t - 2.0 * t * t + t)
            + (3.0 * t * t - 2.0 * t * t * t) * 0.6
            - (t * t * t - t * t);
        assert_close(value.floats(), &[hermite, 0.0, 0.0], 2e-4);
    }
}

#[test]
fn the_parts_of_a_texture_transform_move_on_their_own_channels() {
    let transformed = |parts: Value| {
        let texture = json!({ "index": 0, "extensions": { "KHR_texture_transform": parts } });
        let mut model = Animated::new(unlit(texture));
        let ramp =
            Vec::from_iter((0..256).map(|n| [n as u8 % 16 * 17, (n / 16) as u8 * 17, 0, 255]));
        model.0["images"][0]["uri"] = data_uri(&crate::support::png(16, &ramp)).into();
        model.0["samplers"][0] = json!({});
        model
    };
    let mut model = transformed(json!({ "scale": [2, 0.5] }));
    let pointer =
        "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    model.animation("spin");
    model.channel(
        &format!("{pointer}/rotation"),
        "LINEAR",
        &[0.0, 2.0],
        &[0.0, std::f32::consts::TAU],
    );
    model.channel(&format!("{pointer}/offset"), "STEP", &[0.0, 0.5], &[0.0, 0.0, 0.3, 0.1]);
    let mut material = model.material();
    material.play("spin").unwrap();
    let library = &mut files().renderer().library;
    let spinning = library.add(&material).unwrap().into();
    for (time, offset) in [(0.499, [0.0, 0.0]), (0.5, [0.3, 0.1]), (1.3, [0.3, 0.1])] {
        let parts =
            json!({ "scale": [2, 0.5], "rotation": time * std::f64::consts::PI, "offset": offset });
        let still = library.add(&transformed(parts).material()).unwrap().into();
        library.set_time(time, 0);
        let [found, expected] = [spinning, still].map(|instance| {
            probe(library, instance, "p.uv0 = vec2f(0.3, 0.4);", "s.emission.xyzz")
        });
        assert_close(&found, &expected, 5e-3);
    }
}

#[test]
fn values_may_be_normalised_integers_with_a_stride_and_sparse_changes() {
    let mut model = Animated::new(json!({ "pbrMetallicRoughness": {} }));
    model.animation("a");
    let pointer = "/materials/0/pbrMetallicRoughness/metallicFactor";
    let output = model.channel(pointer, "STEP", &[0.0, 1.0, 2.0, 3.0], &[0.0; 4]);
    let strided = model.view(&[9, 51, 9, 9, 9, 102, 9, 9, 9, 153, 9, 9, 9, 204]);
    model.0["bufferViews"][strided]["byteStride"] = 4.into();
    let (indices, values) = (model.view(&[1, 0]), model.view(&[255]));
    model.0["accessors"][output] = json!({
        "bufferView": strided, "byteOffset": 1, "componentType": 5121, "normalized": true, "count": 4, "type": "SCALAR",
        "sparse": { "count": 1, "indices": { "bufferView": indices, "componentType": 5123 }, "values": { "bufferView": values } },
    });
    let expected = [0.2, 1.0, 0.6].map(Setting::from);
    assert_eq!(played(&model.material(), "metallicFactor", &[0.5, 1.5, 2.5]), expected);
}

#[test]
fn clips_survive_native_files_packs_and_instances() {
    let material = fading().material();
    assert_survives_saving(&material, &files().loader(), Path::new(""));
    let files = files()
        .with("a.mglib", packed(material.clone()))
        .with("a.gltf", fading().0.to_string())
        .with("child.mat.toml", "format = 1\nparent = 'a.gltf'");
    for path in ["a.mglib", "child.mat.toml"] {
        let loaded = files.loader().load(path).into_material().unwrap();
        assert_eq!(loaded.clips(), material.clips());
        assert_eq!(loaded.clips()[1].gltf_index(), Some(2));
    }
    let stale = files.toml_document("[surface]\n[clips.a]\ngone.keys = [[0, 1]]");
    assert_eq!(stale.diagnostics[0].code(), Code::UnknownParameter);
}

#[test]
fn a_bad_channel_is_a_warning_and_costs_only_itself() {
    type Damage = fn(&mut Animated);
    let damages: [(Damage, Code); 7] = [
        (
            |model| _ = model.channel("/materials/0/emissiveFactr", "STEP", &[0.0], &[0.0; 3]),
            Code::Unsupported,
        ),
        (
            |model| _ = model.channel("/materials/7/emissiveFactor", "STEP", &[0.0], &[0.0; 3]),
            Code::Unsupported,
        ),
        (|model| _ = model.channel(BASE_COLOR, "STEP", &[0.0], &[0.0; 3]), Code::InvalidValue),
        (|model| _ = model.channel(BASE_COLOR, "STEP", &[1.0, 0.0], &[0.0; 8]), Code::InvalidValue),
        (
            |model| _ = model.channel(BASE_COLOR, "LINEAR", &[0.0], &[f32::NAN; 4]),
            Code::InvalidValue,
        ),
        (
            |model| {
                let output = model.channel(BASE_COLOR, "STEP", &[0.0], &[0.0; 4]);
                model.0["accessors"][output]["byteOffset"] = 4.into();
            },
            Code::InvalidValue,
        ),
        (
            |model| {
                let output = model.channel(BASE_COLOR, "STEP", &[0.0], &[0.0; 4]);
                model.0["accessors"][output] = json!({ "componentType": 5126, "count": Limits::default().punctuation, "type": "VEC4" });
            },
            Code::Limit,
        ),
    ];
    for (damage, code) in damages {
        let mut model = fading();
        damage(&mut model);
        let document = model.document();
        let found = document
            .diagnostics
            .iter()
            .map(|diagnostic| (diagnostic.severity(), diagnostic.code()));
        assert_eq!(Vec::from_iter(found), [(Severity::Warning, code)]);
        assert_eq!(document.materials[0].clips(), fading().material().clips());
    }
}

#[test]
fn damaged_animations_never_panic_or_stop_the_material() {
    let model = fading();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut warned = 0;
    for _ in 0..300 {
        let mut root = model.0.clone();
        let list = *rng.choice(&["animations", "accessors", "bufferViews"]).unwrap();
        let mut text = root[list].to_string().into_bytes();
        let digits = Vec::from_iter((0..text.len()).filter(|&at| text[at].is_ascii_digit()));
        text[*rng.choice(&digits).unwrap()] = rng.u8(b'1'..=b'9');
        root[list] = serde_json::from_slice(&text).unwrap();
        let document = load(&files(), &root);
        warned += usize::from(!document.diagnostics.is_empty());
        document.into_material().unwrap();
    }
    assert!(warned > 100, "only {warned} had a warning");
}
