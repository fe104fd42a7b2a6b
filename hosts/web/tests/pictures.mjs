// Pictures are flat lists of red, green, blue and alpha.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { crc32, deflateSync, inflateSync } from "node:zlib";

export function readNpy(path) {
  const file = readFileSync(path);
  return [...new Float32Array(new Uint8Array(file.subarray(10 + file.readUInt16LE(8))).buffer)];
}

/** `texel(x, y)` gives four bytes. Rows count from the top. */
export function png(width, height, texel) {
  const word = (number) => Buffer.from(new Uint32Array([number]).buffer).reverse();
  const chunk = (name, data) => {
    const body = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const row = (y) => [0, ...Array.from({ length: width }, (_, x) => texel(x, y)).flat()];
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(width), word(height), Buffer.from([8, 6, 0, 0, 0])])),
    chunk(
      "IDAT",
      deflateSync(Buffer.from(Array.from({ length: height }, (_, y) => row(y)).flat())),
    ),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Reads a PNG file of eight bits, with red, green and blue. `at(x, y)` gives those three bytes. */
export function readPng(file) {
  const [width, height] = [file.readUInt32BE(16), file.readUInt32BE(20)];
  const step = { 2: 3, 6: 4 }[file[25]];
  assert.ok(file[24] === 8 && step, "the PNG file is of another kind");
  const parts = [];
  for (let start = 8; start < file.length; start += 12 + file.readUInt32BE(start)) {
    const isData = file.toString("latin1", start + 4, start + 8) === "IDAT";
    if (isData) parts.push(file.subarray(start + 8, start + 8 + file.readUInt32BE(start)));
  }
  const rows = inflateSync(Buffer.concat(parts));
  const stride = 1 + step * width;
  const byte = (x, y) => (x < 0 || y < 0 ? 0 : rows[y * stride + 1 + x]);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < stride - 1; x++) {
      const around = [byte(x - step, y), byte(x, y - 1), byte(x - step, y - 1)];
      rows[y * stride + 1 + x] += predicted(rows[y * stride], ...around);
    }
  }
  return { width, height, at: (x, y) => [0, 1, 2].map((lane) => byte(step * x + lane, y)) };
}

function predicted(filter, left, up, corner) {
  if (filter < 4) return [0, left, up, (left + up) >> 1][filter];
  const distance = (value) => Math.abs(left + up - corner - value);
  return [left, up, corner].reduce((best, own) => (distance(own) < distance(best) ? own : best));
}

export function pixel(picture, x, y) {
  const start = 4 * (y * Math.sqrt(picture.length / 4) + x);
  return picture.slice(start, start + 3);
}

export function assertNear(found, expected, tolerance = 0.005) {
  const isNear = expected.every((value, at) => Math.abs(found[at] - value) <= tolerance);
  assert.ok(isNear, `${found} is not within ${tolerance} of ${expected}`);
}

/** The difference of two pictures, as a share of the second's light, may be at most `tolerance`. */
export function assertAlike(found, expected, tolerance, name = "the picture") {
  assert.equal(found.length, expected.length);
  let [difference, light] = [0, 0];
  for (const [at, value] of expected.entries()) {
    if (at % 4 === 3) continue;
    difference += Math.abs(found[at] - value);
    light += Math.abs(value);
  }
  // A NaN or a black picture fails too.
  assert.ok(difference / light <= tolerance, `${name} is off by ${difference / light}`);
}

export function fromSrgb(byte) {
  const stored = byte / 255;
  return stored <= 0.04045 ? stored / 12.92 : ((stored + 0.055) / 1.055) ** 2.4;
}
