//! Node definitions that MaterialX documents use without including them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use matgraph::files::{DirectoryResolver, MemoryResolver, Resolver};
use matgraph::{Code, Document, Loader, Severity, Watcher};

use crate::support::stage::assert_color;
use crate::support::{Files, assert_close, files, pixel_png, summary};

fn document(body: &str) -> String {
    format!("<materialx version='1.39'>\n{body}\n</materialx>")
}

fn nodedef(node: &str) -> String {
    format!(
        "<nodedef name='ND_{node}' node='{node}'>
           <input name='in' type='float' value='0'/><output name='out' type='float'/>
         </nodedef>"
    )
}

/// Implements `node` as its input times `gain`.
fn graph(node: &str, gain: f32) -> String {
    format!(
        "<nodegraph name='NG_{node}' nodedef='ND_{node}'>
           <multiply name='m' type='float'>
             <input name='in1' type='float' interfacename='in'/><input name='in2' type='float' value='{gain}'/>
           </multiply>
           <output name='out' type='float' nodename='m'/>
         </nodegraph>"
    )
}

fn gain(node: &str, gain: f32) -> String {
    document(&(nodedef(node) + &graph(node, gain)))
}

/// Shows what `node` makes of 0.1.
fn using(node: &str) -> String {
    format!(
        "<{node} name='n' type='float'><input name='in' type='float' value='0.1'/></{node}>
         <output name='out' type='float' nodename='n'/>"
    )
}

fn load(files: &Files, libraries: &[&str], body: &str) -> Document {
    let mut loader = files.loader();
    for library in libraries {
        loader.add_library(library);
    }
    loader.load_bytes("scene/test.mtlx", document(body))
}

#[track_caller]
fn assert_shows(files: &Files, document: Document, expected: f32) {
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    let surface = files.surface(&document.into_material().unwrap(), [0.5; 2]);
    assert_close(&surface.get("emission").unwrap()[..1], &[expected], 1e-3);
}

#[test]
fn definitions_and_their_graphs_may_lie_in_any_files_of_any_libraries() {
    let six = "<implementation name='IM_six' nodedef='ND_six' nodegraph='both'/>
        <nodegraph name='both'>
          <twice name='a' type='float'><input name='in' type='float' interfacename='in'/></twice>
          <thrice name='b' type='float'><input name='in' type='float' nodename='a'/></thrice>
          <output name='out' type='float' nodename='b'/>
        </nodegraph>";
    let files = files()
        .with("studio/defs.mtlx", document(&(nodedef("twice") + &nodedef("six"))))
        .with("studio/deep/er/graphs.MTLX", document(&(graph("twice", 2.0) + six)))
        .with("show.mtlx", document("<xi:include href='elsewhere/thrice.mtlx'/>"))
        .with("elsewhere/thrice.mtlx", gain("thrice", 3.0));
    let material = load(&files, &["studio", "show.mtlx"], &using("six")).into_material().unwrap();
    files.assert_bakes(&material, |_, _| [0.6]);
    let lacking = load(&files, &["studio"], &using("six")).diagnostics;
    assert_eq!(lacking[0].message(), "there is no node `thrice`");
    assert_eq!(lacking[0].file(), Some(Path::new("studio/deep/er/graphs.MTLX")));
}

#[test]
fn the_document_comes_first_and_then_the_earlier_library() {
    let files = files()
        .with("a/an_asset.mtlx", gain("boost", 9.0))
        .with("a/libraries/boost.mtlx", gain("boost", 2.0))
        .with("b/boost.mtlx", gain("boost", 3.0));
    assert_shows(&files, load(&files, &["a", "b"], &using("boost")), 0.2);
    assert_shows(&files, load(&files, &["b", "a"], &using("boost")), 0.3);
    let own = nodedef("boost") + &graph("boost", 4.0) + &using("boost");
    assert_shows(&files, load(&files, &["a"], &own), 0.4);
    assert_shows(&files, load(&files, &["b"], &(nodedef("boost") + &using("boost"))), 0.3);
}

#[test]
fn namespaces_tell_nodes_of_one_name_apart() {
    let spaced = |space: &str, factor| {
        gain("boost", factor).replace("<materialx", &format!("<materialx namespace='{space}'"))
    };
    let files = files().with("lib/a.mtlx", spaced("a", 2.0)).with("lib/b.mtlx", spaced("b", 3.0));
    assert_shows(&files, load(&files, &["lib"], &using("a:boost")), 0.2);
    assert_shows(&files, load(&files, &["lib"], &using("b:boost")), 0.3);
}

#[test]
fn a_library_replaces_our_own_additions_but_no_standard_node() {
    let standard = gain("sqrt", 7.0).replace("ND_sqrt", "ND_sqrt_float").replace(
        "</materialx>",
        "<implementation name='IM' nodedef='ND_sqrt_float' file='sqrt.glsl'/></materialx>",
    );
    let files = files()
        .with("lib/stdlib.mtlx", standard)
        .with("lib/rival.mtlx", gain("absval", 8.0))
        .with("lib/step.mtlx", gain("step", 5.0));
    assert_shows(&files, load(&files, &["lib"], &using("sqrt")), 0.1f32.sqrt());
    let named = using("sqrt").replace("name='n'", "name='n' nodedef='ND_sqrt_float'");
    assert_shows(&files, load(&files, &["lib"], &named), 0.1f32.sqrt());
    assert_shows(&files, load(&files, &["lib"], &using("absval")), 0.1);
    assert_shows(&files, load(&files, &["lib"], &using("step")), 0.5);
}

