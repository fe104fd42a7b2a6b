// The playground's pictures, in a browser with WebGPU and in one without.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { unzip } from "./archives.mjs";
import { assertAlike, png, readPng } from "./pictures.mjs";
import { Project, REPOSITORY, TARGET } from "./project.mjs";
import { cells, glowing, Visitor } from "./visitor.mjs";

const EXAMPLES = join(REPOSITORY, "examples");

for (const backend of ["WebGPU", "WebGL2"]) {
  describe(`on ${backend}`, () => {
    const project = new Project();
    let visitor;
    before(async () => {
      const mounts = { playground: join(TARGET, "web/playground") };
      await project.serve(mounts, { hasWebGPU: backend === "WebGPU" });
      visitor = await Visitor.arrive(project);
    });
    after(() => project.close());

    async function assertLikeNative(example) {
      const preview = await visitor.preview();
      const size = String(preview.height);
      project.matgraph("render", join(EXAMPLES, example), "--size", size, "-o", "native.png");
      const native = readPng(readFileSync(join(project.folder, "native.png")));
      assertAlike(cells(preview), cells(native), 0.02, example);
    }

    test("a first visit shows an example as the command draws it", async () => {
      assert.equal(await visitor.page.textContent("#backend"), backend);
      await visitor.sees("worn_paint.mat.toml");
      await assertLikeNative("authored/worn_paint.mat.toml");
    });

    test("examples with images, with a parent and in JSON match the native pictures", async () => {
      for (const example of [
        "gallery/parallax.mat.toml",
        "materials/green_marble.mat.toml",
        "materials/brushed_copper.mat.json",
      ]) {
        await visitor.open(example);
        await assertLikeNative(example);
      }
    });

    test("an effect reads the scene's depth", async () => {
      // The sphere's nearest point is 4 from the camera.
      const near = "step(scenedepth(), 4.5)";
      const effect = glowing(`mix(scenecolor(), vec3(0, min(scenedepth(), 8) / 8, 0), ${near})`);
      await visitor.drop(project.write("depth.mat.toml", effect));
      await visitor.sees("depth.mat.toml");
      await visitor.seesColor([0, 188, 0]);
    });

    test("an edit shows, and a broken one gives its message and keeps the picture", async () => {
      await visitor.drop(project.write("typed.mat.toml", glowing("vec3(0.5, 0, 0)")));
      await visitor.sees("typed.mat.toml");
      await visitor.seesColor([188, 0, 0]);
      await visitor.paste(glowing("vec3(0, 0, 0.5) * step(-1, uv.x)"));
      await visitor.seesColor([0, 0, 188]);
      await visitor.paste(glowing("<b>misspelt"));
      await visitor.reads(/`<`/, "#editor");
      await visitor.seesColor([0, 0, 188]);
    });

    test("an absent image is reported, and shows in the preview and on its node once it is dropped", async () => {
      const parameters = '[parameters]\nmap = { type = "texture", default = "late.png" }';
      const node = '{ op = "image", type = "color3", file = "map", default = [0.5, 0.5, 0] }';
      const material = glowing("picture", `${parameters}\n[nodes]\npicture = ${node}`);
      await visitor.drop(project.write("waiting.mat.toml", material));
      await visitor.reads(/late\.png/, "#editor");
      await visitor.seesColor([188, 188, 0]);
      const image = png(4, 4, () => [0, 120, 200, 255]);
      await visitor.drop(project.write("late.png", image));
      await visitor.seesColor([0, 120, 200]);
      // Only the interpreter's thumbnails put that colour among the nodes.
      await visitor.seesInGraph([0, 120, 200]);
      await visitor.reads(/^$/, "#editor");
      await visitor.sees("waiting.mat.toml");
    });

    test("a bake gives maps to download", async () => {
      const material = "format = 1\n[surface]\nbase_color = [0.5, 0, 0]";
      await visitor.drop(project.write("red.mat.toml", material));
      await visitor.sees("red.mat.toml");
      await visitor.bake();
      const files = unzip((await visitor.download("#download-all")).bytes);
      const map = readPng(files.get("red_baked/red_basecolor.png"));
      assert.deepEqual(map.at(map.width >> 1, map.height >> 1), [188, 0, 0]);
    });

    test("none of that has logged an error, or sent anything", () => visitor.leave());
  });
}
