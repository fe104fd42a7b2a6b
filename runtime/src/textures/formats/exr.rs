//! Reads one layer of an OpenEXR file, whichever channels it has.

use std::io::Cursor;

use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header as Part;
use matgraph_graph::Transfer;

use super::super::levels::Levels;
use super::super::raster::{Channels, Depth, Raster};
use super::{Header, Read, Unreadable, Wanted, malformed};

/// The channels of one part of a file that make an image.
struct Choice {
    part: usize,
    /// The index in that part of red, green, blue and alpha.
    lanes: [Option<usize>; 4],
    header: Header,
}

/// A channel's layer, with the name of its part before that, and its own name.
fn split_name(part: &Part, channel: usize) -> (String, String) {
    let full = part.channels.list[channel].name.to_string();
    let (layer, name) = full.rsplit_once('.').unwrap_or(("", &full));
    let of_part = part.own_attributes.layer_name.as_ref().map(ToString::to_string);
    let layer = match of_part {
        Some(of_part) if layer.is_empty() => of_part,
        _ => layer.to_owned(),
    };
    (layer, name.to_owned())
}

/// The part and the channels that a layer's name means. A renderer may put its own names before that.
fn find_channels(parts: &[Part], wanted: &str) -> Read<(usize, Vec<usize>)> {
    let flat = || parts.iter().enumerate().filter(|(_, part)| !part.deep);
    let all = || {
        flat()
            .flat_map(|(at, part)| (0..part.channels.list.len()).map(move |channel| (at, channel)))
    };
    let name = |&(part, channel): &(usize, usize)| split_name(&parts[part], channel);
    let is_bare = |&(part, channel): &(usize, usize)| {
        !parts[part].channels.list[channel].name.to_string().contains('.')
    };
    let is_red = |own: &(usize, usize)| name(own).1 == "R";
    let of_layer = |first: (usize, usize)| {
        (
            first.0,
            all()
                .filter(|own| own.0 == first.0 && name(own).0 == name(&first).0)
                .map(|own| own.1)
                .collect(),
        )
    };
    let found = match wanted {
        "" => {
            let bare = || all().filter(is_bare);
            bare()
                .find(is_red)
                .or(bare().next())
                .or(all().find(is_red))
                .or(all().next())
                .map(of_layer)
        }
        _ => {
            let is_lone =
                |own: &(usize, usize)| parts[own.0].channels.list[own.1].name.to_string() == wanted;
            let ending = format!(".{wanted}");
            let layer = all()
                .find(|own| name(own).0 == wanted)
                .or(all().find(|own| name(own).0.ends_with(&ending)));
            let main = || {
                matches!(wanted, "rgb" | "rgba" | "default")
                    .then(|| find_channels(parts, "").ok())?
            };
            layer
                .map(of_layer)
                .or(all().find(is_lone).map(|(part, channel)| (part, vec![channel])))
                .or_else(main)
        }
    };
    found.ok_or_else(|| {
        let layers = std::collections::BTreeSet::from_iter(
            all().map(|own| name(&own).0).filter(|own| !own.is_empty()),
        );
        Unreadable::NoSuchLayer(layers.into_iter().collect())
    })
}

