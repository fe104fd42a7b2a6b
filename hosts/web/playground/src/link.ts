// A material and its files as the fragment of a link, which a browser sends to no server.
//
// The fragment is base64url of a zlib stream. That holds a `Header` as one line of JSON, and then
// the bytes of each file that is no example.

import { crc32 } from "./checksum.js";
import { areEqual, type Contents } from "./files.js";
import { isHidden } from "./paths.js";
import type { Bytes } from "./playground.js";

const PREFIX = "#material=";
const LONGEST_FRAGMENT = 16_000;
const MOST_BYTES = 1_000_000;
const MOST_FILES = 100;

/** Its paths are relative. */
export interface Shared {
  path: string;
  element: string | undefined;
  files: Contents;
}

interface Header {
  path: string;
  element: string | undefined;
  /** Each path, with the file's length or with the path of the example that it equals. */
  files: [string, number | string][];
}

export function isShared(fragment: string): boolean {
  return fragment.startsWith(PREFIX);
}

/** A folder for a link's files. The same link gives the same one. */
export function folderOf(fragment: string): string {
  return `/shared/${crc32(new TextEncoder().encode(fragment)).toString(36)}/`;
}

export async function encode(shared: Shared, examples: Contents): Promise<string> {
  const tooLarge = (cause: string) =>
    new Error(`This material is too large for a link: ${cause}. Download it instead.`);
  if (shared.files.size > MOST_FILES) throw tooLarge(`it has over ${MOST_FILES} files`);
  const header: Header = { path: shared.path, element: shared.element, files: [] };
  const bodies: Bytes[] = [];
  for (const [path, bytes] of shared.files) {
    const example = [...examples].find(([, own]) => areEqual(own, bytes))?.[0];
    header.files.push([path, example ?? bytes.length]);
    if (!example) bodies.push(bytes);
  }
  const plain = new Blob([JSON.stringify(header), "\n", ...bodies]);
  if (plain.size > MOST_BYTES) throw tooLarge(`its files have over ${MOST_BYTES} bytes`);
  const stream = plain.stream().pipeThrough(new CompressionStream("deflate"));
  const packed = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  const fragment = PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (fragment.length > LONGEST_FRAGMENT) {
    throw tooLarge(`it takes ${fragment.length} characters, of at most ${LONGEST_FRAGMENT}`);
  }
  return fragment;
}

export async function decode(fragment: string, examples: Contents): Promise<Shared> {
  if (fragment.length > LONGEST_FRAGMENT) {
    throw refusal(`it has ${fragment.length} characters, of at most ${LONGEST_FRAGMENT}`);
  }
  const plain = await unpack(fragment.slice(PREFIX.length)).catch(() => {
    throw damaged();
  });
  if (plain.length > MOST_BYTES) throw refusal(`its files have over ${MOST_BYTES} bytes`);
  let at = plain.indexOf("\n".charCodeAt(0)) + 1;
  const header = parseHeader(new TextDecoder().decode(plain.subarray(0, at)));
  if (header.files.length > MOST_FILES) throw refusal(`it has over ${MOST_FILES} files`);
  const files: Contents = new Map();
  for (const [path, source] of header.files) {
    if (typeof source === "number") {
      files.set(path, plain.slice(at, at + source));
      at += source;
      continue;
    }
    const example = examples.get(source);
    if (!example) throw refusal(`it needs the example ${source}, which this page lacks`);
    files.set(path, example);
  }
  if (at !== plain.length || !files.has(header.path)) throw damaged();
  return { path: header.path, element: header.element, files };
}

function refusal(cause: string): Error {
  return new Error(`This link cannot be opened: ${cause}.`);
}

function damaged(): Error {
  return refusal("it is damaged, or was cut short");
}

/** Deflate expands by about a thousand at most, so the limit on a fragment bounds this too. */
async function unpack(text: string): Promise<Bytes> {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]);
  const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** A link comes from a stranger, so no path of it may leave its folder. */
function parseHeader(line: string): Header {
  const isPath = (path: unknown) =>
    typeof path === "string" && !isHidden(path) && !/^\/|\/$|\/\/|^$|[\\\p{Cc}]/u.test(path);
  const isSource = (source: unknown) =>
    typeof source === "string" || (Number.isInteger(source) && Number(source) >= 0);
  try {
    const header: Header = JSON.parse(line);
    const isSound =
      ["string", "undefined"].includes(typeof header.element) &&
      header.files.every(([path, source]) => isPath(path) && isSource(source));
    if (isSound) return header;
  } catch {
    // JSON of another shape is damage too.
  }
  throw damaged();
}
