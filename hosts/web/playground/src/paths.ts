// The editor's files lie under the folder `/`, and their paths start with it.

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The editor keeps its tabs and unsaved edits in hidden files, which nothing from outside may replace. */
export function isHidden(path: string): boolean {
  return path.split("/").some((part) => part.startsWith("."));
}

/** The innermost folder that holds all of some files, with its last slash. */
export function sharedFolder(paths: string[]): string {
  const parent = (path: string) => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
  let folder = parent(paths[0] ?? "/");
  while (!paths.every((path) => path.startsWith(folder))) folder = parent(folder);
  return folder;
}
