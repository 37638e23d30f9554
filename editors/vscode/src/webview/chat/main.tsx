import { render } from "preact";
import type { ChatUpdate } from "../../shared/messages";
import "../base.css";
import { Failure } from "../controls";
import { onMessage, tell } from "../host";
import "./chat.css";
import { Composer } from "./Composer";
import "./composer.css";
import { Conversation } from "./Conversation";
import { Guidance } from "./Guidance";
import { takeImages } from "./images";
import { receiveForInput } from "./inputStore";
import { Jobs } from "./Jobs";
import "./markdown.css";
import { PermissionCard } from "./PermissionCard";
import { PlanApproval } from "./PlanApproval";
import { Queue } from "./Queue";
import { Servers } from "./Servers";
import { activity, announcement, focusTrigger, problem, questions, receive, session } from "./store";
import "./strip.css";
import { CurrentTasks } from "./Tasks";
import "./tasks.css";

function Chat() {
  // A request that fails because the server cannot start says what the guidance says already.
  const repeatsGuidance = session.value.status === "failed" && problem.value?.message === session.value.failure;
  return (
    <>
      <Conversation key={session.value.sessionId}>
        <Guidance />
      </Conversation>
      <footer class="stack">
        <CurrentTasks key={session.value.sessionId} />
        <Servers />
        <Jobs />
        {questions.value.map((question) => (
          <PermissionCard key={question.id} question={question} />
        ))}
        <PlanApproval />
        <Queue />
        {problem.value && !repeatsGuidance && <Failure {...problem.value} />}
        <Composer />
      </footer>
      <div class="spoken" role="status">
        {questions.value[0] ? `Thresh asks for permission: ${questions.value[0].title}` : announcement.value}
      </div>
    </>
  );
}

onMessage((message) => {
  receive(message as ChatUpdate);
  receiveForInput(message as ChatUpdate);
});
// Focus that comes from the keyboard goes to the input. A click keeps its own target.
window.addEventListener("focus", () => {
  if (document.activeElement === document.body && !document.body.matches(":hover")) focusTrigger.value++;
});
window.addEventListener("keydown", (event) => {
  const [oldest] = questions.value;
  if (oldest && event.key === "Enter" && event.shiftKey && (event.ctrlKey || event.metaKey) && !event.repeat) {
    event.preventDefault();
    tell("answer", oldest.id, { decision: "once" });
  }
});
// An open list of completions takes Escape for itself.
window.addEventListener("keydown", ({ key, defaultPrevented, isComposing }) => {
  if (key === "Escape" && !defaultPrevented && !isComposing && activity.value !== "idle") tell("cancel");
});
takeImages();
render(<Chat />, document.getElementById("root") as HTMLElement);
tell("ready");
