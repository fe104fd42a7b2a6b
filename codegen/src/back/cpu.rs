//! Runs a program on the CPU, four pixels at a time, so that derivatives match a GPU's.

use std::borrow::Cow;

use matgraph_graph::{Code, Diagnostic, Value};

use crate::ir::math::{cross, dot, finite, scalar};
use crate::ir::regions::{Branching, Control, RegionId, Regions, Step};
use crate::ir::{ByValue, Inst, Lanes, Location, Op, ValueId, Varying, preshader_op};
use crate::program::layout::SEGMENTS;
use crate::program::sampling::{self, Sampling};
use crate::program::surface::Field;
use crate::{Compiled, Program, Registers, UpdateSlice};

/// A point to shade: the CPU's form of `MgPoint`, with v pointing up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Point {
    /// The position in world space.
    pub position: [f32; 3],
    /// The normal in world space.
    pub normal: [f32; 3],
    /// The tangent in world space, and then the sign of the bitangent.
    pub tangent: [f32; 4],
    /// The object's axes and origin in world space.
    pub transform: [[f32; 3]; 4],
    /// The sets of texture coordinates.
    pub uv: [[f32; 2]; Varying::UV_SETS as usize],
    /// The vertex colours.
    pub color: [[f32; 4]; Varying::COLOR_SETS as usize],
    /// Whether the front of the triangle is seen.
    pub front_facing: bool,
    /// The camera's position in world space.
    pub camera_position: [f32; 3],
    /// From 0 at the bottom left of the screen to 1 at the top right.
    pub screen_uv: [f32; 2],
    /// The distance in front of the camera.
    pub view_depth: f32,
    /// From clip space to world space, by columns.
    pub from_clip: [[f32; 4]; 4],
    /// The place in the target, in pixels from the top left.
    pub pixel: [f32; 2],
    /// Towards the light for which the graph runs.
    pub light_direction: [f32; 3],
    /// That light's irradiance.
    pub light_color: [f32; 3],
    /// The position in object space, before skins and morphs.
    pub rest_position: Option<[f32; 3]>,
    /// The normal in object space, before skins and morphs.
    pub rest_normal: Option<[f32; 3]>,
    /// The place within the mesh's bounds in object space, from 0 to 1 on each axis.
    pub bounds_position: Option<[f32; 3]>,
    /// Whether z points up, in the world and in objects, and not y.
    pub is_z_up: bool,
    /// The time, in seconds.
    pub time: f32,
    /// The frame number.
    pub frame: f32,
}

impl Default for Point {
    fn default() -> Point {
        Point {
            position: [0.0; 3],
            normal: [0.0, 0.0, 1.0],
            tangent: [1.0, 0.0, 0.0, 1.0],
            transform: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]],
            uv: Default::default(),
            color: Default::default(),
            front_facing: true,
            camera_position: [0.0, 0.0, 1.0],
            screen_uv: [0.0; 2],
            view_depth: 0.0,
            from_clip: std::array::from_fn(|column| {
                std::array::from_fn(|row| f32::from(row == column))
            }),
            pixel: [0.0; 2],
            light_direction: [0.0, 0.0, 1.0],
            light_color: [0.0; 3],
            rest_position: None,
            rest_normal: None,
            bounds_position: None,
            is_z_up: false,
            time: 0.0,
            frame: 0.0,
        }
    }
}

/// The fields of `MgSurface` at one point.
#[derive(Clone, Debug)]
pub struct SurfaceValues([Lanes; Field::COUNT]);

impl SurfaceValues {
    /// Each field's name and floats.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &[f32])> {
        Field::ALL
            .iter()
            .map(|field| field.info())
            .zip(&self.0)
            .map(|(info, lanes)| (info.name, &lanes[..info.width]))
    }

    /// The floats of the field that `MgSurface` calls `name`.
    pub fn get(&self, name: &str) -> Option<&[f32]> {
        Field::from_name(name).map(|field| &self.0[field.index()][..field.info().width])
    }
}

