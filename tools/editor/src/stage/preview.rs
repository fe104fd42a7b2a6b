//! The large picture of the material that is being edited.
//!
//! The interpreter draws a new graph at once, until a worker has compiled it.

use eframe::egui_wgpu::RenderState;
use egui::{Align2, Context, FontId, Sense, Ui, Vec2, vec2};
use matgraph::compiler::ProgramKey;
use matgraph::{Diagnostic, Diagnostics, Material, Progress, Template};
use matgraph_render::Error;

use super::props::Props;
use super::sets::uses;
use super::viewpoint::Viewpoint;
use super::{Code, Picture, Prop, Stage};
use crate::file::Overlay;
use crate::theme;
use crate::widgets::{Icon, named, paint_picture};

/// The share of its width that a software adapter draws while the picture moves.
const ROUGH: f32 = 0.5;

pub struct Preview {
    pub viewpoint: Viewpoint,
    /// What compiling and drawing the material said.
    pub faults: Diagnostics,
    /// The parameters that the picture depends on, unless the material does not compile.
    pub read: Option<Vec<String>>,
    stage: Stage,
    props: Props,
    template: Option<Template>,
    picture: Option<Picture>,
    clock: Clock,
    /// In pixels.
    room: Vec2,
    /// Counts the materials that it was given.
    materials: u64,
    drawn: Option<Shot>,
    /// The workers' progress at the last drawing, unless that was final.
    awaited: Option<Progress>,
    /// The last program that had a final picture, and so its own pipeline.
    compiled: Option<ProgramKey>,
    warmed: Option<matgraph::RenderState>,
}

#[derive(Default)]
struct Clock {
    seconds: f64,
    matters: bool,
    is_paused: bool,
}

/// All that a picture depends on, besides the time.
#[derive(Clone, Copy, PartialEq)]
struct Shot {
    changes: [u64; 3],
    size: Vec2,
}

impl Preview {
    pub fn new(screen: &RenderState, overlay: &Overlay) -> Result<Preview, Error> {
        let mut stage = Stage::new(screen, overlay, Code::Compiled)?;
        Ok(Preview {
            viewpoint: Viewpoint::default(),
            faults: Diagnostics::default(),
            read: None,
            props: Props::new(&mut stage.renderer.library)?,
            stage,
            template: None,
            picture: None,
            clock: Clock::default(),
            room: Vec2::ZERO,
            materials: 0,
            drawn: None,
            awaited: None,
            compiled: None,
            warmed: None,
        })
    }

    pub fn progress(&self) -> Progress {
        self.stage.progress()
    }

    pub fn gpu(&self) -> &matgraph_render::Gpu {
        &self.stage.gpu
    }

    pub fn is_busy(&self) -> bool {
        self.template.is_some() && (self.drawn.is_none() || self.awaited.is_some())
            || self.progress().pending > 0
    }

    pub fn follow_images(&mut self) {
        self.stage.follow_images();
    }

    /// Forgets the last material, which is another file's.
    pub fn clear(&mut self) {
        let library = &mut self.stage.renderer.library;
        if let Some(template) = self.template.take() {
            let _ = library.remove(template);
        }
        (self.faults, self.read) = Default::default();
    }

    pub fn set(&mut self, material: &Material) {
        let (graph, stage) = (material.graph(), &mut self.stage);
        if self.template.is_none() {
            self.viewpoint.suit(material);
        }
        self.clock.matters = material.animations().next().is_some()
            || uses(graph, &["time", "frame", "art.panner"])
            || graph.shader().is_some_and(|script| script.source().text().contains(".time"));
        let loaded = stage.load(&mut self.template, material);
        (self.faults, self.read) = match loaded
            .and_then(|template| stage.renderer.library.compiled(template))
        {
            Ok(compiled) => {
                let read = compiled.parameters().filter(|descriptor| descriptor.is_read);
                (
                    compiled.warnings().clone(),
                    Some(read.map(|descriptor| descriptor.parameter.name.to_string()).collect()),
                )
            }
            Err(error) => (faults_of(error.into()), None),
        };
        self.materials += 1;
    }

