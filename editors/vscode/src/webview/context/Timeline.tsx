import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SizeMark, SizePoint } from "../../protocol";
import { formatTokens, plural } from "../../shared/format";

const HEIGHT = 170;
const MARGIN = { top: 10, right: 10, bottom: 22, left: 44 };

/** The shapes differ as well as the colours. */
const MARKS: Record<SizeMark, { label: string; shape: string }> = {
  pruned: { label: "Prune", shape: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0" },
  compacted: { label: "Compaction", shape: "M0-6 6 0 0 6-6 0Z" },
  undone: { label: "Undo", shape: "M0-5 5 4-5 4Z" },
};

export function Timeline({ points, threshold }: { points: SizePoint[]; threshold: number }) {
  const [frame, width] = useWidth();
  const requests = points.at(-1)?.request ?? 0;
  const peak = Math.max(1, ...points.map(({ tokens }) => tokens));
  // A threshold far above the data would flatten the line.
  const showsThreshold = threshold > 0 && threshold < 3 * peak;
  const levels = gridLevels(showsThreshold ? Math.max(peak, threshold) : peak);
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  // Points are evenly spaced, because a rewrite shares its request number with the point before it.
  const x = (index: number) => MARGIN.left + ((right - MARGIN.left) * index) / Math.max(1, points.length - 1);
  const y = (tokens: number) => bottom - ((bottom - MARGIN.top) * tokens) / (levels.at(-1) ?? 1);
  const line = points.map(({ tokens }, index) => `${x(index)},${y(tokens)}`).join(" ");
  const description = `Size over ${plural(requests, "request")}, at most ${formatTokens(peak)} tokens`;

  return (
    <div ref={frame}>
      <svg class="timeline" width="100%" height={HEIGHT} role="img" aria-label={description}>
        {levels.map((level) => (
          <g key={level}>
            <line class="grid" x1={MARGIN.left} x2={right} y1={y(level)} y2={y(level)} />
            <text x={MARGIN.left - 8} y={y(level) + 4} text-anchor="end">
              {formatTokens(level)}
            </text>
          </g>
        ))}
        <polygon class="area" points={`${x(0)},${bottom} ${line} ${x(points.length - 1)},${bottom}`} />
        <polyline class="size" points={line} />
        {showsThreshold && <line class="limit" x1={MARGIN.left} x2={right} y1={y(threshold)} y2={y(threshold)} />}
        {points.map(
          ({ mark, tokens }, index) =>
            mark && (
              <path
                key={index}
                class={`mark ${mark}`}
                d={MARKS[mark].shape}
                transform={`translate(${x(index)} ${y(tokens)})`}
              >
                <title>{`${MARKS[mark].label}, to ${formatTokens(tokens)} tokens`}</title>
              </path>
            ),
        )}
        <text x={MARGIN.left} y={HEIGHT - 4}>
          start
        </text>
        <text x={right} y={HEIGHT - 4} text-anchor="end">
          request {requests}
        </text>
      </svg>
      <div class="row key quiet">
        {Object.entries(MARKS).map(([mark, { label, shape }]) => (
          <span key={mark} class="row">
            <svg width="14" height="14" viewBox="-7 -7 14 14" aria-hidden="true">
              <path class={`mark ${mark}`} d={shape} />
            </svg>
            {label}
          </span>
        ))}
        {showsThreshold && (
          <span class="row">
            <svg width="20" height="14" aria-hidden="true">
              <line class="limit" x2="20" y1="7" y2="7" />
            </svg>
            Threshold
          </span>
        )}
      </div>
    </div>
  );
}

/** Round numbers from 0 to at least `top`, in at most four steps. */
function gridLevels(top: number): number[] {
  const power = 10 ** Math.floor(Math.log10(top / 4));
  const step = power * ([1, 2, 2.5, 5].find((factor) => 4 * factor * power >= top) ?? 10);
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, index) => index * step);
}

function useWidth() {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(MARGIN.left + MARGIN.right);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width] as const;
}
