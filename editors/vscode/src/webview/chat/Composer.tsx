import { useSignalEffect } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { formatCost } from "../../shared/format";
import { CommandButton, Icon, IconButton } from "../controls";
import { tell } from "../host";
import { activity, draft, editDraft, focusRequests, send, session, transcript } from "./store";
import { useFileCompletion } from "./useFileCompletion";

const STEER_KEYS = navigator.userAgent.includes("Mac") ? "⌘Enter" : "Ctrl+Enter";

export function Composer() {
  const input = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const { text } = draft.value;
  const isBusy = activity.value !== "idle";

  const completion = useFileCompletion(text, caret, (completed, end) => {
    if (input.current) input.current.value = completed;
    input.current?.setSelectionRange(end, end);
    editDraft({ text: completed });
    setCaret(end);
  });
  const isCompleting = completion.paths.length > 0;

  useSignalEffect(() => {
    if (focusRequests.value > 0) input.current?.focus();
  });

  const handleKey = ({ key, shiftKey, ctrlKey, metaKey, isComposing }: KeyboardEvent): boolean => {
    if (isComposing || shiftKey) return false;
    if (completion.handleKey(key)) return true;
    if (key === "Enter") void send({ steer: ctrlKey || metaKey });
    else if (key === "Escape" && isBusy) tell("cancel");
    else if (key === "ArrowUp" && draft.value.text === "") editDraft({ text: lastPrompt() });
    else return false;
    return true;
  };

  return (
    <div class="composer">
      {isCompleting && <Completions {...completion} />}
      <Attachments />
      <textarea
        ref={input}
        aria-label="Message to Thresh"
        aria-autocomplete="list"
        aria-controls={isCompleting ? "completions" : undefined}
        aria-activedescendant={isCompleting ? `completion-${completion.selected}` : undefined}
        placeholder={isBusy ? `Enter to queue, ${STEER_KEYS} to steer` : "Ask Thresh, @ to attach a file"}
        value={text}
        onInput={({ currentTarget }) => {
          editDraft({ text: currentTarget.value });
          setCaret(currentTarget.selectionStart);
        }}
        onKeyUp={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
        onClick={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
        onKeyDown={(event) => {
          if (handleKey(event)) event.preventDefault();
        }}
      />
      <Toolbar isBusy={isBusy} hasText={text.trim() !== ""} />
    </div>
  );
}

function lastPrompt(): string {
  return transcript.value.items.findLast((item) => item.kind === "prompt")?.text ?? "";
}

function Completions({ paths, selected, accept }: ReturnType<typeof useFileCompletion>) {
  return (
    <ul id="completions" class="completions" role="listbox" aria-label="Files" tabIndex={-1}>
      {paths.map((path, index) => {
        const [, folder, name] = /^"?(?:(.*)\/)?(.*?)"?$/.exec(path) ?? [];
        return (
          <li
            key={path}
            id={`completion-${index}`}
            class="row"
            role="option"
            aria-selected={index === selected}
            ref={(element) => {
              if (index === selected) element?.scrollIntoView({ block: "nearest" });
            }}
            onMouseDown={(event) => {
              // The input keeps the focus.
              event.preventDefault();
              accept(path);
            }}
          >
            <Icon name="file" />
            <span class="clipped">{name}</span>
            <span class="clipped fill folder">{folder}</span>
          </li>
        );
      })}
    </ul>
  );
}

function Attachments() {
  const { attachments } = draft.value;
  if (attachments.length === 0) return null;
  return (
    <div class="chips">
      {attachments.map((attachment) => (
        <span key={attachment.uri + attachment.label} class="chip">
          <Icon name={attachment.range ? "list-selection" : "file"} />
          <span class="clipped">{attachment.label}</span>
          <IconButton
            icon="close"
            label={`Remove ${attachment.label}`}
            onClick={() => editDraft({ attachments: attachments.filter((other) => other !== attachment) })}
          />
        </span>
      ))}
    </div>
  );
}

function Toolbar({ isBusy, hasText }: { isBusy: boolean; hasText: boolean }) {
  const { mode, usage, modelProblem } = session.value;
  const isPlanning = mode === "plan";
  return (
    <div class="row toolbar">
      <IconButton
        icon="attach"
        label="Attach the selection or file"
        onClick={() => tell("runCommand", "thresh.attach")}
      />
      <span class={`mode ${mode}`}>
        <CommandButton
          look="flat"
          command="thresh.togglePlanMode"
          title={isPlanning ? "Switch to act mode" : "Switch to plan mode, in which nothing can be changed"}
        >
          <Icon name={isPlanning ? "checklist" : "tools"} />
          {isPlanning ? "Plan" : "Act"}
        </CommandButton>
      </span>
      <CommandButton look="flat" command="thresh.pickModel" title="Pick the model">
        <span class="clipped">{(!modelProblem && usage?.model) || "Pick a model"}</span>
        <Icon name="chevron-down" />
      </CommandButton>
      <span class="fill" />
      {usage?.cost !== undefined && (
        <span class="quiet cost" title="The cost of this session">
          {formatCost(usage.cost)}
        </span>
      )}
      {isBusy && hasText && (
        <IconButton icon="debug-step-into" label={`Steer (${STEER_KEYS})`} onClick={() => void send({ steer: true })} />
      )}
      {(hasText || !isBusy) && (
        <IconButton
          icon={isBusy ? "add" : "send"}
          label={isBusy ? "Queue (Enter)" : "Send (Enter)"}
          disabled={!hasText}
          onClick={() => void send({ steer: false })}
        />
      )}
      {isBusy && <IconButton icon="stop-circle" label="Stop (Escape)" onClick={() => tell("cancel")} />}
    </div>
  );
}
