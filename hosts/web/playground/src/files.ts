// The examples, and over them the user's own files. The browser stores those, and all tabs share them.
//
// The editor has a copy of each file. This one outlives a crash of the editor, so work can still be downloaded.

import { Database } from "./database.js";
import { isHidden } from "./paths.js";
import type { Bytes } from "./playground.js";

export type Contents = Map<string, Bytes>;

export interface Listener {
  /** Another tab has written a file, or removed it. */
  onChange(path: string, bytes: Bytes | undefined): void;
  /** Another tab has erased all files. */
  onErase(): void;
  onUnstored(cause: unknown): void;
}

type Message = { path: string; bytes: Bytes | undefined } | "erased";

export function areEqual(first: Bytes, second: Bytes): boolean {
  return first.length === second.length && first.every((byte, at) => byte === second[at]);
}

async function fetched(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answers ${response.status} for ${url}`);
  return response;
}

export class Files {
  readonly examples: Contents = new Map();
  /** Oldest first. */
  readonly own: Contents = new Map();
  readonly #listener: Listener;
  readonly #tabs = new BroadcastChannel("matgraph playground");
  /** The paths whose last write has not reached the browser's storage, each with that write. */
  readonly #unstored = new Map<string, object>();
  #database: Database | undefined;
  #isErased = false;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  async fetchExamples(): Promise<void> {
    const paths: string[] = await (await fetched("examples.json")).json();
    const fetchOne = async (path: string) => {
      const bytes = await (await fetched(path)).arrayBuffer();
      this.examples.set(`/${path}`, new Uint8Array(bytes));
    };
    await Promise.all(paths.map(fetchOne));
  }

  /** Takes up what earlier visits have left. Without storage, files last as long as the page. */
  async restore(): Promise<void> {
    try {
      this.#database = await Database.open();
      for (const { path, bytes } of await this.#database.readAll()) this.own.set(path, bytes);
    } catch (cause) {
      this.#listener.onUnstored(cause);
    }
    this.#tabs.onmessage = ({ data }: MessageEvent<Message>) => {
      if (data === "erased") {
        this.#isErased = true;
        return this.#listener.onErase();
      }
      this.#set(data.path, data.bytes);
      this.#listener.onChange(data.path, data.bytes);
    };
  }

  get(path: string): Bytes | undefined {
    return this.own.get(path) ?? this.examples.get(path);
  }

  /** Whether closing the page now would lose a file or an edit. */
  get hasUnstoredWork(): boolean {
    const isWork = (path: string) => !isHidden(path) || path.endsWith(".recovery");
    return !this.#isErased && [...this.#unstored.keys()].some(isWork);
  }

  /** Without bytes, it removes the file. */
  store(path: string, bytes: Bytes | undefined): void {
    if (this.#isErased) return;
    this.#set(path, bytes);
    this.#tabs.postMessage({ path, bytes } satisfies Message);
    const write = {};
    this.#unstored.set(path, write);
    this.#database?.write(path, bytes).then(
      () => this.#unstored.get(path) === write && this.#unstored.delete(path),
      (cause) => this.#listener.onUnstored(cause),
    );
  }

  /** Forgets all of the user's files, in every tab. Nothing more is stored until the page loads again. */
  async erase(): Promise<void> {
    this.#isErased = true;
    await this.#database?.erase();
    this.#tabs.postMessage("erased" satisfies Message);
  }

  #set(path: string, bytes: Bytes | undefined): void {
    this.own.delete(path);
    if (bytes) this.own.set(path, bytes);
  }
}
