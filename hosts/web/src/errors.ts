/** One fault, with the codes and the places that `matgraph check` gives. */
export interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  message: string;
  /** The cure. */
  help: string | null;
  file: string | null;
  /** Lines and columns count from 1. */
  line: number | null;
  column: number | null;
}

/** A diagnostic in the form `file:line:column: error[code]: message`, with its cure below. */
export function formatDiagnostic(own: Diagnostic): string {
  const place = [own.file, own.line, own.column].filter((part) => part !== null).join(":");
  const heading = `${place && `${place}: `}${own.severity}[${own.code}]: ${own.message}`;
  return own.help === null ? heading : `${heading}\n  help: ${own.help}`;
}

/** What every call throws. Its code and its place are those of the first error. */
export class MatgraphError extends Error {
  override readonly name = "MatgraphError";
  readonly code: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(formatDiagnostic).join("\n"));
    const first = diagnostics.find((own) => own.severity === "error");
    this.code = first?.code ?? "unreadable";
    this.file = first?.file ?? null;
    this.line = first?.line ?? null;
    this.column = first?.column ?? null;
  }
}

export function fault(code: string, message: string, help: string, file?: string): MatgraphError {
  const place = { file: file ?? null, line: null, column: null };
  return new MatgraphError([{ severity: "error", code, message, help, ...place }]);
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message.trim() : String(error);
}
