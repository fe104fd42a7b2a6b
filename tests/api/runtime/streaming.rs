//! Frames that do not wait for pipelines.

use std::sync::{Arc, Mutex};

use matgraph::{Code, Instance, Preset};
use matgraph_render::{Frame, Renderer};

use crate::support::stage::{add, assert_picture, draw, layers};
use crate::support::{Files, files};

type Job = Box<dyn FnOnce() + Send>;

/// A warm renderer, whose workers run only when they are told to.
struct Held {
    renderer: Renderer,
    jobs: Arc<Mutex<Vec<Job>>>,
}

impl Held {
    fn new(files: &Files) -> Held {
        let jobs = Arc::new(Mutex::new(Vec::new()));
        let queue = jobs.clone();
        let mut renderer = files.renderer_with(|options| {
            options.executor = Arc::new(move |job| queue.lock().unwrap().push(job));
        });
        renderer.warm([Preset::Opaque]).unwrap();
        let first = add(&mut renderer, &files.unlit("1", ""));
        draw(&mut renderer, &layers(&[(first, 0.0)]), 1);
        renderer.library.wait();
        Held { renderer, jobs }
    }

    fn frame(&mut self, material: Instance) -> Frame {
        self.renderer.draw_without_waiting(&layers(&[(material, 0.0)]), [8; 2]).unwrap()
    }

    fn release(&self) {
        for job in std::mem::take(&mut *self.jobs.lock().unwrap()) {
            job();
        }
    }

    /// The pipelines that are ready, and those that are not.
    fn pipelines(&self) -> [usize; 2] {
        [self.renderer.library.stats().pipelines, self.renderer.library.progress().pending]
    }
}

const WAVES: &str = "vec3(sin(position.x * 3) + 1, exp(position.y), length(position.xy))";

fn waves(x: f32, y: f32) -> [f32; 3] {
    [(x * 3.0).sin() + 1.0, y.exp(), x.hypot(y)]
}

#[test]
fn a_new_graph_is_right_in_its_first_frame_and_after_its_pipeline_comes() {
    let mut held = Held::new(&files());
    let new = add(&mut held.renderer, &files().unlit(WAVES, ""));
    assert_picture(&held.frame(new), 3e-3, waves);
    assert_eq!(held.pipelines(), [2, 1]);
    held.release();
    assert_picture(&held.frame(new), 3e-3, waves);
    assert_eq!(held.pipelines(), [3, 0]);
    assert!(held.renderer.library.take_warnings().is_empty());
}

#[test]
fn hand_written_code_is_drawn_with_its_constants_meanwhile() {
    let files = files().with("dim.wgsl", "fn dim(uv: vec2f) -> f32 { return 0.25 + 0.0 * uv.x; }");
    let mut held = Held::new(&files);
    let material = files.toml(
        "[custom]\ndim = 'dim.wgsl'\n[surface]\nmodel = 'surface_unlit'\nemission_color = [0.5, 1, 0]\n\
         opacity = 'dim(uv = uv)'",
    );
    let new = add(&mut held.renderer, &material);
    assert_picture(&held.frame(new), 3e-3, |_, _| [0.5, 1.0, 0.0]);
    let warnings = held.renderer.library.take_warnings();
    assert_eq!(warnings.iter().map(|fault| fault.code()).collect::<Vec<_>>(), [Code::Approximated]);
    assert!(warnings[0].message().contains("hand-written"));
}

#[test]
fn a_state_that_is_not_warm_is_left_out_until_it_is_built() {
    let mut held = Held::new(&files());
    let new = add(&mut held.renderer, &files().unlit(WAVES, "[state]\ndouble_sided = true"));
    assert!(held.frame(new).pixel(4, 4)[0] < 0.05);
    held.release();
    assert_picture(&held.frame(new), 3e-3, waves);
}

#[test]
fn a_replayed_list_builds_pipelines_before_they_are_asked_for() {
    let material = files().unlit(WAVES, "[state]\ndouble_sided = true");
    let mut earlier = files().renderer();
    let drawn = add(&mut earlier, &material);
    draw(&mut earlier, &layers(&[(drawn, 0.0)]), 1);
    let list = earlier.library.used_pipelines();

    let mut held = Held::new(&files());
    held.renderer
        .library
        .replay_pipelines(&format!("\u{feff}{}", list.replace('\n', "\r\n")))
        .unwrap();
    let new = add(&mut held.renderer, &material);
    held.renderer.library.wait();
    assert_picture(&held.frame(new), 3e-3, waves);
    assert_eq!(held.pipelines(), [3, 0]);
    assert!(held.renderer.library.replay_pipelines("something else").is_err());
}
