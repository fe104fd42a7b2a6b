// From the bytes of an image file to a texture that holds its values as they are stored.

import type { Bytes } from "../files.js";
import { isKtx, readKtx } from "./ktx.js";
import { checked } from "./work.js";

/** How shaders must read a texture. */
export interface Layout {
  /** The columns and rows of UDIM tiles. */
  tiles: [number, number];
  isFolded: boolean;
  isGrey: boolean;
  hasAlphaInGreen: boolean;
}

export const PLAIN: Layout = {
  tiles: [1, 1],
  isFolded: false,
  isGrey: false,
  hasAlphaInGreen: false,
};

export interface Decoded {
  texture: GPUTexture;
  layout: Layout;
  /** Whether the file says that its values are linear. */
  isLinear: boolean;
}

export const USAGE = { copyFrom: 1, copyTo: 2, sample: 4, draw: 16 };

/** `prefersSrgb` picks the format that decodes that curve, where the file's has one. */
export async function decode(
  device: GPUDevice,
  bytes: Bytes,
  prefersSrgb: (isLinear: boolean) => boolean,
): Promise<Decoded> {
  if (isKtx(bytes)) return checked(device, () => readKtx(device, bytes, prefersSrgb));
  const bitmap = await bitmapOf(bytes, device.limits.maxTextureDimension2D);
  try {
    const size = [bitmap.width, bitmap.height];
    const texture = await checked(device, () => {
      const texture = device.createTexture({
        size,
        format: prefersSrgb(false) ? "rgba8unorm-srgb" : "rgba8unorm",
        usage: USAGE.copyTo | USAGE.sample | USAGE.draw,
      });
      device.queue.copyExternalImageToTexture({ source: bitmap }, { texture }, size);
      return texture;
    });
    return { texture, layout: PLAIN, isLinear: false };
  } finally {
    bitmap.close();
  }
}

async function bitmapOf(bytes: Bytes, longestSide: number): Promise<ImageBitmap> {
  // The material states the colour space, and colours under zero alpha must stay.
  const asStored = { colorSpaceConversion: "none", premultiplyAlpha: "none" } as const;
  const file = new Blob([bytes]);
  const bitmap = await createImageBitmap(file, asStored).catch(() => {
    throw new Error("it is damaged, or in a format that the browser does not decode");
  });
  const scale = longestSide / Math.max(bitmap.width, bitmap.height);
  if (scale >= 1) return bitmap;
  const resizeWidth = Math.max(Math.floor(bitmap.width * scale), 1);
  const resizeHeight = Math.max(Math.floor(bitmap.height * scale), 1);
  bitmap.close();
  return createImageBitmap(file, { ...asStored, resizeWidth, resizeHeight, resizeQuality: "high" });
}
