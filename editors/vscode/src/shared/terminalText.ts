/** Commands to the terminal itself, such as the marks of shell integration, and then colours and cursor moves. */
// eslint-disable-next-line no-control-regex -- these sequences are made of control characters
const ESCAPES = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;

/** What a terminal would show of a program's output. Of a line that was drawn again, the last state. */
export function plainText(output: string): string {
  const lines = output.replace(ESCAPES, "").split("\n");
  return lines
    .map((line) => line.split("\r").findLast((state) => state !== "") ?? "")
    .join("\n")
    .trimEnd();
}
