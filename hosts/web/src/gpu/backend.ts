import type { Library } from "../library.js";
import type { ClassInfo, Events } from "../store.js";
import { Bindings } from "./bindings.js";
import { Images } from "./images.js";
import { Pass } from "./pass.js";
import type { Context, PassDescriptor } from "./pipelines.js";
import { Work } from "./work.js";

/** The buffers, textures, bind groups and pipelines of one device, which follow a library. */
export class WebGPUBackend {
  readonly #context: Context;
  readonly #images: Images;
  readonly #passes: Pass[] = [];
  readonly #classes = new Map<number, ClassInfo>();
  /** The classes whose instances keep a previous look until every pass can draw them. */
  readonly #undrawn = new Set<number>();

  constructor(library: Library, device: GPUDevice) {
    const { store } = library;
    this.#images = new Images(store, device, () => bindings.forgetGroups());
    const bindings: Bindings = new Bindings(device, this.#images);
    this.#context = { store, device, bindings, work: new Work() };
    store.attach({
      follow: (events) => this.#follow(events),
      writeTable: (...change) => bindings.writeTable(...change),
    });
  }

  /** How many images and pipelines are on their way. */
  get pendingCount(): number {
    return this.#context.work.count + this.#images.work.count;
  }

  /** Throws if a directive is wrong. The browser's verdict on the WGSL goes to `onDiagnostic`. */
  addPass(descriptor: PassDescriptor): Pass {
    const pass = new Pass(this.#context, this.#classes, descriptor);
    this.#passes.push(pass);
    return pass;
  }

  /** Binds a texture of your own, such as `scene_color`, for the materials that name it. */
  setHostTexture(name: string, texture: GPUTexture): void {
    this.#images.setHostTexture(name, texture);
  }

  /** Sends the frame's changes to the device, and starts to load new images. Call it before you draw. */
  upload(): void {
    for (const index of this.#undrawn) {
      const verdicts = this.#passes.map((pass) => pass.isExact(index));
      if (verdicts.includes(true) && !verdicts.includes(false)) {
        this.#context.store.call("markDrawn", { class: index });
        this.#undrawn.delete(index);
      }
    }
    this.#context.store.commit();
  }

  /** Waits until every material has its images, and its best pipeline in every pass, or has failed to. */
  async ready(): Promise<void> {
    for (let hasWaited = false; ; hasWaited = true) {
      this.upload();
      for (const instance of this.#context.store.instances.values()) {
        for (const pass of this.#passes) pass.prepare(instance.class);
      }
      if (hasWaited && this.pendingCount === 0) return;
      await Promise.all([this.#context.work.finish(), this.#images.work.finish()]);
    }
  }

  /** Frees the buffers and the textures. Nothing of the library can be drawn after that. */
  destroy(): void {
    this.#images.destroy();
    this.#context.bindings.destroy();
    this.#classes.clear();
  }

  #follow(events: Events): void {
    for (const index of [...events.droppedClasses, ...events.changedClasses]) {
      this.#classes.delete(index);
      this.#undrawn.delete(index);
      for (const pass of this.#passes) pass.forget(index);
    }
    for (const index of new Set(events.changedClasses)) {
      this.#classes.set(index, this.#context.store.call("class", { class: index }));
      this.#undrawn.add(index);
    }
    this.#images.follow(events);
  }
}
