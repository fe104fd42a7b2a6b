// The material bind groups, and the buffers and samplers in them.

import type { Bytes } from "../files.js";
import type { ByteRange, Entry, SamplerEntry } from "../store.js";
import type { Images } from "./images.js";
import { cached } from "./work.js";

const VERTEX_AND_FRAGMENT = 3;
const STORAGE_AND_COPY_TO = 0x88;

function layoutEntry(entry: Entry): GPUBindGroupLayoutEntry {
  const common = { binding: entry.binding, visibility: VERTEX_AND_FRAGMENT };
  if ("table" in entry) return { ...common, buffer: { type: "read-only-storage" } };
  if ("filter" in entry) return { ...common, sampler: {} };
  const sampleType = entry.isDepth ? "unfilterable-float" : "float";
  return { ...common, texture: { viewDimension: entry.dimension, sampleType } };
}

function samplerDescriptor({ address: [u, v], filter }: SamplerEntry): GPUSamplerDescriptor {
  const mode = filter === "nearest" ? "nearest" : "linear";
  return {
    addressModeU: u,
    addressModeV: v,
    addressModeW: u,
    magFilter: mode,
    minFilter: mode,
    mipmapFilter: mode,
    maxAnisotropy: filter === "anisotropic" ? 16 : 1,
  };
}

export class Bindings {
  readonly #tables = new Map<string, GPUBuffer>();
  readonly #samplers = new Map<string, GPUSampler>();
  readonly #layouts = new Map<string, GPUBindGroupLayout>();
  readonly #groups = new Map<string, GPUBindGroup>();
  /** Spares each draw the making of a key. */
  #recent = new WeakMap<Entry[], GPUBindGroup>();

  constructor(
    private readonly device: GPUDevice,
    private readonly images: Images,
  ) {}

  writeTable(table: string, bytes: Bytes, ranges: ByteRange[]): void {
    const known = this.#tables.get(table);
    if (known && known.size >= bytes.length) {
      for (const [start, end] of ranges) {
        this.device.queue.writeBuffer(known, start, bytes, start, end - start);
      }
      return;
    }
    const size = 2 ** Math.ceil(Math.log2(Math.max(bytes.length, 256)));
    const buffer = this.device.createBuffer({ label: table, size, usage: STORAGE_AND_COPY_TO });
    this.device.queue.writeBuffer(buffer, 0, bytes);
    known?.destroy();
    this.#tables.set(table, buffer);
    this.forgetGroups();
  }

  forgetGroups(): void {
    this.#groups.clear();
    this.#recent = new WeakMap();
  }

  layout(entries: Entry[]): GPUBindGroupLayout {
    const descriptor = { entries: entries.map(layoutEntry) };
    return cached(this.#layouts, JSON.stringify(descriptor), () =>
      this.device.createBindGroupLayout(descriptor),
    );
  }

  group(entries: Entry[]): GPUBindGroup {
    const recent = this.#recent.get(entries);
    if (recent) return recent;
    const group = cached(this.#groups, JSON.stringify(entries), () =>
      this.device.createBindGroup({
        layout: this.layout(entries),
        entries: entries.map((own) => ({ binding: own.binding, resource: this.#resource(own) })),
      }),
    );
    this.#recent.set(entries, group);
    return group;
  }

  destroy(): void {
    for (const buffer of this.#tables.values()) buffer.destroy();
  }

  #resource(entry: Entry): GPUBindingResource {
    if ("table" in entry) {
      // A commit gives every table before it gives a class that reads it.
      return { buffer: this.#tables.get(entry.table) as GPUBuffer };
    }
    if ("filter" in entry) {
      return cached(this.#samplers, `${entry.address} ${entry.filter}`, () =>
        this.device.createSampler(samplerDescriptor(entry)),
      );
    }
    const { image, dimension } = entry;
    const texture = this.images.texture(image, dimension);
    const aspect = texture.format.includes("stencil") ? "depth-only" : "all";
    return texture.createView({ dimension, aspect });
  }
}
