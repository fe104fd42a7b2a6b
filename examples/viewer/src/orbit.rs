//! Turns the mouse into a camera that circles its target.

use matgraph_render::Camera;
use matgraph_render::glam::{Vec2, Vec3};
use winit::event::{MouseScrollDelta, WindowEvent};

const RADIANS_PER_PIXEL: f32 = 0.008;
const PIXELS_PER_LINE: f32 = 40.0;
/// Short of the poles, where "up" has no meaning.
const STEEPEST: f32 = 1.55;

/// What the mouse has done since the last frame.
#[derive(Default)]
pub struct Orbit {
    cursor: Vec2,
    is_dragging: bool,
    dragged: Vec2,
    scrolled_lines: f32,
}

impl Orbit {
    pub fn handle(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::MouseInput { state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let last = std::mem::replace(
                    &mut self.cursor,
                    Vec2::new(position.x as f32, position.y as f32),
                );
                self.dragged += if self.is_dragging { self.cursor - last } else { Vec2::ZERO };
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                self.scrolled_lines += lines
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.scrolled_lines += pixels.y as f32 / PIXELS_PER_LINE
            }
            _ => {}
        }
    }

    pub fn apply(&mut self, camera: &mut Camera) {
        let turn = std::mem::take(&mut self.dragged) * RADIANS_PER_PIXEL;
        let zoom = 0.9f32.powf(std::mem::take(&mut self.scrolled_lines));
        let (back, distance) = (camera.position - camera.target).normalize_and_length();
        let (east, north) = (back.x.atan2(back.z) - turn.x).sin_cos();
        let (up, out) = (back.y.asin() + turn.y).clamp(-STEEPEST, STEEPEST).sin_cos();
        camera.position = camera.target + Vec3::new(east * out, up, north * out) * distance * zoom;
        camera.half_height *= zoom;
    }
}
