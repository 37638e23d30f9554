// The answers that a question offers.

import type { Choice, Decision, PermissionParams } from "../protocol";

const OWN_LABELS: Partial<Record<Decision, string>> = {
  once: "Allow",
  session: "Allow for this session",
  always: "Always allow",
  deny: "Deny",
};

/** An older server names its answers, but has no words for them. */
export function choicesOf(question: Pick<PermissionParams, "options" | "rule"> & { choices?: Choice[] }): Choice[] {
  const { choices, options, rule } = question;
  if (choices?.length) return choices;
  return options.map((decision) => ({
    decision,
    label: OWN_LABELS[decision] ?? decision,
    detail: rule && (decision === "session" || decision === "always") ? `covers \`${rule}\`` : undefined,
  }));
}

export function offers(choices: Choice[], wanted: Decision): boolean {
  return choices.some(({ decision }) => decision === wanted);
}

/** Whether the answer stops the call. Where `never` is on offer, `deny` only declines a favour, such as saving. */
export function isDenial(choices: Choice[], decision: Decision): boolean {
  return decision === "deny" && !offers(choices, "never");
}
