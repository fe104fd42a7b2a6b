// A three.js scene with one light and shadows, which is read back as linear floats.

import { MatgraphLoader } from "matgraph/three";
import * as THREE from "three/webgpu";

export { THREE };

export async function open(size = 32, options = {}) {
  const renderer = new THREE.WebGPURenderer();
  await renderer.init();
  renderer.shadowMap.enabled = true;
  const built = { pipelines: 0 };
  const { device } = renderer.backend;
  const create = device.createRenderPipeline.bind(device);
  device.createRenderPipeline = (descriptor) => {
    built.pipelines++;
    return create(descriptor);
  };

  const diagnostics = [];
  const onDiagnostic = (own) => diagnostics.push(own);
  const loader = new MatgraphLoader(renderer, { onDiagnostic, ...options });
  loader.time = 0;
  const scene = new THREE.Scene();
  const camera = new THREE.OrthographicCamera(-1, 1, 1, -1, 0.1, 20);
  camera.position.z = 5;
  const sun = new THREE.DirectionalLight(0xffffff, 2);
  sun.position.set(2.4, 3, 3.2);
  scene.add(sun);
  const target = new THREE.RenderTarget(size, size, { type: THREE.HalfFloatType });

  async function picture(view = camera) {
    // three.js draws a shadow map once in a frame.
    await new Promise(requestAnimationFrame);
    renderer.setRenderTarget(target);
    renderer.render(scene, view);
    const halves = await renderer.readRenderTargetPixelsAsync(target, 0, 0, size, size);
    return Array.from(halves, THREE.DataUtils.fromHalfFloat);
  }

  /** A picture of one mesh, which is a unit sphere by default. */
  async function show(material, geometry = new THREE.SphereGeometry(1, 48, 32), view = camera) {
    const mesh = new THREE.Mesh(geometry, material);
    scene.add(mesh);
    const result = await picture(view);
    scene.remove(mesh);
    return result;
  }

  return { renderer, loader, scene, camera, sun, target, built, diagnostics, picture, show };
}
