//! One scene with every material of `examples/gallery`.

use std::error::Error;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::path::Path;

use fastrand::Rng;
use matgraph::{Color, GraphBuilder, Instance, Loader, Options, Texture, wgpu};
use matgraph_render::glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use matgraph_render::{
    Camera, Environment, FileFormat, Fog, Frame, Gpu, Mesh, Object, PointLight, Renderer, Rig,
    Scene, ShadingPath, Sky, Sun,
};

use crate::shapes;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../gallery");
const SIZE: [u32; 2] = [1400, 700];
const CAMERA: Camera = Camera {
    position: Vec3::new(0.0, 3.7, 9.0),
    target: Vec3::new(0.0, 2.2, -3.0),
    half_height: 5.0,
};

/// The landscape's side in metres, and the z of its near edge.
const SIDE: f32 = 100.0;
const NEAR_EDGE: f32 = 12.0;

const PLAZA: Vec2 = Vec2::new(-3.0, 0.6);
const FIRE: Vec2 = Vec2::new(1.7, -1.0);
const MARK: Vec2 = Vec2::new(0.75, 2.0);
const BUST: Vec2 = Vec2::new(-0.95, 3.4);
const MUSHROOMS: Vec2 = Vec2::new(4.1, 1.6);

struct Set {
    renderer: Renderer,
    scene: Scene,
    heights: Frame,
    rng: Rng,
}

pub fn draw(gpu: &Gpu, folder: &Path) -> Outcome {
    let mut renderer = Renderer::new(gpu, Options::default())?;
    let heights = bake(&mut renderer, "landscape", "height", 512)?;
    let mut set = Set {
        renderer,
        scene: Scene::new(Vec::new(), Vec::new(), CAMERA),
        heights,
        rng: Rng::with_seed(7),
    };
    set.weather(gpu, folder)?;
    set.land()?;
    set.plants()?;
    set.plaza()?;
    set.campfire()?;
    set.mushrooms()?;
    set.bust()?;
    set.panel()?;

    let Set { mut renderer, scene, .. } = set;
    renderer.library.set_time(2.0, 0);
    let path = folder.join("gallery.png");
    // A software adapter would take minutes for the full size.
    let is_software = gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    let size = if is_software { SIZE.map(|side| side / 2) } else { SIZE };
    std::fs::write(&path, renderer.photograph(&scene, size)?.encode(FileFormat::Png)?)?;
    for warning in renderer.library.take_warnings().iter() {
        eprintln!("{warning}");
    }
    println!(
        "The gallery, {} objects in {} draw calls: {}",
        scene.objects.len(),
        renderer.draw_calls(),
        path.display()
    );
    Ok(())
}

fn bake(renderer: &mut Renderer, file: &str, output: &str, size: u32) -> Outcome<Frame> {
    let material = Loader::default()
        .load_element(format!("{GALLERY}/sources/{file}.mat.toml"), output)
        .into_material()?;
    let template = renderer.library.add(&material)?;
    Ok(renderer.draw_rig(template, Rig::Square, size)?)
}

fn placed(position: Vec3, turn: Quat, scale: impl Into<Vec3>) -> Mat4 {
    Mat4::from_scale_rotation_translation(scale.into(), turn, position)
}

impl Set {
    fn load(&mut self, name: &str) -> Outcome<Instance> {
        let material =
            Loader::default().load(format!("{GALLERY}/{name}.mat.toml")).into_material()?;
        Ok(self.renderer.library.add(&material)?.into())
    }

    fn varied(
        &mut self,
        parent: Instance,
        name: &str,
        value: impl Into<matgraph::Value>,
    ) -> Outcome<Instance> {
        let instance = self.renderer.library.instantiate(parent)?;
        self.renderer.library.set_by_name(instance, name, value)?;
        Ok(instance)
    }

    fn matte(&mut self, [red, green, blue]: [f32; 3]) -> Outcome<Instance> {
        let g = GraphBuilder::new("matte");
        g.surface().base_color(Color::srgb(red, green, blue)).roughness(0.8);
        Ok(self.renderer.library.add(&g.finish()?.into())?.into())
    }

    fn mesh(&mut self, mesh: Mesh) -> usize {
        self.scene.meshes.push(mesh.into());
        self.scene.meshes.len() - 1
    }

    fn put(&mut self, mesh: usize, material: Instance, transform: Mat4) {
        self.scene.objects.push(Object::new(mesh, transform, material));
    }

