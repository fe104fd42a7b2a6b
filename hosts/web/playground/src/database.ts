// The user's files in IndexedDB.

import type { Bytes } from "./playground.js";

const FILES = "files";

export interface Stored {
  path: string;
  bytes: Bytes;
  /** When it was written. The editor must know whether a file is newer than its unsaved edits. */
  time: number;
}

function answer<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Database {
  readonly #connection: IDBDatabase;
  #lastTime = 0;

  private constructor(connection: IDBDatabase) {
    this.#connection = connection;
  }

  static async open(): Promise<Database> {
    const request = indexedDB.open("matgraph playground", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(FILES, { keyPath: "path" });
    return new Database(await answer(request));
  }

  /** Every file, oldest first. */
  async readAll(): Promise<Stored[]> {
    const store = this.#connection.transaction(FILES).objectStore(FILES);
    const files: Stored[] = await answer(store.getAll());
    files.sort((first, second) => first.time - second.time);
    this.#lastTime = files.at(-1)?.time ?? 0;
    return files;
  }

  /** Without bytes, it removes the file. */
  write(path: string, bytes: Bytes | undefined): Promise<void> {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    const time = this.#lastTime;
    return this.#change((store) => (bytes ? store.put({ path, bytes, time }) : store.delete(path)));
  }

  /** Removes every file. Later writes fail. */
  async erase(): Promise<void> {
    const cleared = this.#change((store) => store.clear());
    this.#connection.close();
    await cleared;
  }

  #change(edit: (store: IDBObjectStore) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const transaction = this.#connection.transaction(FILES, "readwrite");
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
      edit(transaction.objectStore(FILES));
      // A page that is closing gets no later turn in which to commit.
      transaction.commit();
    });
  }
}
