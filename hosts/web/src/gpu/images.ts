// Loads the images that a store wants into textures, and tells it of each.

import { causeOf, MatgraphError } from "../errors.js";
import { type Bytes, NotFound } from "../files.js";
import type { Dimension, Events, Store } from "../store.js";
import { type Decoded, decode, type Layout, PLAIN, USAGE } from "./decode.js";
import { type Channel, Redrawer } from "./redraw.js";
import { cached, Work } from "./work.js";

/** In the order in which a pack numbers them, from 1. */
const COMPRESSIONS: GPUFeatureName[] = [
  "texture-compression-bc",
  "texture-compression-astc",
  "texture-compression-etc2",
];

/** The features to ask the device for, so that it can read a pack's images. */
export function wantedFeatures(adapter: GPUAdapter): GPUFeatureName[] {
  return COMPRESSIONS.filter((feature) => adapter.features.has(feature));
}

/** One of the three says where the file is. */
interface ImageFile {
  name: string;
  host?: string;
  link?: { paths: string[]; followsFile: boolean };
  range?: [number, number];
}

interface ImageRequest {
  files: ImageFile[];
  /** Only a composite has them. */
  channels: Channel[] | null;
  dimension: Dimension;
  isSrgb: boolean;
  /** The linear value of each byte, if the sampler must give other values than are stored. */
  curve: number[] | null;
}

interface Slot {
  texture?: GPUTexture;
  /** The name of a texture of the host's. */
  host?: string;
}

const OWN_CHANNELS = [0, 1, 2, 3].map((channel) => ({ source: { file: 0, channel }, fill: 0 }));
const PACK_IT = "use PNG, JPEG or WebP, or put the material in a pack, which takes every format";

export class Images {
  readonly work = new Work();
  readonly #slots = new Map<number, Slot>();
  readonly #hostTextures = new Map<string, GPUTexture>();
  readonly #blanks = new Map<Dimension, GPUTexture>();
  readonly #redrawer: Redrawer;

  /** `onChange` hears that the texture of some image is another. */
  constructor(
    private readonly store: Store,
    private readonly device: GPUDevice,
    private readonly onChange: () => void,
  ) {
    this.#redrawer = new Redrawer(device);
  }

