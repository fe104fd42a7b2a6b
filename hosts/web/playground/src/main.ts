// Starts the editor, and joins it to the files and to the page.

import * as commands from "./commands.js";
import { Files } from "./files.js";
import { dropped, picked } from "./intake.js";
import { isHidden } from "./paths.js";
import init, { type Page, Playground, put } from "./playground.js";
import * as view from "./view.js";

const FIRST_MATERIAL = "/examples/authored/worn_paint.mat.toml";
const TABS = "/.tabs.toml";

/** It is unset until the editor runs, and once that has stopped. */
let editor: Playground | undefined;
let isLoaded = false;
let storageWarning: string | undefined;

const files = new Files({
  onChange(path, bytes) {
    if (isLoaded) put(path, bytes);
    if (!isHidden(path)) editor?.rescan();
  },
  onErase: () => location.reload(),
  onUnstored(cause) {
    storageWarning = `This browser does not keep your work, so download it: ${view.messageOf(cause)}`;
    view.refuse(storageWarning);
  },
});

const page: Page = {
  store: (path, bytes) => files.store(path, bytes),
  describe: view.describe,
  fail(cause) {
    editor = undefined;
    isLoaded = false;
    // The open material may be the cause, and would stop the editor again at each start.
    files.store(TABS, undefined);
    const advice = "Reload the page, and open your material again. Your files and edits are kept.";
    view.showFailure(`The editor has stopped: ${cause}\n\n${advice}`);
  },
};

function running(): Playground {
  if (!editor) throw new Error("The editor is not running.");
  return editor;
}

async function start(): Promise<void> {
  await Promise.all([
    init({ module_or_path: "playground_bg.wasm" }),
    files.fetchExamples(),
    restore(),
  ]);
  for (const [path, bytes] of [...files.examples, ...files.own]) put(path, bytes);
  isLoaded = true;
  const allowsWebGPU = !new URLSearchParams(location.search).has("webgl");
  editor = await Playground.start(view.canvas, page, TABS, allowsWebGPU);
  view.showBackend(editor.backend() ?? "");
  view.tell("Drop files or folders. They stay in this browser.");
  if (storageWarning) view.refuse(storageWarning);

  const add = (chosen: File[]) => commands.addFiles(files, running(), picked(chosen));
  view.onPick("add-files", "file-picker", add);
  view.onPick("add-folder", "folder-picker", add);
  view.onClick("download", () => commands.downloadMaterial(files, running()));
  view.onClick("share", () => commands.copyLink(files, running()));
  const openLink = () => view.attempt(() => commands.openLink(files, running()));
  addEventListener("hashchange", openLink);
  await openLink();
  if (!editor.hasTabs()) editor.open(FIRST_MATERIAL);
  view.canvas.focus();
}

/** The user can get at their files even if the editor does not start. */
async function restore(): Promise<void> {
  await files.restore();
  view.onClick("download-all", () => commands.downloadAll(files, editor));
  view.onClick("reset", () => commands.reset(files));
}

view.claimShortcuts();
view.onDrop(async (transfer) => commands.addFiles(files, running(), await dropped(transfer)));
view.canvas.addEventListener("webglcontextlost", () => page.fail("the graphics device is lost"));
document.addEventListener("visibilitychange", () => editor?.flush());
addEventListener("beforeunload", (event) => {
  editor?.flush();
  if (files.hasUnstoredWork) event.preventDefault();
});

start().catch((cause) => {
  view.tell("");
  view.showFailure(
    `The editor cannot start: ${view.messageOf(cause)}\n\nIt needs WebGPU or WebGL2.`,
  );
});