    /// `caption` is written over the picture.
    pub fn show(&mut self, ui: &mut Ui, height: f32, caption: Option<&str>) -> Option<Prop> {
        let width = ui.available_width();
        let size = vec2(width, height);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        self.viewpoint.follow_pointer(ui, &named(response, "Preview"));
        self.room = size * ui.pixels_per_point();

        paint_picture(ui, rect, self.template.and(self.picture.as_ref()).map(|picture| picture.id));
        if let Some(caption) = caption.or(self.awaited.map(|_| "Compiling…")) {
            let corner = rect.left_bottom() + vec2(6.0, -4.0);
            let font = FontId::proportional(12.0);
            ui.painter().text(corner, Align2::LEFT_BOTTOM, caption, font, theme::ACCENT);
        }
        let controls = ui.horizontal(|ui| {
            let mut setup = self.viewpoint.setup().clone();
            let prop = setup.show_lists(ui, width - 56.0);
            let lighting =
                named(ui.small_button("☀"), "Lighting").on_hover_text("Lighting and background");
            crate::panel::value::popup(&lighting, |ui| setup.show_lighting(ui));
            self.viewpoint.set_up(setup);
            let pause = Icon::new("⏸", "Pause the time").lit_if(self.clock.is_paused);
            self.clock.is_paused ^= pause.shown_if(self.clock.matters).clicked(ui);
            prop
        });
        controls.inner
    }

    /// Draws the picture again if it would differ. Gives whether time passes in it.
    pub fn draw(&mut self, context: &Context) -> bool {
        self.stage.run_jobs();
        let Some(template) = self.template else { return false };
        self.warm(template, context);
        let (elapsed, is_held) = context.input(|input| (input.stable_dt, input.pointer.any_down()));
        let is_playing = self.clock.matters && !self.clock.is_paused;
        let changes = [self.materials, self.viewpoint.changes, self.stage.image_changes];
        let is_dragged = is_held
            && self.drawn.is_some_and(|drawn| drawn.changes != changes || drawn.size != self.room);
        let program = self
            .stage
            .renderer
            .library
            .compiled(template)
            .ok()
            .map(|compiled| compiled.program().key());
        let size = match () {
            _ if program != self.compiled => self.stage.interpreted_size(template, self.room),
            _ if self.stage.is_software && (is_dragged || is_playing) => self.room * ROUGH,
            _ => self.room,
        };
        let (shot, progress) = (Some(Shot { changes, size }), self.progress());
        let has_news =
            self.awaited.is_some_and(|awaited| awaited.pending == 0 || awaited != progress);
        if std::mem::replace(&mut self.drawn, shot) == shot && !has_news && !is_playing {
            return false;
        }
        if is_playing {
            self.clock.seconds += f64::from(elapsed);
            self.stage
                .renderer
                .library
                .set_time(self.clock.seconds, (self.clock.seconds * 60.0) as u32);
        }
        let drawn = self.try_to_draw(template, size);
        self.awaited = matches!(drawn, Ok(false)).then(|| self.progress());
        if self.awaited.is_none()
            && std::mem::replace(&mut self.compiled, program) != program
            && size != self.room
        {
            self.drawn = None;
        }
        let warnings = self.stage.renderer.library.take_warnings().into_iter();
        self.faults.extend(warnings.filter(|fault| {
            fault.code() == matgraph::Code::MissingImage && fault.place().is_none()
        }));
        self.faults.extend(drawn.err().into_iter().flat_map(faults_of));
        self.faults.tidy();
        is_playing
    }

    fn try_to_draw(&mut self, template: Template, size: Vec2) -> Result<bool, Error> {
        let Stage { renderer, sets, .. } = &mut self.stage;
        let scene = &mut self.viewpoint.scene(
            &mut renderer.library,
            (sets, &self.props),
            template.into(),
            size,
        )?;
        let picture = self.stage.fit(&mut self.picture, size)?;
        self.stage.draw(scene, picture)
    }

    /// The interpreter takes long to build, so it waits for a final picture, and for a user who may edit.
    fn warm(&mut self, template: Template, context: &Context) {
        let is_due =
            self.drawn.is_some() && self.awaited.is_none() && context.pointer_hover_pos().is_some();
        let state = self.stage.renderer.library.state(template).ok().filter(|_| is_due);
        if state.is_some() && std::mem::replace(&mut self.warmed, state) != state {
            self.faults
                .extend(self.stage.renderer.warm(state).err().into_iter().flat_map(faults_of));
        }
    }
}

fn faults_of(error: Error) -> Diagnostics {
    match error {
        Error::Library(matgraph::Error::Compile(faults) | matgraph::Error::Pipeline(faults)) => {
            faults
        }
        other => Diagnostic::error(matgraph::Code::Unsupported, other.to_string()).into(),
    }
}
