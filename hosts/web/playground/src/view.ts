// The page around the editor. Whatever it is told stays text.

function find<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export const canvas = find<HTMLCanvasElement>("editor");
const status = find("status");
const link = find<HTMLInputElement>("link");

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

export function tell(text: string): void {
  status.textContent = text;
  status.className = "";
  link.hidden = true;
}

export function refuse(cause: unknown): void {
  tell(messageOf(cause));
  status.className = "refusal";
}

export function showLink(url: string): void {
  link.value = url;
  link.hidden = false;
  link.select();
}

export function showBackend(name: string): void {
  find("backend").textContent = name;
}

/** Covers the editor. Only the first failure shows, since it causes the others. */
export function showFailure(text: string): void {
  const failure = find("failure");
  if (!failure.hidden) return;
  failure.textContent = text;
  failure.hidden = false;
}

/** A canvas's own text is for screen readers. */
export function describe(title: string, problems: string, isBusy: boolean): void {
  if (document.title !== title) document.title = title;
  if (canvas.textContent !== problems) canvas.textContent = problems;
  if (canvas.ariaBusy !== String(isBusy)) canvas.ariaBusy = String(isBusy);
}

/** Runs `work`, and shows what it throws. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (cause) {
    refuse(cause);
  }
}

/** Turns a button on. The keyboard stays with the editor. */
export function onClick(id: string, work: () => unknown): void {
  const button = find<HTMLButtonElement>(id);
  button.disabled = false;
  button.onmousedown = (event) => event.preventDefault();
  button.onclick = () => attempt(work);
}

/** Lets a button ask for files, through the input `picker`. */
export function onPick(id: string, picker: string, take: (files: File[]) => unknown): void {
  const input = find<HTMLInputElement>(picker);
  onClick(id, () => input.click());
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    // The same file can then be picked again.
    input.value = "";
    attempt(() => take(files));
  };
}

/** The editor's own handler knows no folders, so drops never reach it. */
export function onDrop(take: (transfer: DataTransfer) => unknown): void {
  for (const kind of ["dragover", "dragleave", "drop"] as const) {
    const listener = (event: DragEvent) => {
      const transfer = event.dataTransfer;
      event.preventDefault();
      event.stopPropagation();
      if (!transfer?.types.includes("Files")) return;
      document.body.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") attempt(() => take(transfer));
    };
    addEventListener(kind, listener, { capture: true });
  }
}

/** Keeps the browser from acting on the editor's shortcuts, such as Ctrl+D. */
export function claimShortcuts(): void {
  const listener = (event: KeyboardEvent) => {
    const isCommand = (event.ctrlKey || event.metaKey) && /^[adefgijly]$/i.test(event.key);
    const isDevelopers = event.shiftKey && /^[ij]$/i.test(event.key);
    if (isCommand && !isDevelopers) event.preventDefault();
  };
  canvas.addEventListener("keydown", listener, { capture: true });
}
