// The WebGPU back end, against the native renderer and against values that are known.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { assertAlike, assertNear, fromSrgb, pixel, png } from "./pictures.mjs";
import { Project, REPOSITORY } from "./project.mjs";

const project = new Project();
after(() => project.close());
await project.serve();

const run = (work, argument) => project.run("webgpu.js", work, argument);
const glowing = (parameters, nodes, color) =>
  `format = 1\n[parameters]\n${parameters}\n[nodes]\n${nodes}\n[surface]\nmodel = "gltf_pbr"\nemissive = "${color}"`;

async function assertLikeNative(files, tolerance) {
  const expected = project.nativeSpheres(files);
  const { pictures, diagnostics } = await run(async ({ open, sphere }, urls) => {
    const { library, picture, diagnostics } = await open(await sphere(), 64);
    library.setTime(0, 1);
    const pictures = [];
    for (const [material] of await Promise.all(urls.map((url) => library.load(url)))) {
      pictures.push(await picture(material));
    }
    return { pictures, diagnostics };
  }, files);
  assert.deepEqual(
    diagnostics.filter((own) => own.code !== "approximated"),
    [],
  );
  for (const [at, url] of files.entries()) {
    assertAlike(pictures[at], expected[at], tolerance, url);
  }
}

test("the example materials match the native pictures", async () => {
  const names = readdirSync(join(REPOSITORY, "examples/materials"));
  await assertLikeNative(
    names.map((name) => `/repository/examples/materials/${name}`),
    0.005,
  );
});

test("images, arrays and volumes match the native pictures", async () => {
  const url = (name) => `/repository/examples/gallery/${name}.mat.toml`;
  await assertLikeNative([url("dissolving")], 0.005);
  // Each driver filters a slanted image in its own way. `wgpu.test.mjs` compares these on one driver.
  await assertLikeNative([url("parallax"), url("terrain")], 0.01);
});

test("curves, cubes, composites and packs match the native pictures", async () => {
  const ramp = (x, y) => [16 * x, 255 - 2 * y, 8 * ((x + y) % 32), 255 - 8 * x];
  project.write("ramp.png", png(16, 16, ramp));
  project.write("strip.png", png(16, 96, ramp));
  project.write(
    "grey.png",
    png(16, 16, (x, y) => [...Array(3).fill(8 * (x + y)), 255]),
  );
  project.write("tile.1001.png", png(16, 16, ramp));
  project.write(
    "tile.1002.png",
    png(16, 16, (x, y) => ramp(y, x)),
  );
  const texture = (name, space = "srgb_texture") =>
    `${name} = { type = "texture", default = { path = "${name}.png", color_space = "${space}" } }\n`;
  const raw = "lin_rec709";
  const materials = {
    curve: glowing(
      texture("ramp", "g22_rec709"),
      'c = { op = "image", type = "color3", file = "ramp" }',
      "c",
    ),
    cube: glowing(
      texture("strip"),
      'c = { op = "cubeimage", type = "color3", file = "strip", level = 0 }',
      "c",
    ),
    grey: glowing(
      texture("grey", raw),
      'c = { op = "image", type = "color3", file = "grey" }',
      "c",
    ),
    joined: glowing(
      texture("ramp", raw) + texture("grey", raw),
      'both = { op = "composite", red = "grey", green = "ramp", channels = "rbrr" }\nc = { op = "image", type = "color3", file = "both" }',
      "c",
    ),
    tiles: glowing(
      'set = { type = "texture", default = "tile.<UDIM>.png" }',
      'c = { op = "image", type = "color3", file = "set", texcoord = "uv * vec2(2, 1)" }',
      "c",
    ),
  };
  const files = [];
  for (const [name, text] of Object.entries(materials)) {
    project.write(`${name}.mat.toml`, text);
    project.matgraph("pack", `${name}.mat.toml`, "--profile", "web", "-o", `${name}.mglib`);
    project.matgraph("pack", `${name}.mat.toml`, "--no-compression", "-o", `${name}_exact.mglib`);
    files.push(`/${name}.mglib`, `/${name}_exact.mglib`);
    if (name !== "tiles") files.push(`/${name}.mat.toml`);
  }
  await assertLikeNative(files, 0.005);
});

