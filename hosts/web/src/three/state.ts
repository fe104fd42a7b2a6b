// A material's render state in three.js's terms.

import * as THREE from "three/webgpu";
import type { RenderState } from "../store.js";

const SIDES = { back: THREE.FrontSide, front: THREE.BackSide, none: THREE.DoubleSide } as const;

const FACTORS: Record<string, THREE.BlendingSrcFactor> = {
  zero: THREE.ZeroFactor,
  one: THREE.OneFactor,
  src: THREE.SrcColorFactor,
  "one-minus-src": THREE.OneMinusSrcColorFactor,
  "src-alpha": THREE.SrcAlphaFactor,
  "one-minus-src-alpha": THREE.OneMinusSrcAlphaFactor,
  dst: THREE.DstColorFactor,
  "one-minus-dst": THREE.OneMinusDstColorFactor,
  "dst-alpha": THREE.DstAlphaFactor,
  "one-minus-dst-alpha": THREE.OneMinusDstAlphaFactor,
};

const EQUATIONS = {
  add: THREE.AddEquation,
  subtract: THREE.SubtractEquation,
  "reverse-subtract": THREE.ReverseSubtractEquation,
  min: THREE.MinEquation,
  max: THREE.MaxEquation,
} as const;

const DEPTH_TESTS = {
  never: THREE.NeverDepth,
  less: THREE.LessDepth,
  equal: THREE.EqualDepth,
  "less-equal": THREE.LessEqualDepth,
  greater: THREE.GreaterDepth,
  "not-equal": THREE.NotEqualDepth,
  "greater-equal": THREE.GreaterEqualDepth,
  always: THREE.AlwaysDepth,
} as const;

export function applyState(material: THREE.Material, state: RenderState): void {
  const { blend, depthBias } = state;
  Object.assign(material, {
    side: SIDES[state.cull],
    transparent: blend !== null,
    // Two passes for the two sides would take two pipelines, and our other hosts draw one.
    forceSinglePass: true,
    blending: blend ? THREE.CustomBlending : THREE.NormalBlending,
    colorWrite: state.writeMask !== 0,
    depthFunc: DEPTH_TESTS[state.depthTest ?? "less-equal"],
    depthWrite: state.writesDepth,
    polygonOffset: depthBias.some((part) => part !== 0),
    polygonOffsetUnits: depthBias[0],
    polygonOffsetFactor: depthBias[1],
  });
  if (!blend) return;
  Object.assign(material, {
    blendSrc: FACTORS[blend.color.srcFactor],
    blendDst: FACTORS[blend.color.dstFactor],
    blendEquation: EQUATIONS[blend.color.operation],
    blendSrcAlpha: FACTORS[blend.alpha.srcFactor],
    blendDstAlpha: FACTORS[blend.alpha.dstFactor],
    blendEquationAlpha: EQUATIONS[blend.alpha.operation],
  });
}
