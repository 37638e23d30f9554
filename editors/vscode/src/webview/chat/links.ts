// Decides what a link or a code span in a reply may lead to.

export interface PathLink {
  path: string;
  line?: number;
}

const PATH_AND_LINE = /^(.+?)(?::(\d+)(?:[:-]\d+)*|#L(\d+)(?:-L?\d+)?)?$/;
const SCHEME = /^[a-z][a-z\d+.-]+:/i;
const SOURCE_FILE =
  /\.(c|cc|cpp|cs|css|go|h|hpp|html|java|json|[cm]?[jt]sx?|kt|lua|md|php|py|rb|rs|sh|sql|swift|toml|txt|xml|ya?ml)$/;

export function isWebLink(href: string): boolean {
  return /^https?:\/\//i.test(href);
}

/** A link with any scheme but `file:` is no path. */
export function pathInLink(href: string): PathLink | undefined {
  const link = splitLine(decoded(href).replace(/^file:\/\/(\/(?=[a-z]:))?/i, ""));
  return link && !SCHEME.test(link.path) && !/^(#|[/\\]{2})/.test(link.path) ? link : undefined;
}

/** Most code spans are not paths, so one must look like a file's name. */
export function pathInCode(code: string): PathLink | undefined {
  const link = splitLine(code);
  if (!link || !/^[\p{L}\d_./@+-]+\.[a-z]\w*$/u.test(link.path) || link.path.startsWith("//")) return undefined;
  return link.line !== undefined || link.path.includes("/") || SOURCE_FILE.test(link.path) ? link : undefined;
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
