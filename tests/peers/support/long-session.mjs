import { bash, call, edit, read } from "./world.mjs";

/** A picture of 1 × 1 pixels. */
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const numbered = (tag, count) => Array.from({ length: count }, (_, line) => `${tag} line ${line};\n`).join("");

/**
 * Plays every kind of request on the command line: prompts, calls side by side, a failed call, images in a prompt and
 * in a result, `recall`, a prune, a summary, and the requests after each. Every reply has reasoning, and every command
 * is a new process. Gives all that Thresh printed.
 */
export async function playLongSession(world) {
  let thoughts = 0;
  let printed = "";
  const thresh = async (...args) => {
    const { status, output } = await world.tryThresh(...args);
    if (status !== 0)
      throw new Error(`${output}\n${JSON.stringify(await world.model.ask("_requests"), ["violations"])}`);
    printed += output;
  };
  const turn = async (prompt, ...calls) => {
    const replies = [...calls, { text: `Finished. ${numbered("answer", 60)}` }];
    const thinking = (reply) => ({ ...reply, reasoning: `Thought number ${++thoughts} stays private.` });
    const isFirst = thoughts === 0;
    await world.model.willReply(...replies.map(thinking));
    await thresh("run", "--allow-edits", "--allow-bash", ...(isFirst ? [] : ["--continue"]), prompt);
  };
  const noisy = (count) => Array.from({ length: count }, (_, step) => bash(`seq -f 'row %g of step ${step}' 150`));

  world.write("a.txt", numbered("a", 1_200));
  world.write("shot.png", Buffer.from(PNG, "base64"));
  const sideBySide = { text: "Looking.", calls: [...read("a.txt").calls, ...read("missing.txt").calls] };
  await turn("Change a.txt.", sideBySide, edit("a.txt", "a line 7;", "changed;"), ...noisy(12));
  await thresh("prune");
  await turn("Compare @shot.png with the file.", read("shot.png"), call("recall", { query: "number" }), ...noisy(2));
  await thresh("compact");
  await turn("Go on.", ...noisy(2));
  return printed;
}
