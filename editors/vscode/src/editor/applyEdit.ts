// Answers `thresh/applyEdit`.

import { setImmediate as nextTask } from "node:timers/promises";
import * as vscode from "vscode";
import type { ApplyEditParams, ApplyEditResult } from "../protocol";
import { Queue } from "../shared/queue";
import { reload, saveVerbatim } from "./disk";
import { fromRange, openDocument } from "./documents";

/** Saving and reloading borrow the active editor, so two requests must not overlap. */
const requests = new Queue();

export function applyEdit(params: ApplyEditParams): Promise<ApplyEditResult> {
  return requests.run(async () => {
    const document = openDocument(vscode.Uri.parse(params.uri));
    if (!document) return { applied: false, saved: false, text: "", reason: "The file is no longer open." };
    const outcome = await change(document, params);
    const text = document.getText();
    // The language client writes `didChange` a few promises after the event. It has to precede this answer.
    await nextTask();
    return { ...outcome, text };
  });
}

type Outcome = Omit<ApplyEditResult, "text">;

async function change(document: vscode.TextDocument, params: ApplyEditParams): Promise<Outcome> {
  if (withLineFeeds(document.getText()) !== withLineFeeds(params.expectedText)) {
    return refused("The buffer has changed.");
  }
  if (params.reload) {
    if (document.isDirty) return refused("The buffer has unsaved changes.");
    return (await reload(document)) ? { applied: true, saved: false } : refused("The editor did not reload the file.");
  }

  const edit = new vscode.WorkspaceEdit();
  for (const { range, newText } of params.edits) edit.replace(document.uri, fromRange(range), newText);
  const versionBefore = document.version;
  // VS Code stamps the edit with the document's version, and drops it if a keystroke gets in first.
  if (!(await vscode.workspace.applyEdit(edit))) return refused("The buffer has changed, or is read-only.");

  if (!params.save || document.isUntitled) return { applied: true, saved: false };
  if (document.version <= versionBefore + 1) await saveVerbatim(document);
  return document.isDirty
    ? { applied: true, saved: false, reason: "The user is typing in the file, or the editor could not write it." }
    : { applied: true, saved: true };
}

function refused(reason: string): Outcome {
  return { applied: false, saved: false, reason };
}

function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
