// Calls into a wasm module. `wasm/lib.rs` is the other side.

import { causeOf, type Diagnostic, fault, MatgraphError } from "./errors.js";
import { type Bytes, download } from "./files.js";

// Bundlers find assets by this form, so each address is written out.
const ADDRESSES = {
  store: () => new URL("./store.wasm", import.meta.url),
  checker: () => new URL("./checker.wasm", import.meta.url),
  text: () => new URL("./text.wasm", import.meta.url),
  scenes: () => new URL("./scenes.wasm", import.meta.url),
};

export type ModuleName = keyof typeof ADDRESSES;

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  call(jsonLength: number): number;
}

const compiled = new Map<ModuleName, Promise<WebAssembly.Module>>();
const shared = new Map<ModuleName, Promise<Module>>();
const encoder = new TextEncoder();
const decoder = new TextDecoder();

async function compile(name: ModuleName): Promise<WebAssembly.Module> {
  const url = ADDRESSES[name]();
  try {
    return await WebAssembly.compile(await download(url));
  } catch (error) {
    // The next load tries again, since the network may be back by then.
    compiled.delete(name);
    const help = "serve the package's `.wasm` files beside its scripts";
    throw fault("unreadable", `cannot load \`${url}\`: ${causeOf(error)}`, help, url.href);
  }
}

export class Module {
  /** After a trap, the module's state is unknown. */
  #hasTrapped = false;

  private constructor(private readonly exports: Exports) {}

  /** An instance with a memory of its own. The code is fetched and compiled once for the page. */
  static async start(name: ModuleName): Promise<Module> {
    const code = compiled.get(name) ?? compile(name);
    compiled.set(name, code);
    const instance = await WebAssembly.instantiate(await code);
    return new Module(instance.exports as unknown as Exports);
  }

  /** The page's one instance of a module that keeps nothing. A browser has room for only a few. */
  static shared(name: ModuleName): Promise<Module> {
    const restart = () => Module.start(name);
    const checked = shared.get(name)?.then((own) => (own.#hasTrapped ? restart() : own), restart);
    const module = checked ?? restart();
    shared.set(name, module);
    return module;
  }

  /** The module's own memory, which the next call may move. */
  view(address: number, length: number): Bytes {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, length);
  }

  call<T>(request: object, attached: readonly Uint8Array[] = []): { value: T; bytes: Bytes } {
    const address = this.#send(encoder.encode(JSON.stringify(request)), attached);
    const lengths = new DataView(this.exports.memory.buffer, address, 8);
    const jsonLength = lengths.getUint32(0, true);
    const reply: { value: T; errors?: Diagnostic[] } = JSON.parse(
      decoder.decode(this.view(address + 8, jsonLength)),
    );
    if (reply.errors) throw new MatgraphError(reply.errors);
    const bytes = this.view(address + 8 + jsonLength, lengths.getUint32(4, true)).slice();
    return { value: reply.value, bytes };
  }

  #send(json: Uint8Array, attached: readonly Uint8Array[]): number {
    const help = "make a new library, and load less into it; if that fails too, report a bug";
    if (this.#hasTrapped) throw fault("limit", "the wasm module stopped in an earlier call", help);
    const length = attached.reduce((sum, part) => sum + part.length, json.length);
    try {
      const room = this.view(this.exports.reserve(length), length);
      let end = 0;
      for (const part of [json, ...attached]) {
        room.set(part, end);
        end += part.length;
      }
      return this.exports.call(json.length) >>> 0;
    } catch (error) {
      this.#hasTrapped = true;
      const message = `the wasm module stopped, perhaps for lack of memory: ${causeOf(error)}`;
      throw fault("limit", message, help);
    }
  }
}
