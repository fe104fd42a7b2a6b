//! The CPU time of the editor's frames, with a graph of 500 nodes. `docs/performance.md` has the
//! figures.
//!
//! Under `cargo test` it runs once, at a tiny size.

use std::fmt::Write;

use cpu_time::ThreadTime;
use eframe::egui_wgpu::{RenderState, ScreenDescriptor};
use egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, pos2, vec2};
use matgraph::wgpu;
use matgraph_editor::Editor;

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZE: [u32; 2] = [1920, 1080];
const CHAIN: usize = 20;
const FRAMES_AFTER: usize = 6;

struct Window {
    context: Context,
    screen: RenderState,
    editor: Editor,
    frames: u32,
}

/// Chains of arithmetic on the texture coordinates, each added to the one before. All read `gain`.
fn graph(nodes: usize) -> String {
    let mut text = String::from(
        "format = 1\n[parameters]\ngain = { default = 0.5, range = [0, 1] }\n[nodes]\n",
    );
    for node in 0..nodes {
        let last = node.saturating_sub(1);
        let amount = 0.1 + node as f32 / 1000.0;
        let ports = match node % CHAIN {
            0 => "op = 'multiply', in1 = 'uv', in2 = 'gain'".into(),
            step if step + 1 == CHAIN && node > CHAIN => {
                format!("op = 'mix', fg = 'n{last}', bg = 'n{}', mix = 0.5", node - CHAIN)
            }
            step if step % 3 == 0 => format!("op = 'sin', in = 'n{last}'"),
            step => {
                format!("op = '{}', in1 = 'n{last}', in2 = {amount}", ["add", "multiply"][step % 2])
            }
        };
        writeln!(text, "n{node} = {{ {ports} }}").expect("a string takes any text");
    }
    text + &format!("[surface]\nbase_color = 'vec3(n{}, 0.5)'\n", nodes - 1)
}

impl Window {
    /// The thread's milliseconds for input, layout, edits, the pictures' commands, tessellation and buffer
    /// uploads. The wait for the GPU is left out.
    fn frame(&mut self, events: Vec<Event>) -> (f64, Option<egui::accesskit::TreeUpdate>) {
        self.frames += 1;
        let screen_rect =
            Some(Rect::from_min_size(Pos2::ZERO, SIZE.map(|side| side as f32).into()));
        let input = RawInput {
            events,
            screen_rect,
            time: Some(f64::from(self.frames) / 60.0),
            ..Default::default()
        };
        let RenderState { device, queue, renderer, .. } = &self.screen;

        let start = ThreadTime::now();
        let mut output = self.context.run_ui(input, |ui| self.editor.show(ui));
        let meshes = self.context.tessellate(std::mem::take(&mut output.shapes), 1.0);
        let mut encoder = device.create_command_encoder(&Default::default());
        let descriptor = ScreenDescriptor { size_in_pixels: SIZE, pixels_per_point: 1.0 };
        renderer.write().update_buffers(device, queue, &mut encoder, &meshes, &descriptor);
        queue.submit([encoder.finish()]);
        let elapsed = start.elapsed();

        output.textures_delta.clear();
        device.poll(wgpu::PollType::wait_indefinitely()).expect("the device works");
        (elapsed.as_secs_f64() * 1e3, output.platform_output.accesskit_update.take())
    }

    fn settle(&mut self) {
        self.frame(Vec::new());
        while self.editor.is_busy() {
            std::thread::sleep(std::time::Duration::from_millis(5));
            self.frame(Vec::new());
        }
    }

    fn find(&mut self, label: &str) -> Pos2 {
        self.context.enable_accesskit();
        let nodes = self.frame(Vec::new()).1.expect("it was asked for").nodes;
        self.context.disable_accesskit();
        let found = nodes
            .iter()
            .find(|node| node.1.label() == Some(label))
            .and_then(|node| node.1.bounds());
        found
            .map(|bounds| pos2((bounds.x0 + bounds.x1) as f32 / 2.0, bounds.y0 as f32 + 5.0))
            .expect(label)
    }

