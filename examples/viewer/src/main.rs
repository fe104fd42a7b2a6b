//! A window with an orbit camera, for a material or a glTF model.

mod exhibit;
mod orbit;
mod screen;

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

use self::exhibit::Exhibit;
use self::orbit::Orbit;
use self::screen::Screen;

/// Shows a material on a sphere, or a glTF model, and follows each save of its files.
///
/// Drag to orbit, and scroll to zoom. D switches between forward and deferred shading, Space goes to
/// the next animation, and Escape closes the window.
#[derive(Parser)]
struct Arguments {
    /// A material file of any format, or a glTF model
    file: PathBuf,
    /// A latitude-longitude .hdr or .exr file, in place of the studio
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// Close after so many frames
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
}

struct Viewer {
    arguments: Arguments,
    shown: Option<(Screen, Exhibit)>,
    orbit: Orbit,
    start: Instant,
    frame: u32,
    outcome: anyhow::Result<()>,
}

fn main() -> anyhow::Result<()> {
    let mut viewer = Viewer {
        arguments: Arguments::parse(),
        shown: None,
        orbit: Orbit::default(),
        start: Instant::now(),
        frame: 0,
        outcome: Ok(()),
    };
    EventLoop::new()?.run_app(&mut viewer)?;
    viewer.outcome
}

impl Viewer {
    fn open(&mut self, events: &ActiveEventLoop) -> anyhow::Result<()> {
        let screen = Screen::open(events, &self.arguments.file.to_string_lossy())?;
        let exhibit = Exhibit::load(
            &screen.gpu,
            &self.arguments.file,
            self.arguments.environment.as_deref(),
        )?;
        self.shown = Some((screen, exhibit));
        Ok(())
    }

    /// Whether the window stays open.
    fn handle(&mut self, event: &WindowEvent) -> anyhow::Result<bool> {
        let Some((screen, exhibit)) = &mut self.shown else { return Ok(true) };
        match event {
            WindowEvent::CloseRequested => return Ok(false),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, .. },
                ..
            } => match logical_key.as_ref() {
                Key::Named(NamedKey::Escape) => return Ok(false),
                Key::Named(NamedKey::Space) => exhibit.next_animation(),
                Key::Character("d" | "D") => exhibit.switch_path(),
                _ => {}
            },
            WindowEvent::RedrawRequested => {
                self.orbit.apply(&mut exhibit.scene.camera);
                exhibit.advance(self.start.elapsed().as_secs_f64(), self.frame);
                screen.show(|target| exhibit.renderer.present(&exhibit.scene, target))?;
                self.frame += 1;
            }
            other => self.orbit.handle(other),
        }
        Ok(self.arguments.frames.is_none_or(|last| self.frame < last))
    }

    fn go_on(&mut self, events: &ActiveEventLoop, is_open: anyhow::Result<bool>) {
        if !matches!(is_open, Ok(true)) {
            (self.outcome, self.shown) = (is_open.map(drop), None);
            events.exit();
        }
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let opened = self.open(events).map(|()| true);
        self.go_on(events, opened);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let is_open = self.handle(&event);
        self.go_on(events, is_open);
    }
}