/// The largest level of an image.
pub struct Image {
    /// Where its tiles are.
    pub tiles: crate::TileGrid,
    /// The texels of one tile.
    pub size: [u32; 2],
    /// Samples the image. A 2D image is the unit square with v pointing up, and the other
    /// dimensions have their own coordinates.
    pub sample: Box<dyn Fn([f32; 3]) -> Lanes + Send + Sync>,
}

/// The segments of one instance, then that of the frame.
#[derive(Clone)]
pub(crate) struct Data([Vec<f32>; SEGMENTS + 1]);

impl Data {
    /// `values` has the value of each parameter. The sampler slots and the frame's slots are left at zero.
    pub(crate) fn of(compiled: &Compiled, values: &[&Value]) -> Data {
        let mut data =
            Data(compiled.program().chunks().map(|chunks| vec![0.0; chunks as usize * 4]));
        data.run(compiled, &compiled.preshader().whole(), values);
        data
    }

    fn run(&mut self, compiled: &Compiled, slice: &UpdateSlice, values: &[&Value]) -> Registers {
        let preshader = compiled.preshader();
        let mut registers = Registers::default();
        preshader.run(slice, &mut registers, |index| values[index]);
        preshader.write_numbers(
            slice,
            &registers,
            |index| values[index],
            |at, floats| self.write(at, floats),
        );
        registers
    }

    fn write(&mut self, at: Location, floats: &[f32]) {
        self.0[usize::from(at.segment)][at.word as usize..][..floats.len()].copy_from_slice(floats);
    }

    pub(crate) fn read(&self, at: Location, width: usize) -> &[f32] {
        &self.0[usize::from(at.segment)][at.word as usize..][..width]
    }
}

/// A program with the row and the images of one instance. Globals keep their defaults.
pub struct Machine {
    compiled: Compiled,
    program: Program,
    regions: Regions,
    values: Vec<Value>,
    data: Data,
    frame: UpdateSlice,
    images: Vec<Option<Image>>,
}

impl Machine {
    /// `values` has the value of each parameter. `open` gives `None` for an absent image.
    pub fn new(
        compiled: Compiled,
        values: &[&Value],
        mut open: impl FnMut(&Sampling) -> Option<Image>,
    ) -> Result<Machine, Diagnostic> {
        let program = compiled.program().for_cpu();
        let preshader = compiled.preshader();
        if !program.functions.is_empty() {
            return Err(Diagnostic::error(
                Code::Unsupported,
                "the CPU cannot run hand-written WGSL",
            )
            .with_help("draw the material on a GPU"));
        }
        let mut data = Data::of(&compiled, values);
        let registers = data.run(&compiled, &preshader.whole(), values);
        let place = |(at, sampling): (Location, Sampling)| {
            let image = open(&sampling);
            let layout = image
                .as_ref()
                .map(|image| crate::ImageLayout { tiles: image.tiles, ..Default::default() });
            data.write(at, &[sampling.word(layout)]);
            image
        };
        let images =
            preshader.samplings(&registers, |index| values[index]).into_iter().map(place).collect();
        let values = values.iter().copied().cloned().collect();
        let regions = Regions::new(&program.insts, &program.outputs, Branching::ByQuad, |_| false);
        Ok(Machine { frame: preshader.frame(), compiled, program, regions, values, data, images })
    }

    /// Shades two pixels of a row, then the two below them, at the time of the first.
    pub fn shade_quad(&self, points: &[Point; 4]) -> [SurfaceValues; 4] {
        let mut data = Cow::Borrowed(&self.data);
        if self.frame.segments() != 0 {
            let clock = [points[0].time, points[0].frame].map(Value::Float);
            data.to_mut().run(
                &self.compiled,
                &self.frame,
                &self.values.iter().chain(&clock).collect::<Vec<_>>(),
            );
        }
        let mut values = ByValue::filled(&self.program.insts, [[0.0; 4]; 4]);
        self.run(Regions::ROOT, &data, &mut values, points);
        let field = |field: usize, pixel: usize| {
            values[self.program.output(Field::ALL[field])][pixel].map(finite)
        };
        std::array::from_fn(|pixel| SurfaceValues(std::array::from_fn(|index| field(index, pixel))))
    }

