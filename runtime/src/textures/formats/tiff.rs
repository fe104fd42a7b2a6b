//! Reads one page of a TIFF file, whichever channels and depth it has.

use std::io::Cursor;

use matgraph_graph::Transfer;
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::super::levels::Levels;
use super::super::raster::{Channels, Raster};
use super::texels::Number;
use super::{Header, Read, Unreadable, Wanted, cut_short, malformed};

const PAGE_NAME: Tag = Tag::Unknown(285);
/// No more pages than these are searched for a layer.
const MOST_PAGES: usize = 1024;

struct Page<'b> {
    decoder: Decoder<Cursor<&'b [u8]>>,
    color: ColorType,
    number: Number,
    header: Header,
}

/// Goes to the page that has this name, or this number from 0. A file of one page has any layer, as a PNG does.
fn find_page(decoder: &mut Decoder<Cursor<&[u8]>>, layer: &str) -> Read<()> {
    if layer.is_empty() || !decoder.more_images() {
        return Ok(());
    }
    let mut names = Vec::new();
    loop {
        let number = names.len().to_string();
        let name = decoder.get_tag_ascii_string(PAGE_NAME).unwrap_or_else(|_| number.clone());
        if layer == name || layer == number {
            return Ok(());
        }
        names.push(name);
        if !decoder.more_images() || names.len() == MOST_PAGES {
            return Err(Unreadable::NoSuchLayer(names));
        }
        decoder.next_image().map_err(malformed)?;
    }
}

fn open<'b>(bytes: &'b [u8], wanted: Wanted<'_>) -> Read<Page<'b>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = wanted.most_bytes.try_into().unwrap_or(usize::MAX);
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(malformed)?.with_limits(limits);
    find_page(&mut decoder, wanted.layer)?;
    let color = decoder.colortype().map_err(malformed)?;
    let mut first_of = |tag| decoder.find_tag_unsigned_vec::<u16>(tag).ok()??.first().copied();
    let number = match first_of(Tag::SampleFormat) {
        Some(2) => Number::Snorm,
        Some(3) => Number::Float,
        _ => Number::Unorm,
    };
    let channels = match color {
        ColorType::Lab(_) | ColorType::Palette(_) => {
            return Err(malformed(format_args!("its colours are {color:?}")));
        }
        _ if color.num_samples() == 2 && first_of(Tag::ExtraSamples) != Some(0) => {
            Channels::GreyAlpha
        }
        _ => Channels::counting(color.num_samples().into()),
    };
    let bits = u32::from(color.bit_depth());
    if !matches!(
        (number, bits),
        (Number::Float, 16 | 32 | 64) | (Number::Unorm | Number::Snorm, 1..=32 | 64)
    ) {
        return Err(malformed(format_args!("its numbers have {bits} bits")));
    }
    let (size, depth) = (decoder.dimensions().map_err(malformed)?.into(), number.depth(bits));
    wanted.check_size(size, 1, depth.bytes() * channels.lanes().len())?;
    let transfer = (number == Number::Float).then_some(Transfer::Linear);
    Ok(Page {
        decoder,
        color,
        number,
        header: Header { size, slices: 1, depth, channels, transfer },
    })
}

pub(super) fn header(bytes: &[u8], wanted: Wanted<'_>) -> Read<Header> {
    open(bytes, wanted).map(|page| page.header)
}

pub(super) fn read(bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    let Page { mut decoder, color, number, header } = open(bytes, wanted)?;
    let mut decoded = DecodingResult::U8(Vec::new());
    let layout = decoder.read_image_to_buffer(&mut decoded).map_err(malformed)?;
    let buffer = decoded.as_buffer(0);
    let (samples, bits, count) =
        (buffer.as_bytes(), usize::from(color.bit_depth()), usize::from(color.num_samples()));
    let [row_bytes, plane_bytes] =
        [layout.row_stride, layout.plane_stride].map(|stride| stride.map_or(0, usize::from));
    let (planes, in_plane) = if layout.planes > 1 { (count, 1) } else { (1, count) };
    let [width, height] = header.size.map(|side| side as usize);
    if samples.len()
        < (planes - 1) * plane_bytes
            + (height - 1) * row_bytes
            + (width * in_plane * bits).div_ceil(8)
    {
        return Err(cut_short());
    }
    let texel = |x: u32, y: u32| {
        let sample = |at: usize| {
            let row = &samples[at % planes * plane_bytes + y as usize * row_bytes..];
            number.value(word_at(row, x as usize * in_plane + at % in_plane, bits), bits as u32)
        };
        let alpha = |at: usize| if at < count { sample(at) } else { 1.0 };
        match color {
            ColorType::CMYK(_) | ColorType::CMYKA(_) => {
                let [r, g, b] = [0, 1, 2].map(|ink| (1.0 - sample(ink)) * (1.0 - sample(3)));
                [r, g, b, alpha(4)]
            }
            // ITU-R BT.601.
            ColorType::YCbCr(_) => {
                let [luma, cb, cr] = [sample(0), sample(1) - 0.502, sample(2) - 0.502];
                [luma + 1.402 * cr, luma - 0.344 * cb - 0.714 * cr, luma + 1.772 * cb, 1.0]
            }
            _ => header.channels.texel(alpha),
        }
    };
    let mut levels =
        Levels::from(Raster::from_fn(header.size, header.channels, header.depth, texel));
    levels.origin.transfer = header.transfer;
    Ok(levels)
}

/// The decoder puts whole words into the machine's order. Other numbers start at their highest bit.
fn word_at(row: &[u8], index: usize, bits: usize) -> u64 {
    if matches!(bits, 8 | 16 | 32 | 64) {
        return row[index * bits / 8..][..bits / 8]
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte));
    }
    (index * bits..(index + 1) * bits)
        .fold(0, |word, bit| word << 1 | u64::from(row[bit / 8] >> (7 - bit % 8) & 1))
}
