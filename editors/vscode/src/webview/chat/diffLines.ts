export interface DiffLine {
  kind: "file" | "hunk" | "added" | "removed" | "same";
  text: string;
}

const KINDS: Partial<Record<string, DiffLine["kind"]>> = { "+": "added", "-": "removed", "\\": "hunk" };

/** The lines of a unified diff. Files are named only if there are several. */
export function diffLines(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  // Code can look like a file's header, so only a hunk's counts tell where it ends.
  let sidesLeft = 0;
  for (const text of diff.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const counts = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text);
    if (counts) {
      sidesLeft = Number(counts[1] ?? 1) + Number(counts[2] ?? 1);
      lines.push({ kind: "hunk", text });
    } else if (sidesLeft > 0) {
      const kind = KINDS[text.charAt(0)] ?? "same";
      if (kind !== "hunk") sidesLeft -= kind === "same" ? 2 : 1;
      lines.push({ kind, text });
    } else if (text.startsWith("+++ ")) {
      lines.push({ kind: "file", text: text.replace(/^\+\+\+ (b\/)?/, "") });
    } else if (!text.startsWith("--- ")) {
      lines.push({ kind: "hunk", text });
    }
  }
  const hasSeveralFiles = lines.filter(({ kind }) => kind === "file").length > 1;
  return hasSeveralFiles ? lines : lines.filter(({ kind }) => kind !== "file");
}
