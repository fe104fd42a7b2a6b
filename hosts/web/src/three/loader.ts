import { Loader, type LoadingManager, type WebGPURenderer } from "three/webgpu";
import { fault } from "../errors.js";
import type { FileBytes } from "../files.js";
import { Library, type LibraryOptions, type LoadOptions } from "../library.js";
import type { Value } from "../material.js";
import { Host } from "./host.js";
import { MatgraphMaterial } from "./material.js";

export interface MatgraphLoaderOptions
  extends Pick<LibraryOptions, "textures" | "shaderBudget" | "onDiagnostic"> {
  /** The default is `bottom-left`, as three.js's own geometries have it. Meshes from glTF have `top-left`. */
  uvOrigin?: LibraryOptions["uvOrigin"];
  manager?: LoadingManager;
}

/** Loads material files and packs for a `WebGPURenderer`. The materials of one loader share shaders. */
export class MatgraphLoader extends Loader<MatgraphMaterial[]> {
  /** The time of animations, in seconds. While it is `null`, that is the renderer's. */
  time: number | null = null;
  readonly #start: () => Promise<Host>;
  #host?: Promise<Host>;

  constructor(renderer: WebGPURenderer, options: MatgraphLoaderOptions = {}) {
    const { manager, uvOrigin = "bottom-left", textures = 10, ...rest } = options;
    super(manager);
    this.#start = async () => {
      const starting = Library.create({ uvOrigin, textures, ...rest });
      const [library] = await Promise.all([starting, renderer.init()]);
      const { device } = renderer.backend as { device?: GPUDevice };
      if (!device) {
        const message = "the renderer draws with WebGL2, and these materials are WGSL";
        throw fault("unsupported", message, "use a browser with WebGPU, without `forceWebGL`");
      }
      return new Host(library, device, uvOrigin === "bottom-left", () => this.time);
    };
  }

  /** Gives the materials of a file once their images have arrived. */
  override load(
    url: string,
    onLoad: (materials: MatgraphMaterial[]) => void,
    _onProgress?: (event: ProgressEvent) => void,
    onError: (error: unknown) => void = console.error,
  ): void {
    const address = this.manager.resolveURL(this.path + url);
    this.manager.itemStart(address);
    const fail = (error: unknown) => {
      onError(error);
      this.manager.itemError(address);
    };
    this.loadFrom(address)
      .then(onLoad, fail)
      .finally(() => this.manager.itemEnd(address));
  }

  /** As `loadAsync`, from a URL or from bytes, and with the options of `Library.load`. */
  async loadFrom(
    source: string | URL | FileBytes,
    options?: LoadOptions,
  ): Promise<MatgraphMaterial[]> {
    const host = await this.#started();
    const instances = await host.library.load(source, options);
    await this.ready();
    return instances.map((instance) => new MatgraphMaterial(host, instance));
  }

  /** Waits for the images that have been asked for, such as by setting a parameter. */
  async ready(): Promise<void> {
    const host = await this.#started();
    host.store.announceImages();
    await host.resources.images.work.finish();
  }

  /** Sets a global for every material that declares it, now or later. */
  async setGlobal(name: string, value: Value): Promise<void> {
    (await this.#started()).library.setGlobal(name, value);
  }

  /** Frees the tables and the images. The loader's materials cannot be drawn after that. */
  async dispose(): Promise<void> {
    const host = this.#host;
    this.#host = undefined;
    (await host)?.resources.dispose();
  }

  #started(): Promise<Host> {
    this.#host ??= this.#start().catch((error) => {
      this.#host = undefined;
      throw error;
    });
    return this.#host;
  }
}
