import { useState } from "preact/hooks";
import { type DiffLine, diffLines } from "./diffLines";

const LINES_AT_ONCE = 500;

export function Diff({ diff }: { diff: string }) {
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const lines = diffLines(diff);
  return (
    <pre class="output diff" tabIndex={0}>
      {lines.slice(0, shown).map(({ kind, text }, index) => (
        <div key={index} class={kind}>
          {text}
        </div>
      ))}
      {lines.length > shown && (
        <button class="secondary" onClick={() => setShown(shown + LINES_AT_ONCE)}>
          {lines.length - shown} more lines
        </button>
      )}
    </pre>
  );
}

export function DiffStat({ diff }: { diff: string }) {
  const lines = diffLines(diff);
  const count = (wanted: DiffLine["kind"]) => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <span class="diff-stat">
      <span class="added">+{count("added")}</span> <span class="removed">−{count("removed")}</span>
    </span>
  );
}
