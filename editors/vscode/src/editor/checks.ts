import * as vscode from "vscode";
import { isSynced, openDocument } from "./documents";
import { languageExtensions } from "./languageExtensions";
import { TypeScriptChecks } from "./typeScriptChecks";
import { isUnseen } from "./unseenFiles";

/** VS Code may send no event for a file that stays free of problems, so after this long it counts as checked. */
const SILENCE_MS = 4000;
const PROSE = ["plaintext", "markdown", "log"];

/** Follows which documents the language servers have reported on since their last change. */
export class Checks implements vscode.Disposable {
  private readonly waitingSince = new WeakMap<vscode.TextDocument, number>();
  private readonly editedByThresh = new WeakSet<vscode.TextDocument>();
  private readonly typeScript = new TypeScriptChecks();
  private readonly reported = new WeakSet<vscode.TextDocument>();
  private readonly reportedLanguages = new Set<string>();
  private readonly listeners = [
    vscode.workspace.onDidOpenTextDocument((document) => this.waitingSince.set(document, Date.now())),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) this.waitingSince.set(document, Date.now());
    }),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => this.noteReports(uris)),
  ];

  get checking(): vscode.TextDocument[] {
    return vscode.workspace.textDocuments.filter(
      (document) => isSynced(document.uri) && !isUnseen(document) && this.isChecking(document),
    );
  }

  noteEditByThresh(uri: vscode.Uri): void {
    const document = openDocument(uri);
    if (document) this.editedByThresh.add(document);
  }

  isChecking(document: vscode.TextDocument): boolean {
    if (this.editedByThresh.has(document) && this.typeScript.areErrorsToCome(document)) return true;
    const since = this.waitingSince.get(document);
    return since !== undefined && Date.now() - since < SILENCE_MS && this.mayHaveChecker(document);
  }

  hasBeenReportedOn(document: vscode.TextDocument): boolean {
    return this.reported.has(document) || vscode.languages.getDiagnostics(document.uri).length > 0;
  }

  mayHaveChecker({ languageId }: vscode.TextDocument): boolean {
    if (PROSE.includes(languageId)) return false;
    return this.reportedLanguages.has(languageId) || languageExtensions(languageId).length > 0;
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }

  private noteReports(uris: readonly vscode.Uri[]): void {
    for (const uri of uris) {
      const document = openDocument(uri);
      if (!document) continue;
      this.waitingSince.delete(document);
      this.reported.add(document);
      this.reportedLanguages.add(document.languageId);
    }
  }
}
