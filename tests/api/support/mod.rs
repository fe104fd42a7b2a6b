//! Short ways to load materials, and to compare their pixels with formulas.

pub mod blend;
pub mod flow;
mod integers;
pub mod probe;
pub mod random;
pub mod screen;
pub mod signatures;
pub mod sources;
pub mod spheres;
pub mod stage;

use std::io::Cursor;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use matgraph::compiler::{Evaluator, Point, Program, Shader, SurfaceValues, compile};
use matgraph::files::{Limits, MemoryResolver, Resolver};
use matgraph::{Code, Diagnostics, Document, Loader, Material, Options, wgpu};
use matgraph_render::{Frame, Gpu, Renderer, Rig, bake_on_cpu};

/// The side of a bake.
pub const SIZE: u32 = 8;

pub static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::new().unwrap_or_else(|error| panic!("{error}; run `cargo xtask test`")));

/// The interpreter takes seconds to build, so all bakes share one, and lend it their files.
static INTERPRETER: LazyLock<Mutex<(Renderer, Arc<Lent>)>> = LazyLock::new(|| {
    let lent = Arc::<Lent>::default();
    let mut renderer = files().baking_renderer(|options| {
        (options.shader_budget, options.resolver) = (Some(0), lent.clone())
    });
    let keeper = renderer.library.add(&toml("[outputs]\nout = 'uv'")).unwrap();
    renderer.draw_rig(keeper, Rig::Square, 1).unwrap();
    (renderer, lent).into()
});

#[derive(Default)]
struct Lent(Mutex<MemoryResolver>);

impl Resolver for Lent {
    fn read(&self, path: &std::path::Path) -> std::io::Result<Vec<u8>> {
        self.0.lock().unwrap().read(path)
    }

    fn list(&self, folder: &std::path::Path) -> std::io::Result<Vec<std::path::PathBuf>> {
        self.0.lock().unwrap().list(folder)
    }
}

/// Files in memory.
#[derive(Clone, Default)]
pub struct Files(MemoryResolver);

impl Files {
    pub fn with(self, path: &str, bytes: impl Into<Vec<u8>>) -> Files {
        Files(self.0.with(path, bytes))
    }

    pub fn limited(self, change: impl FnOnce(&mut Limits)) -> Files {
        let mut limits = Limits::default();
        change(&mut limits);
        Files(self.0.with_limits(limits))
    }

    pub fn loader(&self) -> Loader {
        Loader::new(Arc::new(self.0.clone()))
    }

