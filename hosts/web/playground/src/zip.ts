// Writes a zip file without compression, since images are most of what it holds.

import { crc32 } from "./checksum.js";
import type { Contents } from "./files.js";

const VERSION = 20;
const NAMES_ARE_UTF8 = 1 << 11;

// Typed arrays are little-endian wherever wasm runs, as the format is.
const shorts = (...values: number[]) => Uint16Array.from(values);
const longs = (...values: number[]) => Uint32Array.from(values);

/** The keys are the names in the archive. */
export function zip(files: Contents): Blob {
  const now = new Date();
  const time = (now.getHours() << 11) | (now.getMinutes() << 5) | (now.getSeconds() >> 1);
  const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  const entries: Blob[] = [];
  const directory: Blob[] = [];
  let offset = 0;
  for (const [path, bytes] of files) {
    const name = new TextEncoder().encode(path);
    const description = [
      shorts(VERSION, NAMES_ARE_UTF8, 0, time, date),
      longs(crc32(bytes), bytes.length, bytes.length),
      shorts(name.length, 0),
    ];
    const entry = new Blob([longs(0x04034b50), ...description, name, bytes]);
    const place = [shorts(0, 0, 0), longs(0, offset)];
    directory.push(new Blob([longs(0x02014b50), shorts(VERSION), ...description, ...place, name]));
    entries.push(entry);
    offset += entry.size;
  }
  const listing = new Blob(directory);
  const end = [shorts(0, 0, files.size, files.size), longs(listing.size, offset), shorts(0)];
  return new Blob([...entries, listing, longs(0x06054b50), ...end], { type: "application/zip" });
}
