//! The forms of a `.blend` file, its damage, and its limits.

use std::io::Write;

use matgraph::{Code, Document, Severity};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::support::blend::Feed::{Node as From, Value};
use crate::support::blend::{self, Form, MATERIALS, Node, glowing, node};
use crate::support::{assert_close, files};

fn load(bytes: impl AsRef<[u8]>) -> Document {
    files().loader().load_bytes("a.blend", bytes)
}

fn load_trees(trees: &[Vec<Node>]) -> Document {
    load(blend::file(Form::Since5, trees))
}

fn emission(document: Document) -> f32 {
    let material = document.into_material().unwrap();
    files().surface(&material, [0.5; 2]).get("emission").unwrap()[0]
}

#[track_caller]
fn assert_refused(document: Document, code: Code, words: &str) {
    let error = &document.diagnostics[0];
    assert!(document.materials.is_empty() && error.message().contains(words), "{error}");
    assert!(error.code() == code && error.help().is_some() && error.file().is_some(), "{error}");
}

fn sum(a: blend::Feed, b: blend::Feed) -> Node {
    node("ShaderNodeMath", &[("Value", a), ("Value_001", b)])
}

fn using(tree: usize, input: blend::Feed) -> Node {
    Node { group: Some(tree), ..node("ShaderNodeGroup", &[("Value", input)]) }
}

/// A group whose input is the node 0, and whose result is its last node.
fn group(body: &[Node]) -> Vec<Node> {
    let end = node("NodeGroupOutput", &[("Value", From(body.len()))]);
    [&[node("NodeGroupInput", &[])], body, &[end]].concat()
}

