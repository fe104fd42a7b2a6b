// A node that calls one of our passes. Materials of one shader share it, and so share a pipeline.

import { cubeTexture, storage, texture, texture3D, uniform, vec2, vec3 } from "three/tsl";
import {
  CodeNode,
  type CubeTexture,
  Node,
  type NodeBuilder,
  type NodeFrame,
  NodeUpdateType,
  StorageBufferAttribute,
  type Texture,
} from "three/webgpu";
import type { Entry, ImageEntry, WgslParts } from "../store.js";
import { pixelArguments, vertexArguments } from "./point.js";
import type { Bound } from "./resources.js";
import type { PassName } from "./wgsl.js";

/** What the object that is about to be drawn binds. */
export interface Drawn {
  id: number;
  bound: Bound;
}

export interface CallRecipe {
  pass: PassName;
  parts: WgslParts;
  /** The values of the pipeline constants. */
  constants: Record<string, number>;
  /** More declarations, which the pass uses. */
  definitions: string;
  layout: Entry[];
  blank(entry: ImageEntry): Texture;
  drawn(frame: NodeFrame): Drawn | undefined;
}

interface Slot {
  binding: number;
  /** The variable in our WGSL, and that of its sampler. */
  name: string;
  samplerName?: string;
  node: Node & { value: unknown };
}

const RESULTS = { vertex: "vec3", shadow: "bool", surface: "vec4" };
const DECLARATION = /^@group\(\d+\) @binding\((\d+)\) var(?:<storage>)? (\w+):.*\n/gm;

function textureNode(blank: Texture, { dimension }: ImageEntry): Slot["node"] {
  // Nothing samples through the node, but it would otherwise ask the mesh for coordinates.
  if (dimension === "cube") return cubeTexture(blank as CubeTexture, vec3(0));
  return dimension === "3d" ? texture3D(blank, vec3(0)) : texture(blank, vec2(0));
}

function slotsOf({ parts, layout, blank }: CallRecipe): Slot[] {
  const declarations = [...(parts.tables + parts.images).matchAll(DECLARATION)];
  const names = new Map(declarations.map(([, binding, name]) => [Number(binding), name]));
  return layout.flatMap((entry): Slot[] => {
    const { binding } = entry;
    const name = names.get(binding);
    if (name === undefined || "filter" in entry) return [];
    if ("dimension" in entry) {
      const node = textureNode(blank(entry), entry);
      return [{ binding, name, samplerName: names.get(binding + 1), node }];
    }
    const table = new StorageBufferAttribute(new Uint32Array(4), 4);
    const node = entry.table.includes("Rows") ? storage(table, "uvec4") : storage(table, "vec4");
    return [{ binding, name, node: node.toReadOnly() }];
  });
}

/** three.js declares and names all bindings itself, and gives a pipeline no constants. */
function withoutBindings({ parts, constants, definitions }: CallRecipe): string {
  const code = parts.code.replace(/^override (\w+): (\w+) = (.*);/gm, (_, name, type, initial) => {
    return `const ${name} = ${type}(${constants[name] ?? initial});`;
  });
  return definitions + parts.pass + (parts.tables + parts.images).replace(DECLARATION, "") + code;
}

export class CallNode extends Node {
  readonly #recipe: CallRecipe;
  readonly #slots: Slot[];
  readonly #code: string;
  readonly #id = uniform(0, "uint");

  constructor(recipe: CallRecipe) {
    super(RESULTS[recipe.pass]);
    this.#recipe = recipe;
    this.#slots = slotsOf(recipe);
    this.#code = withoutBindings(recipe);
    this.updateType = NodeUpdateType.OBJECT;
  }

  override update(frame: NodeFrame): undefined {
    const drawn = this.#recipe.drawn(frame);
    if (!drawn) return;
    this.#id.value = drawn.id;
    for (const { binding, node } of this.#slots) node.value = drawn.bound[binding] ?? node.value;
  }

  override setup(builder: NodeBuilder): null {
    const describe = this.#recipe.pass === "vertex" ? vertexArguments : pixelArguments;
    const inputs = describe(builder, this.#id);
    // three.js sets up the nodes among these properties.
    const children = [...inputs, ...this.#slots.map((slot) => slot.node)];
    Object.assign(this.#properties(builder), children, { inputs });
    return null;
  }

  override generate(builder: NodeBuilder): string {
    const names = new Map<string | undefined, string>();
    for (const { name, samplerName, node } of this.#slots) {
      const isTable = "isStorageBufferNode" in node;
      const own = String(node.build(builder, isTable ? undefined : "property"));
      names.set(name, own).set(samplerName, `${own}_sampler`);
    }
    const code = this.#code.replace(/\bmg_\w+/g, (name) => names.get(name) ?? name);
    new CodeNode(code).build(builder, "void");
    const { inputs } = this.#properties(builder);
    const values = inputs.map((input) => input.build(builder, input.getNodeType(builder)));
    return `three_${this.#recipe.pass}(${values.join(", ")})`;
  }

  /** What this node keeps for one build. The builder's declarations lack the method. */
  #properties(builder: NodeBuilder): { inputs: Node[] } {
    const keeper = builder as unknown as { getNodeProperties(node: Node): { inputs: Node[] } };
    return keeper.getNodeProperties(this);
  }
}
