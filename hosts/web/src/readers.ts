// Turns a file of any format into a pack. Each reader is fetched when a file first needs it.

import { causeOf, type Diagnostic, fault, MatgraphError } from "./errors.js";
import { type Bytes, type Files, NotFound } from "./files.js";
import { Module } from "./wasm.js";

interface Answer {
  path: string;
  bytes: Bytes;
  failure?: string;
  isAbsent: boolean;
}

type ReaderName = "text" | "scenes";

export function isPack(path: string): boolean {
  return /\.mglib$/i.test(path);
}

function readerFor(path: string): ReaderName {
  return /\.(usd[acz]?|blend)$/i.test(path) ? "scenes" : "text";
}

async function ask(files: Files, path: string, query?: string): Promise<Answer> {
  try {
    return { path, bytes: await files.read(path, query), isAbsent: false };
  } catch (error) {
    const isAbsent = error instanceof NotFound;
    return { path, bytes: new Uint8Array(), failure: causeOf(error), isAbsent };
  }
}

export async function readPack(files: Files, path: string, query: string): Promise<Bytes> {
  const { bytes, failure } = await ask(files, path, query);
  if (failure === undefined) return bytes;
  throw fault("unreadable", `cannot read \`${path}\`: ${failure}`, "check the URL", path);
}

/** Each attempt names the files that it lacks, such as parents and includes. */
export async function convert(
  files: Files,
  path: string,
  query: string,
  element: string | undefined,
): Promise<{ pack: Bytes; diagnostics: Diagnostic[] }> {
  let name = readerFor(path);
  const [first] = await Promise.all([ask(files, path, query), Module.shared(name)]);
  const answers = [first];
  for (;;) {
    const listed = answers.map(({ bytes, ...rest }) => ({ ...rest, length: bytes.length }));
    const reader = await Module.shared(name);
    const { value, bytes } = reader.call<{ pending: string[]; diagnostics: Diagnostic[] }>(
      { path, element, files: listed },
      answers.map((answer) => answer.bytes),
    );
    const { pending, diagnostics } = value;
    // A text file may have a scene as its parent.
    const lacksReader = diagnostics.some((own) => own.code === "unknown-format");
    if (pending.length > 0) {
      answers.push(...(await Promise.all(pending.map((lacking) => ask(files, lacking)))));
    } else if (lacksReader && name === "text") {
      name = "scenes";
    } else if (bytes.length > 0) {
      return { pack: bytes, diagnostics };
    } else if (diagnostics.some((own) => own.severity === "error")) {
      throw new MatgraphError(diagnostics);
    } else {
      throw fault("unknown-name", "the file has no material", "add one, or load another", path);
    }
  }
}
