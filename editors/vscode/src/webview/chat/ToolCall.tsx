import { Icon, IconButton } from "../controls";
import { tell } from "../host";
import { Diff, DiffStat } from "./Diff";
import { Disclosure } from "./Disclosure";
import type { ToolItem } from "./transcript";

const ICONS: Partial<Record<string, string>> = {
  read: "file",
  edit: "edit",
  write: "new-file",
  bash: "terminal",
  grep: "search",
  find: "search",
  recall: "history",
};

export function ToolCall({ call }: { call: ToolItem }) {
  const { title, output, result } = call;
  const location = result?.location;
  return (
    <Disclosure
      class={result?.isError ? "tool failed" : "tool"}
      suggestOpen={output !== ""}
      summary={
        <>
          <StatusIcon call={call} />
          <span class="clipped" title={title}>
            {title}
          </span>
          {result?.isError && <span class="spoken">failed</span>}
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

function StatusIcon({ call: { name, result, abandoned } }: { call: ToolItem }) {
  if (result) return <Icon name={result.isError ? "error" : (ICONS[name] ?? "tools")} />;
  return abandoned ? <Icon name="circle-slash" /> : <Icon name="loading" spin />;
}

function Details({ call: { arguments: input, output, result } }: { call: ToolItem }) {
  const command = (input as { command?: unknown } | null)?.command;
  const isCommand = typeof command === "string";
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
