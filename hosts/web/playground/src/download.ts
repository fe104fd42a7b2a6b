// Hands files to the user.

import type { Contents } from "./files.js";
import { fileName } from "./paths.js";
import { zip } from "./zip.js";

/** A browser may read the file only once the user has picked a place for it. */
const KEPT_MILLISECONDS = 600_000;

/** One file goes as it is, and several as `NAME.zip`. Gives the name of the download. */
export function download(files: Contents, name: string): string {
  const [only] = files.size === 1 ? files : [];
  const blob = only ? new Blob([only[1]], { type: "application/octet-stream" }) : zip(files);
  const anchor = document.createElement("a");
  anchor.download = only ? fileName(only[0]) : `${name}.zip`;
  anchor.href = URL.createObjectURL(blob);
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), KEPT_MILLISECONDS);
  return anchor.download;
}
