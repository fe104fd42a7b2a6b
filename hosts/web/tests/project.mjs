// An empty project with the package installed from `npm pack`'s file, a server for it, and a browser.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, dirname, extname, join, resolve, sep } from "node:path";
import { chromium } from "playwright-core";
import { readNpy } from "./pictures.mjs";

const HERE = import.meta.dirname;
export const REPOSITORY = resolve(HERE, "../../..");
export const TARGET = process.env.CARGO_TARGET_DIR ?? join(REPOSITORY, "target");

const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${JSON.stringify(
  {
    imports: {
      matgraph: "/node_modules/matgraph/dist/index.js",
      "matgraph/webgpu": "/node_modules/matgraph/dist/gpu/index.js",
      "matgraph/three": "/node_modules/matgraph/dist/three/index.js",
      three: "/three/build/three.webgpu.js",
      "three/webgpu": "/three/build/three.webgpu.js",
      "three/tsl": "/three/build/three.tsl.js",
      "three/addons/": "/three/examples/jsm/",
    },
  },
)}</script>`;

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

// With fewer of these, a canvas loses the device.
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

function findBrowser() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!found) throw new Error("no browser: install `chromium`, or name one in `CHROMIUM`");
  return found;
}

export class Project {
  folder = mkdtempSync(join(tmpdir(), "matgraph-"));
  /** The paths that the browser has asked for. */
  requests = [];
  #server;
  #browser;

  constructor() {
    const { version } = JSON.parse(readFileSync(join(HERE, "../package.json")));
    const tarball = join(TARGET, `web/matgraph-${version}.tgz`);
    this.write("package.json", '{ "type": "module" }');
    const options = ["--offline", "--no-audit", "--no-fund", "--silent"];
    execFileSync("npm", ["install", ...options, tarball], { cwd: this.folder });
  }

  write(name, contents) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
    return path;
  }

  /** Runs the native command in the project. */
  matgraph(...words) {
    const program = join(TARGET, "debug/matgraph");
    return execFileSync(program, words, { cwd: this.folder, stdio: "pipe" });
  }

  /** What the native renderer draws of each file, which is in the repository or in the project. */
  nativeSpheres(urls) {
    const jobs = urls.map((url, at) => {
      const inRepository = url.match(/^\/repository(.*)/)?.[1];
      const file = inRepository ? join(REPOSITORY, inRepository) : join(this.folder, url);
      return { command: "render", file, size: 64, rig: "sun", out: `${at}.npy` };
    });
    this.write("jobs.json", JSON.stringify(jobs));
    this.matgraph("batch", "jobs.json");
    return jobs.map((job) => readNpy(join(this.folder, job.out)));
  }

  /** Serves the project on loopback, with other folders under the given names. */
  async serve(mounts = {}, { hasWebGPU = true } = {}) {
    const folders = {
      three: join(HERE, "../node_modules/three"),
      pages: join(HERE, "pages"),
      repository: REPOSITORY,
      ...mounts,
    };
    this.#server = createServer(async (request, response) => {
      const path = decodeURIComponent(request.url.split("?")[0]);
      this.requests.push(path);
      if (path === "/") return response.setHeader("content-type", "text/html").end(PAGE);
      const [, first, ...rest] = path.split("/");
      const root = Object.hasOwn(folders, first) ? folders[first] : this.folder;
      const file = root === this.folder ? join(root, path) : join(root, ...rest);
      const contents = file.startsWith(root + sep) && (await readFile(file).catch(() => false));
      if (!contents) return response.writeHead(404).end();
      response.setHeader("content-type", TYPES[extname(file)] ?? "application/octet-stream");
      response.end(contents);
    });
    await new Promise((listening) => this.#server.listen(0, "127.0.0.1", listening));
    const args = hasWebGPU ? SOFTWARE_WEBGPU : [];
    this.#browser = await chromium.launch({ executablePath: findBrowser(), args });
  }

  get origin() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** A browser profile with empty storage. */
  newContext(options) {
    return this.#browser.newContext(options);
  }

  /**
   * Runs `work` in a new page, and gives it the exports of a script in `pages/`. Whatever the page
   * logs is a failure, but for absent files, unless `onLog` takes it.
   */
  async run(script, work, argument, onLog) {
    const page = await this.#browser.newPage();
    const logged = [];
    const note = onLog ?? ((text) => logged.push(text));
    page.on("pageerror", (error) => note(error.message));
    page.on("console", (message) => {
      if (!message.text().includes("404")) note(message.text());
    });
    try {
      await page.goto(this.origin);
      const call = `(${work})(await import("/pages/${script}"), ${JSON.stringify(argument)})`;
      const result = await page.evaluate(`(async () => ${call})()`);
      if (logged.length > 0) throw new Error(`the page logged:\n${logged.slice(0, 5).join("\n")}`);
      return result;
    } finally {
      await page.close();
    }
  }

  async close() {
    await this.#browser?.close();
    this.#server?.close();
    rmSync(this.folder, { recursive: true });
  }
}
