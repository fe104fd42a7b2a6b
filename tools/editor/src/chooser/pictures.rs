//! The thumbnails of a chooser's images. One thread at a time decodes one that is in view.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use egui::{ColorImage, Context, TextureHandle, TextureId};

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
            std::thread::spawn(move || {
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
    // Opening a pipe would never end.
    let reader = image::ImageReader::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let small =
        reader.with_guessed_format().ok()?.decode().ok()?.thumbnail_exact(SIDE, SIDE).into_rgba8();
    Some(ColorImage::from_rgba_unmultiplied([SIDE as usize; 2], &small))
}
