/** The promises that a loading screen waits for. None of them may reject. */
export class Work {
  readonly #running = new Set<Promise<unknown>>();

  get count(): number {
    return this.#running.size;
  }

  add(job: Promise<unknown>): void {
    const tracked = job.finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
  }

  /** Waits for the jobs that have started so far. */
  async finish(): Promise<void> {
    await Promise.all(this.#running);
  }
}

export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}

/** What `work` gives, unless the device refuses any of it. `work` may not wait for anything. */
export async function checked<T>(device: GPUDevice, work: () => T): Promise<T> {
  device.pushErrorScope("out-of-memory");
  device.pushErrorScope("validation");
  let made: T;
  let scopes: Promise<GPUError | null>[];
  try {
    made = work();
  } finally {
    scopes = [device.popErrorScope(), device.popErrorScope()];
  }
  const [invalid, full] = await Promise.all(scopes);
  const error = full ?? invalid;
  if (error) throw new Error(error.message);
  return made;
}