#[test]
fn a_library_adds_signatures_to_standard_nodes() {
    let overload = gain("absval", 8.0).replace("ND_absval", "ND_studio").replace("'in'", "'other'");
    let files = files().with("lib/absval.mtlx", overload);
    let body =
        "<absval name='a' type='float'><input name='other' type='float' value='-0.1'/></absval>
        <absval name='n' type='float'><input name='in' type='float' nodename='a'/></absval>
        <output name='out' type='float' nodename='n'/>";
    assert_shows(&files, load(&files, &["lib"], body), 0.8);
}

#[test]
fn a_broken_file_is_named_only_to_a_document_that_may_need_it() {
    let files = files()
        .with("lib/good.mtlx", gain("twice", 2.0))
        .with("lib/material.mtlx", document(&using("nonsense")))
        .with("lib/torn.mtlx", gain("thrice", 3.0).replace("</nodegraph>", ""));
    assert_shows(&files, load(&files, &["absent", "lib"], &using("twice")), 0.2);
    let blamed = |libraries: &[&str], node: &str| {
        let diagnostics = load(&files, libraries, &using(node)).diagnostics;
        let warnings = diagnostics.iter().filter(|d| d.severity() == Severity::Warning);
        warnings.map(|warning| warning.file().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(blamed(&["lib"], "thrice"), [Path::new("lib/torn.mtlx")]);
    assert_eq!(blamed(&["absent", "lib"], "fourfold"), [Path::new("absent")]);
}

#[test]
fn includes_and_images_are_looked_for_along_the_libraries() {
    let files = files()
        .with("path/parts/twice.mtlx", gain("twice", 2.0))
        .with("path/maps/grey.png", pixel_png([51; 4]));
    let body = "<xi:include href='parts/twice.mtlx'/>
        <image name='i' type='float'><input name='file' type='filename' value='maps/grey.png'/></image>
        <twice name='n' type='float'><input name='in' type='float' nodename='i'/></twice>
        <output name='out' type='float' nodename='n'/>";
    assert_shows(&files, load(&files, &["other", "path"], body), 0.4);
    let nearer = files.with("scene/parts/twice.mtlx", gain("twice", 3.0));
    assert_shows(&nearer, load(&nearer, &["path"], body), 0.6);
}

#[test]
fn a_graph_without_its_definition_gets_one_message() {
    let two_uses = graph("twice", 2.0).replace("value='2'", "interfacename='gain'");
    let diagnostics = load(&files(), &[], &two_uses).diagnostics;
    assert_eq!(summary(&diagnostics), [(Code::UnknownName, 2)]);
    assert!(diagnostics[0].message().contains("`ND_twice`"));
}

struct Logged(MemoryResolver, Mutex<Vec<PathBuf>>);

impl Resolver for Logged {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        self.1.lock().unwrap().push(path.to_owned());
        self.0.read(path)
    }

    fn list(&self, folder: &Path) -> std::io::Result<Vec<PathBuf>> {
        self.0.list(folder)
    }
}

#[test]
fn a_library_is_scanned_once_and_only_when_it_is_needed() {
    let memory = MemoryResolver::default()
        .with("lib/a.mtlx", gain("twice", 2.0))
        .with("lib/b.mtlx", gain("thrice", 3.0));
    let logged = Arc::new(Logged(memory, Mutex::default()));
    let mut loader = Loader::new(logged.clone());
    loader.add_library("lib");
    let reads = |node: &str| {
        loader.clone().load_bytes("a.mtlx", document(&using(node))).into_material().unwrap();
        std::mem::take(&mut *logged.1.lock().unwrap())
    };
    assert!(reads("sqrt").is_empty());
    assert_eq!(reads("twice").len(), 2);
    assert_eq!(reads("thrice"), [Path::new("lib/b.mtlx")]);
}

#[test]
fn hot_reload_follows_the_files_of_a_library() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| {
        // A file system's clock may tick only every few milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(12));
        std::fs::write(folder.path().join(name), text).unwrap();
    };
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    write("a.mtlx", document(&using("boost")));
    let mut loader = Loader::new(Arc::new(DirectoryResolver::new(folder.path())));
    loader.add_library("lib");
    let (mut watcher, mut renderer) = (Watcher::new(loader), files().renderer());
    assert!(watcher.add(&mut renderer.library, "a.mtlx").diagnostics.has_errors());

    write("lib/boost.mtlx", gain("boost", 2.0));
    let instance = watcher.check(&mut renderer.library).added[0].1.into();
    assert_color(&mut renderer, instance, [0.2; 3]);
    for factor in [3.0, 4.0] {
        write("lib/boost.mtlx", gain("boost", factor));
        assert!(watcher.check(&mut renderer.library).diagnostics.is_empty());
        assert_color(&mut renderer, instance, [0.1 * factor; 3]);
    }
}

#[cfg(unix)]
#[test]
fn a_library_is_confined_as_any_file_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, node) in [("inside", "twice"), ("outside", "thrice")] {
        std::fs::create_dir(path(name)).unwrap();
        std::fs::write(path(name).join("gain.mtlx"), gain(node, 2.0)).unwrap();
    }
    std::os::unix::fs::symlink(path("outside"), path("inside/away")).unwrap();
    std::os::unix::fs::symlink(path("inside"), path("inside/again")).unwrap();
    let confined = DirectoryResolver::new(folder.path()).confined_to(["inside"]).unwrap();
    assert_eq!(confined.list("inside".as_ref()).unwrap(), [Path::new("inside/gain.mtlx")]);

    let mut loader = Loader::new(Arc::new(confined));
    loader.add_library("outside");
    loader.add_library("inside");
    assert_shows(&files(), loader.load_bytes("a.mtlx", document(&using("twice"))), 0.2);
    let refused = loader.load_bytes("a.mtlx", document(&using("thrice"))).diagnostics;
    assert_eq!(summary(&refused), [(Code::UnknownNode, 2), (Code::Unreadable, 0)]);
}
