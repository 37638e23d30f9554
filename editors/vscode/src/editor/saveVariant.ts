// Changes a file on disk under unsaved typing. VS Code reports a conflict after any write but its own, so the edits are
// applied to the buffer, saved, and then undone in the buffer.

import * as vscode from "vscode";
import type { TextEdit } from "../protocol";
import { saveVerbatim } from "./disk";
import { applyTextEdits, fromRange } from "./documents";

const RESTORE_ATTEMPTS = 100;

/** Where an edit's text stands, by offset, and what it replaced. */
interface Replacement {
  start: number;
  end: number;
  oldText: string;
}

/** Saves what the document would hold after `edits`, and leaves it with its text. Says whether it was saved. */
export async function saveWithEdits(document: vscode.TextDocument, edits: TextEdit[]): Promise<boolean> {
  const selections = vscode.window.visibleTextEditors
    .filter((editor) => editor.document === document)
    .map((editor) => [editor, editor.selections] as const);
  const { version } = document;
  const text = document.getText();
  let replacements = replacementsFor(document, edits);
  const typing = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document !== document || document.version <= version + 1) return;
    for (const change of event.contentChanges) replacements = replacements.map((each) => movedBy(change, each));
  });
  try {
    if (!(await applyTextEdits(document, edits))) return false;
    try {
      if (document.version <= version + 1) await saveVerbatim(document);
      return !document.isDirty;
    } finally {
      await restore(document, () => replacements);
      if (document.getText() === text) for (const [editor, before] of selections) editor.selections = before;
    }
  } finally {
    typing.dispose();
  }
}

function replacementsFor(document: vscode.TextDocument, edits: TextEdit[]): Replacement[] {
  const ending = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  let growth = 0;
  return edits.map(({ range, newText }) => {
    const oldText = document.getText(fromRange(range));
    const start = document.offsetAt(fromRange(range).start) + growth;
    const { length } = newText.replace(/\r\n?|\n/g, ending);
    growth += length - oldText.length;
    return { start, end: start + length, oldText };
  });
}

/** If the user types inside a replacement, the old text goes in front of it, and nothing is deleted. */
function movedBy(change: vscode.TextDocumentContentChangeEvent, { start, end, oldText }: Replacement): Replacement {
  const { rangeOffset, rangeLength, text } = change;
  if (rangeOffset >= end) return { start, end, oldText };
  const growth = text.length - rangeLength;
  if (rangeOffset + rangeLength <= start) return { start: start + growth, end: end + growth, oldText };
  const front = Math.min(start, rangeOffset);
  return { start: front, end: front, oldText };
}

/** Tries repeatedly, because VS Code drops an edit if a keystroke changes the document first. */
async function restore(document: vscode.TextDocument, replacements: () => Replacement[]): Promise<void> {
  for (let attempt = 0; attempt < RESTORE_ATTEMPTS; attempt++) {
    const edits = replacements().map(({ start, end, oldText }) => ({
      range: { start: document.positionAt(start), end: document.positionAt(end) },
      newText: oldText,
    }));
    if (await applyTextEdits(document, edits)) return;
  }
  throw new Error("The editor did not put the unsaved text back. Undo does.");
}
