import { memo } from "preact/compat";
import { useLayoutEffect, useRef } from "preact/hooks";
import { tell } from "../host";
import { linkExistingPaths } from "./codeLinks";
import { type Block, parseBlocks, renderBlock } from "./markup";

const COPIED_SHOWN_MS = 1200;

const RenderedBlock = memo(
  ({ block }: { block: Block }) => {
    const element = useRef<HTMLDivElement>(null);
    useLayoutEffect(() => {
      if (element.current) linkExistingPaths(element.current);
    });
    return <div ref={element} dangerouslySetInnerHTML={{ __html: renderBlock(block) }} />;
  },
  (before, after) => before.block.identity === after.block.identity,
);

export function Markdown({ text }: { text: string }) {
  return (
    <div
      class="markdown"
      onClick={({ target }) => {
        openPath(target as Element);
        copyCode(target as Element);
      }}
      onKeyDown={({ key, target }) => {
        if (key === "Enter") openPath(target as Element);
      }}
    >
      {parseBlocks(text).map((block, index) => (
        <RenderedBlock key={index} block={block} />
      ))}
    </div>
  );
}

function openPath(target: Element): void {
  const { path, line } = target.closest<HTMLElement>("[data-path][role=link]")?.dataset ?? {};
  if (path) tell("openFile", { path, line: line === undefined ? undefined : Number(line) });
}

function copyCode(target: Element): void {
  const button = target.closest("button.copy");
  const icon = button?.firstElementChild;
  if (!icon) return;
  tell("copy", button.previousElementSibling?.textContent ?? "");
  icon.classList.replace("codicon-copy", "codicon-check");
  setTimeout(() => icon.classList.replace("codicon-check", "codicon-copy"), COPIED_SHOWN_MS);
}
