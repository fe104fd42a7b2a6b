import { fault } from "./errors.js";
import type { InstanceInfo, Store } from "./store.js";

/**
 * The value of a parameter. Colours are linear. Colours, vectors, matrices and arrays are flat
 * lists of numbers, and a choice is its name. `null` is no image.
 */
export type Value =
  | number
  | boolean
  | string
  | readonly number[]
  | Float32Array
  | { image: string | URL }
  | { scale: readonly [number, number]; rotation: number; offset: readonly [number, number] }
  | null;

/** A parameter or a switch, with all that a user interface needs. */
export interface Parameter {
  name: string;
  /** The name that files use, such as `float`, `color3` or `texture`. */
  type: string;
  value: Value;
  default: Value;
  label: string | null;
  group: string | null;
  range: [number, number] | null;
  choices: string[];
  semantic: string | null;
  isHidden: boolean;
  /** Whether `Library.setGlobal` sets it. */
  isGlobal: boolean;
  isOverridden: boolean;
  /** Whether a new value may need another pipeline. */
  picksVariant: boolean;
}

/** @internal */
export function toJson(store: Store, value: Value): unknown {
  if (value instanceof Float32Array) return [...value];
  // JSON would turn these into `null`, which is a value too.
  if (typeof value === "number" && !Number.isFinite(value)) return [String(value)];
  if (value !== null && typeof value === "object" && "image" in value) {
    return { image: store.files.pathOf(value.image) };
  }
  return value;
}

/** A material from a file, or an instance of one. No change of a number makes anyone wait for a shader. */
export class Material {
  /** The name in its file. */
  readonly name: string;
  /** The `material` that shaders pass to `mg_surface`. It is the same for the material's whole life. */
  readonly id: number;
  readonly #store: Store;
  readonly #info: InstanceInfo;

  /** @internal */
  constructor(store: Store, info: InstanceInfo) {
    this.name = info.name;
    this.id = info.id;
    this.#store = store;
    this.#info = info;
    store.instances.set(info.id, info);
  }

  get isRemoved(): boolean {
    return this.#store.instances.get(this.id) !== this.#info;
  }

  /** The parameters and switches, in the graph's order. */
  parameters(): Parameter[] {
    return this.#store.call("parameters", this.#own());
  }

  /** An override, an inherited value, or the default. */
  get(name: string): Value {
    return this.#store.call("get", { ...this.#own(), name });
  }

  /** Overrides a parameter or a switch, for this material and its instances. */
  set(name: string, value: Value): this {
    this.#store.change("set", { ...this.#own(), name, value: toJson(this.#store, value) });
    return this;
  }

  /** Drops an override. */
  clear(name: string): this {
    this.#store.change("clear", { ...this.#own(), name });
    return this;
  }

  /** A new instance, which follows this material's values until it overrides them. */
  instantiate(): Material {
    return new Material(this.#store, this.#store.change("instantiate", this.#own()));
  }

  /** Frees the material. Its instances keep what they inherited. */
  remove(): void {
    this.#store.change("remove", this.#own());
    this.#store.instances.delete(this.id);
  }

  /** @internal */
  classIn(store: Store): number {
    // Ids are used again, so the entry must be this material's own.
    if (store.instances.get(this.id) === this.#info) return this.#info.class;
    const message = `the material \`${this.name}\` is removed, or is another library's`;
    throw fault("stale-handle", message, "load it again");
  }

  #own(): { id: number } {
    this.classIn(this.#store);
    return { id: this.id };
  }
}
