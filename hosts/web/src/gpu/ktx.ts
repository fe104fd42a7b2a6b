// Uploads KTX2 files as a pack has them: in a format of the GPU's, with no supercompression.

import type { Bytes } from "../files.js";
import type { Decoded } from "./decode.js";

interface Format {
  name: string;
  /** The texels along each side of a block, and its bytes. */
  block: [width: number, height: number, bytes: number];
  hasSrgb: boolean;
  /** What WebGPU cannot filter becomes half floats. */
  wide?: "word" | "float";
}

const SIGNATURE = [0xab, 0x4b, 0x54, 0x58, 0x20, 0x32, 0x30, 0xbb];
const LEVELS_START = 80;
const SAMPLE_AND_COPY_TO = 6;
const ASTC_BLOCKS = "4x4 5x4 5x5 6x5 6x6 8x5 8x6 8x8 10x5 10x6 10x8 10x10 12x10 12x12".split(" ");

/** By the values of `VkFormat`. A format with an sRGB twin has two. */
const FORMATS = new Map<number, Format>();

function declare(numbers: number[], name: string, block: Format["block"], wide?: Format["wide"]) {
  const format = { name, block, hasSrgb: numbers.length > 1, wide };
  for (const number of numbers) FORMATS.set(number, format);
}

declare([9], "r8unorm", [1, 1, 1]);
declare([16], "rg8unorm", [1, 1, 2]);
declare([37, 43], "rgba8unorm", [1, 1, 4]);
for (const [letters, word, half, float] of [
  ["r", 70, 76, 100],
  ["rg", 77, 83, 103],
  ["rgba", 91, 97, 109],
] as const) {
  declare([word], `${letters}16float`, [1, 1, 2 * letters.length], "word");
  declare([half], `${letters}16float`, [1, 1, 2 * letters.length]);
  declare([float], `${letters}16float`, [1, 1, 2 * letters.length], "float");
}
declare([122], "rg11b10ufloat", [1, 1, 4]);
declare([123], "rgb9e5ufloat", [1, 1, 4]);
declare([131, 132, 133, 134], "bc1-rgba-unorm", [4, 4, 8]);
declare([135, 136], "bc2-rgba-unorm", [4, 4, 16]);
declare([137, 138], "bc3-rgba-unorm", [4, 4, 16]);
declare([139], "bc4-r-unorm", [4, 4, 8]);
declare([141], "bc5-rg-unorm", [4, 4, 16]);
declare([143], "bc6h-rgb-ufloat", [4, 4, 16]);
declare([144], "bc6h-rgb-float", [4, 4, 16]);
declare([145, 146], "bc7-rgba-unorm", [4, 4, 16]);
declare([147, 148], "etc2-rgb8unorm", [4, 4, 8]);
declare([149, 150], "etc2-rgb8a1unorm", [4, 4, 8]);
declare([151, 152], "etc2-rgba8unorm", [4, 4, 16]);
declare([153], "eac-r11unorm", [4, 4, 8]);
declare([155], "eac-rg11unorm", [4, 4, 16]);
ASTC_BLOCKS.forEach((size, at) => {
  const [width = 4, height = 4] = size.split("x").map(Number);
  declare([157 + 2 * at, 158 + 2 * at], `astc-${size}-unorm`, [width, height, 16]);
});

export function isKtx(bytes: Bytes): boolean {
  return SIGNATURE.every((byte, at) => bytes[at] === byte);
}

function notesOf(bytes: Bytes, word: (at: number) => number): Map<string, Bytes> {
  const notes = new Map<string, Bytes>();
  for (let at = word(56); at < word(56) + word(60); at += 4 + Math.ceil(word(at) / 4) * 4) {
    const note = bytes.subarray(at + 4, at + 4 + word(at));
    const end = note.indexOf(0);
    notes.set(new TextDecoder().decode(note.subarray(0, end)), note.subarray(end + 1));
  }
  return notes;
}

function halves(level: Bytes, wide: NonNullable<Format["wide"]>): ArrayBuffer {
  const { buffer } = level.slice();
  if (wide === "float") return new Float16Array(new Float32Array(buffer)).buffer;
  return Float16Array.from(new Uint16Array(buffer), (word) => word / 65535).buffer;
}

export function readKtx(
  device: GPUDevice,
  bytes: Bytes,
  prefersSrgb: (isLinear: boolean) => boolean,
): Decoded {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const word = (at: number) => view.getUint32(at, true);
  const notes = notesOf(bytes, word);
  const text = (key: string) => new TextDecoder().decode(notes.get(key)).replace("\0", "");
  const [format, swizzle, description] = [FORMATS.get(word(12)), text("KTXswizzle"), word(48)];
  const isPlain =
    ["", "rgba", "r001", "rg01", "rrr1", "rrrg"].includes(swizzle) &&
    /^(rdi?|r)?$/.test(text("KTXorientation")) &&
    !(view.getUint8(description + 15) & 1);
  if (!format || word(44) !== 0 || !isPlain) {
    throw new Error("its texels need decoding, swizzling or flipping");
  }

  const isLinear = view.getUint8(description + 14) === 1;
  const slices = [28, 32, 36].reduce((all, at) => all * Math.max(word(at), 1), 1);
  const suffix = format.hasSrgb && prefersSrgb(isLinear) ? "-srgb" : "";
  const texture = device.createTexture({
    size: [word(20), Math.max(word(24), 1), slices],
    // A volume's smaller levels have fewer slices.
    mipLevelCount: word(28) > 1 ? 1 : Math.min(Math.max(word(40), 1), 32),
    format: (format.name + suffix) as GPUTextureFormat,
    usage: SAMPLE_AND_COPY_TO,
  });
  const [blockWidth, blockHeight, blockBytes] = format.block;
  for (let mipLevel = 0; mipLevel < texture.mipLevelCount; mipLevel++) {
    const start = word(LEVELS_START + 24 * mipLevel);
    const level = bytes.subarray(start, start + word(LEVELS_START + 24 * mipLevel + 8));
    const columns = Math.ceil(Math.max(texture.width >> mipLevel, 1) / blockWidth);
    const rows = Math.ceil(Math.max(texture.height >> mipLevel, 1) / blockHeight);
    device.queue.writeTexture(
      { texture, mipLevel },
      format.wide ? halves(level, format.wide) : level,
      { bytesPerRow: columns * blockBytes, rowsPerImage: rows },
      [columns * blockWidth, rows * blockHeight, slices],
    );
  }

  const tiles = notes.get("matgraphTiles");
  // In a pack, a lone channel is red unless a swizzle says otherwise.
  const isLoneGrey = !tiles && swizzle === "" && /^(r\d|bc4|eac-r11)/.test(format.name);
  const layout = {
    tiles: [tiles?.[0] ?? 1, tiles?.[1] ?? 1] as [number, number],
    isFolded: tiles?.[2] === 1,
    isGrey: isLoneGrey || swizzle.startsWith("rrr"),
    hasAlphaInGreen: swizzle === "rrrg",
  };
  return { texture, layout, isLinear };
}
