//! The Image Texture and Environment Texture nodes, and the images that they name.

use smol_str::format_smolstr;

use super::approximate;
use super::binding::finish;
use crate::blend::file::Record;
use crate::blend::sheet::{Role, Sheet};
use crate::blend::sources::{Sources, packed_bytes};
use crate::blend::tree::Kind;
use crate::blend::wire::{Call, Offer, Wire};
use crate::{Code, Color, ColorSpace, Decode, Diagnostic, Input, Node, Parameter, Texture};

const SEQUENCE: i64 = 2;
const MOVIE: i64 = 3;
const GENERATED: i64 = 4;
const STRAIGHT: i64 = 0;
const PREMULTIPLIED: i64 = 1;
const NO_ALPHA: i64 = 3;

const PACK: &str =
    "its node gives grey; save the image where the path leads, or pack it into the file";

pub(super) fn read(
    sheet: &mut Sheet,
    sources: &mut Sources<'_>,
    call: &Call<'_>,
    node: Node,
) -> Result<Vec<Wire>, Diagnostic> {
    let image = match call.node.record.pointee("id").map(|block| sources.follow(block)) {
        Some(Ok(image)) => image,
        failed => {
            let cause = match failed.and_then(Result::err) {
                Some(error) => format!("has a linked image that is not found: {}", error.message()),
                None => "has no image".into(),
            };
            sheet.note(Code::MissingImage, call.node, &cause, PACK);
            return Ok(finish(sheet, call, node));
        }
    };
    let space = image.member("colorspace_settings").map(|own| own.text("name")).unwrap_or_default();
    // Before Blender 2.80 it is the node that says whether an image holds colours.
    let is_old_data = call.node.version() < 280 && call.node.setting("color_space") == Some(0);
    let is_data = is_old_data || matches!(space.as_str(), "Non-Color" | "Raw");
    match image.integer("source") {
        Some(GENERATED) if !image.points("packedfile") => {
            return generated(sheet, call, &image, is_data);
        }
        Some(SEQUENCE) => {
            approximate(sheet, call, "shows one frame of its sequence", "use a flipbook")
        }
        Some(MOVIE) => {
            approximate(sheet, call, "has a movie, which is not decoded", "use a flipbook")
        }
        _ => {}
    }

    let texture = texture(sheet, sources, call, &image)?.with_decode(Decode::AfterFiltering);
    let texture = match color_space(if is_data { "Non-Color" } else { &space }) {
        Some(space) => texture.with_color_space(space),
        None => {
            let cause = format!("has an image in the unknown colour space `{space}`");
            approximate(sheet, call, &cause, "convert the image to sRGB or to linear Rec. 709");
            texture
        }
    };
    // Cycles keeps colours premultiplied unless the alpha is read too.
    let reads_alpha =
        call.node.outputs.iter().any(|socket| socket.identifier == "Alpha" && socket.is_read);
    let alpha_mode = match (image.integer("alpha_mode"), is_data, reads_alpha) {
        (Some(NO_ALPHA), ..) => "none",
        (Some(STRAIGHT), false, false) => "premultiply",
        (Some(PREMULTIPLIED), false, true) => "unpremultiply",
        _ => "stored",
    };
    let file: Input = if sheet.role == Role::Material {
        let key = format_smolstr!("{:?} {is_data}", image.identity());
        let offer = Offer { key, name: image.id_name(), group: "Images".into(), range: None };
        sheet.offer(&offer, |name| Parameter::new(name, texture)).into()
    } else {
        texture.into()
    };
    Ok(finish(sheet, call, node.wired("file", file).wired("alpha_mode", alpha_mode)))
}

fn color_space(name: &str) -> Option<ColorSpace> {
    match name {
        "" => None,
        "Display P3" => Some(ColorSpace::DisplayP3),
        "Linear DCI-P3 D65" => Some(ColorSpace::LinearDisplayP3),
        "Rec.1886" => Some(ColorSpace::Rec709Display),
        "Linear ACEScg" => Some(ColorSpace::AcesCg),
        "Linear ACES" => Some(ColorSpace::Aces2065),
        "Linear CIE-XYZ D65" | "XYZ" => Some(ColorSpace::CieXyz),
        "scene_linear" => Some(ColorSpace::Linear),
        _ => ColorSpace::from_name(name),
    }
}

fn texture(
    sheet: &mut Sheet,
    sources: &mut Sources<'_>,
    call: &Call<'_>,
    image: &Record,
) -> Result<Texture, Diagnostic> {
    let (stated, packed) = (image.text("name"), image.list("packedfiles")?);
    sources.budget.spend(packed.len())?;
    if packed.len() > 1 {
        let help = "unpack the image in Blender, so that its tiles are files";
        approximate(sheet, call, "shows only the first of its packed tiles or views", help);
    }
    let packed = packed.first().unwrap_or(image).pointee("packedfile");
    if let Some(bytes) = packed.as_ref().and_then(packed_bytes) {
        let embed = || {
            let name = stated.rsplit(['/', '\\']).next().filter(|name| !name.is_empty());
            let name = name.map_or_else(|| image.id_name().to_string(), str::to_owned);
            Texture::embedded(
                name.replace("<UDIM>", "1001").replace("<UVTILE>", "u1_v1"),
                bytes.to_vec(),
            )
        };
        return Ok(sources.textures.entry(image.identity()).or_insert_with(embed).clone());
    }
    let path = sources.locate(image.file(), &stated);
    if stated.is_empty() || sources.request.lacks_image(&path) {
        let cause = format!("has the image `{}`, which is not there", path.display());
        sheet.note(Code::MissingImage, call.node, &cause, PACK);
    }
    Ok(if stated.is_empty() { Texture::none() } else { Texture::new(path) })
}

/// An image that Blender fills when it opens the file. A blank one is its colour.
fn generated(
    sheet: &mut Sheet,
    call: &Call<'_>,
    image: &Record,
    is_data: bool,
) -> Result<Vec<Wire>, Diagnostic> {
    let tiles = image.list("tiles")?;
    let fill = tiles.first().filter(|tile| tile.integer("gen_type").is_some()).unwrap_or(image);
    let [r, g, b, alpha] = if fill.integer("gen_type") == Some(0) {
        fill.floats("gen_color").unwrap_or_default()
    } else {
        approximate(
            sheet,
            call,
            "gives grey for a generated grid",
            "save the image, or pack it into the file",
        );
        [0.5, 0.5, 0.5, 1.0]
    };
    let [r, g, b] =
        if is_data { [r, g, b] } else { Color::srgb(r, g, b).to_array() }.map(|x| x.min(f32::MAX));
    Ok(call.outputs(|socket| match socket.kind {
        Kind::Color => Wire::constant(Kind::Color, [r, g, b, alpha]),
        _ => Wire::of(alpha, Kind::Float),
    }))
}
