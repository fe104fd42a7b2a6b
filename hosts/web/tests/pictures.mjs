// Pictures are flat lists of red, green, blue and alpha.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { crc32, deflateSync } from "node:zlib";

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
