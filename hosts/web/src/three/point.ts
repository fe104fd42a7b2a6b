// The arguments of `wgsl.ts`'s functions, from what three.js knows of a vertex or a pixel.

import {
  attribute,
  cameraPosition,
  cameraProjectionMatrixInverse,
  cameraWorldMatrix,
  frontFacing,
  modelNormalMatrix,
  modelViewMatrix,
  modelWorldMatrix,
  normalGeometry,
  normalLocal,
  normalWorldGeometry,
  positionGeometry,
  positionLocal,
  positionView,
  positionViewDirection,
  positionWorld,
  screenCoordinate,
  screenUV,
  tangentGeometry,
  tangentLocal,
  uniform,
  uv,
  varying,
  vec2,
  vec3,
  vec4,
  vertexColor,
} from "three/tsl";
import type {
  Box3,
  BufferGeometry,
  Mesh,
  Node,
  NodeBuilder,
  NodeFrame,
  Object3D,
} from "three/webgpu";
import { Vector3 } from "three/webgpu";

/** A geometry may give each vertex or instance the `id` of another instance, as unsigned integers. */
export const ID_ATTRIBUTE = "matgraphId";

/** Whether three.js moves the vertices within the object, so that a pattern needs their rest pose. */
function isPosed(object: Object3D, geometry: BufferGeometry | null): boolean {
  const kinds = ["isSkinnedMesh", "isInstancedMesh", "isBatchedMesh"];
  return kinds.some((kind) => kind in object) || geometry?.morphAttributes.position !== undefined;
}

function boundsOf({ object }: NodeFrame): Box3 {
  const { geometry } = object as Mesh;
  if (!geometry.boundingBox) geometry.computeBoundingBox();
  return geometry.boundingBox as Box3;
}

const center = uniform(new Vector3()).onObjectUpdate((frame, own) =>
  boundsOf(frame).getCenter(own.value),
);
const size = uniform(new Vector3()).onObjectUpdate((frame, own) =>
  boundsOf(frame).getSize(own.value),
);

/** From `tangent` to `bounds`. */
function meshArguments({ geometry, object }: NodeBuilder): Node[] {
  const has = (name: string) => geometry?.hasAttribute(name);
  const first = has("uv") ? uv(0) : vec2(0);
  const set = (index: number) => (has(`uv${index}`) ? uv(index) : first);
  const tangent = vec4(modelWorldMatrix.mul(vec4(tangentLocal, 0)).xyz, tangentGeometry.w);
  const hasRest = isPosed(object, geometry);
  return [
    has("tangent") ? tangent : vec4(0),
    modelWorldMatrix,
    vec4(first, set(1)),
    vec4(set(2), set(3)),
    has("color") ? vertexColor() : vec4(1),
    hasRest ? vec4(positionGeometry, 1) : vec4(0),
    hasRest && has("normal") ? normalGeometry : vec3(0),
    // A flat mesh lies in the middle of its bounds.
    positionGeometry.sub(center).div(size.max(1e-6)).add(0.5),
  ];
}

function idOf({ geometry }: NodeBuilder, ownId: Node): Node {
  return geometry?.hasAttribute(ID_ATTRIBUTE) ? attribute(ID_ATTRIBUTE, "uint") : ownId;
}

const fromClip = () => cameraWorldMatrix.mul(cameraProjectionMatrixInverse);

export function vertexArguments(builder: NodeBuilder, ownId: Node): Node[] {
  const position = vec4(positionLocal, 1);
  return [
    idOf(builder, ownId),
    modelWorldMatrix.mul(position).xyz,
    modelNormalMatrix.mul(normalLocal),
    ...meshArguments(builder),
    cameraPosition,
    modelViewMatrix.mul(position).z.negate(),
    fromClip(),
  ];
}

export function pixelArguments(builder: NodeBuilder, ownId: Node): Node[] {
  const [tangent = vec4(0), ...rest] = meshArguments(builder);
  // Graphs take the view's direction from the camera's position, and an orthographic camera's rays are parallel.
  const toCamera = cameraWorldMatrix.mul(vec4(positionViewDirection, 0)).xyz;
  return [
    idOf(builder, ownId),
    positionWorld,
    normalWorldGeometry,
    builder.geometry?.hasAttribute("tangent") ? varying(tangent) : tangent,
    ...rest,
    positionWorld.add(toCamera.mul(positionView.length())),
    positionView.z.negate(),
    fromClip(),
    frontFacing,
    screenUV,
    screenCoordinate.xy,
  ];
}
