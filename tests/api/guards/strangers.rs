//! Materials from strangers reach no file, no code and no amount of work that the host has not allowed.

use std::path::Path;
use std::sync::Arc;

use matgraph::compiler::Evaluator;
use matgraph::files::{DirectoryResolver, Limits, MemoryResolver, Resolver};
use matgraph::{Code, GraphBuilder, Library, Loader, Material, Options, Pack, Texture};

use crate::guards::limits::assert_refused;
use crate::support::{GPU, files, packed, pixel_png, toml};

#[test]
fn a_confined_resolver_reads_nothing_outside_its_roots() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for place in ["mods", "mods_private", "common"] {
        std::fs::create_dir(at(place)).unwrap();
        std::fs::write(at(place).join("base.mat.toml"), "format = 1\n[surface]").unwrap();
        std::fs::write(
            at(place).join("base.mtlx"),
            "<materialx><gltf_pbr name='s' type='surfaceshader'/></materialx>",
        )
        .unwrap();
        std::fs::write(at(place).join("f.wgsl"), "fn f() -> f32 { return 1.0; }").unwrap();
        std::fs::write(at(place).join("red.png"), pixel_png([255, 0, 0, 255])).unwrap();
    }
    let absolute = at("mods_private").to_str().unwrap().to_owned();
    let mut ways = vec![
        (".", true),
        ("../common", true),
        ("../mods_private", false),
        (&absolute, false),
        ("../common/../mods_private", false),
    ];
    #[cfg(unix)]
    for (link, target, is_allowed) in [("door", "mods_private", false), ("hatch", "common", true)] {
        std::os::unix::fs::symlink(at(target), at("mods").join(link)).unwrap();
        ways.push((link, is_allowed));
    }

    let resolver =
        Arc::new(DirectoryResolver::new(folder.path()).confined_to(["mods", "common"]).unwrap());
    let loader = Loader::new(resolver.clone());
    for (way, is_allowed) in ways {
        for (name, text) in [
            ("mods/a.mat.toml", format!("format = 1\nparent = '{way}/base.mat.toml'")),
            (
                "mods/a.mat.toml",
                format!("format = 1\ncustom.f = '{way}/f.wgsl'\noutputs.out = 'f()'"),
            ),
            ("mods/a.mtlx", format!("<materialx><xi:include href='{way}/base.mtlx'/></materialx>")),
        ] {
            let document = loader.load_bytes(name, &text);
            assert_eq!(document.materials.len(), usize::from(is_allowed), "{text}");
            assert_eq!(
                document.diagnostics.to_string().contains("outside the folders"),
                !is_allowed
            );
        }
        let image = format!(
            "format = 1\noutputs.out = {{ op = 'image', type = 'float', file = '{way}/red.png' }}"
        );
        let material = loader.load_bytes("mods/a.mat.toml", image).into_material().unwrap();
        let baked =
            matgraph_render::bake_on_cpu(&Evaluator::new(&material, &*resolver).unwrap(), 1);
        assert_eq!(baked.pixel(0, 0)[0], f32::from(is_allowed), "{way}");
        assert_eq!(
            resolver.version(&Path::new("mods").join(way).join("red.png")).is_some(),
            is_allowed
        );
    }
    let fault = |name: &str| resolver.read(name.as_ref()).unwrap_err().to_string();
    assert_eq!(fault("mods_private/f.wgsl"), fault("mods_private/absent"));
    assert_eq!(
        DirectoryResolver::new(folder.path()).confined_to(["absent"]).unwrap_err().code(),
        Code::Unreadable
    );
}

#[test]
fn a_url_is_only_the_name_of_a_file() {
    let files = files().with("scheme:/place/red.png", pixel_png([255, 0, 0, 255]));
    let material = files
        .toml("outputs.out = { op = 'image', type = 'float', file = 'scheme://place/red.png' }");
    assert_eq!(files.surface(&material, [0.5; 2]).get("emission").unwrap()[0], 1.0);
}

