// Reads the zip files that the playground hands out.

import assert from "node:assert/strict";
import { crc32 } from "node:zlib";

/** Finds each file through the directory at the end, as other programs do. None may be compressed. */
export function unzip(archive) {
  const end = archive.length - 22;
  assert.equal(archive.readUInt32LE(end), 0x06054b50);
  const files = new Map();
  for (let at = archive.readUInt32LE(end + 16); at < end; ) {
    const [length, letters] = [archive.readUInt32LE(at + 24), archive.readUInt16LE(at + 28)];
    const start = archive.readUInt32LE(at + 42) + 30 + letters;
    const bytes = archive.subarray(start, start + length);
    assert.equal(crc32(bytes), archive.readUInt32LE(at + 16));
    files.set(archive.toString("utf8", at + 46, at + 46 + letters), bytes);
    at += 46 + letters;
  }
  assert.equal(files.size, archive.readUInt16LE(end + 10));
  return files;
}
