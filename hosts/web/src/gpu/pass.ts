// Picks the best pipeline that is ready for each class of materials.

import type { Material } from "../material.js";
import type { Choice, Choices, ClassInfo, WgslParts } from "../store.js";
import { type Context, type PassDescriptor, Pipelines } from "./pipelines.js";
import { cached } from "./work.js";

interface Plan extends Choices {
  info: ClassInfo;
  /** The best choice that is built, as of `builds`. */
  best?: { choice: Choice; pipeline: GPURenderPipeline; isExact: boolean };
  builds: number;
}

/** One of your passes, with a pipeline for each kind of material. None is ever built in a frame. */
export class Pass {
  readonly #context: Context;
  readonly #classes: ReadonlyMap<number, ClassInfo>;
  readonly #number: number;
  readonly #pipelines: Pipelines;
  readonly #plans = new Map<number, Plan>();
  /** Counts the builds that have ended, so that plans know when they are stale. */
  #builds = 0;

  /** @internal */
  constructor(context: Context, classes: ReadonlyMap<number, ClassInfo>, pass: PassDescriptor) {
    this.#context = context;
    this.#classes = classes;
    this.#number = context.store.call("addPass", {
      name: pass.name ?? "pass.wgsl",
      code: pass.code,
    });
    this.#pipelines = new Pipelines(context, pass, () => this.#builds++);
  }

  /** How many pipelines are built. */
  get pipelineCount(): number {
    return this.#pipelines.count;
  }

  /**
   * Sets a pipeline and the material bind group. Then draw, and give `material.id` to the shader.
   * It gives `false` if no pipeline is ready, and starts to build one: skip the object for this frame.
   */
  bind(encoder: GPURenderPassEncoder | GPURenderBundleEncoder, material: Material): boolean {
    const { store, bindings } = this.#context;
    const own = this.#plan(material.classIn(store));
    const previous = own?.best?.isExact ? null : (own?.info.previous ?? null);
    const kept = previous === null ? undefined : this.#plan(previous);
    const plan = kept?.best ? kept : own;
    if (!plan?.best) return false;
    const { choice, pipeline } = plan.best;
    encoder.setPipeline(pipeline);
    const entries = plan === own ? choice.bindings : choice.previousBindings;
    encoder.setBindGroup(store.group, bindings.group(entries));
    const { stencil } = plan.info.state;
    if (stencil && "setStencilReference" in encoder) encoder.setStencilReference(stencil.reference);
    return true;
  }

  /** @internal */
  prepare(index: number): void {
    this.#plan(index);
  }

  /** @internal */
  forget(index: number): void {
    this.#plans.delete(index);
  }

  /**
   * Whether the pass draws a class with the class's own shaders, if it has been asked to.
   * @internal
   */
  isExact(index: number): boolean | undefined {
    if (!this.#plans.get(index)?.isDrawn) return undefined;
    return this.#plan(index)?.best?.isExact ?? false;
  }

  #plan(index: number): Plan | undefined {
    const info = this.#classes.get(index);
    if (!info) return undefined;
    const plan = cached(this.#plans, index, () => this.#start(index, info));
    if (plan.builds !== this.#builds) {
      plan.builds = this.#builds;
      plan.best = this.#best(plan);
    }
    return plan;
  }

  #best({ choices, exactCount, info, isDrawn }: Plan): Plan["best"] {
    for (const [at, choice] of isDrawn ? choices.entries() : []) {
      const pipeline = this.#pipelines.find(choice, info.state)?.pipeline;
      if (pipeline) return { choice, pipeline, isExact: at < exactCount };
    }
    return undefined;
  }

  #start(index: number, info: ClassInfo): Plan {
    const { store } = this.#context;
    const key = { class: index, pass: this.#number };
    const plan: Plan = { ...store.call<Choices>("pipelines", key), info, builds: -1 };
    // The starter shows many new classes after one build.
    const starter = this.#best(plan)?.isExact ? null : plan.starter;
    for (const at of plan.isDrawn ? [starter ?? 0, 0] : []) {
      const wgsl = () => store.call<WgslParts>("wgsl", { ...key, choice: at });
      this.#pipelines.request(plan.choices[at] as Choice, info.state, wgsl);
    }
    return plan;
  }
}
