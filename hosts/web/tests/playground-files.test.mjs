// How work gets into the playground, stays there and leaves it. None of this depends on the back end.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import { unzip } from "./archives.mjs";
import { png } from "./pictures.mjs";
import { Project, TARGET } from "./project.mjs";
import { glowing, Visitor } from "./visitor.mjs";

const project = new Project();
after(() => project.close());
// A software adapter builds the editor's pipelines in half of the time on WebGL2.
await project.serve({ playground: join(TARGET, "web/playground") }, { hasWebGPU: false });

const [RED, BLUE] = [glowing("vec3(0.5, 0, 0)"), glowing("vec3(0, 0, 0.5)")];
const flat = (...color) => png(4, 4, () => [...color, 255]);
const mapped = (image) =>
  glowing(
    "image(file = map, type = 'color3')",
    `[parameters]\nmap = { type = "texture", default = "${image}" }`,
  );

function fragmentOf(header, body = "") {
  return `#material=${deflateSync(`${JSON.stringify(header)}\n${body}`).toString("base64url")}`;
}

/** The page gets few examples, since each thumbnail takes a software adapter seconds. */
async function profile() {
  const context = await Visitor.profile(project);
  const names = [
    "authored/worn_paint.mat.toml",
    "authored/chips.mat.toml",
    "gallery/images/noise.png",
  ];
  const json = names.map((name) => `examples/${name}`);
  await context.route("**/examples.json", (route) => route.fulfill({ json }));
  return context;
}

/** Opens a red material from a link. */
async function arrive(context) {
  const header = { path: "start.mat.toml", files: [["start.mat.toml", RED.length]] };
  return Visitor.arrive(project, {
    fragment: fragmentOf(header, RED),
    context: context ?? (await profile()),
  });
}

async function share(visitor) {
  await visitor.page.click("#share");
  await visitor.reads(/holds the material/);
  const copied = await visitor.page.evaluate(() => navigator.clipboard.readText());
  assert.equal(await visitor.page.inputValue("#link"), copied);
  return new URL(copied).hash;
}

test("a dropped folder opens, survives a reload, and downloads as it came", async () => {
  const files = new Map([
    ["a_child.mat.toml", Buffer.from('format = 1\nparent = "base/bäse.mat.toml"\n')],
    ["base/bäse.mat.toml", Buffer.from(mapped("../maps/teal.png"))],
    ["maps/teal.png", flat(0, 150, 150)],
  ]);
  for (const [name, bytes] of files) project.write(`kit/${name}`, bytes);
  project.write("kit/notes.txt", "unused");
  project.write("kit/.git/config", "hidden");
  const visitor = await arrive();
  await visitor.drop(join(project.folder, "kit"));
  await visitor.reads(/Added 4 files/);
  await visitor.seesColor([0, 150, 150]);
  await visitor.page.reload();
  await visitor.sees("a_child.mat.toml");
  await visitor.seesColor([0, 150, 150]);

  const { name, bytes } = await visitor.download("#download");
  assert.equal(name, "a_child.zip");
  assert.deepEqual(unzip(bytes), files);
  const all = unzip((await visitor.download("#download-all")).bytes);
  assert.equal(all.get("kit/notes.txt").toString(), "unused");
  await visitor.leave();
});

test("saved and unsaved edits survive a reload at once, until a reset", async () => {
  const visitor = await arrive();
  await visitor.paste(BLUE);
  await visitor.until(async () => assert.match(await visitor.page.title(), /\*/));
  // The last write may still be on its way, and then the page asks.
  visitor.page.on("dialog", (dialog) => dialog.accept());
  await visitor.page.reload();
  await visitor.sees("start.mat.toml *");
  await visitor.seesColor([0, 0, 188]);
  const { name, bytes } = await visitor.download("#download");
  assert.deepEqual([name, bytes.toString()], ["start.mat.toml", BLUE]);

  await visitor.press("Control+s");
  await visitor.sees("start.mat.toml");
  await visitor.page.reload();
  await visitor.sees("start.mat.toml");
  await visitor.seesColor([0, 0, 188]);

  await visitor.page.click("#reset");
  await visitor.sees("worn_paint.mat.toml");
  await visitor.page.click("#download-all");
  await visitor.reads(/not added or changed a file/);
  await visitor.leave();
});

