// A host of the WebGPU back end, which draws the native renderer's rigs.

import { Library } from "matgraph";
import { WebGPUBackend, wantedFeatures } from "matgraph/webgpu";

/** The emission over the unit square, with mip levels. */
export const SQUARE = `#include "matgraph/fullscreen"
@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    var p = mg_point();
    p.uv0 = vec2f(screen.uv.x, 1.0 - screen.uv.y);
    return vec4f(mg_surface(screen.material, p).emission, mg_coverage(screen.material, p));
}`;

/** The sphere of `matgraph render --rig sun`, which reads only the largest mip level. */
export async function sphere() {
  const read = async (name) => (await fetch(`/repository/tools/render/src/wgsl/${name}`)).text();
  const rig = (await read("rig.wgsl"))
    .replace('#include "settings.wgsl"', "alias Texel = vec4f;")
    .replace("return p;", "p.mip_bias = -20.0; return p;");
  return (await read("sphere.wgsl")).replace('#include "rig.wgsl"', rig);
}

/** That sphere for a host that binds nothing, and whose target holds the bits of floats. */
export async function unboundSphere() {
  return (await sphere())
    .replace("Texel = vec4f", "Texel = vec4u")
    .replace("@group(0) @binding(0) var<uniform> rig: Rig;", "const rig = Rig(64.0, 2.0, 0.0);");
}

export async function open(code, size, options = {}) {
  const adapter = await navigator.gpu.requestAdapter();
  const { requiredFeatures = wantedFeatures(adapter) } = options;
  const device = await adapter.requestDevice({ requiredFeatures });
  device.createRenderPipeline = () => {
    throw new Error("this call would stall a frame");
  };
  const diagnostics = [];
  const library = await Library.create({ onDiagnostic: (own) => diagnostics.push(own) });
  const backend = new WebGPUBackend(library, device);

  const visibility = GPUShaderStage.FRAGMENT;
  const layout = device.createBindGroupLayout({
    entries: [{ binding: 0, visibility, buffer: {} }],
  });
  const buffer = (bytes, usage) =>
    device.createBuffer({ size: bytes, usage: usage | GPUBufferUsage.COPY_DST });
  const rig = buffer(16, GPUBufferUsage.UNIFORM);
  device.queue.writeBuffer(rig, 0, new Float32Array([size, 2, 0, 0]));
  const group = device.createBindGroup({
    layout,
    entries: [{ binding: 0, resource: { buffer: rig } }],
  });
  const format = "rgba32float";
  const addPass = (own) =>
    backend.addPass({
      code: own,
      bindGroupLayouts: [layout],
      targets: [format],
      primitive: { cullMode: "none" },
    });
  const firstPass = addPass(code);

  /** One frame, which waits for nothing. It gives `null` if the material is skipped. */
  async function draw(material, pass = firstPass) {
    backend.upload();
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
    const texture = device.createTexture({ size: [size, size], format, usage });
    const commands = device.createCommandEncoder();
    const encoder = commands.beginRenderPass({
      colorAttachments: [{ view: texture.createView(), loadOp: "clear", storeOp: "store" }],
    });
    if (!pass.bind(encoder, material)) return null;
    encoder.setBindGroup(0, group);
    encoder.draw(3, 1, 0, material.id);
    encoder.end();
    const copy = buffer(16 * size * size, GPUBufferUsage.MAP_READ);
    commands.copyTextureToBuffer({ texture }, { buffer: copy, bytesPerRow: 16 * size }, [
      size,
      size,
    ]);
    device.queue.submit([commands.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    return [...new Float32Array(copy.getMappedRange())];
  }

  async function picture(material, pass) {
    await backend.ready();
    return draw(material, pass);
  }

  return { device, library, backend, pass: firstPass, addPass, diagnostics, draw, picture };
}

/** One pixel of a material over blue, in a pass that follows its blend and its depth test. */
export async function overBlue({ device, backend }, material) {
  const depth = { format: "depth32float" };
  const pass = backend.addPass({ code: SQUARE, targets: ["rgba8unorm"], depth });
  await backend.ready();
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const target = (format) => device.createTexture({ size: [1, 1], format, usage });
  const texture = target("rgba8unorm");
  const commands = device.createCommandEncoder();
  const encoder = commands.beginRenderPass({
    colorAttachments: [
      { view: texture.createView(), clearValue: [0, 0, 1, 1], loadOp: "clear", storeOp: "store" },
    ],
    depthStencilAttachment: {
      view: target(depth.format).createView(),
      depthClearValue: 1,
      depthLoadOp: "clear",
      depthStoreOp: "store",
    },
  });
  if (pass.bind(encoder, material)) encoder.draw(3, 1, 0, material.id);
  encoder.end();
  const buffer = device.createBuffer({
    size: 4,
    usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
  });
  commands.copyTextureToBuffer({ texture }, { buffer }, [1, 1]);
  device.queue.submit([commands.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  return Array.from(new Uint8Array(buffer.getMappedRange()), (byte) => byte / 255);
}
