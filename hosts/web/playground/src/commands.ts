// What the buttons, a drop and a link do.

import { download } from "./download.js";
import { areEqual, type Contents, type Files } from "./files.js";
import { type Offer, read } from "./intake.js";
import * as link from "./link.js";
import { fileName, isHidden, sharedFolder } from "./paths.js";
import { type Bytes, type Playground, put } from "./playground.js";
import { showLink, tell } from "./view.js";

function counted(files: number): string {
  return files === 1 ? "1 file" : `${files} files`;
}

function write(files: Files, path: string, bytes: Bytes): void {
  put(path, bytes);
  files.store(path, bytes);
}

function unsavedFiles(editor: Playground): Contents {
  const texts = [...editor.unsaved()];
  return new Map(texts.map(([path, text]) => [path, new TextEncoder().encode(text)]));
}

/** The active material with its unsaved edits, and the files that it needs. */
function activeMaterial(files: Files, editor: Playground): link.Shared {
  const bundle = editor.bundle();
  if (!bundle) throw new Error("Open a material first.");
  const unsaved = unsavedFiles(editor);
  const start = sharedFolder(bundle.files).length;
  const contents: Contents = new Map();
  for (const path of bundle.files) {
    const bytes = unsaved.get(path) ?? files.get(path);
    if (bytes) contents.set(path.slice(start), bytes);
  }
  return { path: bundle.path.slice(start), element: bundle.element, files: contents };
}

export async function addFiles(files: Files, editor: Playground, offer: Offer): Promise<void> {
  if (offer.size === 0) throw new Error("Nothing was added: there was no file but hidden ones.");
  const contents = await read(offer, files.own);
  const replaced = [...contents].filter(([path, bytes]) => {
    const old = files.get(path);
    return old && !areEqual(old, bytes);
  });
  const names = replaced.slice(0, 10).map(([path]) => `\n${path}`);
  if (replaced.length > 0 && !confirm(`Replace ${counted(replaced.length)}?${names.join("")}`)) {
    return tell("Nothing was added.");
  }
  for (const [path, bytes] of contents) write(files, path, bytes);
  const outermost = new Set([...contents.keys()].map((path) => path.split("/", 2).join("/")));
  tell(`Added ${counted(contents.size)}.`);
  editor.receive([...outermost].sort());
}

export function downloadMaterial(files: Files, editor: Playground): void {
  const material = activeMaterial(files, editor);
  const stem = fileName(material.path).replace(/\..*/, "");
  tell(`Downloaded ${download(material.files, stem)}.`);
}

/** Without an editor, the recovery files stand in for the unsaved edits. */
export function downloadAll(files: Files, editor: Playground | undefined): void {
  const contents: Contents = new Map();
  for (const [path, bytes] of [...files.own, ...(editor ? unsavedFiles(editor) : [])]) {
    if (!isHidden(path) || (!editor && path.endsWith(".recovery"))) {
      contents.set(path.slice(1), bytes);
    }
  }
  if (contents.size === 0) throw new Error("You have not added or changed a file yet.");
  tell(`Downloaded ${download(contents, "materials")}.`);
}

export async function copyLink(files: Files, editor: Playground): Promise<void> {
  const fragment = await link.encode(activeMaterial(files, editor), files.examples);
  const url = location.origin + location.pathname + fragment;
  try {
    await navigator.clipboard.writeText(url);
    tell("The link is copied. It holds the material itself.");
  } catch {
    tell("Copy this link. It holds the material itself.");
  }
  showLink(url);
}

/** Moves a link's files from the page's address into a folder of their own. It replaces no file. */
export async function openLink(files: Files, editor: Playground): Promise<void> {
  const fragment = location.hash;
  if (!link.isShared(fragment)) return;
  history.replaceState(null, "", location.pathname + location.search);
  const shared = await link.decode(fragment, files.examples);
  const folder = link.folderOf(fragment);
  const fresh = [...shared.files].filter(([path]) => !files.get(folder + path));
  for (const [path, bytes] of fresh) write(files, folder + path, bytes);
  tell(`The link's material is in ${folder}.`);
  editor.rescan();
  editor.open(folder + shared.path, shared.element);
}

export async function reset(files: Files): Promise<void> {
  if (!confirm("Delete all of your files and edits from this browser?")) return;
  await files.erase();
  location.reload();
}
