import { useEffect, useState } from "preact/hooks";
import { formatWait } from "../../shared/format";
import { CommandButton, Icon } from "../controls";
import { activity, lastEventTime, questions, transcript } from "./store";

const TIME_SHOWN_FROM_S = 5;
const HINT_FROM_S = 30;

/** That Thresh is at work, and for how long nothing has happened. */
export function Activity() {
  if (activity.value === "idle" || questions.value.length > 0) return null;
  return <Waiting />;
}

function Waiting() {
  const seconds = useSecondsOfSilence();
  const isCompacting = activity.value === "compacting";
  return (
    <div class="stack quiet activity">
      <div class="row">
        <Icon name="loading" spin />
        {isCompacting ? "Compacting…" : "Working…"}
        {seconds >= TIME_SHOWN_FROM_S && <span role="timer">{formatWait(seconds)}</span>}
      </div>
      {seconds >= HINT_FROM_S && !isCompacting && !isRunningTool() && <SilenceHint />}
    </div>
  );
}

function SilenceHint() {
  return (
    <>
      <div>No word from the model yet. It may be loading, thinking or writing a long edit.</div>
      <div class="buttons">
        <CommandButton command="thresh.stop">Stop</CommandButton>
        <CommandButton command="thresh.checkModel">Check the model</CommandButton>
        <CommandButton command="thresh.openDiagnosticLog">Open log</CommandButton>
      </div>
    </>
  );
}

function isRunningTool(): boolean {
  return transcript.value.items.some((item) => item.kind === "toolCall" && !item.result && !item.abandoned);
}

function useSecondsOfSilence(): number {
  const [start] = useState(() => Date.now());
  const [now, setNow] = useState(start);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return Math.floor((now - Math.max(start, lastEventTime.value)) / 1000);
}
