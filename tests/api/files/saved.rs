//! Files as people and their tools save them give what clean ones do, or a message that names the cause.

use matgraph::{Code, Loader};

use crate::support::{files, pixel_png};

/// A file of each text format, with one value of `1.0`, a key `roughness` and an image.
const CLEAN: [(&str, &str); 4] = [
    ("mat.toml", "format = 1\nname = 'm'\n[surface]\nmodel = 'gltf_pbr'\nroughness = 1.0\nemissive = { op = 'image', type = 'color3', file = 'IMAGE' }\n"),
    ("mat.json", r#"{"format": 1, "name": "m",
        "surface": {"model": "gltf_pbr", "roughness": 1.0, "emissive": {"op": "image", "type": "color3", "file": "IMAGE"}}}"#),
    ("mtlx", "<?xml version='1.0'?>\n<materialx version='1.39'>
        <image name='map' type='color3'><input name='file' type='filename' value='IMAGE'/></image>
        <gltf_pbr name='m' type='surfaceshader'><input name='roughness' type='float' value='1.0'/><input name='emissive' type='color3' nodename='map'/></gltf_pbr></materialx>"),
    ("gltf", r#"{"asset": {"version": "2.0"}, "images": [{"uri": "IMAGE"}], "textures": [{"source": 0}],
        "materials": [{"name": "m", "pbrMetallicRoughness": {"roughnessFactor": 1.0}, "emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}]}"#),
];

#[test]
fn every_format_reads_alike_however_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("größe 2");
    let image = "мой файл.PNG";
    std::fs::create_dir(&inner).unwrap();
    std::fs::write(inner.join(image), pixel_png([255; 4])).unwrap();
    for (ending, clean) in CLEAN {
        let clean = clean.replace("IMAGE", image);
        let load = |name: String, text: &str| {
            std::fs::write(inner.join(&name), text).unwrap();
            let document = Loader::default().load(inner.join(name));
            assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
            document.into_material().unwrap()
        };
        let expected = load(format!("a.{ending}"), &clean);
        let mut forms = vec![
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace("1.0", "1"),
            format!("{clean}\n\n"),
        ];
        if clean.starts_with('{') {
            forms.push(format!("// A note\n{}", clean.replace("}}", ", /* last */ },}")));
        }
        for form in forms {
            assert!(load(format!("Ä b.{}", ending.to_uppercase()), &form) == expected, "{form}");
        }
    }
}

#[test]
fn a_misspelt_key_is_reported_with_the_right_one() {
    let slips = [
        ("roughness", "rougness"),
        ("surface\"", "surfcae\""),
        ("value='1", "valeu='1"),
        ("nodename", "nodeName"),
        ("input name='rough", "inptu name='rough"),
        ("materials", "materails"),
        ("uri", "url"),
    ];
    let word = |text: &'static str| text.split(['"', '=', ' ']).next().unwrap();
    for ((ending, clean), (right, wrong)) in
        CLEAN.into_iter().flat_map(|file| slips.map(|slip| (file, slip)))
    {
        let faults = files()
            .loader()
            .load_bytes(format!("a.{ending}"), clean.replace(right, wrong))
            .diagnostics;
        let is_it = |fault: &matgraph::Diagnostic| {
            fault.message().contains(word(wrong))
                && fault.help().is_some_and(|help| help.contains(word(right)))
        };
        assert_eq!(faults.iter().any(is_it), clean.contains(right), "{ending}, {wrong}: {faults}");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    for (ending, clean) in CLEAN {
        let wide: Vec<u8> =
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let faults = files().loader().load_bytes(format!("a.{ending}"), wide).diagnostics;
        assert!(
            faults[0].code() == Code::Syntax && faults[0].message().contains("UTF-8"),
            "{faults}"
        );
    }
}
