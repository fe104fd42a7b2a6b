// Draws decoded files into the texture that shaders expect: it joins the channels of a composite,
// undoes a transfer curve, cuts a strip into slices, and makes mip levels.

import type { Dimension } from "../store.js";
import { type Decoded, USAGE } from "./decode.js";
import { cached, checked } from "./work.js";

const WGSL = /* wgsl */ `
struct Job {
    // For each channel: which of the four samples' sixteen lanes it takes. 16 is its fill.
    lanes: vec4u,
    fill: vec4f,
    // The slice's corner and size in the source.
    area: vec4f,
    layer: u32,
    has_curve: u32,
    curve: array<vec4f, 64>,
}
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var a: texture_2d_array<f32>;
@group(0) @binding(3) var b: texture_2d_array<f32>;
@group(0) @binding(4) var c: texture_2d_array<f32>;
@group(0) @binding(5) var d: texture_2d_array<f32>;

struct Pixel { @builtin(position) position: vec4f, @location(0) uv: vec2f }

@vertex fn cover(@builtin(vertex_index) corner: u32) -> Pixel {
    let uv = vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0;
    return Pixel(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv);
}

fn curved(stored: f32) -> f32 {
    let at = saturate(stored) * 255.0;
    let low = min(u32(at), 254u);
    let high = low + 1u;
    return mix(job.curve[low / 4u][low % 4u], job.curve[high / 4u][high % 4u], at - f32(low));
}

@fragment fn join(pixel: Pixel) -> @location(0) vec4f {
    let uv = job.area.xy + pixel.uv * job.area.zw;
    var samples = array(
        textureSampleLevel(a, linear, uv, job.layer, 0.0),
        textureSampleLevel(b, linear, uv, job.layer, 0.0),
        textureSampleLevel(c, linear, uv, job.layer, 0.0),
        textureSampleLevel(d, linear, uv, job.layer, 0.0),
        job.fill,
    );
    var out: vec4f;
    for (var at = 0u; at < 4u; at++) {
        let lane = select(job.lanes[at], 16u + at, job.lanes[at] == 16u);
        out[at] = samples[lane / 4u][lane % 4u];
    }
    if job.has_curve == 0u { return out; }
    return vec4f(curved(out.r), curved(out.g), curved(out.b), out.a);
}

@fragment fn halve(pixel: Pixel) -> @location(0) vec4f {
    return textureSampleLevel(a, linear, pixel.uv, 0, 0.0);
}
`;

const FILL = 16;

/** Where one channel of the result comes from. */
export interface Channel {
  source: { file: number; channel: number } | null;
  fill: number;
}

export interface Recipe {
  /** An absent part of a composite is `null`. */
  parts: (Decoded | null)[];
  channels: Channel[];
  dimension: Dimension;
  /** The linear value of each byte, if the parts' formats have not decoded it. */
  curve: number[] | null;
  format: GPUTextureFormat;
  /** The format in which mip levels are averaged. */
  mipFormat: GPUTextureFormat;
}

interface Slices {
  size: [number, number];
  count: number;
  area(slice: number): number[];
  layer(slice: number): number;
}

/** The file of an array, a cube or a volume has layers, or is a row or a column of squares. */
function slicesOf({ width, height, depthOrArrayLayers }: GPUTexture, dimension: Dimension): Slices {
  if (dimension === "2d" || depthOrArrayLayers > 1) {
    const count = dimension === "2d" ? 1 : depthOrArrayLayers;
    return { size: [width, height], count, area: () => [0, 0, 1, 1], layer: (slice) => slice };
  }
  const side = Math.min(width, height);
  const count = Math.max(width, height) / side;
  if (!Number.isInteger(count)) throw new Error("it is not a row or a column of square slices");
  const area = (slice: number) =>
    width > height ? [slice / count, 0, 1 / count, 1] : [0, slice / count, 1, 1 / count];
  return { size: [side, side], count, area, layer: () => 0 };
}

function lanesOf({ parts, channels }: Recipe): { lanes: number[]; fill: number[] } {
  const fill = channels.map((own) => own.fill);
  const lanes = channels.map(({ source }, at) => {
    const layout = source && parts[source.file]?.layout;
    if (!source || !layout) return FILL;
    if (!layout.isGrey) return 4 * source.file + source.channel;
    if (source.channel < 3) return 4 * source.file;
    fill[at] = 1;
    return layout.hasAlphaInGreen ? 4 * source.file + 1 : FILL;
  });
  return { lanes, fill };
}