    /// Runs a region for a quad. Each value has the lanes of its four pixels.
    fn run(
        &self,
        region: RegionId,
        data: &Data,
        values: &mut ByValue<[Lanes; 4]>,
        points: &[Point; 4],
    ) {
        let operand = |id: ValueId, at: usize| self.program.insts[id].operands()[at];
        let compute = |id: ValueId, values: &mut ByValue<[Lanes; 4]>| {
            let inst = &self.program.insts[id];
            values[id] =
                std::array::from_fn(|pixel| self.step(inst, data, values, pixel, &points[pixel]));
        };
        let run_steps = |values: &mut ByValue<[Lanes; 4]>| {
            for step in &self.regions[region].steps {
                match *step {
                    Step::Value(id) => compute(id, values),
                    Step::Region(inner) => self.run(inner, data, values, points),
                }
            }
        };
        match &self.regions[region].control {
            Control::Always => run_steps(values),
            Control::Branch { flag, results } => {
                if values[*flag].iter().any(|lanes| lanes[0] != 0.0) {
                    run_steps(values);
                }
                results.iter().for_each(|&id| compute(id, values));
            }
            Control::Loop { head, yields } => {
                for carried in yields.iter().map(|&id| operand(id, 1)) {
                    values[carried] = values[operand(carried, 1)];
                }
                let test = operand(yields[0], 0);
                let mut rounds_left = values[operand(*head, 0)].map(|lanes| lanes[0]);
                while rounds_left.iter().any(|&left| left >= 1.0) {
                    run_steps(values);
                    for (pixel, left) in rounds_left.iter_mut().enumerate() {
                        *left = if values[test][pixel][0] == 0.0 { -1.0 } else { *left - 1.0 };
                        for &id in yields.iter().filter(|_| *left >= 0.0) {
                            values[operand(id, 1)][pixel] = values[id][pixel];
                        }
                    }
                }
            }
        }
    }

    fn step(
        &self,
        inst: &Inst,
        data: &Data,
        values: &ByValue<[Lanes; 4]>,
        pixel: usize,
        point: &Point,
    ) -> Lanes {
        let read = |id: ValueId| values[id][pixel];
        let operand = |index: usize| read(inst.operands()[index]);
        let uv = || [operand(1)[0], operand(1)[1]];
        let image = || self.images[operand(0)[1] as usize].as_ref();
        let sample = || {
            image().map_or([0.0; 4], |image| {
                let [u, v] = image.tiles.place(image.size, uv());
                (image.sample)([u, v, 0.0])
            })
        };
        let gives_default = || sampling::gives_default(operand(0)[0], uv());
        let slot = |at: Location, width: usize| padded(data.read(at, width));
        let difference = |bit: usize| {
            let quad = values[inst.operands()[0]];
            std::array::from_fn(|lane| quad[pixel | bit][lane] - quad[pixel & !bit][lane])
        };
        match inst.op {
            Op::Varying(varying) => point.read(varying),
            Op::Slot(at) => slot(at, inst.width()),
            Op::SamplerSlot(at, ordinal) => [slot(at, 1)[0], ordinal as f32, 0.0, 0.0],
            Op::Read if gives_default() => operand(2),
            Op::Read => padded(&sample()[..inst.width()]),
            Op::Sample | Op::SampleGradient => sample(),
            Op::Fetch(_) => {
                let [x, y, z, _] = operand(1);
                image().map_or([0.0; 4], |image| (image.sample)([x, y, z]))
            }
            Op::Size => {
                padded(&image().map_or([1.0; 2], |image| image.size.map(|side| side as f32)))
            }
            Op::OrDefault => operand(if gives_default() { 3 } else { 2 }),
            Op::Decode => {
                let [r, g, b, _] = operand(1);
                padded(&sampling::decode(operand(0)[0], [r, g, b]))
            }
            Op::DerivativeX => difference(1),
            Op::DerivativeY => difference(2),
            Op::Constant(_) | Op::Math(_) | Op::Swizzle(_) | Op::Concat => {
                inst.evaluate(&self.program.insts, read).expect("the operation is pure")
            }
            Op::Table(..) => [0.0; 4],
            Op::Element => {
                let Op::Table(at, length) = self.program.insts[inst.operands()[0]].op else {
                    unreachable!("the first operand is a table");
                };
                let index = (operand(1)[0] as u32).min(u32::from(length) - 1);
                slot(Location { word: at.word + 4 * index, ..at }, inst.width())
            }
            Op::Argument | Op::Call(_) | Op::Member(_) => {
                unreachable!("hand-written code is refused")
            }
            Op::When => operand(if operand(0)[0] == 0.0 { 2 } else { 1 }),
            Op::While | Op::Result => operand(1),
            Op::Yield => operand(2),
            Op::Loop { .. } | Op::Carried(_) => unreachable!("its region sets it"),
            Op::Neighbour { .. } => unreachable!("only a pass gives neighbours"),
            preshader_op!() => unreachable!("programs hold slots instead"),
        }
    }
}

