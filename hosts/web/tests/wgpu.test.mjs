// The Rust crates with their default options, on both of wgpu's back ends for the browser.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { assertAlike } from "./pictures.mjs";
import { Project, REPOSITORY, TARGET } from "./project.mjs";

const project = new Project();
after(() => project.close());
await project.serve({ wgpu: join(TARGET, "web/wgpu") });

const names = readdirSync(join(REPOSITORY, "examples/materials"));
const paths = [...names.map((name) => `materials/${name}`), "gallery/dissolving.mat.toml"];
const urls = paths.map((path) => `/repository/examples/${path}`);
const expected = project.nativeSpheres(urls);

test("on one driver, the package and the crates filter images alike", async () => {
  const urls = ["parallax", "terrain"].map((own) => `/repository/examples/gallery/${own}.mat.toml`);
  const drawWithCrates = async ({ open, unboundSphere }, urls) => {
    const [draw, code] = [await open("WebGPU"), await unboundSphere()];
    const pictures = [];
    for (const url of urls) pictures.push((await draw(url, code)).floats);
    return pictures;
  };
  const drawWithPackage = async ({ open, sphere }, urls) => {
    const { library, picture } = await open(await sphere(), 64);
    const pictures = [];
    for (const url of urls) pictures.push(await picture((await library.load(url))[0]));
    return pictures;
  };
  const expected = await project.run("wgpu.js", drawWithCrates, urls);
  const found = await project.run("webgpu.js", drawWithPackage, urls);
  for (const [at, url] of urls.entries()) assertAlike(found[at], expected[at], 0.0001, url);
});

for (const [backend, tier] of [
  ["WebGPU", "Portable"],
  ["WebGL2", "Downlevel"],
]) {
  test(`on ${backend}, the example materials match the native pictures`, async () => {
    const pictures = await project.run(
      "wgpu.js",
      async ({ open, unboundSphere }, { backend, urls }) => {
        const [draw, code] = [await open(backend), await unboundSphere()];
        const pictures = [];
        for (const url of urls) pictures.push(await draw(url, code));
        return pictures;
      },
      { backend, urls },
    );
    for (const [at, picture] of pictures.entries()) {
      assert.equal(picture.tier, tier);
      assert.doesNotMatch(picture.warnings, /refused|missing-image/);
      assertAlike(picture.floats, expected[at], 0.005, urls[at]);
    }
  });

  test(`on ${backend}, a broken file, a broken pass and an absent image give their messages`, async () => {
    project.write("broken.mat.toml", "format = 1\n[surface]\nbase_colour = 1");
    const node = 'c = { op = "image", type = "color3", file = "map", default = [0, 1, 0] }';
    project.write(
      "absent.mat.toml",
      `format = 1\n[parameters]\nmap = { type = "texture", default = "absent.png" }\n[nodes]\n${node}\n[surface]\nbase_color = "c"`,
    );
    project.write("green.mat.toml", "format = 1\n[surface]\nbase_color = [0, 1, 0]");
    project.write("page.mtlx", "\n<!DOCTYPE html><title>A game</title>");
    const [page, file, pass, image] = await project.run(
      "wgpu.js",
      async ({ open, unboundSphere }, backend) => {
        const [draw, code] = [await open(backend), await unboundSphere()];
        const broken = code.replace("mg_point()", "mg_pont()");
        return [
          await draw("page.mtlx", code).catch(String),
          await draw("broken.mat.toml", code).catch(String),
          await draw("green.mat.toml", broken).catch(String),
          await draw("absent.mat.toml", code),
        ];
      },
      backend,
    );
    assert.match(page, /there is no such file/);
    assert.match(file, /broken\.mat\.toml:3:1/);
    assert.match(pass, /mg_pont[\s\S]*pass\.wgsl:\d+/);
    assert.match(image.warnings, /missing-image[\s\S]*absent\.png/);
    assertAlike(image.floats, project.nativeSpheres(["/green.mat.toml"])[0], 0.005);
  });
}
