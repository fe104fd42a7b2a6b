//! Broken and hostile stages.

use matgraph::{Code, Document};

use super::networks::material;
use super::{FOLDER, names, stages};
use crate::support::{files, on_small_stack, summary};

fn load(text: &str) -> Document {
    stages().loader().load_bytes("a.usda", text)
}

#[test]
fn a_fault_names_its_line_and_has_a_cure() {
    for (inputs, code, said) in [
        ("color3f inputs:diffuseColor = (1, 0)", Code::Syntax, "has 2 members"),
        ("float inputs:roughness = \"high\"", Code::Syntax, "does not fit"),
        ("float inputs:roughness = 0,5", Code::Syntax, "should come here"),
        ("asset inputs:file = @open", Code::Syntax, "never closed"),
        ("float inputs:roughness = nan", Code::InvalidValue, "finite"),
        ("float inputs:rougness = 1", Code::UnknownPort, "`roughness`"),
        ("color3f inputs:roughness = (1, 0, 0)", Code::TypeMismatch, "`/M`"),
        ("token inputs:opacityMode = \"presense\"", Code::InvalidValue, "`presence`"),
        ("quatf inputs:roughness = (1, 0, 0, 0)", Code::Unsupported, "`quatf`"),
        ("float inputs:ior.connect = </M/Gone.outputs:r>", Code::UnknownName, "`/M/Gone`"),
        ("float inputs:ior.connect = </M.inputs:gone>", Code::UnknownPort, "`inputs:gone`"),
        ("float inputs:ior.connect = <.inputs:ior>", Code::Cycle, "inputs:ior"),
        ("float inputs:ior.spline = { 0: 1 }", Code::Unsupported, "spline"),
    ] {
        let faults = load(&material("UsdPreviewSurface", inputs, "")).diagnostics;
        assert_eq!(summary(&faults), [(code, 5)], "{faults}");
        assert!(faults.to_string().contains(said) && faults[0].help().is_some(), "{faults}");
    }
}

#[test]
fn a_broken_arc_is_reported_and_leaves_the_other_prims() {
    for (metadata, code) in [
        ("references = @gone.usda@", Code::Unreadable),
        ("references = @a.usda@</A>", Code::Cycle),
        ("inherits = </A/Child>", Code::Cycle),
        ("references = @text/asset.usda@</Gone>", Code::UnknownName),
        ("references = @text/green.usda@", Code::UnknownName),
        ("payload = @mesh.abc@", Code::Unsupported),
        ("payload = @`\"${SHOT}.usda\"`@", Code::Unsupported),
    ] {
        let document = load(&format!(
            "#usda 1.0\ndef \"A\" ({metadata}) {{}}\ndef \"B\" (references = @text/asset.usda@) {{}}"
        ));
        assert_eq!(summary(&document.diagnostics), [(code, 2)], "{}", document.diagnostics);
        assert_eq!(names(&document), ["Paint"]);
    }
    assert_eq!(
        summary(&load("#usda 1.0\n(\nsubLayers = [@a.usda@])").diagnostics),
        [(Code::Cycle, 3)]
    );
}

/// Prims that each have `arcs` to the next, where `NEXT` is its path.
fn chain(length: usize, arcs: &str) -> String {
    let prim =
        |at: usize| format!("def \"P{at}\" {}\n", arcs.replace("NEXT", &format!("/P{}", at + 1)));
    format!(
        "#usda 1.0\n{}def \"P{length}\" {{ def \"c\" {{}} }}",
        String::from_iter((0..length).map(prim))
    )
}

#[test]
fn a_small_file_cannot_take_endless_work() {
    let loader = files().limited(|limits| limits.punctuation = 10_000).loader();
    for arcs in [
        "(references = [<NEXT>, <NEXT> (offset = 1)]) {}",
        "{ def \"a\" (references = <NEXT>) {} def \"b\" (references = <NEXT>) {} }",
    ] {
        assert!(loader.load_bytes("a.usda", chain(4, arcs)).diagnostics.is_empty());
        let faults = loader.load_bytes("a.usda", chain(60, arcs)).diagnostics;
        assert!(faults.len() == 1 && faults[0].message().contains("160000 steps"), "{faults}");
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    on_small_stack(|| {
        let deep = |levels: usize| {
            format!("#usda 1.0\n{}{}", "def \"a\" {".repeat(levels), "}".repeat(levels))
        };
        assert!(load(&deep(64)).diagnostics.is_empty());
        let values = material(
            "UsdPreviewSurface",
            &format!("float inputs:ior = {}", "[".repeat(100_000)),
            "",
        );
        assert_eq!(load(&values).diagnostics[0].code(), Code::Syntax);
        let skipped = format!(
            "#usda 1.0\n(customLayerData = {}{})",
            "{".repeat(100_000),
            "}".repeat(100_000)
        );
        let long = material(
            "UsdPreviewSurface",
            &format!("string info:note = \"{}\"", "é\\t".repeat(100_000)),
            "",
        );
        assert!(load(&skipped).diagnostics.is_empty() && load(&long).diagnostics.is_empty());
        for text in [
            deep(100_000),
            chain(100, "(references = <NEXT>) {}"),
            chain(100, "(inherits = <NEXT/c>) {}"),
        ] {
            assert_eq!(load(&text).diagnostics[0].code(), Code::Limit);
        }
    });
}

#[test]
fn a_wrong_number_anywhere_in_a_binary_layer_is_an_error_of_ours() {
    let clean = std::fs::read(format!("{FOLDER}/binary/animation.usdc")).unwrap();
    let (loader, mut refused) = (stages().loader(), 0);
    for at in 8..clean.len() {
        assert!(loader.load_bytes("binary/a.usdc", &clean[..at]).diagnostics.has_errors());
        for byte in [0, 0x7f, 0xff] {
            let mut damaged = clean.clone();
            damaged[at] = byte;
            let faults = loader.load_bytes("binary/a.usdc", damaged).diagnostics;
            assert!(!faults.to_string().contains("gave up"), "byte {at}");
            refused += usize::from(faults.has_errors());
        }
    }
    assert!(refused > clean.len());
}

#[test]
fn a_package_is_held_to_the_limit_of_a_file() {
    let package = std::fs::read(format!("{FOLDER}/package.usdz")).unwrap();
    let most = package.len() as u64;
    let files = files().with("a.usdz", package.clone()).with("b.usdz", package);
    let loader = files.limited(|limits| limits.file_bytes = most).loader();
    assert!(loader.load("a.usdz").diagnostics.is_empty());
    let both = loader.load_bytes("c.usda", "#usda 1.0\n(subLayers = [@a.usdz@, @b.usdz@])");
    assert_eq!(summary(&both.diagnostics), [(Code::Limit, 0)]);
}