    /// The point of the ground that has this x and z.
    fn ground(&self, at: Vec2) -> Vec3 {
        let last = self.heights.size()[0] as f32 - 1.0;
        let texel = (Vec2::new(at.x / SIDE + 0.5, 1.0 + (at.y - NEAR_EDGE) / SIDE) * (last + 1.0)
            - 0.5)
            .clamp(Vec2::ZERO, Vec2::splat(last - 1.0));
        let height = |x: u32, y: u32| self.heights.pixel(texel.x as u32 + x, texel.y as u32 + y)[0];
        let row = |y| height(0, y) + (height(1, y) - height(0, y)) * texel.x.fract();
        Vec3::new(at.x, row(0) + (row(1) - row(0)) * texel.y.fract(), at.y)
    }

    fn any_turn(&mut self) -> Quat {
        Quat::from_rotation_y(self.rng.f32() * TAU)
    }

    fn weather(&mut self, gpu: &Gpu, folder: &Path) -> Outcome {
        let sky = folder.join("sky.exr");
        std::fs::write(
            &sky,
            bake(&mut self.renderer, "sky", "panorama", 1024)?.encode(FileFormat::Exr)?,
        )?;
        let gusts = bake(&mut self.renderer, "sprites", "gusts", 32)?;
        let bytes: Vec<u8> = gusts.pixels().iter().map(|pixel| (pixel[0] * 255.0) as u8).collect();
        self.renderer.library.set_texture(
            "gusts",
            Some(&gpu.image(wgpu::TextureFormat::R8Unorm, gusts.size(), 1, &bytes)),
        )?;

        let lighting = &mut self.scene.lighting;
        lighting.environment = Environment::Image(Sky::load(&sky)?.into());
        lighting.sun = Sun {
            direction: Vec3::new(-0.75, 0.55, 0.3),
            irradiance: Vec3::new(3.6, 2.95, 2.1),
            shadows: Some((Vec3::new(0.0, 1.0, -2.0), 14.0)),
        };
        lighting.fog = Fog::Exponential { color: Vec3::new(0.42, 0.55, 0.75), density: 0.0016 };
        self.scene.path = ShadingPath::Multisampled;
        Ok(())
    }

    fn land(&mut self) -> Outcome {
        let land = shapes::sheet([320; 2], |at| {
            self.ground(Vec2::new((at.x - 0.5) * SIDE, NEAR_EDGE - at.y * SIDE))
        });
        let lake = shapes::sheet([160; 2], |at| Vec3::new(at.x * 50.0 - 23.0, 0.0, -at.y * 42.0));
        for (name, mesh) in [("terrain", land), ("water", lake)] {
            let (material, mesh) = (self.load(name)?, self.mesh(mesh));
            self.put(mesh, material, Mat4::IDENTITY);
        }

        let decal = self.load("decal")?;
        let cube = self.mesh(Mesh::cube());
        let ball = self.mesh(Mesh::sphere(24));
        let stone = self.matte([0.5, 0.5, 0.52])?;
        self.put(
            cube,
            decal,
            placed(self.ground(MARK), Quat::from_rotation_x(-FRAC_PI_2), [1.25, 1.25, 0.8]),
        );
        let turn = self.any_turn();
        self.put(
            ball,
            stone,
            placed(self.ground(MARK + Vec2::new(0.75, -0.45)), turn, [0.45, 0.25, 0.36]),
        );
        Ok(())
    }