export class Redrawer {
  readonly #pipelines = new Map<string, Promise<GPURenderPipeline>>();
  readonly #sampler: GPUSampler;
  #module?: GPUShaderModule;

  constructor(private readonly device: GPUDevice) {
    this.#sampler = device.createSampler({ magFilter: "linear", minFilter: "linear" });
  }

  /** The result has the size of `largest`, which is one of the parts. */
  async draw(recipe: Recipe, largest: GPUTexture): Promise<GPUTexture> {
    const { dimension, format, mipFormat } = recipe;
    const slices = slicesOf(largest, dimension);
    if (dimension === "cube" && slices.count !== 6) {
      throw new Error(`a cube has six slices, and it has ${slices.count}`);
    }
    const [join, halve] = await Promise.all([
      this.#pipeline("join", format),
      this.#pipeline("halve", mipFormat),
    ]);
    return checked(this.device, () => {
      const isVolume = dimension === "3d";
      const texture = this.device.createTexture({
        size: [...slices.size, slices.count],
        dimension: isVolume ? "3d" : "2d",
        mipLevelCount: isVolume ? 1 : 32 - Math.clz32(Math.max(...slices.size)),
        format,
        viewFormats: [mipFormat],
        usage: USAGE.sample | USAGE.draw,
      });
      const sources = [0, 1, 2, 3].map((at) => {
        const view = (recipe.parts[at]?.texture ?? largest).createView({ dimension: "2d-array" });
        return { binding: 2 + at, resource: view };
      });
      const job = this.#job(recipe);
      for (let slice = 0; slice < slices.count; slice++) {
        this.device.queue.writeBuffer(job, 32, new Float32Array(slices.area(slice)));
        this.device.queue.writeBuffer(job, 48, new Uint32Array([slices.layer(slice)]));
        const level = (baseMipLevel: number, more: GPUTextureViewDescriptor) =>
          texture.createView({
            baseArrayLayer: slice,
            arrayLayerCount: 1,
            baseMipLevel,
            mipLevelCount: 1,
            ...more,
          });
        const encoder = this.device.createCommandEncoder();
        const first = isVolume
          ? { view: texture.createView(), depthSlice: slice }
          : { view: level(0, { dimension: "2d" }) };
        this.#cover(encoder, join, first, [{ binding: 0, resource: { buffer: job } }, ...sources]);
        for (let at = 1; at < texture.mipLevelCount; at++) {
          const view = level(at, { dimension: "2d", format: mipFormat });
          const resource = level(at - 1, { dimension: "2d-array", format: mipFormat });
          this.#cover(encoder, halve, { view }, [{ binding: 2, resource }]);
        }
        this.device.queue.submit([encoder.finish()]);
      }
      job.destroy();
      return texture;
    });
  }

  #job(recipe: Recipe): GPUBuffer {
    const UNIFORM_AND_COPY_TO = 0x48;
    const floats = new Float32Array(16 + 256);
    const words = new Uint32Array(floats.buffer);
    const { lanes, fill } = lanesOf(recipe);
    words.set(lanes);
    floats.set(fill, 4);
    words[13] = recipe.curve ? 1 : 0;
    floats.set(recipe.curve ?? [], 16);
    const job = this.device.createBuffer({ size: floats.byteLength, usage: UNIFORM_AND_COPY_TO });
    this.device.queue.writeBuffer(job, 0, floats);
    return job;
  }

  #pipeline(entryPoint: string, format: GPUTextureFormat): Promise<GPURenderPipeline> {
    this.#module ??= this.device.createShaderModule({ label: "matgraph images", code: WGSL });
    const module = this.#module;
    return cached(this.#pipelines, `${entryPoint} ${format}`, () =>
      this.device.createRenderPipelineAsync({
        label: "matgraph images",
        layout: "auto",
        vertex: { module },
        fragment: { module, entryPoint, targets: [{ format }] },
      }),
    );
  }

  #cover(
    encoder: GPUCommandEncoder,
    pipeline: GPURenderPipeline,
    target: { view: GPUTextureView; depthSlice?: number },
    inputs: GPUBindGroupEntry[],
  ): void {
    const entries = [{ binding: 1, resource: this.#sampler }, ...inputs];
    const layout = pipeline.getBindGroupLayout(0);
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ ...target, loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.device.createBindGroup({ layout, entries }));
    pass.draw(3);
    pass.end();
  }
}