/// A material that puts 0.25 through the first of some groups.
fn through(groups: impl IntoIterator<Item = Vec<Node>>) -> Vec<Vec<Node>> {
    [glowing(vec![using(1, Value(0.25))], From(0))].into_iter().chain(groups).collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn in_frames(bytes: &[u8], length: usize) -> Vec<u8> {
    let frames =
        bytes.chunks(length).flat_map(|part| compress_to_vec(part, CompressionLevel::Fastest));
    frames.chain([0x5e, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 7, 7]).collect()
}

#[test]
fn every_header_and_compression_is_read_and_addresses_resolve_within_their_owner() {
    let trees = through([group(&[sum(From(0), Value(0.5))])]);
    for form in [Form::Narrow, Form::Before5, Form::Since5] {
        let plain = blend::file(form, &trees);
        for bytes in [gzipped(&plain), in_frames(&plain, 500), plain] {
            assert_eq!(emission(load(bytes)), 0.75, "{form:?}");
        }
    }
}

#[test]
fn a_newer_file_loads_with_a_warning() {
    let mut bytes = blend::file(Form::Since5, &[glowing(vec![], Value(0.5))]);
    bytes[13..17].copy_from_slice(b"0602");
    let document = load(&bytes);
    assert_eq!(document.diagnostics[0].severity(), Severity::Warning);
    assert!(document.diagnostics[0].message().contains("Blender 6.2"));
    assert_eq!(emission(document), 0.5);

    bytes[10..12].copy_from_slice(b"02");
    assert_refused(load(bytes), Code::UnknownFormat, "newer kind of header");
}

#[test]
fn a_damaged_file_gets_an_error_that_says_where() {
    let whole = blend::file(Form::Before5, &[glowing(vec![], Value(0.5))]);
    for length in 12..whole.len() - 24 {
        assert_refused(
            load(&whole[..length]),
            Code::Syntax,
            "ends within the block that starts at byte",
        );
    }
    assert_refused(load(&MATERIALS[..5000]), Code::Syntax, "cannot be expanded");
    assert_refused(load(&gzipped(&whole)[..100]), Code::Syntax, "cannot be expanded");
    assert_refused(
        load("version https://git-lfs.github.com/spec/v1"),
        Code::UnknownFormat,
        "not a .blend",
    );
    assert_refused(load("BLENDER-V279"), Code::UnknownFormat, "big-endian");

    // The first node's `next` leads to itself.
    let name = whole.windows(18).position(|own| own == b"ShaderNodeEmission").unwrap();
    let mut looped = whole.clone();
    looped[name - 44..][..8].copy_from_slice(&64_u64.to_le_bytes());
    assert_refused(load(looped), Code::Syntax, "the list `nodes`");
}

#[test]
fn cycles_of_nodes_and_of_groups_are_errors() {
    let nodes = vec![sum(From(1), Value(1.0)), sum(From(0), Value(1.0))];
    assert_refused(load_trees(&[glowing(nodes, From(0))]), Code::Cycle, "n0 → n1 → n0");
    let groups = [2, 1].map(|other| group(&[using(other, From(0))]));
    assert_refused(load_trees(&through(groups)), Code::Cycle, "node groups");
}

#[test]
fn long_chains_and_the_deepest_groups_fit_a_threads_stack() {
    let links = (0..20_000).map(|last| sum(From(last), Value(1.0)));
    let chain = [sum(Value(0.0), Value(0.0))].into_iter().chain(links).collect();
    assert_eq!(emission(load_trees(&[glowing(chain, From(20_000))])), 20_000.0);

    let nested = |depth: usize| {
        let outer = (2..=depth).map(|inner| group(&[using(inner, From(0))]));
        blend::file(Form::Since5, &through(outer.chain([group(&[sum(From(0), Value(0.5))])])))
    };
    assert_refused(load(nested(65)), Code::Limit, "nested more than 64");
    let deepest =
        files().limited(|limits| limits.nesting = 128).loader().load_bytes("a.blend", nested(128));
    assert_eq!(emission(deepest), 0.75);
}

#[test]
fn what_expands_past_a_limit_is_refused() {
    // Each group uses the next twice. A shader among its inputs has it inlined.
    for input in ["Value", "Shader"] {
        let with_input = |mut node: Node| {
            node.inputs[0].0 = input;
            node
        };
        let first = |inner| with_input(using(inner, Value(1.0)));
        let doubling =
            (2..40).map(|inner| group(&[first(inner), first(inner), sum(From(1), From(2))]));
        let bytes =
            blend::file(Form::Since5, &through(doubling.chain([group(&[sum(From(0), From(0))])])));
        let loader = files().limited(|limits| limits.punctuation = 10_000).loader();
        assert_refused(loader.load_bytes("a.blend", bytes), Code::Limit, "nodes");
    }

    let loader = files().limited(|limits| limits.file_bytes = 1 << 16).loader();
    let zeros = vec![0; 1 << 17];
    for bytes in [gzipped(&zeros), in_frames(&zeros, 1 << 12)] {
        assert_refused(loader.load_bytes("a.blend", bytes), Code::Limit, "once expanded");
    }
    let loader = files().limited(|limits| limits.punctuation = 100).loader();
    assert_refused(loader.load_bytes("a.blend", MATERIALS), Code::Limit, "over 400 blocks");
}

/// Blender 5.0 makes these numbers of the same sockets.
#[test]
fn an_older_principled_bsdf_means_what_blender_makes_of_it() {
    let inputs = [
        ("Base Color", 0.8),
        ("Metallic", 0.25),
        ("Specular Tint", 0.5),
        ("Sheen", 0.5),
        ("Clearcoat", 0.2),
    ];
    let principled =
        node("ShaderNodeBsdfPrincipled", &inputs.map(|(name, value)| (name, Value(value))));
    let tree = vec![principled, node("ShaderNodeOutputMaterial", &[("Surface", From(0))])];
    let material = load(blend::file(Form::Narrow, &[tree])).into_material().unwrap();
    let surface = files().surface(&material, [0.5; 2]);
    let found = ["specular_color", "fuzz_weight", "coat_weight"]
        .map(|field| surface.get(field).unwrap()[0]);
    assert_close(&found, &[0.925, 0.1, 0.05], 1e-5);
}

/// Blender 5.0 halves the distortion of a file before 2.82, and keeps the wide filter of one before 4.4.
#[test]
fn older_textures_and_bumps_take_the_numbers_that_blender_gives_them() {
    let port = |form, kind, port| {
        let tree = glowing(vec![node(kind, &[("Distortion", Value(3.0))])], From(0));
        let material = load(blend::file(form, &[tree])).into_material().unwrap();
        material.graph().nodes().find_map(|(_, node)| node.input(port).cloned())
    };
    for kind in ["ShaderNodeTexNoise", "ShaderNodeTexWave"] {
        assert_eq!(port(Form::Narrow, kind, "distortion"), Some(1.5.into()));
        assert_eq!(port(Form::Before5, kind, "distortion"), Some(3.0.into()));
    }
    assert_eq!(port(Form::Before5, "ShaderNodeBump", "filter_width"), Some(1.0.into()));
    assert_eq!(port(Form::Since5, "ShaderNodeBump", "filter_width"), None);
}