    fn plants(&mut self) -> Outcome {
        let leaves = self.load("foliage")?;
        let bark = self.matte([0.33, 0.25, 0.19])?;
        let autumn = self.varied(leaves, "tint", Color::srgb(0.95, 0.58, 0.15))?;
        self.renderer.library.set_by_name(autumn, "underside", Color::srgb(0.9, 0.36, 0.1))?;
        let [near, far] = [(520, 0.075), (90, 0.13)]
            .map(|(count, size)| shapes::crown(&mut self.rng, count, size))
            .map(|mesh| self.mesh(mesh));
        let trunk = self.mesh(shapes::turned(|t| {
            [0.028 * (1.0 - 0.7 * t) + 0.025 * (-14.0 * t).exp(), 0.7 * t - 0.02]
        }));
        let mut trees = vec![
            (Vec2::new(-8.6, -3.2), 5.6, near, leaves),
            (Vec2::new(8.3, -2.4), 5.2, near, autumn),
        ];
        for _ in 0..900 {
            let at = Vec2::new((self.rng.f32() - 0.5) * 84.0, -10.0 - 42.0 * self.rng.f32());
            if (0.5..3.8).contains(&self.ground(at).y) && (at.x * 0.21 + 1.0).sin() > -0.35 {
                trees.push((
                    at,
                    1.5 + 1.3 * self.rng.f32(),
                    far,
                    if self.rng.f32() < 0.22 { autumn } else { leaves },
                ));
            }
        }
        for (at, height, crown, material) in trees {
            let transform = placed(self.ground(at), self.any_turn(), [height; 3]);
            self.put(trunk, bark, transform);
            self.put(crown, material, transform);
        }

        let grass =
            self.varied(leaves, "leaves", Texture::new(format!("{GALLERY}/images/grass.png")))?;
        let tuft = self.mesh(shapes::tuft());
        self.renderer.library.set_by_name(grass, "bend", 0.5)?;
        for _ in 0..2600 {
            let at = Vec2::new((self.rng.f32() - 0.5) * 24.0, 4.8 - 8.0 * self.rng.f32());
            let room = [(PLAZA, 2.3), (FIRE, 1.3), (MARK, 1.7), (MUSHROOMS, 0.4)]
                .map(|(centre, radius)| at.distance(centre) - radius);
            let room = room.into_iter().fold(1.0, f32::min);
            if self.rng.f32() < room && self.ground(at).y > 0.5 {
                let transform =
                    placed(self.ground(at), self.any_turn(), [0.25 + 0.3 * self.rng.f32(); 3]);
                self.put(tuft, grass, transform);
            }
        }
        Ok(())
    }

    fn plaza(&mut self) -> Outcome {
        let centre = self.ground(PLAZA) + 0.16 * Vec3::Y;
        let upright = Quat::IDENTITY;
        let cobbles = self.load("parallax")?;
        let dissolving = self.load("dissolving")?;
        let stone = self.matte([0.62, 0.59, 0.55])?;
        let pedestal = shapes::turned(|t| {
            [
                (0.42 - 0.2 * (t * PI).sin().max(0.0).sqrt()) * ((1.0 - t) * 20.0).min(1.0),
                0.6 * t.min(0.95) - 0.12,
            ]
        });
        let [disc, kerb, pedestal, knot] =
            [shapes::disc(), shapes::ring(0.05), pedestal, shapes::knot()]
                .map(|mesh| self.mesh(mesh));
        self.put(disc, cobbles, placed(centre, upright, [2.1; 3]));
        self.put(kerb, stone, placed(centre - 0.06 * Vec3::Y, upright, [2.15; 3]));
        self.put(pedestal, stone, placed(centre - 0.5 * Vec3::Z, upright, [1.0; 3]));
        self.put(
            knot,
            dissolving,
            placed(centre + Vec3::new(0.0, 1.42, -0.5), Quat::from_rotation_y(0.35), [1.05; 3]),
        );
        Ok(())
    }

    fn campfire(&mut self) -> Outcome {
        let hearth = self.ground(FIRE);
        let puff = self.load("particle")?;
        let stone = self.matte([0.36, 0.35, 0.36])?;
        let [ball, card] = [Mesh::sphere(12), Mesh::square()].map(|mesh| self.mesh(mesh));
        for index in 0..10 {
            let outward = Quat::from_rotation_y(index as f32 * TAU / 10.0);
            let size = 0.14 + 0.06 * self.rng.f32();
            self.put(
                ball,
                stone,
                placed(hearth + outward * Vec3::X * 0.58, outward, [size * 0.85, size, size * 1.1]),
            );
        }
        for index in 0..44 {
            let age = (index as f32 / 44.0).powf(1.7);
            let drift = Vec3::new(1.7 * age * age, 0.12 + 3.3 * age, 0.0)
                + shapes::direction(&mut self.rng) * (0.17 + 0.1 * age);
            let value = Vec4::new(age, 360.0 * self.rng.f32(), 0.8 * (1.0 - age), 0.0);
            let object = Object::new(
                card,
                placed(hearth + drift, Quat::IDENTITY, [0.3 + 0.75 * age; 3]),
                puff,
            );
            self.scene.objects.push(Object { value: Some(value), ..object });
        }
        self.scene.lighting.points.push(PointLight {
            position: hearth + 0.55 * Vec3::Y,
            intensity: Vec3::new(4.0, 1.4, 0.25),
        });
        Ok(())
    }

