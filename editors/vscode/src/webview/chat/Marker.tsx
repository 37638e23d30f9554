import type { Trigger } from "../../protocol";
import { formatResize, plural } from "../../shared/format";
import { Icon } from "../controls";
import { tell } from "../host";
import { Disclosure } from "./Disclosure";
import { Markdown } from "./Markdown";
import type { MarkerItem } from "./transcript";

const CAUSES: Record<Trigger, string> = {
  manual: "You asked for this.",
  window: "The context had reached the threshold.",
  overflow: "The provider refused a request as too long.",
  cost: "Sending that text again had come to cost more than rewriting the cache.",
  cacheExpired: "The prompt cache had expired, so this cost nothing.",
};

/** Something that happened to the session itself, between its messages. */
export function Marker({ item }: { item: MarkerItem }) {
  switch (item.kind) {
    case "compacted":
      return (
        <Disclosure
          class="marker"
          summary={<Label icon="fold" text={`Compacted ${formatResize(item)}`} />}
          body={() => (
            <div class="card">
              <Markdown text={item.summary ?? "There is no summary. The checkpoint has your messages and the files."} />
              <p class="quiet">{CAUSES[item.trigger]}</p>
              <button class="link" onClick={() => tell("openCheckpoint", item.checkpoint)}>
                Open the whole checkpoint
              </button>
            </div>
          )}
        />
      );
    case "pruned":
      return (
        <Disclosure
          class="marker"
          summary={<Label icon="filter" text={`${item.dropped ? "Dropped" : "Pruned"} ${formatResize(item)}`} />}
          body={() => (
            <div class="card">
              Replaced {plural(item.entries, "entry", "entries")} with stubs, which the agent can recall.{" "}
              {CAUSES[item.trigger]}
            </div>
          )}
        />
      );
    case "undone":
      return <PlainMarker icon="discard" text={`Undone ${formatResize(item)}`} />;
    case "reverted":
      return <PlainMarker icon="discard" text={`Reverted ${item.path}`} />;
    case "restored":
      return <PlainMarker icon="redo" text={`Restored ${item.path}`} />;
    case "mode":
      return item.mode === "plan" ? (
        <PlainMarker icon="checklist" text="Plan mode: nothing can be changed" />
      ) : (
        <PlainMarker icon="tools" text="Act mode" />
      );
    case "model":
      return <PlainMarker icon="chip" text={`Model: ${item.name}`} />;
  }
}

export function PlainMarker(props: { icon: string; text: string }) {
  return (
    <div class="marker">
      <div class="row">
        <Label {...props} />
      </div>
    </div>
  );
}

function Label({ icon, text }: { icon: string; text: string }) {
  return (
    <>
      <Icon name={icon} />
      <span class="clipped" title={text}>
        {text}
      </span>
    </>
  );
}
