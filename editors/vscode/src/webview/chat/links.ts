// Decides what a link or a code span in a reply may lead to.

export interface PathLink {
  path: string;
  line?: number;
}

const PATH_AND_LINE = /^(.+?)(?::(\d+)(?:[:-]\d+)*|#L(\d+)(?:-L?\d+)?)?$/;
const SCHEME = /^[a-z][a-z\d+.-]+:/i;
const PATH_CHARACTERS = /^[\p{L}\d_./@+-]([\p{L}\d_./@+ -]*[\p{L}\d])?$/u;
const EXTENSION = /\.[a-z]\w*$/;
const SOURCE_FILE =
  /\.(c|cc|cpp|cs|css|go|h|hpp|html|ipynb|java|json|[cm]?[jt]sx?|kt|lua|md|php|py|rb|rs|sh|sql|swift|toml|txt|xml|ya?ml)$/;

export function isWebLink(href: string): boolean {
  return /^https?:\/\//i.test(href);
}

/** A link with any scheme but `file:` is no path. */
export function pathInLink(href: string): PathLink | undefined {
  const link = splitLine(decoded(href).replace(/^file:\/\/(\/(?=[a-z]:))?/i, ""));
  return link && !SCHEME.test(link.path) && !/^(#|[/\\]{2})/.test(link.path) ? link : undefined;
}

/** Most code spans are not paths, so only one that looks like a file's name is looked for in the workspace. */
export function pathInCode(code: string): PathLink | undefined {
  const link = splitLine(code);
  if (!link || !PATH_CHARACTERS.test(link.path) || link.path.startsWith("//")) return undefined;
  const { path, line } = link;
  const isPlaced = line !== undefined || path.includes("/");
  if (path.includes(" ")) return isPlaced && EXTENSION.test(path) ? link : undefined;
  return /\p{L}/u.test(path) && (isPlaced || SOURCE_FILE.test(path)) ? link : undefined;
}

function splitLine(text: string): PathLink | undefined {
  const [, path, afterColon, afterHash] = PATH_AND_LINE.exec(text) ?? [];
  const line = afterColon ?? afterHash;
  if (path === undefined) return undefined;
  return line === undefined ? { path } : { path, line: Number(line) };
}

function decoded(href: string): string {
  try {
    return decodeURIComponent(href);
  } catch {
    return href;
  }
}