    fn mushrooms(&mut self) -> Outcome {
        let red = self.load("toon")?;
        let cream = self.varied(red, "color", Color::srgb(0.93, 0.87, 0.74))?;
        let stem = shapes::turned(|t| [0.26 + 0.1 * (t * 4.2 + 0.6).sin(), t * 1.1 - 0.05]);
        let cap = shapes::turned(|t| {
            let (up, out) = ((t - 0.5) * PI).sin_cos();
            [0.85 * out, 1.0 + up * (0.38 + 0.24 * up)]
        });
        let [stem, cap, ball] = [stem, cap, Mesh::sphere(16)].map(|mesh| self.mesh(mesh));
        for (shift, size, lean) in
            [([0.3, -0.6], 1.15, -0.12), ([-0.75, 0.55], 0.62, 0.2), ([0.75, 0.95], 0.45, -0.25)]
        {
            let whole = placed(
                self.ground(MUSHROOMS + Vec2::from(shift)),
                Quat::from_rotation_z(lean),
                [size; 3],
            );
            self.put(stem, cream, whole);
            self.put(cap, red, whole);
            for index in 0..11 {
                let up = 0.3 + 0.68 * index as f32 / 10.0;
                let outward = Quat::from_rotation_y(index as f32 * 2.4)
                    * Vec3::new((1.0 - up * up).sqrt(), up, 0.0);
                let place =
                    Vec3::new(0.84 * outward.x, 0.99 + up * (0.38 + 0.24 * up), 0.84 * outward.z);
                let facing = Quat::from_rotation_arc(
                    Vec3::Y,
                    (outward * Vec3::new(1.0, 0.85 / (0.38 + 0.48 * up), 1.0)).normalize(),
                );
                self.put(ball, cream, whole * placed(place, facing, [0.12, 0.04, 0.12]));
            }
        }
        Ok(())
    }

    fn bust(&mut self) -> Outcome {
        let (skin, hair) = (self.load("skin")?, self.load("hair")?);
        let whole = placed(self.ground(BUST), Quat::from_rotation_y(2.6), [0.42; 3]);
        let shoulders = shapes::turned(|t| [0.36 + 0.75 * (1.0 - t).powi(3), 1.3 * t]);
        // The strands fall from the crown, and are shortest over the face.
        let locks = shapes::sheet([24, 96], |at| {
            let (side, front) = (at.y * TAU).sin_cos();
            let fall = at.x * (1.85 - 0.8 * front.max(-0.7) - 0.3 * side.abs());
            let (out, up) = fall.sin_cos();
            Vec3::new(0.82 * out * side, 1.85 + 1.02 * up, 0.92 * out * front)
        });
        let [ball, shoulders, locks] =
            [Mesh::sphere(32), shoulders, locks].map(|mesh| self.mesh(mesh));
        self.put(shoulders, skin, whole);
        self.put(locks, hair, whole);
        for (place, size) in [
            ([0.0, 1.8, 0.0], [0.75, 1.0, 0.85]),
            ([0.0, 1.68, 0.82], [0.13, 0.24, 0.2]),
            ([-0.78, 1.68, 0.05], [0.18, 0.27, 0.06]),
            ([0.78, 1.68, 0.05], [0.18, 0.27, 0.06]),
        ] {
            self.put(ball, skin, whole * placed(place.into(), Quat::IDENTITY, size));
        }
        Ok(())
    }

    fn panel(&mut self) -> Outcome {
        let panel = self.load("panel")?;
        let content = self.load("panel_content")?;
        let card = self.mesh(Mesh::square());
        let mut tinted = |[r, g, b]: [f32; 3]| {
            let [top, bottom] = [1.0, 0.45].map(|shade| [r * shade, g * shade, b * shade, 1.0]);
            let instance = self.varied(content, "top", top)?;
            self.renderer.library.set_by_name(instance, "bottom", bottom)?;
            Outcome::Ok(instance)
        };
        let green = tinted([0.25, 0.68, 0.12])?;
        let blue = tinted([0.08, 0.42, 0.68])?;

        // The screen runs from -1 at its bottom to 1 at its top, just in front of the camera.
        let forward = (CAMERA.target - CAMERA.position).normalize();
        let distance = CAMERA.target.distance(CAMERA.position);
        let screen = placed(
            CAMERA.position + forward,
            Quat::from_rotation_arc(-Vec3::Z, forward),
            [CAMERA.half_height / distance; 3],
        );
        for (material, [x, y], [wide, high]) in [
            (panel, [-1.58, 0.82], [0.36, 0.12]),
            (content, [-1.88, 0.74], [0.13, 0.13]),
            (green, [-1.49, 0.86], [0.22, 0.022]),
            (blue, [-1.57, 0.78], [0.14, 0.022]),
        ] {
            self.put(
                card,
                material,
                screen * placed(Vec3::new(x, y, 0.0), Quat::IDENTITY, [wide, high, 1.0]),
            );
        }
        Ok(())
    }
}
