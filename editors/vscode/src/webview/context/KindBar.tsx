import type { Usage } from "../../protocol";
import { formatExact, formatShare, formatTokens, KIND_LABELS } from "../../shared/format";

/** The window as one bar, filled kind by kind. */
export function KindBar({ usage: { kinds, tokens, window, threshold } }: { usage: Usage }) {
  const present = kinds.filter((size) => size.tokens > 0);
  const across = (count: number) => `${(100 * count) / Math.max(window, tokens, 1)}%`;
  return (
    <section aria-label="Size by kind">
      <div class="bar" aria-hidden="true">
        {present.map(({ kind, tokens: size }) => (
          <div key={kind} class={`segment ${kind}`} style={{ width: across(size) }} title={KIND_LABELS[kind]} />
        ))}
        {threshold > 0 && (
          <div class="threshold" style={{ left: across(threshold) }}>
            <span>threshold {formatTokens(threshold)}</span>
          </div>
        )}
      </div>
      <ul class="legend">
        {present.map(({ kind, tokens: size }) => (
          <li key={kind} class="row">
            <span class={`swatch ${kind}`} />
            <span class="fill clipped">{KIND_LABELS[kind]}</span>
            <span class="number">{formatExact(size)}</span>
            <span class="number quiet share">{formatShare(size, tokens)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
