// The store's tables and images as objects of three.js's.

import {
  ClampToEdgeWrapping,
  ExternalTexture,
  LinearFilter,
  LinearMipmapLinearFilter,
  MirroredRepeatWrapping,
  NearestFilter,
  NearestMipmapNearestFilter,
  RepeatWrapping,
  StorageBufferAttribute,
  type Texture,
} from "three/webgpu";
import type { Bytes } from "../files.js";
import { Images } from "../gpu/images.js";
import { cached } from "../gpu/work.js";
import type { ByteRange, Entry, ImageEntry, SamplerEntry, Store } from "../store.js";

/** By binding. An image's entry has its sampler's state too. */
export type Bound = (StorageBufferAttribute | Texture)[];

const WRAPPINGS = {
  repeat: RepeatWrapping,
  "clamp-to-edge": ClampToEdgeWrapping,
  "mirror-repeat": MirroredRepeatWrapping,
} as const;

/** The flags by which three.js picks a kind of view. */
const KINDS = {
  "2d": {},
  "2d-array": { isArrayTexture: true },
  cube: { isCubeTexture: true },
  "3d": { is3DTexture: true },
};

export function wrap(source: GPUTexture, { dimension }: ImageEntry, sampler?: SamplerEntry) {
  const texture = new ExternalTexture(source);
  const [u, v] = sampler?.address ?? (["repeat", "repeat"] as const);
  const isNearest = sampler?.filter === "nearest";
  const { width, height, depthOrArrayLayers: depth } = source;
  const size = { width, height, depth };
  return Object.assign(texture, KINDS[dimension], {
    image: dimension === "cube" ? Array(6).fill(size) : size,
    wrapS: WRAPPINGS[u],
    wrapT: WRAPPINGS[v],
    wrapR: WRAPPINGS[u],
    magFilter: isNearest ? NearestFilter : LinearFilter,
    minFilter: isNearest ? NearestMipmapNearestFilter : LinearMipmapLinearFilter,
    anisotropy: sampler?.filter === "anisotropic" ? 16 : 1,
    generateMipmaps: false,
  });
}

export class Resources {
  readonly images: Images;
  readonly #tables = new Map<string, StorageBufferAttribute>();
  readonly #wrapped = new WeakMap<GPUTexture, Map<string, Texture>>();
  #bound = new WeakMap<Entry[], Bound>();

  constructor(store: Store, device: GPUDevice) {
    this.images = new Images(store, device, () => this.#forgetBound());
  }

  writeTable(table: string, bytes: Bytes, ranges: ByteRange[]): void {
    const known = this.#tables.get(table);
    if (known && known.array.byteLength >= bytes.length) {
      for (const [start, end] of ranges) {
        new Uint8Array(known.array.buffer).set(bytes.subarray(start, end), start);
        known.addUpdateRange(start / 4, (end - start) / 4);
      }
      known.needsUpdate = true;
      return;
    }
    // The words are copied as they are, so one type serves rows and values.
    const words = new Uint32Array(2 ** Math.ceil(Math.log2(Math.max(bytes.length, 256))) / 4);
    new Uint8Array(words.buffer).set(bytes);
    this.#tables.set(table, new StorageBufferAttribute(words, 4));
    this.#forgetBound();
    known?.dispose();
  }

  bound(entries: Entry[]): Bound {
    const known = this.#bound.get(entries);
    if (known) return known;
    const bound: Bound = [];
    for (const [at, entry] of entries.entries()) {
      if ("table" in entry) {
        bound[entry.binding] = this.#tables.get(entry.table) as StorageBufferAttribute;
      } else if ("dimension" in entry) {
        bound[entry.binding] = this.#texture(entry, entries[at + 1] as SamplerEntry);
      }
    }
    this.#bound.set(entries, bound);
    return bound;
  }

  dispose(): void {
    this.images.destroy();
    for (const table of this.#tables.values()) table.dispose();
  }

  #texture(entry: ImageEntry, sampler: SamplerEntry): Texture {
    const source = this.images.texture(entry.image, entry.dimension);
    const bySampler = this.#wrapped.get(source) ?? new Map<string, Texture>();
    this.#wrapped.set(source, bySampler);
    const key = `${sampler.address} ${sampler.filter}`;
    return cached(bySampler, key, () => wrap(source, entry, sampler));
  }

  #forgetBound(): void {
    this.#bound = new WeakMap();
  }
}