  follow(events: Events): void {
    for (const image of events.droppedImages) {
      const slot = this.#slots.get(image);
      if (slot?.host === undefined) slot?.texture?.destroy();
      this.#slots.delete(image);
      this.onChange();
    }
    for (const image of new Set(events.wantedImages)) this.work.add(this.#load(image));
  }

  /** The texture of an image, or a blank one that no picture shows. */
  texture(image: number | null, dimension: Dimension): GPUTexture {
    const loaded = image === null ? undefined : this.#slots.get(image)?.texture;
    if (loaded) return loaded;
    return cached(this.#blanks, dimension, () =>
      this.device.createTexture({
        size: [1, 1, dimension === "cube" ? 6 : 1],
        dimension: dimension === "3d" ? "3d" : "2d",
        format: "rgba8unorm",
        usage: USAGE.sample,
      }),
    );
  }

  setHostTexture(name: string, texture: GPUTexture): void {
    this.#hostTextures.set(name, texture);
    for (const [image, slot] of this.#slots) {
      if (slot.host === name) this.#arrive(image, slot, texture, PLAIN);
    }
  }

  destroy(): void {
    for (const slot of this.#slots.values()) {
      if (slot.host === undefined) slot.texture?.destroy();
    }
    for (const blank of this.#blanks.values()) blank.destroy();
    this.#slots.clear();
  }

  #arrive(image: number, slot: Slot, texture: GPUTexture | undefined, layout: Layout): void {
    slot.texture = texture;
    this.store.change("setImage", { image, layout: texture && layout });
    this.onChange();
  }

  async #load(image: number): Promise<void> {
    const slot: Slot = {};
    this.#slots.set(image, slot);
    const has = (family: number) => this.device.features.has(COMPRESSIONS[family - 1] ?? "");
    let made: Pick<Decoded, "texture" | "layout"> | undefined;
    let name = "";
    try {
      const call = { image: { image, families: [1, 2, 3].filter(has) } };
      const { value: request, bytes } = this.store.module.call<ImageRequest>(call);
      name = request.files[0]?.name ?? "";
      slot.host = request.channels ? undefined : request.files[0]?.host;
      if (slot.host !== undefined) {
        return this.#arrive(image, slot, this.#hostTextures.get(slot.host), PLAIN);
      }
      made = await this.#make(request, bytes);
    } catch (error) {
      this.#warn(name, error);
    }
    // The image may have been dropped meanwhile, and its number used again.
    if (this.#slots.get(image) !== slot) return made?.texture.destroy();
    this.#arrive(image, slot, made?.texture, made?.layout ?? PLAIN);
  }

  async #make(request: ImageRequest, bytes: Bytes) {
    const { channels, dimension, files } = request;
    const isCurved = (isLinear: boolean) => !(isLinear && !channels && files[0]?.link?.followsFile);
    const wantsSrgb = request.isSrgb && request.curve !== null;
    const prefersSrgb = (isLinear: boolean) => wantsSrgb && !channels && isCurved(isLinear);
    const read = async (file: ImageFile) =>
      decode(this.device, await this.#read(file, bytes), prefersSrgb);
    const parts = await Promise.all(
      files.map((file) => read(file).catch((error) => this.#warn(file.name, error))),
    );
    const area = ({ texture }: Decoded) => texture.width * texture.height;
    const largest = parts.filter((part) => part !== null).sort((a, b) => area(b) - area(a))[0];
    if (!largest) return undefined;

    const { format, mipLevelCount, depthOrArrayLayers: layers } = largest.texture;
    const hasCurve = isCurved(largest.isLinear);
    const curve = hasCurve && !format.endsWith("-srgb") ? request.curve : null;
    const hasShape = {
      "2d": layers === 1,
      "2d-array": layers > 1,
      cube: layers === 6,
      "3d": false,
    };
    if (!channels && !curve && mipLevelCount > 1 && hasShape[dimension]) return largest;

    const hasFloats = parts.some((part) => part?.texture.format.includes("float"));
    const isWide = hasFloats || (curve !== null && !request.isSrgb);
    const ofBytes = (isSrgb: boolean) => (isSrgb && hasCurve ? "rgba8unorm-srgb" : "rgba8unorm");
    const recipe = {
      parts,
      channels: channels ?? OWN_CHANNELS,
      dimension,
      curve,
      format: isWide ? "rgba16float" : ofBytes(wantsSrgb),
      mipFormat: isWide ? "rgba16float" : ofBytes(request.isSrgb),
    } as const;
    try {
      const texture = await this.#redrawer.draw(recipe, largest.texture);
      return { texture, layout: { ...largest.layout, isGrey: false, hasAlphaInGreen: false } };
    } finally {
      for (const part of parts) part?.texture.destroy();
    }
  }

  async #read({ name, link, range }: ImageFile, embedded: Bytes): Promise<Bytes> {
    if (range) return embedded.subarray(...range);
    if (!link) throw new Error("a texture of the host's cannot be part of a composite");
    if (/<(udim|uvtile)>/i.test(name)) throw new Error("only a pack joins a set of UDIM tiles");
    for (const path of link.paths) {
      try {
        return await this.store.files.read(path);
      } catch (error) {
        if (!(error instanceof NotFound)) throw error;
      }
    }
    throw new NotFound();
  }

  /** The image's node gives its default, so the material can still be drawn. */
  #warn(file: string, error: unknown): null {
    const own = {
      code: "missing-image",
      message: `cannot read the image \`${file}\`: ${causeOf(error)}`,
      help: error instanceof NotFound ? "put the file there, or correct its path" : PACK_IT,
      file,
      line: null,
      column: null,
    };
    for (const diagnostic of error instanceof MatgraphError ? error.diagnostics : [own]) {
      this.store.report({ ...diagnostic, severity: "warning" });
    }
    return null;
  }
}
