import type { ToolKind } from "../../protocol";
import { Icon, IconButton } from "../controls";
import { tell } from "../host";
import { Diff, DiffStat } from "./Diff";
import { Disclosure } from "./Disclosure";
import { TaskList } from "./Tasks";
import type { ToolItem } from "./transcript";

const ICONS: Record<ToolKind, string> = {
  read: "file",
  edit: "edit",
  command: "terminal",
  search: "search",
  recall: "history",
  other: "tools",
};

export function ToolCall({ call }: { call: ToolItem }) {
  const { title, output, result } = call;
  const location = result?.location;
  const hasFailed = result?.isError && !result.outcome;
  return (
    <Disclosure
      class={hasFailed ? "tool failed" : "tool"}
      suggestOpen={output !== ""}
      summary={
        <>
          <StatusIcon call={call} />
          <span class="clipped" title={title}>
            {title}
          </span>
          {hasFailed && <span class="spoken">failed</span>}
          {result?.outcome && <span class="outcome">{result.outcome}</span>}
          {result?.diff && <DiffStat diff={result.diff} />}
        </>
      }
      actions={
        location && (
          <IconButton icon="go-to-file" label={`Open ${location.path}`} onClick={() => tell("openFile", location)} />
        )
      }
      body={() => <Details call={call} />}
    />
  );
}

function StatusIcon({ call }: { call: ToolItem }) {
  const { result, abandoned } = call;
  if (result?.outcome) return <Icon name="circle-slash" />;
  if (result?.todos) return <Icon name="tasklist" />;
  if (result) return <Icon name={result.isError ? "error" : ICONS[call.toolKind]} />;
  return abandoned ? <Icon name="circle-slash" /> : <Icon name="loading" spin />;
}

function Details({ call }: { call: ToolItem }) {
  const { arguments: input, output, result } = call;
  if (result?.todos?.length) return <TaskList todos={result.todos} />;
  const command = (input as { command?: unknown } | null)?.command;
  const isCommand = call.toolKind === "command" && typeof command === "string";
  const text = result?.text ?? output;
  return (
    <>
      {isCommand && <pre class="output command">{command}</pre>}
      {!isCommand && (!result || result.isError) && <Output text={JSON.stringify(input, undefined, 2)} />}
      {result?.diff && <Diff diff={result.diff} />}
      {text !== "" && <Output text={text} followEnd={!result} />}
    </>
  );
}

function Output({ text, followEnd }: { text: string; followEnd?: boolean }) {
  return (
    <pre class={followEnd ? "output follow-end" : "output"} tabIndex={0}>
      <span>{text}</span>
    </pre>
  );
}
