import type { ComponentChildren } from "preact";
import type { CopyState, EntrySize, ExtraKind, ExtraSize, FileSize } from "../../protocol";
import { formatExact, KIND_LABELS, plural } from "../../shared/format";
import type { Target } from "../../shared/messages";
import { FileButton, Icon, IconButton } from "../controls";
import { tell } from "../host";

const STATES: Record<CopyState, { icon: string; meaning: string }> = {
  fresh: { icon: "pass", meaning: "The file still has these lines" },
  stale: { icon: "warning", meaning: "The file has changed since the model saw it" },
  superseded: { icon: "layers", meaning: "A later copy covers these lines" },
};

const EXTRAS: Record<ExtraKind, { icon: string; label: string }> = {
  server: { icon: "plug", label: "MCP server" },
  skill: { icon: "book", label: "Skill" },
  image: { icon: "file-media", label: "Image" },
};

export function FileTable({ files }: { files: FileSize[] }) {
  if (files.length === 0) return <p class="quiet">The context holds no file text.</p>;
  return (
    <Table label="Files" columns={["File", "State", "Copies"]}>
      {files.map(({ path, uri, tokens, state, pinned, copies }) => (
        <tr key={path}>
          <td class="name">
            <FileButton link={{ uri }}>{path}</FileButton>
          </td>
          <td>
            <span class={`row state ${state}`} title={STATES[state].meaning}>
              <Icon name={STATES[state].icon} />
              {state}
            </span>
          </td>
          <td
            class="quiet"
            title={copies
              .map((copy) => `Lines ${copy.firstLine}–${copy.lastLine}: ${copy.state}, ${plural(copy.tokens, "token")}`)
              .join("\n")}
          >
            {countByState(copies.map((copy) => copy.state))}
          </td>
          <td class="number">{formatExact(tokens)}</td>
          <Actions name={path} target={{ path }} pinned={pinned} />
        </tr>
      ))}
    </Table>
  );
}

export function ExtraTable({ extras, entries }: { extras: ExtraSize[]; entries: EntrySize[] }) {
  return (
    <Table label="Servers, skills and images" columns={["Name", "Kind"]}>
      {extras.map(({ kind, name, tokens, entryIds }, index) => {
        // Pin and drop take one entry. A server's results are under "All entries".
        const isOneEntry = kind !== "server" && entryIds.length === 1;
        const entry = isOneEntry ? entries.find(({ entryId }) => entryId === entryIds[0]) : undefined;
        return (
          <tr key={index}>
            <td class="name" title={name}>
              <span class="clipped">{name}</span>
            </td>
            <td>
              <span class="row">
                <Icon name={EXTRAS[kind].icon} />
                {EXTRAS[kind].label}
              </span>
            </td>
            <td class="number">{formatExact(tokens)}</td>
            {entry ? <Actions name={name} target={{ entryId: entry.entryId }} pinned={entry.pinned} /> : <td />}
          </tr>
        );
      })}
    </Table>
  );
}

export function EntryTable({ entries }: { entries: EntrySize[] }) {
  return (
    <Table label="Entries" columns={["Entry", "Kind"]}>
      {entries.map(({ entryId, kind, label, tokens, pinned, pruned, inCheckpoint }, index) => (
        <tr key={index} class={pruned ? "quiet" : undefined}>
          <td class="name" title={label}>
            <span class="row">
              {inCheckpoint && <Icon name="indent" />}
              <span class="clipped">{label}</span>
            </span>
          </td>
          <td>
            <span class="row">
              <span class={`swatch ${kind}`} />
              {KIND_LABELS[kind]}
              {pruned && " (pruned)"}
              {inCheckpoint && " (in the checkpoint)"}
            </span>
          </td>
          <td class="number">{formatExact(tokens)}</td>
          {kind === "system" || kind === "checkpoint" ? (
            <td />
          ) : (
            <Actions name={label} target={{ entryId }} pinned={pinned} />
          )}
        </tr>
      ))}
    </Table>
  );
}

function Table({ label, columns, children }: { label: string; columns: string[]; children: ComponentChildren }) {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
          <th class="number">Tokens</th>
          <th aria-label="Actions" />
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

function Actions({ name, target, pinned }: { name: string; target: Target; pinned: boolean }) {
  return (
    <td>
      <span class="row actions">
        <IconButton
          icon={pinned ? "pinned" : "pin"}
          label={`Pin ${name}`}
          pressed={pinned}
          onClick={() => tell("pin", { ...target, pinned: !pinned })}
        />
        <IconButton icon="close" label={`Drop ${name} from the context`} onClick={() => tell("drop", target)} />
      </span>
    </td>
  );
}

function countByState(states: CopyState[]): string {
  return [...Map.groupBy(states, (state) => state)].map(([state, { length }]) => `${length} ${state}`).join(", ");
}
