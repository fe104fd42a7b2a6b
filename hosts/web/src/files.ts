// The compiler knows files by paths. This maps those to URLs, or to bytes that the host gave.

import { fault } from "./errors.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/** A file that the host has already. The ending of its name says which format it has. */
export interface FileBytes {
  name: string;
  bytes: Uint8Array | ArrayBuffer | string;
  /** The files that it may name, such as parents and images, by paths like its own name. */
  files?: Readonly<Record<string, Uint8Array | ArrayBuffer | string>>;
}

export class NotFound extends Error {
  override readonly message = "there is no such file";
}

/** A development server answers with the site's own page where it has no file, and not with 404. */
function isWebPage(bytes: Bytes): boolean {
  return /^\s*<(!doctype )?html/i.test(new TextDecoder().decode(bytes.subarray(0, 64)));
}

export async function download(url: URL): Promise<Bytes> {
  // Bundlers leave this form of an import alone.
  const disk = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (disk && url.protocol === "file:") {
    const contents = await disk.readFile(url).catch((error) => {
      throw error.code === "ENOENT" ? new NotFound() : error;
    });
    return new Uint8Array(contents);
  }
  const response = await fetch(url);
  if (response.status === 404 || response.status === 410) throw new NotFound();
  if (!response.ok) throw new Error(`the server answers with status ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (isWebPage(bytes)) throw new NotFound();
  return bytes;
}

/** What relative URLs start from: the page, or in Node the working directory. */
function baseUrl(): URL {
  const page = globalThis.document?.baseURI ?? globalThis.location?.href;
  if (page !== undefined) return new URL(page);
  return process.getBuiltinModule("node:url").pathToFileURL(`${process.cwd()}/`);
}

function toBytes(contents: FileBytes["bytes"]): Bytes {
  if (typeof contents === "string") return new TextEncoder().encode(contents);
  return new Uint8Array(contents instanceof Uint8Array ? contents : new Uint8Array(contents));
}

/**
 * A path of the page's own origin starts with a slash. Any other starts with a root that a call of
 * the host's has named, so a stranger's material can reach no further server.
 */
export class Files {
  readonly #origins = new Map<string, string>();
  readonly #given = new Map<string, Bytes>();
  #givenSets = 0;

  pathOf(address: string | URL): string {
    const base = baseUrl();
    const url = URL.canParse(address, base) ? new URL(address, base) : undefined;
    if (!url?.pathname.startsWith("/")) {
      const message = `\`${String(address).slice(0, 80)}\` is not the URL of a file in a folder`;
      throw fault("unreadable", message, "fetch it yourself, and give `{ name, bytes }`");
    }
    const origin = `${url.protocol}//${url.host}`;
    const root = origin === `${base.protocol}//${base.host}` ? "" : url.host || "file:";
    this.#origins.set(root, origin);
    return root + url.pathname.replace(/(%[0-9a-f]{2})+/gi, decodeLeniently);
  }

  /** Keeps the files under a root of their own, and gives the path of the first. */
  keep({ name, bytes, files = {} }: FileBytes): string {
    const root = `bytes:${++this.#givenSets}`;
    const pathOf = (own: string) => `${root}/${own.replace(/^\.?\//, "")}`;
    for (const [own, contents] of [...Object.entries(files), [name, bytes] as const]) {
      this.#given.set(pathOf(own), toBytes(contents));
    }
    return pathOf(name);
  }

  /** Frees a file that `keep` has, once nothing will read it again. */
  forget(path: string): void {
    this.#given.delete(path);
  }

  async read(path: string, query = ""): Promise<Bytes> {
    const given = this.#given.get(path);
    if (given) return given;
    const [root = "", ...names] = path.split("/");
    const origin = this.#origins.get(root);
    if (origin === undefined) throw new NotFound();
    return download(new URL(`${origin}/${names.map(encodeName).join("/")}${query}`));
  }
}

/** Some servers tell `@` and `+` from their escapes, so only what would end a name is escaped. */
function encodeName(name: string): string {
  return name.replace(/[%?#\\]/g, encodeURIComponent);
}

function decodeLeniently(escapes: string): string {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}

/** The query of an address, which a signed or versioned URL needs. */
export function queryOf(address: string | URL): string {
  return new URL(address, baseUrl()).search;
}