    /// The shipped defaults. With `MATGRAPH_TEST_GPU_CODE` set, a software driver runs a GPU's code.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.resolver = Arc::new(self.0.clone());
        options.has_driver_workarounds = std::env::var_os("MATGRAPH_TEST_GPU_CODE").is_none();
        options
    }

    pub fn renderer(&self) -> Renderer {
        self.renderer_with(|_| {})
    }

    /// A renderer that reads images at their largest level, as the CPU evaluator does.
    pub fn baking_renderer(&self, change: impl FnOnce(&mut Options)) -> Renderer {
        self.renderer_with(|options| {
            options.max_mip_level = 0;
            change(options);
        })
    }

    pub fn toml_document(&self, body: &str) -> Document {
        self.loader().load_bytes("test.mat.toml", format!("format = 1\n{body}"))
    }

    pub fn toml(&self, body: &str) -> Material {
        self.toml_document(body).into_material().unwrap()
    }

    pub fn mtlx_document(&self, version: &str, body: &str) -> Document {
        let text = format!("<materialx version=\"{version}\">\n{body}\n</materialx>");
        self.loader().load_bytes("test.mtlx", text)
    }

    pub fn mtlx(&self, body: &str) -> Material {
        self.mtlx_document("1.39", body).into_material().unwrap()
    }

    pub fn evaluator(&self, material: &Material) -> Evaluator {
        Evaluator::new(material, &self.0).unwrap()
    }

    /// The fields of the surface at a point that has these coordinates in every set.
    pub fn surface(&self, material: &Material, uv: [f32; 2]) -> SurfaceValues {
        let mut point = Point::default();
        (point.uv, point.position) = ([uv; 4], [uv[0], uv[1], 0.3]);
        let [surface, ..] = self.evaluator(material).shade_quad(&[(); 4].map(|()| point.clone()));
        surface
    }

    /// A material's emission and opacity over the unit square: compiled, on the CPU, and interpreted.
    pub fn bake(&self, material: &Material) -> [Frame; 3] {
        let mut renderer = self.baking_renderer(|_| {});
        let template = renderer.library.add(material).unwrap();
        let drawn = renderer.draw_rig(template, Rig::Square, SIZE).unwrap();
        [drawn, bake_on_cpu(&self.evaluator(material), SIZE), self.interpret(material)]
    }

    fn interpret(&self, material: &Material) -> Frame {
        let (renderer, lent) = &mut *INTERPRETER.lock().unwrap_or_else(PoisonError::into_inner);
        *lent.0.lock().unwrap() = self.0.clone();
        let template = renderer.library.add(material).unwrap();
        let is_interpreted =
            renderer.library.assignment(template).unwrap().shader().is_interpreter();
        let drawn = renderer.draw_rig(template, Rig::Square, SIZE);
        renderer.library.remove(template).unwrap();
        renderer.library.collect();
        assert!(is_interpreted, "the interpreter cannot run `{}`", material.name());
        drawn.unwrap()
    }

    /// Checks the first `N` channels of every bake against a formula of `u` and `v`.
    #[track_caller]
    pub fn assert_bakes<const N: usize>(
        &self,
        material: &Material,
        expected: impl Fn(f32, f32) -> [f32; N],
    ) {
        for (frame, evaluator) in self.bake(material).iter().zip(["GPU", "CPU", "interpreter"]) {
            for (x, y) in (0..SIZE).flat_map(|y| (0..SIZE).map(move |x| (x, y))) {
                let u = (x as f32 + 0.5) / SIZE as f32;
                let v = 1.0 - (y as f32 + 0.5) / SIZE as f32;
                let (found, expected) = (frame.pixel(x, y), expected(u, v));
                assert!(
                    is_close(&found[..N], &expected, 3e-3),
                    "on the {evaluator} at ({u}, {v}): {found:?}, expected {expected:?}"
                );
            }
        }
    }
}

/// How many seeds a property test tries: `usual`, times `MATGRAPH_TEST_SEED_FACTOR` if that is set.
pub fn seeds(usual: u64) -> u64 {
    usual * std::env::var("MATGRAPH_TEST_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}

pub fn files() -> Files {
    Files::default()
}

pub fn toml(body: &str) -> Material {
    files().toml(body)
}

pub fn shader(material: &Material) -> Shader {
    program(material).into()
}

pub fn program(material: &Material) -> Arc<Program> {
    compile(material).unwrap().program().clone()
}

/// A NaN is close to nothing.
pub fn is_close(found: &[f32], expected: &[f32], tolerance: f32) -> bool {
    let near = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    found.len() == expected.len() && found.iter().zip(expected).all(near)
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert!(is_close(found, expected, tolerance), "{found:?}, expected {expected:?}");
}

/// The code and the line of each.
pub fn summary(diagnostics: &Diagnostics) -> Vec<(Code, usize)> {
    diagnostics.iter().map(|d| (d.code(), d.place().map_or(0, |place| place.line()))).collect()
}

/// A PNG file of these texels, row by row from the top.
pub fn png(width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    let bytes = texels.as_flattened().to_vec();
    let image = image::RgbaImage::from_raw(width, texels.len() as u32 / width, bytes).unwrap();
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn pixel_png(texel: [u8; 4]) -> Vec<u8> {
    png(1, &[texel])
}

/// Runs some work on a thread that has 1 MiB of stack.
pub fn on_small_stack<T: Send + 'static>(work: fn() -> T) -> T {
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

pub fn adapter() -> wgpu::Adapter {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    pollster::block_on(instance.request_adapter(&Default::default())).unwrap()
}

/// A device without features, whose storage bindings hold only so many bytes.
pub fn gpu_with_bindings_of(bytes: u64) -> Gpu {
    let adapter = adapter();
    let required_limits =
        wgpu::Limits { max_storage_buffer_binding_size: bytes, ..Default::default() };
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu { device, queue, name: adapter.get_info().name }
}

pub fn packed(material: Material) -> Vec<u8> {
    matgraph::packing::Packer::default().pack(&[("a".into(), material)], None).unwrap().0
}
