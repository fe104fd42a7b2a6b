import { type Diagnostic, formatDiagnostic, MatgraphError } from "./errors.js";
import { type FileBytes, queryOf } from "./files.js";
import { Material, toJson, type Value } from "./material.js";
import { convert, isPack, readPack } from "./readers.js";
import { type InstanceInfo, Store } from "./store.js";
import { Module } from "./wasm.js";

export interface LibraryOptions {
  /** The index of the one bind group that materials use. The default is 1. */
  group?: number;
  /** How many pairs of a texture and a sampler that group has. The default is 12. */
  textures?: number;
  /** Where meshes have the origin of their texture coordinates. The default is `top-left`, as in glTF. */
  uvOrigin?: "top-left" | "bottom-left";
  /** The most shaders for each pass. By default there is no limit. */
  shaderBudget?: number;
  /** The most pipelines for each pass. By default there is no limit. */
  pipelineBudget?: number;
  /** Hears of each fault that no call throws, such as an absent image. By default, the console does. */
  onDiagnostic?: (diagnostic: Diagnostic) => void;
}

export interface LoadOptions {
  /** Only this material of the file. */
  element?: string;
  /** Lets a pack's materials skip the compiler. Its cache is then trusted as your own code is. */
  isTrusted?: boolean;
}

interface Added {
  materials: InstanceInfo[];
  /** The positions of the other materials of the pack. */
  failed: number[];
  diagnostics: Diagnostic[];
}

function log(diagnostic: Diagnostic): void {
  (diagnostic.severity === "error" ? console.error : console.warn)(formatDiagnostic(diagnostic));
}

/** Materials and their instances. It needs no GPU: a back end draws them. */
export class Library {
  /** @internal */
  readonly store: Store;

  private constructor(store: Store) {
    this.store = store;
  }

  static async create(options: LibraryOptions = {}): Promise<Library> {
    const { onDiagnostic = log, group = 1, ...rest } = options;
    const store = new Store(await Module.start("store"), group, onDiagnostic);
    store.call("configure", { group, ...rest });
    return new Library(store);
  }

  /**
   * Loads and compiles the materials of a file or a pack, but not their images. It throws if that
   * gives none. If only some fail, their errors go to `onDiagnostic`.
   */
  async load(source: string | URL | FileBytes, options: LoadOptions = {}): Promise<Material[]> {
    const { files } = this.store;
    const isAddress = typeof source === "string" || source instanceof URL;
    const path = isAddress ? files.pathOf(source) : files.keep(source);
    const query = isAddress ? queryOf(source) : "";
    try {
      if (isPack(path)) return this.#add(path, await readPack(files, path, query), options, []);
      const { pack, diagnostics } = await convert(files, path, query, options.element);
      return this.#add(path, pack, {}, diagnostics);
    } finally {
      files.forget(path);
    }
  }

  /** Sets what the `time` and `frame` nodes give, and moves animations there. */
  setTime(seconds: number, frame = 0): void {
    this.store.call("setTime", { seconds: Number.isFinite(seconds) ? seconds : 0, frame });
  }

  /** Sets a global for every material that declares it, now or later. */
  setGlobal(name: string, value: Value): void {
    this.store.change("setGlobal", { name, value: toJson(this.store, value) });
  }

  async #add(path: string, pack: Uint8Array, options: LoadOptions, earlier: Diagnostic[]) {
    const order = { path, element: options.element, isTrusted: options.isTrusted ?? false };
    const diagnostics = [...earlier];
    let added = this.store.change<Added | null>("add", order, pack);
    // The store has no parser of WGSL, so another module checks what is hand-written.
    if (!added) {
      const checker = await Module.shared("checker");
      checker.call({ configure: {} });
      const { value } = checker.call<Added>({ add: { ...order, refused: [] } }, [pack]);
      diagnostics.push(...value.diagnostics.filter((own) => own.severity === "error"));
      added = this.store.change<Added>("add", { ...order, refused: value.failed }, pack);
    }
    diagnostics.push(...added.diagnostics);
    if (added.materials.length === 0) throw new MatgraphError(diagnostics);
    const materials = added.materials.map((info) => new Material(this.store, info));
    for (const diagnostic of diagnostics) this.store.report(diagnostic);
    return materials;
  }
}
