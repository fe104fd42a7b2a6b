//! Every file of a stage comes through the resolver, however it is saved.

use std::sync::Arc;

use matgraph::files::{DirectoryResolver, SceneFormat};
use matgraph::{Code, Loader, Watcher};
use matgraph_render::Rig;

use super::{FOLDER, fixtures, stages};
use crate::support::sources::{Methods, Server};
use crate::support::stage::difference;
use crate::support::{files, summary};

fn server(server: Server) -> Server {
    fixtures().into_iter().fold(server, |server, (path, bytes)| server.with(&path, bytes))
}

#[test]
fn layers_may_arrive_late() {
    for methods in Methods::EACH {
        let server = server(Server::slow());
        let loader = Loader::new(server.resolver(methods));
        for file in ["variants", "choices", "asset"] {
            let document = loader.load("binary/variants.usdc");
            assert!(document.materials.is_empty() && document.pending().count() == 1);
            assert_eq!(server.deliver(), [format!("binary/{file}.usdc")]);
        }
        let at_once = stages().loader().load("binary/variants.usdc").materials;
        assert_eq!(loader.load("binary/variants.usdc").materials, at_once);
        assert_eq!(at_once.len(), 2);
    }
}

#[test]
fn a_changed_sublayer_reloads_the_material() {
    let server = server(Server::default());
    let (mut watcher, mut renderer) =
        (Watcher::new(Loader::new(server.resolver(Methods::All))), files().renderer());
    let template = watcher.add(&mut renderer.library, "text/sublayers.usda").added[0].1;
    let text = std::fs::read_to_string(format!("{FOLDER}/text/green.usda")).unwrap();
    server.save("text/green.usda", text.replace("(0.1, 0.8, 0.1)", "(1, 1, 0)"));
    watcher.check(&mut renderer.library);
    let yellow =
        files().toml(&super::preview("diffuseColor = [1, 1, 0]\nroughness = 0.4\nmetallic = 1"));
    let native = renderer.library.add(&yellow).unwrap();
    let [found, expected] =
        [template, native].map(|own| renderer.draw_rig(own, Rig::Sun, 16).unwrap());
    assert_eq!(difference(&found, &expected, 2e-3), 0.0);
}

#[test]
fn no_arc_leaves_the_confinement() {
    let confined = DirectoryResolver::new(FOLDER).confined_to(["text"]).unwrap();
    let loader = Loader::new(Arc::new(confined));
    assert_eq!(loader.load("text/references.usda").materials.len(), 4);
    for arc in [
        "(subLayers = [@../binary/asset.usdc@])".to_owned(),
        format!("def \"A\" (payload = @{FOLDER}/binary/asset.usdc@) {{}}"),
        "def \"A\" (references = @../cloth.mtlx@) {}".to_owned(),
        "def \"A\" (references = @../package.usdz@</Auto>) {}".to_owned(),
    ] {
        let document = loader.load_bytes("text/a.usda", format!("#usda 1.0\n{arc}"));
        assert_eq!(
            (document.materials.len(), summary(&document.diagnostics)),
            (0, vec![(Code::Unreadable, 2)])
        );
        assert!(document.diagnostics[0].message().contains("outside"));
    }
}

#[test]
fn a_layer_reads_alike_however_it_is_saved() {
    let read = |name: &str| std::fs::read(format!("{FOLDER}/{name}")).unwrap();
    let clean = String::from_utf8(read("text/asset.usda")).unwrap();
    let expected = stages().loader().load("text/asset.usda").materials;
    let unread = r#"( colorConfiguration = @a.ocio@; doc = """two
        lines""" customLayerData = { dictionary a = { double3 b = (1, 2, 3) } } )"#;
    let forms = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('"', "'").replace("0.4", ".4").replace("0.8", "8e-1").into(),
        clean.replace("{\n", "{ // größe\n /* a\nb */ # c\n").into(),
        clean.replace("(\n    defaultPrim = \"Asset\"\n)", unread).into(),
        clean
            .replace(
                "def Mesh \"Mesh\"\n    {",
                "def Mesh \"Größe\" { opaque größe\n custom rel a = [</B>] (x = 1);",
            )
            .into(),
        read("binary/asset.usdc"),
    ];
    for (form, name) in forms.iter().zip(["a.usda", "A.USDA", "a.Usd"].into_iter().cycle()) {
        assert_ne!(form, clean.as_bytes());
        let document = files().loader().load_bytes(name, form);
        assert!(
            document.materials == expected && document.diagnostics.is_empty(),
            "{}",
            document.diagnostics
        );
    }
}

#[test]
fn a_search_takes_usd_files_only_when_asked() {
    let mut loader = Loader::default();
    let found =
        |loader: &Loader, path: &str| loader.find(&[format!("{FOLDER}/{path}").into()]).len();
    assert_eq!((found(&loader, ""), found(&loader, "package.usdz")), (1, 1));
    loader.search_also(&[SceneFormat::Usd]);
    assert_eq!(
        found(&loader, ""),
        1 + fixtures().iter().filter(|file| file.0.contains(".usd")).count()
    );
}