fn padded(floats: &[f32]) -> Lanes {
    std::array::from_fn(|lane| floats.get(lane).map_or(0.0, |x| *x))
}

impl Point {
    fn read(&self, varying: Varying) -> Lanes {
        match varying {
            Varying::Position => padded(&self.position),
            Varying::Normal => padded(&self.normal),
            Varying::Tangent => self.tangent,
            Varying::Facing => scalar(if self.front_facing { 1.0 } else { -1.0 }),
            Varying::CameraPosition => padded(&self.camera_position),
            Varying::Uv(set) => padded(&self.uv[usize::from(set)]),
            Varying::Color(set) => self.color[usize::from(set)],
            Varying::ToWorld(row) => padded(&self.transform[usize::from(row)]),
            Varying::ToObject(row) => self.inverse_row(row.into()),
            Varying::ScreenUv => padded(&self.screen_uv),
            Varying::ViewDepth => scalar(self.view_depth),
            Varying::FromClip(column) => self.from_clip[usize::from(column)],
            Varying::Pixel => padded(&self.pixel),
            Varying::LightDirection => padded(&self.light_direction),
            Varying::LightColor => padded(&self.light_color),
            Varying::ObjectPosition => {
                let [x, y, z, origin] = [0, 1, 2, 3].map(|row| self.inverse_row(row));
                let [a, b, c] = self.position;
                std::array::from_fn(|lane| a * x[lane] + b * y[lane] + c * z[lane] + origin[lane])
            }
            Varying::RestPosition => {
                self.rest_position.map_or([0.0; 4], |[x, y, z]| [x, y, z, 1.0])
            }
            Varying::RestNormal => padded(&self.rest_normal.unwrap_or_default()),
            Varying::BoundsPosition => {
                self.bounds_position.map_or([0.0; 4], |[x, y, z]| [x, y, z, 1.0])
            }
            Varying::IsZUp => scalar(f32::from(self.is_z_up)),
            Varying::MipScale => scalar(1.0),
            Varying::Attribute(_)
            | Varying::Object(_)
            | Varying::Feature(_)
            | Varying::Path
            | Varying::ExtraPass => {
                unreachable!("the CPU runs programs for a host that declares none")
            }
        }
    }

    fn inverse_row(&self, row: usize) -> Lanes {
        let [x, y, z, origin] = self.transform.map(|row| padded(&row));
        let entry =
            |cofactors: Lanes| if row == 3 { -dot(origin, cofactors) } else { cofactors[row] };
        padded(&[cross(y, z), cross(z, x), cross(x, y)].map(|c| entry(c) / dot(x, cross(y, z))))
    }
}
