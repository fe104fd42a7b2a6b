//! The small pictures of nodes and of files. Only those on the screen are drawn, a few in each frame.

use std::collections::HashMap;
use std::time::Duration;

use eframe::egui_wgpu::RenderState;
use egui::{TextureId, Vec2};
use matgraph::{Material, Progress, Template};
use web_time::Instant;

use super::{Code, Picture, Set, Stage};
use crate::file::Overlay;

const SIZE: Vec2 = Vec2::splat(80.0);
const TIME_IN_A_FRAME: Duration = Duration::from_millis(2);
const MOST_IN_A_FRAME: usize = 4;
const MOST_KEPT: usize = 400;

/// Each is known by a number of the caller's.
pub struct Thumbnails {
    stage: Stage,
    code: Code,
    kept: HashMap<u64, Thumbnail>,
    /// Those that this frame shows, and that are out of date.
    stale: Vec<u64>,
    frame: u64,
    is_busy: bool,
}

#[derive(Default)]
struct Thumbnail {
    /// Holding it keeps any pipeline of its own, for its next values.
    template: Option<(Template, Set)>,
    picture: Option<Picture>,
    /// What the picture should show, and what it does.
    wanted: u64,
    loaded: Option<u64>,
    is_final: bool,
    /// Until it is final, it is drawn again whenever the workers have done more than this.
    jobs_done: usize,
    /// The last frames that showed it, and that drew it.
    seen: u64,
    drawn: u64,
}

impl Thumbnails {
    pub fn new(
        screen: &RenderState,
        overlay: &Overlay,
        code: Code,
    ) -> Result<Thumbnails, matgraph_render::Error> {
        let stage = Stage::new(screen, overlay, code)?;
        Ok(Thumbnails {
            stage,
            code,
            kept: HashMap::new(),
            stale: Vec::new(),
            frame: 0,
            is_busy: false,
        })
    }

    pub fn progress(&self) -> Progress {
        self.stage.progress()
    }

    pub fn follow_images(&mut self) {
        self.stage.follow_images();
    }

    /// The picture as it is now. `stamp` changes whenever it should.
    pub fn get(&mut self, subject: u64, stamp: u64) -> Option<TextureId> {
        let stamp = stamp ^ self.stage.image_changes << 32;
        let thumbnail = self.kept.entry(subject).or_default();
        (thumbnail.wanted, thumbnail.seen) = (stamp, self.frame);
        if thumbnail.loaded != Some(stamp) || !thumbnail.is_final {
            self.stale.push(subject);
        }
        thumbnail.picture.as_ref().map(|picture| picture.id)
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Ends a frame.
    pub fn draw(&mut self, describe: impl Fn(u64) -> Option<(Material, Set)>) {
        self.stage.run_jobs();
        let start = Instant::now();
        let mut stale = std::mem::take(&mut self.stale);
        let stage = &mut self.stage;
        self.is_busy = !stale.is_empty();
        stale.sort_by_key(|subject| self.kept[subject].drawn);
        let progress = stage.progress();
        stale.retain(|subject| {
            let thumbnail = &self.kept[subject];
            progress.pending == 0
                || progress.done != thumbnail.jobs_done
                || thumbnail.loaded != Some(thumbnail.wanted)
        });
        let due = stale
            .into_iter()
            .take(MOST_IN_A_FRAME)
            .take_while(|_| start.elapsed() < TIME_IN_A_FRAME);
        for subject in due {
            let Some(thumbnail) = self.kept.get_mut(&subject) else { continue };
            (thumbnail.drawn, thumbnail.jobs_done) = (self.frame, progress.done);
            if thumbnail.loaded.replace(thumbnail.wanted) != Some(thumbnail.wanted) {
                let mut template = thumbnail.template.map(|entry| entry.0);
                let loaded = describe(subject).and_then(|(material, set)| {
                    Some((stage.load(&mut template, &material).ok()?, set))
                });
                thumbnail.template = loaded.or_else(|| {
                    if let Some(template) = template {
                        let _ = stage.renderer.library.remove(template);
                    }
                    None
                });
            }
            let drawn = thumbnail.template.and_then(|(template, set)| {
                let size = if self.code == Code::Compiled {
                    SIZE
                } else {
                    stage.interpreted_size(template, SIZE)
                };
                let picture = stage.fit(&mut thumbnail.picture, size).ok()?;
                stage.draw(&mut stage.sets.scene(set, template.into()), picture).ok()
            });
            thumbnail.is_final = drawn.unwrap_or(true);
            thumbnail.picture.take_if(|_| drawn.is_none());
        }
        if self.kept.len() > MOST_KEPT {
            for (_, thumbnail) in self.kept.extract_if(|_, thumbnail| thumbnail.seen != self.frame)
            {
                if let Some(entry) = thumbnail.template {
                    let _ = stage.renderer.library.remove(entry.0);
                }
            }
        }
        self.frame += 1;
    }
}
