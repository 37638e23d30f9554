import * as vscode from "vscode";
import type { Server } from "../server/server";
import type { Session } from "../session";

/** The chat takes the focus first. Afterwards, that would close a list which the user has opened from the new chat. */
export async function startSession(session: Session, focusChat: () => Promise<void>): Promise<void> {
  const isWanted = await mayLeave(session);
  await focusChat();
  if (isWanted) await session.switchTo(undefined);
}

export async function pickSession(server: Server, session: Session): Promise<void> {
  const { sessions } = await server.request("listSessions", {});
  const current = session.state.sessionId;
  const items = sessions.map(({ sessionId, title, updated }) => {
    const time = new Date(updated).toLocaleString(vscode.env.language, { dateStyle: "medium", timeStyle: "short" });
    return { sessionId, label: title, description: sessionId === current ? `${time} · current` : time };
  });
  const choice = await vscode.window.showQuickPick(items, {
    title: "Thresh sessions",
    placeHolder: items.length > 0 ? "Resume a session of this workspace" : "This workspace has no sessions yet",
    matchOnDescription: true,
  });
  if (choice && choice.sessionId !== current && (await mayLeave(session))) await session.switchTo(choice.sessionId);
}

async function mayLeave(session: Session): Promise<boolean> {
  if (!session.isBusy) return true;
  const question = "Thresh is still working in this session. Stop it and leave?";
  const detail = "Messages that still wait will be in the input when you come back.";
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Stop and Leave")) !== undefined;
}
