// Uses the playground as a visitor does: by pointer, keys and drops, and by looking at the screen.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readPng } from "./pictures.mjs";
import { TARGET } from "./project.mjs";

const VIEWPORT = { width: 1200, height: 700 };
/** A software adapter takes a minute for the pipelines of a first visit. */
const PATIENCE = 240_000;
/** What is behind the preview's subject, in sRGB. */
const BACKDROP = [49, 51, 55];
const PANEL = [35, 37, 42];
const SOURCE_TAB = [365, 73];
const FILTER = [100, 100];
const FIRST_ROW = [100, 140];
const BAKE_BUTTON = [400, 430];
const GRAPH = { left: 220, top: 90, right: 820, bottom: 670 };
const MIDDLE = [520, 400];

/** A material that gives off a colour, whatever the light. */
export function glowing(color, tables = "") {
  return `format = 1\n${tables}\n[surface]\nmodel = "surface_unlit"\nemission_color = "${color}"\n`;
}

function isNear(found, expected) {
  return found.every((own, at) => Math.abs(own - expected[at]) <= 2);
}

/** The preview starts at the only wide row of the backdrop's colour, and ends where the panel shows again. */
function findPreview(screen) {
  const has = (color, x, y) => isNear(screen.at(x, y), color);
  const column = screen.width - 40;
  for (let top = 40; top < 200; top++) {
    let [left, right, bottom] = [column, column, top];
    while (has(BACKDROP, left - 1, top)) left--;
    while (has(BACKDROP, right, top)) right++;
    if (right - left < 250) continue;
    const columns = [left + 3, (left + right) >> 1, right - 3];
    while (!columns.every((x) => has(PANEL, x, bottom))) bottom++;
    return {
      width: right - left,
      height: bottom - top,
      at: (x, y) => screen.at(left + x, top + y),
    };
  }
  assert.fail("the screen has no preview");
}

/**
 * The mean colours of 8 by 8 cells, as a picture. They cover the square that reaches from the middle
 * by `reach` times the height.
 */
export function cells(picture, reach = 0.3) {
  const side = (2 * reach * picture.height) / 8;
  const edge = (length, cell) => Math.round(length / 2 + (cell - 4) * side);
  return Array.from({ length: 64 }, (_, cell) => {
    const [column, row] = [cell % 8, cell >> 3];
    const sum = [0, 0, 0, 0];
    for (let y = edge(picture.height, row); y < edge(picture.height, row + 1); y++) {
      for (let x = edge(picture.width, column); x < edge(picture.width, column + 1); x++) {
        for (const [lane, byte] of [...picture.at(x, y), 255].entries()) sum[lane] += byte;
      }
    }
    return sum.map((own) => own / sum[3]);
  }).flat();
}

export class Visitor {
  /** Errors that the page has thrown or logged. */
  errors = [];
  /** Each request, as its method and its URL. */
  requests = [];

  /** A browser profile with empty storage. */
  static profile(project) {
    return project.newContext({
      viewport: VIEWPORT,
      permissions: ["clipboard-read", "clipboard-write"],
    });
  }

