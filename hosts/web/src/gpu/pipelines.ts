// Builds the pipelines of one pass. No value of any material is part of their keys.

import { causeOf, type Diagnostic, MatgraphError } from "../errors.js";
import type { Choice, RenderState, Store, WgslParts } from "../store.js";
import type { Bindings } from "./bindings.js";
import { cached, checked, type Work } from "./work.js";

/** WGSL of your own that calls the material, and what it draws into. */
export interface PassDescriptor {
  /** For messages. */
  name?: string;
  /** One vertex entry point, and at most one fragment entry point. */
  code: string;
  /** Your own groups, by index. Leave out the one that materials use. */
  bindGroupLayouts?: (GPUBindGroupLayout | null)[];
  buffers?: GPUVertexBufferLayout[];
  /** A bare format takes the material's blend and write mask. */
  targets: (GPUTextureFormat | GPUColorTargetState)[];
  /** By default the test is `less-equal`, or `greater-equal` where depth is reversed. */
  depth?: { format: GPUTextureFormat; compare?: GPUCompareFunction; isReversed?: boolean };
  samples?: number;
  /** Without a `cullMode`, the material's counts. */
  primitive?: GPUPrimitiveState;
}

/** What the passes of a back end share. */
export interface Context {
  store: Store;
  device: GPUDevice;
  bindings: Bindings;
  work: Work;
}

export interface Build {
  /** Absent until it is built. */
  pipeline?: GPURenderPipeline;
  hasFailed: boolean;
}

function reversed(test: GPUCompareFunction): GPUCompareFunction {
  const swapped = test.replace(/less|greater/, (word) => (word === "less" ? "greater" : "less"));
  return swapped as GPUCompareFunction;
}

function depthStencil(pass: PassDescriptor, state: RenderState): GPUDepthStencilState | undefined {
  if (!pass.depth) return undefined;
  const { format, compare, isReversed } = pass.depth;
  const directed = (test: GPUCompareFunction) => (isReversed ? reversed(test) : test);
  const hasTriangles = (pass.primitive?.topology ?? "triangle-list").startsWith("triangle");
  // WebGPU refuses a depth bias for lines and points.
  const away = hasTriangles ? (isReversed ? -1 : 1) : 0;
  const stencil = format.includes("stencil") ? state.stencil : null;
  return {
    format,
    depthCompare: state.depthTest ? directed(state.depthTest) : (compare ?? directed("less-equal")),
    depthWriteEnabled: state.writesDepth,
    depthBias: state.depthBias[0] * away,
    depthBiasSlopeScale: state.depthBias[1] * away,
    stencilFront: stencil?.face,
    stencilBack: stencil?.face,
    stencilReadMask: stencil?.readMask,
    stencilWriteMask: stencil?.writeMask,
  };
}

export class Pipelines {
  readonly #modules = new Map<string, Promise<GPUShaderModule>>();
  readonly #builds = new Map<string, Build>();
  readonly #reported = new WeakSet<object>();
  readonly #name: string;

  /** `onBuilt` hears that a build has ended. */
  constructor(
    private readonly context: Context,
    private readonly pass: PassDescriptor,
    private readonly onBuilt: () => void,
  ) {
    this.#name = pass.name ?? "pass.wgsl";
  }

  get count(): number {
    return [...this.#builds.values()].filter((build) => build.pipeline).length;
  }

  /** The build that some class has asked for. */
  find(choice: Choice, state: RenderState): Build | undefined {
    return this.#builds.get(this.#key(choice, state));
  }

  request(choice: Choice, state: RenderState, wgsl: () => WgslParts): Build {
    return cached(this.#builds, this.#key(choice, state), () => {
      const build: Build = { hasFailed: false };
      const succeed = (pipeline: GPURenderPipeline) => {
        build.pipeline = pipeline;
      };
      const fail = (error: Error) => {
        build.hasFailed = true;
        this.#report(error);
      };
      this.context.work.add(
        this.#build(choice, state, wgsl).then(succeed, fail).then(this.onBuilt),
      );
      return build;
    });
  }

  #key(choice: Choice, state: RenderState): string {
    return JSON.stringify([choice.shader, choice.constants, this.#fixedFunctions(state)]);
  }

  #fixedFunctions(state: RenderState) {
    const { blend, writeMask, cull } = state;
    const target = (own: PassDescriptor["targets"][number]) => {
      if (typeof own !== "string") return own;
      // Integers cannot be blended, and full floats need a feature for it.
      const hasFeature = this.context.device.features.has("float32-blendable");
      const canBlend = !own.endsWith("int") && (hasFeature || !own.endsWith("32float"));
      return { format: own, writeMask, blend: blend && canBlend ? blend : undefined };
    };
    return {
      targets: this.pass.targets.map(target),
      primitive: { cullMode: cull, ...this.pass.primitive },
      depthStencil: depthStencil(this.pass, state),
    };
  }

  async #build(choice: Choice, state: RenderState, wgsl: () => WgslParts) {
    const { device, bindings, store } = this.context;
    const module = await cached(this.#modules, choice.shader, () => this.#compile(wgsl));
    const layout = await checked(device, () => {
      const groups = [...(this.pass.bindGroupLayouts ?? [])];
      groups[store.group] = bindings.layout(choice.layout);
      return device.createPipelineLayout({
        bindGroupLayouts: Array.from(groups, (own) => own ?? null),
      });
    });
    const { targets, ...rest } = this.#fixedFunctions(state);
    const stage = { module, constants: choice.constants };
    return device.createRenderPipelineAsync({
      label: this.#name,
      layout,
      vertex: { ...stage, buffers: this.pass.buffers },
      fragment: choice.hasFragment ? { ...stage, targets } : undefined,
      multisample: { count: this.pass.samples },
      ...rest,
    });
  }

  async #compile(wgsl: () => WgslParts): Promise<GPUShaderModule> {
    const { device } = this.context;
    const parts = wgsl();
    const code = parts.directives + parts.pass + parts.tables + parts.images + parts.code;
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ label: this.#name, code });
    const error = await device.popErrorScope();
    if (!error) return module;
    const { messages } = await module.getCompilationInfo();
    const errors = messages.filter((own) => own.type === "error");
    if (errors.length === 0) throw new Error(error.message);
    throw new MatgraphError(errors.map((own) => this.#placed(own, code)));
  }

  /** Directives shift the lines of a pass, so a line is found again by its text. */
  #placed({ message, lineNum, linePos }: GPUCompilationMessage, code: string): Diagnostic {
    const text = code.split("\n")[lineNum - 1] ?? "";
    const line = this.pass.code.split(/\r?\n/).indexOf(text.replace(/\r$/, "")) + 1;
    const place = line > 0 ? { line, column: linePos } : { line: null, column: null };
    const help = `correct the line \`${text.trim()}\``;
    return { severity: "error", code: "shader", message, help, file: this.#name, ...place };
  }

  /** Several pipelines may share a broken module, whose errors count once. */
  #report(error: Error): void {
    if (this.#reported.has(error)) return;
    this.#reported.add(error);
    const own: Diagnostic = {
      severity: "error",
      code: "shader",
      message: `the device refuses a pipeline: ${causeOf(error)}`,
      help: "make the pass's descriptor fit its WGSL",
      file: this.#name,
      line: null,
      column: null,
    };
    for (const diagnostic of error instanceof MatgraphError ? error.diagnostics : [own]) {
      this.context.store.report(diagnostic);
    }
  }
}
