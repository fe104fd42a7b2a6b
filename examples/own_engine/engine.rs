//! A small engine over a store. It owns its buffers, images, samplers, bind groups and pipelines.

use std::collections::HashMap;
use std::error::Error;

use matgraph_store::compiler::PassSource;
use matgraph_store::files::Resolver;
use matgraph_store::{
    AddressMode, Binding, Bindings, Dimension, Filter, ImageId, ImageRequest, ImageState, Instance,
    Preset, Sampler, Script, ShaderChoice, Store, TableChange, TableId,
};
use wgpu::util::DeviceExt;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

const PASS: &str = r#"
#include "matgraph/fullscreen"

@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    var p = mg_point();
    p.uv0 = vec2f(screen.uv.x, 1.0 - screen.uv.y);
    p.position = vec3f(screen.uv, 0.0);
    let surface = mg_surface(screen.material, p);
    if mg_coverage(screen.material, p) <= 0.0 { discard; }
    return vec4f(surface.base_color + surface.emission, 1.0);
}
"#;

pub struct Engine {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pass: PassSource,
    tables: HashMap<TableId, wgpu::Buffer>,
    images: HashMap<ImageId, wgpu::TextureView>,
    /// What is bound where a group has no image.
    blank: wgpu::TextureView,
    groups: HashMap<Bindings, wgpu::BindGroup>,
    pub pipelines: HashMap<(ShaderChoice, Preset), wgpu::RenderPipeline>,
}

