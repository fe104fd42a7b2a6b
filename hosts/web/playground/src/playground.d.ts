// What `../lib.rs` exports. wasm-bindgen writes the module itself.

export type Bytes = Uint8Array<ArrayBuffer>;

/** The editor calls these during a frame, so they must not call it back. */
export interface Page {
  /** The editor has written a file, or removed it. */
  store(path: string, bytes: Bytes | undefined): void;
  describe(title: string, problems: string, isBusy: boolean): void;
  /** The editor has stopped for good. */
  fail(cause: string): void;
}

/** A material's file, its name in a file of several, and every file that it needs. */
export interface Bundle {
  path: string;
  element: string | undefined;
  files: string[];
}

export default function init(options: { module_or_path: string }): Promise<unknown>;

/** Gives the editor a file, or takes one away. A later file counts as newer. */
export function put(path: string, bytes: Bytes | undefined): void;

export class Playground {
  static start(
    canvas: HTMLCanvasElement,
    page: Page,
    memory: string,
    allowsWebGPU: boolean,
  ): Promise<Playground>;
  backend(): string | undefined;
  hasTabs(): boolean;
  open(path: string, element?: string): void;
  rescan(): void;
  /** Acts on files and folders that were just put. */
  receive(paths: string[]): void;
  /** Stores the unsaved edits now. */
  flush(): void;
  /** The texts that saving everything would write, by path. */
  unsaved(): Map<string, string>;
  bundle(): Bundle | undefined;
}