fn choose(parts: &[Part], wanted: Wanted<'_>) -> Read<Choice> {
    let (index, found) = find_channels(parts, wanted.layer)?;
    let part = &parts[index];
    let named = |names: &[&str]| {
        let is_named = |&channel: &usize| {
            names.iter().any(|name| split_name(part, channel).1.eq_ignore_ascii_case(name))
        };
        found.iter().copied().find(is_named)
    };
    let alpha = named(&["A", "alpha"]).filter(|_| found.len() > 1);
    let colors = [named(&["R", "red"]), named(&["G", "green"]), named(&["B", "blue"])];
    // Other names, such as X, Y and Z, are listed in the order of the alphabet.
    let mut others = found.iter().copied().filter(|&channel| Some(channel) != alpha);
    let colors = match (colors.iter().flatten().count(), named(&["Y"])) {
        (0, Some(luminance)) if named(&["X"]).is_none() => [Some(luminance), None, None],
        (0, _) => [(); 3].map(|()| others.next()),
        (1, _) => [colors.into_iter().flatten().next(), None, None],
        _ => colors,
    };
    let channels = match (colors, alpha) {
        ([_, None, None], None) => Channels::Grey,
        ([_, None, None], Some(_)) => Channels::GreyAlpha,
        ([_, _, None], None) => Channels::Rg,
        _ => Channels::Rgba,
    };
    let lanes = [colors[0], colors[1], colors[2], alpha];
    let has_halves = lanes
        .iter()
        .flatten()
        .all(|&channel| part.channels.list[channel].sample_type == SampleType::F16);
    let depth = if has_halves { Depth::Half } else { Depth::Float };
    let side = |side: usize| u32::try_from(side).unwrap_or(u32::MAX);
    let size = part.shared_attributes.display_window.size;
    let size = [side(size.width()), side(size.height())];
    wanted.check_size(size, 1, 4 * channels.lanes().len())?;
    wanted.check_size([side(part.layer_size.width()), side(part.layer_size.height())], 1, 1)?;
    Ok(Choice {
        part: index,
        lanes,
        header: Header { size, slices: 1, depth, channels, transfer: Some(Transfer::Linear) },
    })
}

pub(super) fn header(bytes: &[u8], wanted: Wanted<'_>) -> Read<Header> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(malformed)?;
    choose(reader.headers(), wanted).map(|choice| choice.header)
}

/// Reads one layer. Texels outside the file's data window are zero.
pub(super) fn read(bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(malformed)?;
    let Choice { part, lanes, header: Header { size, channels, depth, .. } } =
        choose(reader.headers(), wanted)?;
    let [width, height] = size.map(|side| side as usize);
    let mut planes = lanes.map(|lane| lane.map(|_| vec![0.0f32; width * height]));
    let chunks = reader
        .filter_chunks(false, |_, _, block| block.layer == part && block.level == (0, 0).into());
    let keep_block = |meta: &exr::meta::MetaData, block: exr::block::UncompressedBlock| {
        let own = &meta.headers[part];
        let shift =
            own.own_attributes.layer_position - own.shared_attributes.display_window.position;
        for line in block.lines(&own.channels) {
            let at = line.location;
            let Some(plane) = lanes
                .iter()
                .position(|&lane| lane == Some(at.channel))
                .and_then(|lane| planes[lane].as_mut())
            else {
                continue;
            };
            let within = |at: usize, shift: i32, side: usize| {
                at.checked_add_signed(shift as isize).filter(|&at| at < side)
            };
            let Some(y) = within(at.position.y(), shift.y(), height) else { continue };
            let kind = own.channels.list[at.channel].sample_type;
            for (x, sample) in
                (at.position.x()..).zip(line.value.chunks_exact(kind.bytes_per_sample()))
            {
                if let Some(x) = within(x, shift.x(), width) {
                    plane[y * width + x] = match kind {
                        SampleType::F16 => Depth::Half.read(sample),
                        SampleType::F32 => Depth::Float.read(sample),
                        SampleType::U32 => Depth::Float.read(sample).to_bits() as f32,
                    };
                }
            }
        }
        Ok(())
    };
    chunks.and_then(|chunks| chunks.decompress_sequential(false, keep_block)).map_err(malformed)?;
    let texel = |x: u32, y: u32| {
        std::array::from_fn(|lane| {
            planes[lane]
                .as_ref()
                .map_or(f32::from(lane == 3), |plane| plane[y as usize * width + x as usize])
        })
    };
    let mut levels = Levels::from(Raster::from_fn(size, channels, depth, texel));
    levels.origin.transfer = Some(Transfer::Linear);
    Ok(levels)
}
