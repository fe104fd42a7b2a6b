// Follows a store for one renderer: it keeps the look of each class, and commits once in a frame.

import {
  expression,
  Fn,
  modelWorldMatrix,
  modelWorldMatrixInverse,
  normalLocal,
  positionLocal,
  vec4,
} from "three/tsl";
import type { Node, NodeFrame } from "three/webgpu";
import { MatgraphError } from "../errors.js";
import { cached } from "../gpu/work.js";
import type { Library } from "../library.js";
import type { Material } from "../material.js";
import type { Choice, Choices, ClassInfo, Events, Store, WgslParts } from "../store.js";
import { CallNode, type Drawn } from "./call.js";
import { Resources, wrap } from "./resources.js";
import { PASSES, type PassName } from "./wgsl.js";

/** The nodes of all classes that can share a pipeline. */
export interface Look {
  key: string;
  surface: Node;
  position: Node;
  castsShadow: Node | null;
  /** Whether it has a coat, a sheen and anisotropy. */
  isLayered: boolean;
  hasThinFilm: boolean;
  transmits: boolean;
}

export interface Class extends ClassInfo {
  /** `null` if three.js cannot draw the class. */
  look: Look | null;
}

/** Lobes come in few sets, since each set takes a pipeline. These three are cheap. */
const LAYERS = ["coat", "fuzz", "anisotropy"];

function positionNode(offset: Node): Node {
  return Fn(() => {
    const moved = vec4(offset as Node<"vec3">, 0).toVar();
    const normal = vec4(expression("three_normal", "vec3") as unknown as Node<"vec3">, 0);
    normalLocal.assign(modelWorldMatrix.transpose().mul(normal).xyz.normalize());
    return positionLocal.add(modelWorldMatrixInverse.mul(moved).xyz);
  })();
}

export class Host {
  readonly store: Store;
  readonly resources: Resources;
  readonly #passes = new Map<PassName, number>();
  readonly #classes = new Map<number, Class>();
  readonly #looks = new Map<string, Look | null>();
  #frame = -1;
  #isUploaded = false;

  constructor(
    readonly library: Library,
    device: GPUDevice,
    private readonly isVUp: boolean,
    private readonly time: () => number | null,
  ) {
    this.store = library.store;
    this.resources = new Resources(this.store, device);
    this.store.attach({
      follow: (events) => this.#follow(events),
      writeTable: (...change) => this.resources.writeTable(...change),
    });
  }

  /** Plans what is new first, so materials that load together are planned together. */
  settledClass(instance: Material): Class {
    if (this.store.mayHaveEvents) {
      this.store.plan();
      this.#isUploaded = false;
    }
    const index = instance.classIn(this.store);
    const known = this.#classes.get(index);
    if (known) return known;
    const info = this.store.call<ClassInfo>("class", { class: index });
    const settled = { ...info, look: this.#look(index, info, instance.name) };
    this.#classes.set(index, settled);
    return settled;
  }

  #follow(events: Events): void {
    for (const index of [...events.droppedClasses, ...events.changedClasses]) {
      this.#classes.delete(index);
    }
    this.resources.images.follow(events);
  }

  #drawn(frame: NodeFrame): Drawn | undefined {
    // In a shadow pass, three.js draws with a material of its own.
    const source = (frame.renderer as { _currentSourceMaterial?: object } | null)
      ?._currentSourceMaterial;
    const { instance } = (source ?? frame.material ?? {}) as { instance?: Material };
    const own = instance && this.settledClass(instance);
    if (!own) return undefined;
    if (this.#frame !== frame.frameId || !this.#isUploaded) {
      this.library.setTime(this.time() ?? frame.time, frame.frameId);
      this.store.commit();
      [this.#frame, this.#isUploaded] = [frame.frameId, true];
    }
    return { id: instance.id, bound: this.resources.bound(own.bindings) };
  }

  #look(index: number, info: ClassInfo, name: string): Look | null {
    const lobes = {
      isLayered: LAYERS.some((lobe) => info.lobes.includes(lobe)),
      hasThinFilm: info.lobes.includes("thin film"),
      transmits: info.lobes.includes("transmission"),
    };
    // A rare lobe brings the cheap ones with it.
    lobes.isLayered ||= lobes.hasThinFilm || lobes.transmits;
    const { general, state } = info;
    const key = [general, state.coverage, ...Object.values(lobes)].join();
    return cached(this.#looks, key, () => {
      if (info.isWhole) return this.#refuse(name);
      const flags = [
        "0u",
        ...(lobes.isLayered ? ["MG_PBR_COAT", "MG_PBR_FUZZ", "MG_PBR_ANISOTROPY"] : []),
        ...(lobes.hasThinFilm ? ["MG_PBR_THIN_FILM"] : []),
        ...(lobes.transmits ? ["MG_PBR_TRANSMISSION"] : []),
      ];
      const definitions = `const THREE_LOBES = ${flags.join(" | ")};\n`;
      try {
        return {
          key,
          ...lobes,
          surface: this.#call("surface", index, definitions),
          position: positionNode(this.#call("vertex", index)),
          castsShadow: state.coverage === "opaque" ? null : this.#call("shadow", index),
        };
      } catch (error) {
        if (!(error instanceof MatgraphError)) throw error;
        for (const diagnostic of error.diagnostics) this.store.report(diagnostic);
        return null;
      }
    });
  }

  #refuse(name: string): null {
    this.store.report({
      severity: "error",
      code: "unsupported",
      message: `\`${name}\` is a whole hand-written shader, which three.js cannot light`,
      help: "write it as a node, or draw it with `matgraph/webgpu`",
      file: null,
      line: null,
      column: null,
    });
    return null;
  }

  #call(pass: PassName, index: number, definitions = ""): CallNode {
    const source = { name: `three.js ${pass}`, code: PASSES[pass] };
    const number = cached(this.#passes, pass, () => this.store.call<number>("addPass", source));
    const key = { class: index, pass: number };
    const { choices, exactCount } = this.store.call<Choices>("pipelines", key);
    // The last exact choice draws any values, so no change of a number needs a pipeline.
    const choice = exactCount - 1;
    const { constants, layout } = choices[choice] as Choice;
    return new CallNode({
      pass,
      parts: this.store.call<WgslParts>("wgsl", { ...key, choice }),
      constants,
      layout,
      definitions: `${definitions}const THREE_V_UP = ${this.isVUp ? "1.0" : "-1.0"};\n`,
      blank: (entry) => wrap(this.resources.images.texture(null, entry.dimension), entry),
      drawn: (frame) => this.#drawn(frame),
    });
  }
}
