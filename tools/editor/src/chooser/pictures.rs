//! The thumbnails of a chooser's images. One task at a time decodes one that is in view.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use egui::{ColorImage, Context, TextureHandle, TextureId};
use image::{ImageFormat, ImageReader};

use crate::platform::{disk, tasks};

const SIDE: u32 = 64;

/// Clones share the pictures.
#[derive(Clone, Default)]
pub struct Pictures(Arc<Mutex<Decoded>>);

#[derive(Default)]
struct Decoded {
    /// `None` for a file that cannot be shown.
    textures: HashMap<PathBuf, Option<TextureHandle>>,
    is_busy: bool,
}

impl Pictures {
    /// Gives the picture if it is ready, and else starts on it unless another is under way.
    pub fn request(&self, context: &Context, path: &Path) -> Option<TextureId> {
        let mut decoded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = decoded.textures.get(path) {
            return known.as_ref().map(TextureHandle::id);
        }
        if !std::mem::replace(&mut decoded.is_busy, true) {
            let (shared, context, path) = (self.0.clone(), context.clone(), path.to_owned());
            tasks::spawn(async move || {
                let texture = decode(&path)
                    .map(|image| context.load_texture("thumbnail", image, Default::default()));
                let mut decoded = shared.lock().unwrap_or_else(PoisonError::into_inner);
                decoded.textures.insert(path, texture);
                decoded.is_busy = false;
                context.request_repaint();
            });
        }
        None
    }
}

fn decode(path: &Path) -> Option<ColorImage> {
    let mut reader = ImageReader::new(Cursor::new(disk::read(path).ok()?));
    // The contents of a TGA file do not tell its format.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    let small =
        reader.with_guessed_format().ok()?.decode().ok()?.thumbnail_exact(SIDE, SIDE).into_rgba8();
    Some(ColorImage::from_rgba_unmultiplied([SIDE as usize; 2], &small))
}