impl Engine {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, store: &Store) -> Outcome<Engine> {
        let script = Script::new("pass.wgsl", PASS);
        Ok(Engine {
            device: device.clone(),
            queue: queue.clone(),
            pass: PassSource::new(&script, &store.options().shader, &[], None)?,
            tables: HashMap::new(),
            images: HashMap::new(),
            blank: upload_image(
                device,
                queue,
                &image::RgbaImage::new(1, 1),
                wgpu::TextureFormat::Rgba8Unorm,
            ),
            groups: HashMap::new(),
            pipelines: HashMap::new(),
        })
    }

    /// Ends a frame's changes. A real engine would stream the images, and report each as it comes.
    pub fn update(&mut self, store: &mut Store, files: &dyn Resolver) -> Outcome {
        let early = store.take_events();
        for image in &early.dropped_images {
            self.images.remove(image);
        }
        for &image in &early.wanted_images {
            let view = store.image(image).and_then(|request| self.load(request, files));
            store.set_image(
                image,
                if view.is_some() { ImageState::Ready } else { ImageState::Absent },
            );
            self.images.extend(view.map(|view| (image, view)));
            self.groups.clear();
        }
        let commit = store.commit()?;
        for image in &commit.events.dropped_images {
            self.images.remove(image);
            self.groups.clear();
        }
        for change in commit.tables {
            self.write_table(store, change);
        }
        Ok(())
    }

    /// Covers the viewport with an instance.
    pub fn draw(
        &mut self,
        store: &Store,
        instance: Instance,
        pass: &mut wgpu::RenderPass<'_>,
    ) -> Outcome {
        let key = store.draw_key(store.class(instance)?).ok_or("the store needs a commit")?;
        // An engine with workers would take the first of `key.shaders` whose pipeline is ready.
        let preset = key.state.preset();
        let choice = key.cut(&key.shaders[0], &self.pass, preset);
        let bindings = key.bindings.for_shader(&choice.shader);
        if !self.groups.contains_key(&bindings) {
            self.groups.insert(bindings.clone(), self.group(&bindings));
        }
        let id = (choice, preset);
        if !self.pipelines.contains_key(&id) {
            self.pipelines.insert(id.clone(), self.pipeline(store, &id.0, preset)?);
        }
        pass.set_pipeline(&self.pipelines[&id]);
        pass.set_bind_group(store.options().shader.group, &self.groups[&bindings], &[]);
        pass.draw(0..3, instance.id()..instance.id() + 1);
        Ok(())
    }

    /// This engine has only 2D images of eight bits, which are linear or sRGB.
    fn load(&self, request: &ImageRequest, files: &dyn Resolver) -> Option<wgpu::TextureView> {
        let texture = request.texture();
        let bytes =
            texture.contents().map(<[u8]>::to_vec).or_else(|| files.read(texture.path()).ok())?;
        let format = match request.is_decoded() && request.is_srgb() {
            true => wgpu::TextureFormat::Rgba8UnormSrgb,
            false => wgpu::TextureFormat::Rgba8Unorm,
        };
        let texels = image::load_from_memory(&bytes).ok()?.into_rgba8();
        (request.dimension() == Dimension::Flat)
            .then(|| upload_image(&self.device, &self.queue, &texels, format))
    }

    fn write_table(&mut self, store: &Store, change: TableChange) {
        let bytes = store.table(change.table);
        if let Some(buffer) =
            self.tables.get(&change.table).filter(|own| own.size() >= bytes.len() as u64)
        {
            for range in change.ranges {
                self.queue.write_buffer(buffer, range.start as u64, &bytes[range]);
            }
            return;
        }
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("table"),
            size: bytes.len().next_power_of_two() as u64,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.queue.write_buffer(&buffer, 0, bytes);
        self.tables.insert(change.table, buffer);
        self.groups.clear();
    }

    fn layout(&self, bindings: &Bindings) -> wgpu::BindGroupLayout {
        let entry = |(binding, contents)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty: match contents {
                Binding::Table(_) => wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: true },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                Binding::Sampler(_) => {
                    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering)
                }
                _ => wgpu::BindingType::Texture {
                    sample_type: wgpu::TextureSampleType::Float { filterable: true },
                    view_dimension: wgpu::TextureViewDimension::D2,
                    multisampled: false,
                },
            },
            count: None,
        };
        let entries: Vec<_> = bindings.entries().into_iter().map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        })
    }

    fn group(&self, bindings: &Bindings) -> wgpu::BindGroup {
        let samplers: Vec<wgpu::Sampler> =
            Sampler::all().map(|own| sampler(&self.device, own)).collect();
        let entry = |(binding, contents)| wgpu::BindGroupEntry {
            binding,
            resource: match contents {
                Binding::Table(table) => self.tables[&table].as_entire_binding(),
                Binding::Sampler(sampler) => {
                    wgpu::BindingResource::Sampler(&samplers[sampler.index()])
                }
                Binding::Image(_, Some(image)) if self.images.contains_key(&image) => {
                    wgpu::BindingResource::TextureView(&self.images[&image])
                }
                _ => wgpu::BindingResource::TextureView(&self.blank),
            },
        };
        let entries: Vec<_> = bindings.entries().into_iter().map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout(bindings),
            entries: &entries,
        })
    }

    fn pipeline(
        &self,
        store: &Store,
        choice: &ShaderChoice,
        preset: Preset,
    ) -> Outcome<wgpu::RenderPipeline> {
        let options = store.options();
        let source =
            wgpu::ShaderSource::Wgsl(choice.shader.wgsl(Some(&self.pass), &options.shader)?.into());
        let module =
            &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let materials = self.layout(&Bindings::layout_of(&choice.shader, options));
        let mut layouts = vec![None; options.shader.group as usize];
        layouts.push(Some(&materials));
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &layouts,
            ..Default::default()
        });
        let constants = &choice.constants(preset);
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        Ok(self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }))
    }
}

fn upload_image(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    texels: &image::RgbaImage,
    format: wgpu::TextureFormat,
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: texels.width(),
            height: texels.height(),
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    device
        .create_texture_with_data(queue, &descriptor, Default::default(), texels)
        .create_view(&Default::default())
}

fn sampler(device: &wgpu::Device, sampler: Sampler) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampler.address.map(|mode| match mode {
        AddressMode::Clamp => wgpu::AddressMode::ClampToEdge,
        AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::Repeat,
    });
    let filter = if sampler.filter == Filter::Nearest {
        wgpu::FilterMode::Nearest
    } else {
        wgpu::FilterMode::Linear
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    })
}
