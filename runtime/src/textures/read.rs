//! From a texture to its texels, whether it is a file, a set of tiles, a composite or part of a pack.

use std::path::Path;

use matgraph_graph::packed::PackedImage;
use matgraph_graph::packed::stored::ImageForm;
use matgraph_graph::{Code, Diagnostic, Diagnostics, ImageFiles, Resolver, Texture, limits};
use wgpu::Features;

use super::formats::{self, Unreadable, Wanted, ktx};
use super::levels::Levels;
use super::{atlas, composite};

/// What a GPU needs for each [`ImageForm::family`].
pub(crate) const FAMILIES: [Features; 4] = [
    Features::empty(),
    Features::TEXTURE_COMPRESSION_BC,
    Features::TEXTURE_COMPRESSION_ASTC,
    Features::TEXTURE_COMPRESSION_ETC2,
];

/// All of a texture's image, as [`open_for`] gives it.
pub(crate) fn open(
    texture: &Texture,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<Levels> {
    open_for(texture, resolver, Features::empty(), u32::MAX, warnings)
}

/// Reads the image of a texture. It fails with a warning, or with an error for each file that has
/// not arrived. Where there is a choice, the image is in a format that `features` have, and lacks
/// the levels above `side`.
pub(crate) fn open_for(
    texture: &Texture,
    resolver: &dyn Resolver,
    features: Features,
    side: u32,
    warnings: &mut Diagnostics,
) -> Option<Levels> {
    if let Some(composite) = texture.composite() {
        return composite::join(composite, resolver, warnings);
    }
    let wanted = Wanted {
        most_bytes: resolver.limits().image_bytes,
        layer: texture.layer(),
        features,
        side,
    };
    let (path, bytes) = match texture.packed() {
        // A pack keeps a form without parts for a layer that the file lacked.
        Some(image)
            if image
                .forms()
                .iter()
                .any(|form| form.layer == wanted.layer && form.parts.is_empty()) =>
        {
            warnings.push(unreadable(texture.path(), &Unreadable::NoSuchLayer(Vec::new()), wanted));
            return None;
        }
        Some(image) => {
            (texture.path().to_owned(), Ok(warnings.keep(read_packed(image, wanted))?.into()))
        }
        None => match ImageFiles::read(texture, resolver)
            .map_err(|pending| warnings.extend(pending))
            .ok()?
        {
            ImageFiles::Single(path, bytes) => (path, bytes),
            ImageFiles::Tiles(set, tiles) => {
                return atlas::join(&set, &tiles, resolver, wanted, warnings);
            }
        },
    };
    if let Err(error) = &bytes
        && error.kind() == std::io::ErrorKind::NotFound
    {
        warnings
            .push(unreadable(&path, &bytes.err()?.into(), wanted).with_other_case(resolver, &path));
        return None;
    }
    decode(&path, bytes, wanted, warnings)
}

/// The image in the bytes of one file.
pub(super) fn decode(
    path: &Path,
    bytes: std::io::Result<impl AsRef<[u8]>>,
    wanted: Wanted<'_>,
    warnings: &mut Diagnostics,
) -> Option<Levels> {
    let levels =
        bytes.map_err(Into::into).and_then(|bytes| formats::read(path, bytes.as_ref(), wanted));
    let levels = warnings.keep(levels.map_err(|error| unreadable(path, &error, wanted)))?;
    if let Some(flaw) = &levels.origin.flaw {
        let warning = Diagnostic::warning(
            Code::MissingImage,
            format!("the image `{}` {flaw}", path.display()),
        );
        warnings.push(warning.with_help("copy or save it again").in_file(path));
    }
    Some(levels)
}

/// Reads the start of the packed form that suits the device, as far as the wanted levels go.
fn read_packed(image: &PackedImage, wanted: Wanted<'_>) -> Result<Vec<u8>, Diagnostic> {
    let layer =
        if image.forms().iter().any(|form| form.layer == wanted.layer) { wanted.layer } else { "" };
    let forms = || image.forms().iter().filter(|form| form.layer == layer);
    let suits = |form: &&ImageForm| {
        FAMILIES.get(usize::from(form.family)).is_some_and(|&own| wanted.features.contains(own))
    };
    let form = forms().find(suits).or(forms().next()).unwrap_or(&image.forms()[0]);
    let mut bytes = Vec::new();
    let read = image.read_to(form, 1, &mut bytes);
    let read =
        read.and_then(|()| image.read_to(form, ktx::length_for(&bytes, wanted.side), &mut bytes));
    read.map(|()| bytes).map_err(|error| match (error.pending(), error.file()) {
        (None, Some(pack)) => Diagnostic::warning(
            Code::MissingImage,
            format!("{}, so its node gives its default", error.message()),
        )
        .with_help(error.help().unwrap_or_default())
        .in_file(pack),
        _ => error,
    })
}

/// Fails with the errors among `diagnostics` that name a file which has not arrived.
pub(crate) fn check_arrived(diagnostics: &Diagnostics) -> Result<(), Diagnostics> {
    let mut pending = Diagnostics::default();
    pending.extend(diagnostics.iter().filter(|own| own.pending().is_some()).cloned());
    if pending.is_empty() { Ok(()) } else { Err(pending) }
}

/// The warning for an image or a tile that cannot be read.
pub(super) fn unreadable(path: &Path, error: &Unreadable, wanted: Wanted<'_>) -> Diagnostic {
    let (cause, help) = match error {
        Unreadable::Io(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => {
            return Diagnostic::not_yet(path);
        }
        Unreadable::Io(cause) => {
            (cause.to_string(), "check the path, and that the file is whole".to_owned())
        }
        Unreadable::TooLarge([width, height]) => (
            format!("it has {width} by {height} texels"),
            format!(
                "save it smaller, or raise the limit `image_bytes` from {}",
                limits::size(wanted.most_bytes)
            ),
        ),
        Unreadable::NoSuchLayer(layers) => (
            format!("it has no layer `{}`", wanted.layer),
            match layers.is_empty() {
                true => "leave `layer` empty".to_owned(),
                false => format!("name one of: {}", layers[..layers.len().min(20)].join(", ")),
            },
        ),
        Unreadable::Malformed(cause) => (
            cause.clone(),
            "save it as PNG, JPEG, BMP, GIF, TGA, TIFF, WebP, Radiance HDR, OpenEXR, KTX2 or DDS"
                .to_owned(),
        ),
    };
    let message = format!(
        "cannot read the image `{}`, so its node gives its default: {cause}",
        path.display()
    );
    Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path)
}
