const LINE_CLASSES: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
const MOST_LINES = 500;

export function Diff({ diff }: { diff: string }) {
  const lines = hunkLines(diff);
  return (
    <pre class="output diff" tabIndex={0}>
      {lines.slice(0, MOST_LINES).map((line, index) => (
        <div key={index} class={LINE_CLASSES[line.charAt(0)]}>
          {line}
        </div>
      ))}
      {lines.length > MOST_LINES && <div class="hunk">{lines.length - MOST_LINES} more lines</div>}
    </pre>
  );
}

export function DiffStat({ diff }: { diff: string }) {
  const lines = hunkLines(diff);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <span class="diff-stat">
      <span class="added">+{count("+")}</span> <span class="removed">−{count("-")}</span>
    </span>
  );
}

function hunkLines(diff: string): string[] {
  const lines = diff.replace(/\r?\n$/, "").split(/\r?\n/);
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.slice(Math.max(0, firstHunk));
}
