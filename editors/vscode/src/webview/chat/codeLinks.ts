// A code span such as `Node.js` becomes a link only once the workspace is known to have such a file.

import { ask } from "../host";

const answers = new Map<string, Promise<boolean>>();

export function linkExistingPaths(block: HTMLElement): void {
  for (const span of block.querySelectorAll<HTMLElement>("span[data-path]:not([role])")) {
    const { path = "" } = span.dataset;
    void exists(path).then((isFile) => {
      if (isFile) Object.assign(span, { role: "link", tabIndex: 0, title: `Open ${path}` });
    });
  }
}

/** For when files may have come or gone. */
export function forgetPaths(): void {
  answers.clear();
}

function exists(path: string): Promise<boolean> {
  const answer = answers.get(path) ?? ask("hasFile", path).catch(() => false);
  answers.set(path, answer);
  return answer;
}
