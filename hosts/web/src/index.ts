export { type Diagnostic, formatDiagnostic, MatgraphError } from "./errors.js";
export type { FileBytes } from "./files.js";
export { Library, type LibraryOptions, type LoadOptions } from "./library.js";
export { Material, type Parameter, type Value } from "./material.js";
