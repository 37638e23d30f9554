import { useState } from "preact/hooks";
import type { Decision } from "../../protocol";
import type { Question } from "../../shared/messages";
import { Icon, IconButton, Notice } from "../controls";
import { tell } from "../host";
import { Diff } from "./Diff";
import { focusRequests } from "./store";

const ALLOWING: [Decision, string][] = [
  ["once", "Allow"],
  ["session", "Allow for this session"],
  ["always", "Always allow"],
];

/** It never takes the focus, so that an Enter meant for a prompt allows nothing. */
export function PermissionCard({ question }: { question: Question }) {
  const { id, title, caution, command, diff, rule, options, hasProposal, canAllow } = question;
  const [reason, setReason] = useState("");
  const answer = (decision: Decision) => {
    tell("answer", id, { decision, reason: (decision === "deny" && reason.trim()) || undefined });
    focusRequests.value++;
  };
  return (
    <section class="card permission" role="alertdialog" aria-label={`Permission: ${title}`}>
      <div class="row">
        <Icon name="shield" />
        <strong class="fill title">{command === undefined ? visible(title) : "Run this command?"}</strong>
        {hasProposal && (
          <IconButton icon="diff" label="Show in the diff editor" onClick={() => tell("showProposal", id)} />
        )}
      </div>
      {caution && <Notice level="warning">{caution}</Notice>}
      {command !== undefined && <pre class="output command">{visible(command)}</pre>}
      {diff && <Diff diff={diff} />}
      <div class="buttons">
        {ALLOWING.filter(([decision]) => options.includes(decision)).map(([decision, label]) => (
          <button
            key={decision}
            class={decision === "once" ? "primary" : "secondary"}
            disabled={!canAllow}
            onClick={() => answer(decision)}
          >
            {label}
          </button>
        ))}
      </div>
      {rule && (
        <div class="quiet">
          A lasting permission covers <code>{visible(rule)}</code>
        </div>
      )}
      <div class="row">
        <input
          class="fill"
          aria-label="Reason to deny"
          placeholder="Reason to deny (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
          onKeyDown={({ key, isComposing, ctrlKey, metaKey }) => {
            if (key === "Enter" && !isComposing && !ctrlKey && !metaKey) answer("deny");
          }}
        />
        <button class="secondary" onClick={() => answer("deny")}>
          Deny
        </button>
      </div>
    </section>
  );
}

/** Spells out the characters that could hide or reorder a part of what is being allowed. */
function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16) ?? ""}}`);
}