#[test]
fn xml_entities_are_not_expanded() {
    let tenfold = |n: u8| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10));
    let entities: String = (1..20).map(tenfold).collect();
    let text = format!(
        "<!DOCTYPE materialx [<!ENTITY e0 'x'>{entities}<!ENTITY other SYSTEM 'other.txt'>]>
         <materialx><gltf_pbr name='&e19;&other;' type='surfaceshader'/></materialx>"
    );
    let document = files().with("other.txt", "private").loader().load_bytes("a.mtlx", text);
    assert_eq!(document.into_material().unwrap().name(), "&e19;&other;");
}

#[test]
fn hand_written_wgsl_can_be_forbidden_but_the_hosts_own_nodes_stay() {
    let code = "fn f() -> f32 { return 1.0; }";
    let open = files().with("f.wgsl", code);
    let custom = "custom.f = 'f.wgsl'\noutputs.out = 'f()'";
    let closed = open
        .clone()
        .with("base.mat.toml", format!("format = 1\n{custom}"))
        .with("a.mglib", packed(open.toml(custom)))
        .limited(|limits| limits.allows_wgsl = false);
    for body in [custom, "shader = 'f.wgsl'", "parent = 'base.mat.toml'", "parent = 'a.mglib'"] {
        assert_refused(&closed.toml_document(body));
    }
    let mut loader = closed.loader();
    loader.add_node(loader.custom_node(&matgraph::Script::new("own.wgsl", code), "f").unwrap());
    loader.load_bytes("a.mat.toml", "format = 1\noutputs.out = 'f()'").into_material().unwrap();
}

#[test]
fn where_wgsl_is_forbidden_a_packs_cache_is_not_used() {
    let bytes = packed(toml("[surface]"));
    for allows_wgsl in [true, false] {
        let mut limits = Limits::default();
        limits.allows_wgsl = allows_wgsl;
        let pack = Pack::load(
            "a.mglib",
            &MemoryResolver::default().with("a.mglib", bytes.clone()).with_limits(limits),
        )
        .unwrap();
        assert_eq!(
            Library::new(&GPU.device, &GPU.queue, Options::default()).use_pack(&pack),
            allows_wgsl
        );
    }
}

#[test]
fn octaves_stop_at_their_limit() {
    let noise = |octaves| {
        format!("fractal2d(octaves = {octaves}, lacunarity = 1, diminish = 1, type = 'float')")
    };
    let material = toml(&format!("outputs.out = \"{} - {}\"", noise(2_000_000_000), noise(32)));
    files().assert_bakes(&material, |_, _| [0.0]);
}

#[test]
fn no_text_of_a_material_becomes_code() {
    const TEXT: &str = "\"#; } */\n fn injected() {} //\r\u{2028}";
    let g = GraphBuilder::new(TEXT);
    let image = g.node("image").with("file", g.value(Texture::new(TEXT))).out::<f32>();
    let named =
        g.node("geompropvalue").with("geomprop", g.choice("which", TEXT, &[TEXT])).out::<f32>();
    g.output(TEXT, g.param(TEXT, 1.0) * image + named);
    let mut graph = g.finish().unwrap();
    let mut choice = matgraph::graph::Parameter::choice(&TEXT[1..], TEXT, &[TEXT, "other"]);
    (choice.label, choice.group) = (Some(TEXT.into()), Some(TEXT.into()));
    graph.add_parameter(choice).unwrap();
    graph.skip_pass(TEXT);
    let material = Material::from(graph);

    let options = matgraph_render::shader_options(Default::default());
    let wgsl = crate::support::shader(&material)
        .wgsl(Some(&matgraph_render::forward_source()), &options)
        .unwrap();
    assert!(!wgsl.contains("injected"));
    // Its line breaks are what would take the text out of a comment or a string.
    let rust = matgraph::packing::rust_bindings(&[(TEXT.into(), material)]);
    assert!(rust.contains("injected") && !rust.contains(['\r', '\u{2028}']));
    assert!(rust.lines().all(|line| !line.trim_start().starts_with("fn injected")));
    assert!(!rust.contains(&format!("\"{}", &TEXT[..4])), "{rust}");
}