  /** Opens the playground in a new profile, or in another tab of `context`. */
  static async arrive(project, { fragment = "", context } = {}) {
    const visitor = new Visitor();
    visitor.context = context ?? (await Visitor.profile(project));
    const page = await visitor.context.newPage();
    visitor.page = page;
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => visitor.errors.push(error.message));
    page.on("console", (message) => {
      const isFault = message.type() === "error" || /invalid|GL_INVALID/i.test(message.text());
      if (isFault) visitor.errors.push(message.text());
    });
    page.on("request", (request) => visitor.requests.push(`${request.method()} ${request.url()}`));
    await page.goto(`${project.origin}/playground/index.html${fragment}`);
    await visitor.settle();
    return visitor;
  }

  /** Tries `check` until it passes, and else fails as it does, and leaves a screenshot in `target/web`. */
  async until(check) {
    const deadline = Date.now() + PATIENCE;
    for (;;) {
      assert.equal(await this.page.textContent("#failure"), "");
      try {
        return await check();
      } catch (error) {
        if (Date.now() > deadline) {
          await this.page.screenshot({ path: join(TARGET, `web/failure-${deadline}.png`) });
          throw error;
        }
      }
      await this.page.waitForTimeout(300);
    }
  }

  /** Waits until the editor has no more to show. */
  settle() {
    const isQuiet = async () => {
      for (let frame = 0; frame < 10; frame++) {
        await new Promise(requestAnimationFrame);
        if (document.getElementById("editor").ariaBusy !== "false") return false;
      }
      return document.title !== "matgraph";
    };
    return this.until(async () => assert.ok(await this.page.evaluate(isQuiet), "it stays busy"));
  }

  /** Waits for the active tab's title. */
  async sees(title) {
    await this.until(async () => assert.equal(await this.page.title(), `${title} - matgraph`));
    await this.settle();
  }

  /** Waits for the page's own message, or with `#editor` for the editor's problems. */
  reads(pattern, selector = "#status") {
    return this.until(async () => assert.match(await this.page.textContent(selector), pattern));
  }

  async preview() {
    await this.settle();
    return findPreview(readPng(await this.page.screenshot()));
  }

  /** Waits until the middle of the preview has a colour, in sRGB. */
  seesColor(expected) {
    return this.until(async () => {
      const preview = await this.preview();
      const found = preview.at(preview.width >> 1, preview.height >> 1);
      assert.ok(isNear(found, expected), `the preview has ${found}, and not ${expected}`);
    });
  }

  /** Waits until a patch of the canvas of nodes has a colour, in sRGB. */
  seesInGraph(color) {
    return this.until(async () => {
      const screen = readPng(await this.page.screenshot());
      let count = 0;
      for (let y = GRAPH.top; y < GRAPH.bottom; y++) {
        for (let x = GRAPH.left; x < GRAPH.right; x++) {
          if (isNear(screen.at(x, y), color)) count++;
        }
      }
      assert.ok(count > 400, `only ${count} pixels of the graph have ${color}`);
    });
  }

  /** Drags files or folders in from the file system. */
  async drop(...files) {
    const session = await this.context.newCDPSession(this.page);
    const [x, y] = MIDDLE;
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x, y, data });
    }
    await session.detach();
  }

  async click(x, y) {
    await this.page.mouse.move(x, y);
    await this.settle();
    await this.page.mouse.click(x, y);
    await this.settle();
  }

  async press(keys) {
    await this.page.keyboard.press(keys);
    await this.settle();
  }

  /** Finds an example in the list on the left, by its path. */
  async open(example) {
    await this.click(...FILTER);
    await this.press("Control+a");
    await this.page.keyboard.insertText(example);
    await this.click(...FIRST_ROW);
    await this.sees(example.split("/").at(-1));
  }

  /** Exports maps with the dialog's own settings. */
  async bake() {
    await this.click(...MIDDLE);
    await this.press("Control+e");
    await this.click(...BAKE_BUTTON);
  }

  /** Pastes over the active material's source. */
  async paste(text) {
    await this.click(...SOURCE_TAB);
    await this.click(...MIDDLE);
    await this.press("Control+a");
    await this.page.evaluate((own) => navigator.clipboard.writeText(own), text);
    await this.page.keyboard.press("Control+v");
  }

  async download(button) {
    const started = this.page.waitForEvent("download");
    await this.page.click(button);
    const download = await started;
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  /** Fails if the page has logged an error, or has asked for more than its own files. */
  async leave() {
    const own = new URL(".", this.page.url()).href;
    await this.context.close();
    assert.deepEqual(this.errors, []);
    const isOwn = (request) => request.startsWith(`GET ${own}`) && !request.includes("?");
    assert.deepEqual(
      this.requests.filter((request) => !isOwn(request)),
      [],
    );
  }
}
