// Prints the download sizes, and compares the adapter with three.js's `MaterialXLoader` on real files.

import { readdirSync, readFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { Project, REPOSITORY, TARGET } from "./project.mjs";

const project = new Project();
const wild = resolve(REPOSITORY, process.env.MATGRAPH_SHARED ?? "../shared", "wild/mtlx");
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .sort();

function printSizes() {
  const dist = join(project.folder, "node_modules/matgraph/dist");
  const size = (name) => brotliCompressSync(readFileSync(resolve(dist, name))).length;
  const scripts = filesIn(dist, ".js").reduce((sum, name) => sum + size(name), 0);
  const rows = [
    ["all scripts", scripts],
    ...filesIn(dist, ".wasm").map((name) => [name, size(name)]),
    ["the playground's module", size(join(TARGET, "web/playground/playground_bg.wasm"))],
  ];
  console.table(rows.map(([file, bytes]) => ({ file, "kB, Brotli": Math.round(bytes / 1000) })));
}

/** Runs in the page. Every material of every file is on a sphere of one scene. */
async function firstFrame({ open, THREE }, { urls, isOurs }) {
  const { renderer, loader, scene, camera, target } = await open(16);
  const { MaterialXLoader } = await import("three/addons/loaders/MaterialXLoader.js");

  // A software driver would take minutes to build the pipelines, and that is not script time. So
  // each is counted, and neither built nor drawn with.
  let pipelines = 0;
  const { device } = renderer.backend;
  renderer.setRenderTarget(target);
  device.createRenderPipeline = () => ({ number: pipelines++ });
  device.createShaderModule = () => ({});
  renderer.backend.draw = () => {};
  renderer.backend.copyFramebufferToTexture = () => {};
  renderer.backend.generateMipmaps = () => {};

  // Both loaders get the text from memory, so that the network takes no part.
  const texts = await Promise.all(urls.map(async (url) => (await fetch(url)).text()));
  const known = new Map(urls.map((url, at) => [new URL(url, location).href, texts[at]]));
  const { fetch: network } = globalThis;
  globalThis.fetch = async (url, options) => {
    const { href, pathname } = new URL(url.url ?? url, location);
    if (known.has(href)) return new Response(known.get(href));
    return pathname.endsWith(".wasm") ? network(url, options) : new Response("", { status: 404 });
  };
  const theirs = async (url, at) => {
    const path = url.slice(0, url.lastIndexOf("/") + 1);
    const { materials } = new MaterialXLoader().parse(texts[at], { path });
    return Object.values(materials);
  };

  const start = performance.now();
  const loads = urls.map((url, at) => (isOurs ? loader.loadAsync(url) : theirs(url, at)));
  const outcomes = await Promise.allSettled(loads);
  const loaded = outcomes.map((own) => own.value ?? []).filter((own) => own.length > 0);
  const loadedAt = performance.now();
  const sphere = new THREE.SphereGeometry(1, 8, 4);
  sphere.computeTangents();
  scene.add(...loaded.flat().map((material) => new THREE.Mesh(sphere, material)));
  renderer.render(scene, camera);
  const end = performance.now();
  return {
    files: loaded.length,
    materials: loaded.flat().length,
    pipelines,
    "load, ms": Math.round(loadedAt - start),
    "frame, ms": Math.round(end - loadedAt),
    "in all, ms": Math.round(end - start),
  };
}

try {
  printSizes();
  await project.serve({ wild });
  const urls = filesIn(wild, ".mtlx").map((name) =>
    encodeURI(`/wild/${name.replaceAll(sep, "/")}`),
  );
  const run = (isOurs) => project.run("three.js", firstFrame, { urls, isOurs }, () => {});
  console.log(`${urls.length} files`);
  console.table({ MatgraphLoader: await run(true), MaterialXLoader: await run(false) });
} finally {
  await project.close();
}
