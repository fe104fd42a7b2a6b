// The Rust crates in a page, by way of `tests/wgpu`.

import start, { Host } from "/wgpu/wgpu_host.js";

export { unboundSphere } from "./webgpu.js";

export async function open(backend) {
  await start({ module_or_path: "/wgpu/wgpu_host_bg.wasm" });
  const canvas = backend === "WebGL2" ? document.createElement("canvas") : undefined;
  const host = await Host.open(canvas, () => new Promise((next) => setTimeout(next, 5)));
  return async (path, code) => {
    const { floats, tier, warnings } = await host.draw(path, code);
    return { floats: [...floats], tier, warnings };
  };
}
