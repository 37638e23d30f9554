import { PROVIDERS } from "../../shared/providers";
import { CommandButton, Icon, Notice } from "../controls";
import { tell } from "../host";
import { isLoaded, session, shown } from "./store";

/** What the user needs to do or know before the chat can go on. */
export function Guidance() {
  const { status, failure, modelProblem } = session.value;
  if (status === "failed") return <ServerFailure reason={failure} />;
  if (status === "starting") {
    return (
      <div class="row quiet activity">
        <Icon name="loading" spin />
        Starting the server…
      </div>
    );
  }
  if (modelProblem) return <ModelSetup problem={modelProblem} />;
  return isLoaded.value && shown.value.items.length === 0 ? <Welcome /> : null;
}

function ServerFailure({ reason }: { reason?: string }) {
  return (
    <section class="guidance stack">
      <h2>Thresh is not running</h2>
      <Notice level="error">{reason}</Notice>
      <div class="buttons">
        <CommandButton look="primary" command="thresh.restartServer">
          Restart
        </CommandButton>
        {session.value.hasDiagnosticLog && <CommandButton command="thresh.openDiagnosticLog">Open log</CommandButton>}
        <CommandButton command="thresh.showLog">Show output</CommandButton>
        <CommandButton command="thresh.openSettings">Settings</CommandButton>
      </div>
    </section>
  );
}

function ModelSetup({ problem }: { problem: string }) {
  return (
    <section class="guidance stack">
      <h2>Choose a model</h2>
      <div>Thresh has no model to work with yet. A key that you enter is kept in VS Code's secret storage.</div>
      {PROVIDERS.map(({ id, label, description }) => (
        <button key={id} class="card choice" onClick={() => tell("setUpModel", id)}>
          <span class="fill">
            <strong>{label}</strong>
            <div class="quiet">{description}</div>
          </span>
          <Icon name="chevron-right" />
        </button>
      ))}
      <div class="quiet">
        <Notice level="info">{problem}</Notice>
      </div>
      <div class="buttons">
        <button class="secondary" onClick={() => tell("checkModel")}>
          Check again
        </button>
        <CommandButton command="thresh.openSettings">Settings</CommandButton>
      </div>
    </section>
  );
}

function Welcome() {
  return (
    <section class="guidance stack welcome">
      <h2>Thresh</h2>
      <div class="quiet">Ask about your code, or describe a change. Thresh sees your unsaved edits.</div>
      <div class="quiet">The meter in the status bar shows how full the context is. Click it to make room.</div>
      <CommandButton look="link" command="thresh.switchSession">
        Resume an earlier session
      </CommandButton>
    </section>
  );
}