    fn press(&mut self, key: Key, modifiers: Modifiers) {
        for pressed in [true, false] {
            self.frame(vec![Event::Key {
                key,
                physical_key: None,
                pressed,
                repeat: false,
                modifiers,
            }]);
        }
        self.settle();
    }

    /// Holds a button, and moves the pointer to and fro by `reach`.
    fn measure(
        &mut self,
        name: &str,
        frames: usize,
        (label, button, reach): (&str, PointerButton, f32),
    ) {
        let start = self.find(label) + vec2(0.0, 2.0);
        let click = |pressed| Event::PointerButton {
            pos: start + vec2(if pressed { 0.0 } else { 10.0 }, 0.0),
            button,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.frame(vec![Event::PointerMoved(start)]);
        self.frame(vec![click(true)]);
        let mut times: Vec<f64> = (1..=frames)
            .map(|frame| {
                // It ends a little beside its start.
                let way = 10.0 + reach * ((frames - frame) as f32 / 6.0).sin();
                self.frame(vec![Event::PointerMoved(start + vec2(way, 0.0))]).0
            })
            .collect();
        // The edit is written and read over a few frames.
        let mut last = self.frame(vec![click(false)]).0;
        for _ in 0..FRAMES_AFTER {
            last = last.max(self.frame(Vec::new()).0);
        }
        times.sort_by(f64::total_cmp);
        let [median, most] = [50, 95].map(|percent| times[frames * percent / 100]);
        println!(
            "{name:<36} median {median:5.1} ms, 95% {most:5.1} ms, worst after letting go {last:5.1} ms"
        );
        self.settle();
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (nodes, frames) =
        if std::env::args().any(|word| word == "--bench") { (500, 100) } else { (CHAIN, 4) };
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.mat.toml");
    std::fs::write(&path, graph(nodes))?;
    let screen = egui_kittest::wgpu::create_render_state(
        egui_kittest::wgpu::default_wgpu_setup(),
        Default::default(),
    );
    println!("{nodes} nodes, {} frames, on {}", frames, screen.adapter.get_info().name);
    let mut window = Window {
        context: Context::default(),
        editor: Editor::new(&screen, &path, Default::default())?,
        screen,
        frames: 0,
    };
    window.settle();
    assert!(window.editor.problems().is_empty(), "{:?}", window.editor.problems());

    let last = format!("Node n{}", nodes - 1);
    let value = format!("n{} in2", nodes - 3);
    let panning = ("Canvas", PointerButton::Middle, 200.0);
    let editing = |label| (label, PointerButton::Primary, 60.0);
    let measure = |window: &mut Window, name: &str, gesture: (&str, PointerButton, f32)| {
        let before = window.editor.text().map(str::to_owned);
        window.measure(name, frames, gesture);
        assert_eq!(
            window.editor.text() == before.as_deref(),
            gesture.0 == "Canvas",
            "only panning edits nothing"
        );
    };
    measure(&mut window, "Moving a node", editing(last.as_str()));
    measure(&mut window, "Panning", panning);
    measure(&mut window, "Dragging a slider", editing("gain"));
    measure(&mut window, "Dragging a value on a node", editing(value.as_str()));
    window.press(Key::A, Modifiers::COMMAND);
    window.press(Key::F, Modifiers::NONE);
    measure(&mut window, "Panning, with all in view", panning);
    measure(&mut window, "Dragging a slider, with all in view", editing("gain"));
    measure(&mut window, "Moving all nodes", editing(last.as_str()));
    let undo = Event::Key {
        key: Key::Z,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::COMMAND,
    };
    println!("An undo, which is read in one frame: {:.1} ms", window.frame(vec![undo]).0);
    Ok(())
}
