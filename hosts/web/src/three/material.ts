import {
  anisotropyB,
  anisotropyT,
  cameraViewMatrix,
  expression,
  normalView,
  vec2,
  vec4,
} from "three/tsl";
import { MeshPhysicalNodeMaterial, type Node, type NodeBuilder } from "three/webgpu";
import type { Material } from "../material.js";
import type { Host, Look } from "./host.js";
import { applyState } from "./state.js";

// The call of the surface's pass comes first in the pixel stage, and leaves these behind.
const float = (code: string) => expression(code, "float") as unknown as Node<"float">;
const vec3 = (code: string) => expression(code, "vec3") as unknown as Node<"vec3">;
const inView = (code: string) => cameraViewMatrix.mul(vec4(vec3(code), 0)).xyz.normalize();

const BASE = {
  normalNode: inView("three_pbr.normal"),
  metalnessNode: float("three_pbr.metalness"),
  roughnessNode: float("three_pbr.roughness"),
  emissiveNode: vec3("three_pbr.emission"),
  aoNode: float("three_pbr.occlusion"),
  iorNode: float("three_pbr.ior"),
  specularColorNode: vec3("three_specular.rgb"),
  specularIntensityNode: float("three_specular.a"),
};

const LAYERS = {
  clearcoatNode: float("three_pbr.coat"),
  clearcoatRoughnessNode: float("three_pbr.coat_roughness"),
  clearcoatNormalNode: inView("three_pbr.coat_normal"),
  sheenNode: vec3("three_pbr.fuzz_color"),
  sheenRoughnessNode: float("three_pbr.fuzz_roughness"),
  anisotropyNode: vec2(float("three_pbr.anisotropy"), 0),
};

const THIN_FILM = {
  iridescenceNode: float("three_pbr.thin_film"),
  iridescenceIORNode: float("three_pbr.thin_film_ior"),
  iridescenceThicknessNode: float("three_pbr.thin_film_thickness"),
};

const TRANSMISSION = {
  transmissionNode: float("three_pbr.transmission"),
  thicknessNode: float("three_pbr.thickness"),
};

function onlyIf(isUsed: boolean, nodes: object): object {
  return isUsed ? nodes : Object.fromEntries(Object.keys(nodes).map((name) => [name, null]));
}

/** A material that three.js lights and shadows. Its graph sets its nodes and its render state. */
export class MatgraphMaterial extends MeshPhysicalNodeMaterial {
  /** Lists and sets the parameters. */
  readonly instance: Material;
  readonly #host: Host;
  #look: Look | null = null;
  #state = "";
  #settled: object | undefined;

  /** @internal */
  constructor(host: Host, instance: Material) {
    super();
    this.name = instance.name;
    this.instance = instance;
    this.#host = host;
    // three.js reads this before all else of a material, in every pass, and has no hook that early.
    let isShown = true;
    Object.defineProperty(this, "visible", {
      get: () => isShown && this.#settle(),
      set: (value) => {
        isShown = value;
      },
    });
  }

  /** A material with values of its own, which follow this one's until they are set. It needs no new pipeline. */
  instantiate(): MatgraphMaterial {
    return new MatgraphMaterial(this.#host, this.instance.instantiate());
  }

  /** As `instantiate`, with three.js's own settings too. */
  override clone(): this {
    const clone = this.instantiate();
    const { instance } = clone;
    this.#settle();
    clone.#settle();
    return Object.assign(clone.copy(this), { instance, visible: this.visible }) as this;
  }

  override customProgramCacheKey(): string {
    this.#settle();
    return `${this.#look?.surface.id} ${super.customProgramCacheKey()}`;
  }

  /** A `colorNode` that stayed would put the whole surface into shadow passes. */
  override setupDiffuseColor(builder: NodeBuilder): void {
    this.colorNode = (this.#look?.surface ?? null) as typeof this.colorNode;
    super.setupDiffuseColor(builder);
    this.colorNode = null;
  }

  /** three.js would take the direction of anisotropy from the mesh. */
  override setupVariants(builder: NodeBuilder): void {
    super.setupVariants(builder);
    if (!this.#look?.isLayered) return;
    anisotropyB.assign(normalView.cross(inView("three_pbr.tangent")).normalize());
    anisotropyT.assign(anisotropyB.cross(normalView));
  }

  /** Follows the instance's class, and gives whether that can be drawn. */
  #settle(): boolean {
    if (this.instance.isRemoved) return false;
    const settled = this.#host.settledClass(this.instance);
    if (settled === this.#settled) return this.#look !== null;
    this.#settled = settled;
    const state = JSON.stringify(settled.state);
    // The host's own changes, such as to `side`, stay until the graph's state changes.
    if (state !== this.#state) applyState(this, settled.state);
    if (state !== this.#state || settled.look !== this.#look) this.needsUpdate = true;
    [this.#state, this.#look] = [state, settled.look];
    if (!settled.look) return false;
    const { isLayered, hasThinFilm, transmits, position, castsShadow } = settled.look;
    Object.assign(this, BASE, { positionNode: position, maskShadowNode: castsShadow });
    Object.assign(this, onlyIf(isLayered, LAYERS), onlyIf(hasThinFilm, THIN_FILM));
    Object.assign(this, onlyIf(transmits, TRANSMISSION));
    return true;
  }
}
