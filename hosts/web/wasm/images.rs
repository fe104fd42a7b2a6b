//! Tells JavaScript where an image is and how shaders expect it. The browser decodes it.

use matgraph_graph::Transfer;
use matgraph_store::{
    Code, Diagnostic, Diagnostics, ImageLayout, ImageRequest, ImageState, Texture, TileGrid,
};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::faults::Outcome;
use crate::{drawing, link};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Layout {
    tiles: [u32; 2],
    is_folded: bool,
    is_grey: bool,
    has_alpha_in_green: bool,
}

pub(crate) fn state(layout: Option<Layout>) -> ImageState {
    let Some(own) = layout else { return ImageState::Absent };
    let mut layout = ImageLayout::default();
    let tiles = TileGrid::new(own.tiles);
    layout.tiles = if own.is_folded { tiles.folded() } else { tiles };
    layout.is_grey = own.is_grey;
    layout.has_alpha_in_green = own.has_alpha_in_green;
    ImageState::ReadyAs(layout)
}

/// `families` are the kinds of compression that the device has, as a pack numbers them.
pub(crate) fn describe(request: &ImageRequest, families: &[u8], bytes: &mut Vec<u8>) -> Outcome {
    let texture = request.texture();
    let mut parts: Vec<&Texture> = Vec::new();
    let mut channels = Vec::new();
    for (source, fill) in texture.channels() {
        let source = source.map(|(part, channel)| {
            let index = parts.iter().position(|known| *known == part).unwrap_or(parts.len());
            if index == parts.len() {
                parts.push(part);
            }
            json!({ "file": index, "channel": channel })
        });
        channels.push(json!({ "source": source, "fill": f32::from(fill) / 255.0 }));
    }
    if !texture.is_composite() {
        parts.push(texture);
    }
    let files = parts.iter().map(|part| file(part, families, bytes));
    let is_curved = request.is_decoded() && request.transfer() != Transfer::Linear;
    let curve = (0..=255u8).map(|byte| request.to_linear(f32::from(byte) / 255.0));
    Ok(json!({
        "files": files.collect::<Outcome<Vec<_>>>()?,
        "channels": texture.is_composite().then_some(channels),
        "dimension": drawing::view_dimension(request.dimension()),
        "isSrgb": request.is_srgb(),
        "curve": is_curved.then(|| curve.collect::<Json>()),
    }))
}

fn file(texture: &Texture, families: &[u8], bytes: &mut Vec<u8>) -> Outcome {
    let name = texture.path().to_string_lossy();
    if let Some(host) = texture.host_name() {
        return Ok(json!({ "name": name, "host": host }));
    }
    let Some(packed) = texture.packed() else {
        return Ok(json!({ "name": name, "link": { "paths": [name], "followsFile": false } }));
    };
    let mut forms = packed.forms().iter();
    let form = forms.find(|own| own.family == 0 || families.contains(&own.family));
    let form = form.ok_or_else(|| {
        let message = format!("the device lacks the compression of the packed image `{name}`");
        let help = "pack with `--profile web`, and ask the device for `wantedFeatures(adapter)`";
        Diagnostics::from(Diagnostic::error(Code::Unsupported, message).with_help(help))
    })?;
    let mut contents = Vec::new();
    packed.read_to(form, u64::MAX, &mut contents)?;
    let link = contents.strip_prefix(link::SIGNATURE).map(serde_json::from_slice::<Json>);
    if let Some(Ok(link)) = link {
        return Ok(json!({ "name": name, "link": link }));
    }
    let start = bytes.len();
    bytes.extend(contents);
    Ok(json!({ "name": name, "range": [start, bytes.len()] }))
}