test("mip levels average light, and a new image takes the old one's place", async () => {
  project.write(
    "checks.png",
    png(256, 256, (x, y) => [255 * ((x + y) % 2), 128, 0, 255]),
  );
  project.write(
    "plain.png",
    png(1, 1, () => [10, 100, 200, 0]),
  );
  const parameter = 'map = { type = "texture", default = "checks.png" }';
  project.write(
    "far.mat.toml",
    glowing(parameter, 'c = { op = "image", type = "color3", file = "map" }', "c"),
  );
  const [checks, meanwhile, plain] = await run(async ({ open, SQUARE }) => {
    const { library, picture, draw } = await open(SQUARE, 16);
    const [material] = await library.load("far.mat.toml");
    const first = await picture(material);
    return [
      first,
      await draw(material.set("map", { image: "plain.png" })),
      await picture(material),
    ];
  });
  assertNear(pixel(checks, 5, 5), [0.5, fromSrgb(128), 0], 0.01);
  assert.deepEqual(meanwhile, checks);
  assertNear(pixel(plain, 5, 5), [10, 100, 200].map(fromSrgb));
});

test("no frame waits: a new material is skipped, values show at once, and a switch keeps the old look", async () => {
  const parameters = "tint = [1, 0.5, 0.25]\n[switches]\nis_striped = false";
  project.write(
    "glow.mat.toml",
    glowing(parameters, "", "select(tint, tint * fract(uv.x * 2), is_striped)"),
  );
  const found = await run(async ({ open, SQUARE }) => {
    const { library, pass, picture, draw } = await open(SQUARE, 16);
    const [material] = await library.load("glow.mat.toml");
    const early = await draw(material);
    await picture(material);
    const before = pass.pipelineCount;
    // These outgrow the tables.
    const crowd = Array.from({ length: 5000 }, (_, at) =>
      material.instantiate().set("tint", [at / 5000, 0, 1]),
    );
    const [own, last] = [await draw(material), await draw(crowd[4000])];
    const added = pass.pipelineCount - before;
    const kept = await draw(material.set("is_striped", true));
    return { early, own, last, added, kept, striped: await picture(material) };
  });
  assert.deepEqual([found.early, found.added], [null, 0]);
  assertNear(pixel(found.own, 3, 3), [1, 0.5, 0.25]);
  assertNear(pixel(found.last, 3, 3), [0.8, 0, 1]);
  assertNear(pixel(found.kept, 3, 3), [1, 0.5, 0.25]);
  assertNear(
    pixel(found.striped, 3, 3),
    [1, 0.5, 0.25].map((own) => (own * 7) / 16),
  );
});

test("a material's blend and depth test count", async () => {
  const red = `${glowing("tint = [1, 0, 0]", "", "tint")}\nalpha_mode = 2\nalpha = 0.25\n[state]\ndouble_sided = true\n`;
  const states = [
    'preset = "blended"',
    'preset = "additive"',
    'preset = "opaque"',
    'depth_test = "greater"',
  ];
  const pixels = await run(
    async ({ open, overBlue, SQUARE }, files) => {
      const pixels = [];
      for (const bytes of files) {
        const host = await open(SQUARE, 16);
        const [material] = await host.library.load({ name: "red.mat.toml", bytes });
        pixels.push(await overBlue(host, material));
      }
      return pixels;
    },
    states.map((state) => red + state),
  );
  const expected = [
    [0.25, 0, 0.75],
    [0.25, 0, 1],
    [1, 0, 0],
    [0, 0, 1],
  ];
  for (const [at, color] of expected.entries()) assertNear(pixels[at], color);
});

test("globals, the time and the host's textures reach a material", async () => {
  const parameters =
    'map = { type = "texture", default = { host = "screen" } }\n[globals]\nheat = 0.0';
  project.write(
    "live.mat.toml",
    glowing(parameters, 'c = { op = "image", file = "map" }', "vec3(heat, time, c)"),
  );
  const found = await run(async ({ open, SQUARE }) => {
    const { device, library, backend, picture } = await open(SQUARE, 16);
    const [material] = await library.load("live.mat.toml");
    await backend.ready();
    const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
    const texture = device.createTexture({ size: [1, 1], format: "r8unorm", usage });
    device.queue.writeTexture({ texture }, new Uint8Array([51]), {}, [1, 1]);
    backend.setHostTexture("screen", texture);
    library.setGlobal("heat", 3);
    library.setTime(1.5);
    return picture(material);
  });
  assertNear(pixel(found, 3, 3), [3, 1.5, 0.2]);
});

