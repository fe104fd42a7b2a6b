// The library without a GPU, in Node.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Project, REPOSITORY } from "./project.mjs";

const project = new Project();
after(() => project.close());
project.write("entry.js", 'export * from "matgraph";');
const { Library, MatgraphError } = await import(pathToFileURL(join(project.folder, "entry.js")));

const PAINT = `format = 1
[parameters]
tint = [0.5, 0.25, 1]
gloss = { default = 0.3, range = [0, 1], label = "Gloss" }
[surface]
base_color = "tint"
specular_roughness = "gloss"
`;

async function open() {
  const diagnostics = [];
  const library = await Library.create({ onDiagnostic: (own) => diagnostics.push(own) });
  const load = async (bytes, files) =>
    (await library.load({ name: "a.mat.toml", bytes, files }))[0];
  return { library, diagnostics, load };
}

test("every format gives the materials that the command finds", async () => {
  const { library } = await open();
  project.write(
    "a.gltf",
    JSON.stringify({ asset: { version: "2.0" }, materials: [{ name: "a" }] }),
  );
  const files = [
    "examples/materials/green_marble.mat.toml",
    "examples/materials/brushed_copper.mat.json",
    "examples/materials/sea_glass.mtlx",
    "tests/usd/package.usdz",
    "tests/blender/materials.blend",
    "tests/format1/format1.mglib",
  ].map((file) => join(REPOSITORY, file));
  for (const file of [...files, join(project.folder, "a.gltf")]) {
    const expected = JSON.parse(project.matgraph("check", "--json", file)).files[0].materials;
    const materials = await library.load(pathToFileURL(file));
    assert.equal(materials.length, expected.length, file);
    for (const [at, { name }] of materials.entries()) assert.ok(expected[at].endsWith(name), name);
  }
});

test("instances follow their parent until they override it", async () => {
  const paint = await (await open()).load(PAINT);
  const gloss = paint.parameters().find((own) => own.name === "gloss");
  assert.deepEqual(
    [gloss.type, gloss.value, gloss.range, gloss.label],
    ["float", 0.3, [0, 1], "Gloss"],
  );

  const child = paint.instantiate().set("tint", new Float32Array([1, 0, 0]));
  paint.set("gloss", 1).set("tint", [0, 1, 0]);
  assert.deepEqual([child.get("gloss"), child.get("tint")], [1, [1, 0, 0]]);
  assert.deepEqual(child.clear("tint").get("tint"), [0, 1, 0]);
  paint.remove();
  assert.equal(child.get("gloss"), 1);
  assert.throws(() => paint.get("gloss"), { code: "stale-handle" });
});

test("a refused value changes nothing", async () => {
  const paint = await (await open()).load(PAINT);
  assert.throws(() => paint.set("glos", 1), { code: "unknown-parameter", message: /`gloss`/ });
  assert.throws(() => paint.set("gloss", [1, 2]), { code: "type-mismatch" });
  for (const value of [Number.NaN, 1e300, null, undefined, {}, ["a"]]) {
    assert.throws(() => paint.set("gloss", value), { code: "invalid-value" }, String(value));
  }
  assert.equal(paint.get("gloss"), 0.3);
});

test("bytes find their parent among the files that come with them", async () => {
  const { load } = await open();
  const child = "format = 1\nparent = 'shared/paint.mat.toml'\n[values]\ngloss = 0.75";
  assert.equal((await load(child, { "shared/paint.mat.toml": PAINT })).get("gloss"), 0.75);
  await assert.rejects(load(child), { code: "unreadable", message: /paint\.mat\.toml/ });
});

test("a broken file gives the command's code and place, and the next one loads", async () => {
  const { library, load } = await open();
  const broken = PAINT.replace('"gloss"', '"glos * 2"');
  project.write("broken.mat.toml", broken);
  let expected;
  assert.throws(
    () => project.matgraph("check", "--json", "broken.mat.toml"),
    (failure) => {
      [expected] = JSON.parse(failure.stdout).files[0].diagnostics;
      return true;
    },
  );
  const error = await load(broken).catch((own) => own);
  assert.ok(error instanceof MatgraphError && error instanceof Error);
  assert.deepEqual([error.code, error.line, error.column], [expected.code, 7, expected.column]);
  assert.match(error.message, /a\.mat\.toml:7:\d+: error\[.*\n {2}help: .*`gloss`/);

  const pack = readFileSync(join(REPOSITORY, "tests/format1/format1.mglib"));
  await assert.rejects(
    library.load({ name: "cut.mglib", bytes: pack.subarray(0, 99) }),
    /cut short/,
  );
  await assert.rejects(library.load({ name: "a.txt", bytes: "" }), { code: "unknown-format" });
  await assert.rejects(library.load({ name: "a.mtlx", bytes: "<materialx" }), { code: "syntax" });
  await assert.rejects(library.load("absent.mglib"), { code: "unreadable" });
  await assert.rejects(library.load("data:,a.mtlx"), { code: "unreadable" });
  assert.equal((await load(PAINT)).get("gloss"), 0.3);
});

test("hand-written WGSL is checked, and an error in it gives its own line", async () => {
  const { load } = await open();
  const file = `format = 1\n[custom]\nhalved = "halved.wgsl"\n[nodes]\nhalf = "halved(x = uv.x)"\n[surface]\nspecular_roughness = "half"`;
  const files = (body) => ({ "halved.wgsl": `fn halved(x: f32) -> f32 {\n    return ${body};\n}` });
  await assert.rejects(load(file, files("y / 2.0")), {
    code: "shader",
    file: /halved\.wgsl$/,
    line: 2,
  });
  assert.equal((await load(file, files("x / 2.0"))).name, "a");
});

test("the manual's code fits the package's declarations", () => {
  const manual = readFileSync(join(REPOSITORY, "docs/web.md"), "utf8");
  const samples = [...manual.matchAll(/```ts\n(.*?)```/gs)].map(([, code], at) => {
    project.write(`sample${at}.ts`, code);
    return `sample${at}.ts`;
  });
  assert.ok(samples.length >= 3);
  const modules = join(import.meta.dirname, "../node_modules");
  const paths = { "three/webgpu": [join(modules, "@types/three/build/three.webgpu.d.ts")] };
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    skipLibCheck: true,
    paths,
  };
  project.write("tsconfig.json", JSON.stringify({ compilerOptions, files: samples }));
  execFileSync(join(modules, ".bin/tsc"), { cwd: project.folder, stdio: "inherit" });
});
