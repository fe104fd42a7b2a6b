// Reads the files and folders that the user drops or picks.

import type { Contents } from "./files.js";
import { isHidden } from "./paths.js";

const MEGABYTE = 1_000_000;
const LARGEST_FILE = 100 * MEGABYTE;
/** The page and the editor each hold every file in memory. */
const MOST_BYTES = 500 * MEGABYTE;
const MOST_FILES = 2000;

/** Files by the paths that they will have. */
export type Offer = Map<string, File>;

function add(offer: Offer, path: string, file: File): void {
  if (isHidden(path)) return;
  if (offer.size === MOST_FILES) {
    throw new Error(`Nothing was added: the page takes at most ${MOST_FILES} files at a time.`);
  }
  offer.set(path, file);
}

export function picked(files: Iterable<File>): Offer {
  const offer: Offer = new Map();
  for (const file of files) add(offer, `/${file.webkitRelativePath || file.name}`, file);
  return offer;
}

/** Call it during the event, after which the browser empties `transfer`. */
export async function dropped(transfer: DataTransfer): Promise<Offer> {
  const pending = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  // A file that is on no disk, such as an image from another page, has no entry.
  if (pending.length === 0) return picked(transfer.files);
  const offer: Offer = new Map();
  for (const entry of pending) {
    if (isHidden(entry.name)) continue;
    if (entry.isFile) {
      const file = await new Promise<File>((...ends) =>
        (entry as FileSystemFileEntry).file(...ends),
      );
      add(offer, entry.fullPath, file);
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    // A reader gives a folder's entries in batches, and then an empty one.
    for (;;) {
      const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
      if (batch.length === 0) break;
      pending.push(...batch);
    }
  }
  return offer;
}

/** Reads all of the files, unless they would not fit beside those that are `kept`. */
export async function read(offer: Offer, kept: Contents): Promise<Contents> {
  const size = (bytes: number) => `${Math.ceil(bytes / MEGABYTE)} MB`;
  let total = 0;
  for (const [path, bytes] of kept) total += offer.has(path) ? 0 : bytes.length;
  for (const file of offer.values()) {
    total += file.size;
    if (file.size > LARGEST_FILE) {
      const rule = `a file may have at most ${size(LARGEST_FILE)}`;
      throw new Error(`Nothing was added: ${file.name} has ${size(file.size)}, and ${rule}.`);
    }
  }
  if (total > MOST_BYTES) {
    const rule = `the page holds at most ${size(MOST_BYTES)}`;
    throw new Error(`Nothing was added: your files would have ${size(total)}, and ${rule}.`);
  }
  const contents: Contents = new Map();
  for (const [path, file] of offer) contents.set(path, new Uint8Array(await file.arrayBuffer()));
  return contents;
}