test("an absent or damaged image gives a warning and its node's default", async () => {
  project.write("damaged.png", "not an image");
  const node = 'c = { op = "image", type = "color3", file = "map", default = [0.25, 0.5, 1] }';
  project.write(
    "absent.mat.toml",
    glowing('map = { type = "texture", default = "no such.png" }', node, "c"),
  );
  const { pictures, diagnostics } = await run(async ({ open, SQUARE }) => {
    const { library, picture, diagnostics } = await open(SQUARE, 16);
    const [material] = await library.load("absent.mat.toml");
    const first = await picture(material);
    return {
      pictures: [first, await picture(material.set("map", { image: "damaged.png" }))],
      diagnostics,
    };
  });
  for (const picture of pictures) assertNear(pixel(picture, 3, 3), [0.25, 0.5, 1]);
  assert.deepEqual(
    diagnostics.map(({ severity, code, file }) => [severity, code, file]),
    ["/no such.png", "/damaged.png"].map((file) => ["warning", "missing-image", file]),
  );
  assert.match(diagnostics[0].message, /there is no such file/);
  assert.match(diagnostics[1].message, /damaged, or in a format/);
});

test("a server's own page in place of a file counts as no file", async () => {
  project.write("page.mtlx", "\n<!DOCTYPE html><title>A game</title>");
  const message = await run(async ({ open, SQUARE }) => {
    const { library } = await open(SQUARE, 16);
    return library.load("page.mtlx").catch((error) => error.message);
  });
  assert.match(message, /page\.mtlx.*there is no such file/s);
});

test("a broken file and a broken pass give their places, and others still draw", async () => {
  project.write("broken.mat.toml", "format = 1\n[surface]\nbase_colour = 1");
  project.write("white.mat.toml", glowing("tint = [1, 1, 1]", "", "tint"));
  const found = await run(async ({ open, SQUARE }) => {
    const { library, addPass, picture, diagnostics } = await open(SQUARE, 16);
    const { code, file, line } = await library.load("broken.mat.toml").catch((error) => error);
    const [material] = await library.load("white.mat.toml");
    const broken = await picture(material, addPass(SQUARE.replace("mg_point()", "mg_pont()")));
    return { error: [code, file, line], broken, sound: await picture(material), diagnostics };
  });
  assert.deepEqual(found.error, ["unknown-port", "/broken.mat.toml", 3]);
  assert.equal(found.broken, null);
  assert.deepEqual(
    found.diagnostics.map(({ code, file, line, column }) => [code, file, line, column]),
    [["shader", "pass.wgsl", 4, 13]],
  );
  assertNear(pixel(found.sound, 3, 3), [1, 1, 1]);
});

test("hundreds of files load at once", async () => {
  project.write("one.mat.toml", glowing("tint = [1, 1, 1]", "", "tint"));
  const count = await run(async ({ open, SQUARE }) => {
    const { library } = await open(SQUARE, 16);
    const loads = Array.from({ length: 300 }, () => library.load("one.mat.toml"));
    return new Set((await Promise.all(loads)).map(([material]) => material.id)).size;
  });
  assert.equal(count, 300);
});

test("a pack fetches no reader, and says when the device lacks its compression", async () => {
  project.matgraph(
    "pack",
    join(REPOSITORY, "examples/gallery/foliage.mat.toml"),
    "-o",
    "desktop.mglib",
  );
  project.requests.length = 0;
  const diagnostics = await run(async ({ open, SQUARE }) => {
    const { library, backend, diagnostics } = await open(SQUARE, 16, { requiredFeatures: [] });
    await library.load("desktop.mglib");
    await backend.ready();
    return diagnostics;
  });
  const modules = project.requests.filter((path) => path.endsWith(".wasm"));
  assert.deepEqual(modules, ["/node_modules/matgraph/dist/store.wasm"]);
  assert.ok(
    diagnostics.some((own) => own.help?.includes("wantedFeatures")),
    JSON.stringify(diagnostics),
  );
});
