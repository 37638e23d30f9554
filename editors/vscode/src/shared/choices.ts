// The answers that a question offers.

import type { Choice, Decision } from "../protocol";

export function offers(choices: Choice[], wanted: Decision): boolean {
  return choices.some(({ decision }) => decision === wanted);
}

/** Whether the answer stops the call. Where `never` is on offer, `deny` only declines an extra, such as saving. */
export function isDenial(choices: Choice[], decision: Decision): boolean {
  return decision === "deny" && !offers(choices, "never");
}
