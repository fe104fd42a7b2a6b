// The store in its wasm module, as back ends see it. `wasm/library.rs` answers these calls.

import type { Diagnostic } from "./errors.js";
import { fault } from "./errors.js";
import { type Bytes, Files } from "./files.js";
import type { Module } from "./wasm.js";

export interface InstanceInfo {
  id: number;
  name: string;
  class: number;
}

export interface Events {
  wantedImages: number[];
  droppedImages: number[];
  changedClasses: number[];
  droppedClasses: number[];
  moved: [instance: number, to: number][];
  warnings: Diagnostic[];
}

interface TableChange {
  table: string;
  address: number;
  length: number;
  ranges: ByteRange[];
}

export type ByteRange = [start: number, end: number];
export type Dimension = "2d" | "2d-array" | "cube" | "3d";

export interface TableEntry {
  binding: number;
  table: string;
}

export interface ImageEntry {
  binding: number;
  dimension: Dimension;
  isDepth: boolean;
  image: number | null;
}

export interface SamplerEntry {
  binding: number;
  address: [GPUAddressMode, GPUAddressMode];
  filter: "linear" | "nearest" | "anisotropic";
}

export type Entry = TableEntry | ImageEntry | SamplerEntry;

export interface RenderState {
  coverage: "opaque" | "masked" | "blended" | "additive" | "premultiplied";
  cull: GPUCullMode;
  blend: Record<"color" | "alpha", Required<GPUBlendComponent>> | null;
  writeMask: number;
  depthTest: GPUCompareFunction | null;
  writesDepth: boolean;
  depthBias: [constant: number, slope: number];
  stencil: {
    face: GPUStencilFaceState;
    readMask: number;
    writeMask: number;
    reference: number;
  } | null;
  priority: number;
}

/** The instances of a class draw alike in every pass. */
export interface ClassInfo {
  state: RenderState;
  lobes: string[];
  /** The class whose look its instances keep until it can be drawn. */
  previous: number | null;
  bindings: Entry[];
  /** The key of the shader that draws the class with any values. */
  general: string;
  /** Whether that is hand-written as a whole, with its own entry points. */
  isWhole: boolean;
}

/** One of a class's shaders, cut for a pass. */
export interface Choice {
  shader: string;
  hasFragment: boolean;
  constants: Record<string, number>;
  layout: Entry[];
  bindings: Entry[];
  previousBindings: Entry[];
}

export interface Choices {
  /** From the quickest. Those after `exactCount` only come near. */
  choices: Choice[];
  exactCount: number;
  /** The choice that many new classes share. */
  starter: number | null;
  isDrawn: boolean;
}

export type WgslParts = Record<"directives" | "pass" | "tables" | "images" | "code", string>;

/** What draws a store's instances. */
export interface Follower {
  follow(events: Events): void;
  /** `bytes` is the whole table, and holds only during the call. */
  writeTable(table: string, bytes: Bytes, ranges: ByteRange[]): void;
}

export class Store {
  readonly files = new Files();
  /** By id. Each has the class that the last events gave it. */
  readonly instances = new Map<number, InstanceInfo>();
  /** Whether a call may have left events to take. */
  mayHaveEvents = false;
  #follower?: Follower;

  constructor(
    readonly module: Module,
    readonly group: number,
    readonly report: (diagnostic: Diagnostic) => void,
  ) {}

  call<T = null>(name: string, fields: object = {}, bytes?: Uint8Array): T {
    return this.module.call<T>({ [name]: fields }, bytes && [bytes]).value;
  }

  /** A call that may add classes or images, or move instances. */
  change<T = null>(name: string, fields: object, bytes?: Uint8Array): T {
    this.mayHaveEvents = true;
    return this.call(name, fields, bytes);
  }

  attach(follower: Follower): void {
    if (this.#follower) {
      throw fault("unsupported", "the library has a back end already", "make a library for each");
    }
    this.#follower = follower;
  }

  /** Tells the follower of new images. Materials that are planned together share most, so that waits. */
  announceImages(): void {
    this.#pass(this.call("takeEvents", { plans: false }));
  }

  /** Gives new materials their shaders. */
  plan(): void {
    this.mayHaveEvents = false;
    this.#pass(this.call("takeEvents", { plans: true }));
  }

  commit(): void {
    this.mayHaveEvents = false;
    const { tables, events } = this.call<{ tables: TableChange[]; events: Events }>("commit");
    for (const { table, address, length, ranges } of tables) {
      this.#follower?.writeTable(table, this.module.view(address, length), ranges);
    }
    this.#pass(events);
  }

  #pass(events: Events): void {
    for (const [id, to] of events.moved) {
      const instance = this.instances.get(id);
      if (instance) instance.class = to;
    }
    this.#follower?.follow(events);
    for (const warning of events.warnings) this.report(warning);
  }
}