test("a picked texture set becomes the surface, and a file is replaced only on request", async () => {
  const color = project.write("brick/brick_basecolor.png", flat(200, 40, 40));
  project.write("brick/brick_roughness.png", flat(128, 128, 128));
  const visitor = await arrive();
  await visitor.page.setInputFiles("#folder-picker", dirname(color));
  await visitor.sees("start.mat.toml *");
  const names = [...unzip((await visitor.download("#download")).bytes).keys()];
  assert.deepEqual(names.slice(0, 2), ["brick/brick_basecolor.png", "brick/brick_roughness.png"]);

  await visitor.page.setInputFiles("#file-picker", project.write("twice.mat.toml", RED));
  await visitor.sees("twice.mat.toml");
  const second = project.write("twice.mat.toml", BLUE);
  visitor.page.once("dialog", (dialog) => dialog.dismiss());
  await visitor.drop(second);
  await visitor.reads(/Nothing was added/);
  await visitor.seesColor([188, 0, 0]);
  visitor.page.once("dialog", (dialog) => dialog.accept());
  await visitor.drop(second);
  await visitor.seesColor([0, 0, 188]);
  await visitor.leave();
});

test("a second tab follows what the first saves", async () => {
  const first = await arrive();
  const second = await arrive(first.context);
  await first.page.bringToFront();
  await first.paste(BLUE);
  await first.sees("start.mat.toml *");
  await first.press("Control+s");
  await second.page.bringToFront();
  await second.seesColor([0, 0, 188]);
  await second.leave();
});

test("a link carries unsaved edits and small images to another browser, and names the examples", async () => {
  const author = await arrive();
  await author.drop(project.write("small.mat.toml", RED), project.write("o.png", flat(200, 90, 0)));
  await author.sees("small.mat.toml");
  const example = 'big = { type = "texture", default = "examples/gallery/images/noise.png" }';
  const edited = mapped("o.png").replace("[surface]", `${example}\n[surface]`);
  await author.paste(edited);
  await author.seesColor([200, 90, 0]);
  const fragment = await share(author);
  assert.ok(fragment.length < 600, fragment);
  await author.leave();

  const reader = await Visitor.arrive(project, { fragment, context: await profile() });
  await reader.sees("small.mat.toml");
  await reader.seesColor([200, 90, 0]);
  assert.equal(new URL(reader.page.url()).hash, "");
  const files = unzip((await reader.download("#download")).bytes);
  assert.equal(files.get("small.mat.toml").toString(), edited);
  assert.ok(files.has("examples/gallery/images/noise.png"));
  await reader.leave();
});

test("links and files that are damaged or too large are refused, and their text stays text", async () => {
  const visitor = await arrive();
  const one = (path, source = 1) => ({ path, files: [[path, source]] });
  const markup = "<img src=x>";
  for (const [fragment, message] of [
    [fragmentOf(one("a.mat.toml"), "x").slice(0, -8), /damaged, or was cut short/],
    [`#material=${"A".repeat(16_000)}`, /16010 characters, of at most 16000/],
    [fragmentOf(one("../examples/a.mat.toml"), "x"), /damaged/],
    [fragmentOf(one("a.mat.toml", 2e6), "x".repeat(2e6)), /over 1000000 bytes/],
    [fragmentOf({ files: 1 }), /damaged/],
    [fragmentOf(one("a.mat.toml", markup)), /the example <img src=x>, which/],
  ]) {
    await visitor.page.evaluate((own) => location.assign(own), fragment);
    await visitor.reads(message);
  }

  const huge = project.write("huge.png", "");
  truncateSync(huge, 100_000_001);
  await visitor.drop(huge);
  await visitor.reads(/huge\.png has 101 MB, and a file may have at most 100 MB/);
  for (let at = 0; at <= 2000; at++) project.write(`many/${at}.txt`, "");
  await visitor.drop(join(project.folder, "many"));
  await visitor.reads(/at most 2000 files/);
  await visitor.sees("start.mat.toml");

  const noise = png(128, 128, () => [...randomBytes(4)]);
  await visitor.drop(project.write("n.mat.toml", mapped("n.png")), project.write("n.png", noise));
  await visitor.sees("n.mat.toml");
  await visitor.page.click("#share");
  await visitor.reads(/too large for a link: it takes \d+ characters, of at most 16000/);
  await visitor.leave();
});

test("a browser that has no storage says so, and still edits", async () => {
  const context = await profile();
  await context.addInitScript(() => {
    indexedDB.open = () => {
      throw new Error("storage is off");
    };
  });
  const visitor = await Visitor.arrive(project, { context });
  await visitor.reads(/does not keep your work, so download it: storage is off/);
  await visitor.drop(project.write("blue.mat.toml", BLUE));
  await visitor.seesColor([0, 0, 188]);
  await visitor.leave();
});
