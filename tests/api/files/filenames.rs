//! Tokens and frame numbers in MaterialX's file names.

use std::path::Path;

use matgraph::Code;

use crate::files::native::assert_survives_saving;
use crate::support::{Files, assert_close, files, pixel_png, summary};

/// The node `pick` reads `[map].png`, and `outer` passes its own token on to one.
const DEFINITIONS: &str = "
    <nodedef name='ND_pick' node='pick'><token name='map' type='string' value='a'/><output name='out' type='float'/></nodedef>
    <nodegraph name='NG_pick' nodedef='ND_pick'>
      <image name='i' type='float'><input name='file' type='filename' value='[map].png'/></image>
      <output name='out' type='float' nodename='i'/>
    </nodegraph>
    <nodedef name='ND_outer' node='outer'><token name='kind' type='string' value='b'/><output name='out' type='float'/></nodedef>
    <nodegraph name='NG_outer' nodedef='ND_outer'>
      <pick name='p' type='float'><token name='map' type='string' interfacename='kind'/></pick>
      <output name='out' type='float' nodename='p'/>
    </nodegraph>";

fn with_greys(names: &[&str]) -> Files {
    let add = |files: Files, (name, step): (&&str, u8)| files.with(name, pixel_png([51 * step; 4]));
    names.iter().zip(1..).fold(files(), add)
}

#[test]
fn each_node_gives_its_own_tokens_to_its_definition() {
    let files = with_greys(&["a.png", "b.png", "c.png"]);
    let token = |name: &str, value: &str| format!("<token name='{name}' type='string' {value}/>");
    let constant =
        "<constant name='k' type='string'><input name='value' type='string' value='c'/></constant>";
    for (node, tokens, expected) in [
        ("pick", token("map", "value='b'"), 0.4),
        ("pick", token("map", "value='[around]'"), 0.6),
        ("pick", token("map", "interfacename='around'"), 0.6),
        ("pick", token("map", "nodename='k'"), 0.6),
        ("outer", String::new(), 0.4),
        ("outer", token("kind", "value='c'"), 0.6),
    ] {
        let document = files.mtlx_document("1.39", &format!(
            "{DEFINITIONS}<nodegraph name='g'>{}{constant}
               <pick name='plain' type='float'/><{node} name='set' type='float'>{tokens}</{node}>
               <combine2 name='both' type='vector2'><input name='in1' type='float' nodename='plain'/><input name='in2' type='float' nodename='set'/></combine2>
               <output name='out' type='vector2' nodename='both'/>
             </nodegraph>",
            token("around", "value='c'")
        ));
        assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
        let material = document.into_material().unwrap();
        files.assert_bakes(&material, |_, _| [0.2, expected]);
        assert_survives_saving(&material, &files.loader(), Path::new(""));
    }
}

#[test]
fn a_sequence_stays_on_one_frame_and_says_which() {
    let files = with_greys(&["t.1.png", "t.0001.png", "t.010.png", "t.012.png", "t.011.png"]);
    let setting = |name: &str, value: &str| {
        let ty = if name == "frameoffset" { "integer" } else { "string" };
        format!("<input name='{name}' type='{ty}' value='{value}'/>")
    };
    let ending = |action: &str, offset: &str| {
        setting("framerange", "10-12")
            + &setting("frameendaction", action)
            + &setting("frameoffset", offset)
    };
    for (token, settings, said, expected) in [
        ("{frame}", String::new(), "frame 1", 0.2),
        ("{04frame}", String::new(), "frame 1", 0.4),
        ("{03frame}", setting("frameoffset", "9"), "frame 10", 0.6),
        ("{03frame}", ending("clamp", "0"), "frame 10", 0.6),
        ("{03frame}", ending("periodic", "8"), "frame 12", 0.8),
        ("{03frame}", ending("mirror", "12"), "frame 11", 1.0),
        ("{03frame}", ending("constant", "0"), "outside its `framerange`", 0.5),
    ] {
        let document = files.mtlx_document(
            "1.39",
            &format!(
            "<image name='i' type='float'><input name='file' type='filename' value='t.{token}.png'/>
               <input name='default' type='float' value='0.5'/>{settings}</image>
             <output name='out' type='float' nodename='i'/>"
        ),
        );
        assert_eq!(summary(&document.diagnostics), [(Code::Unsupported, 2)]);
        assert!(document.diagnostics[0].message().ends_with(said), "{}", document.diagnostics);
        let surface = files.surface(&document.into_material().unwrap(), [0.5; 2]);
        assert_close(&surface.get("emission").unwrap()[..1], &[expected], 1e-3);
    }
}
