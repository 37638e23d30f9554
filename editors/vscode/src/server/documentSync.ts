import type * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { isUnseen } from "../editor/unseenFiles";

/** Keeps unseen files from the server, until the user opens or edits them. */
export class DocumentSync {
  private readonly withheld = new Map<vscode.TextDocument, () => Promise<unknown>>();
  private readonly releasedAtVersion = new WeakMap<vscode.TextDocument, number>();

  constructor(private readonly sendBufferState: (document: vscode.TextDocument) => Promise<void>) {}

  readonly middleware: Middleware = {
    didOpen: async (document, next) => {
      const open = () => Promise.all([next(document), this.sendBufferState(document)]);
      if (isUnseen(document)) this.withheld.set(document, open);
      else await open();
    },
    didChange: async (change, next) => {
      const { document } = change;
      const wasSentWithOpen = this.releasedAtVersion.get(document) === document.version;
      if (!this.withheld.has(document) && !wasSentWithOpen) await next(change);
    },
    didSave: async (document, next) => {
      if (!this.withheld.has(document)) await next(document);
    },
    didClose: async (document, next) => {
      if (!this.withheld.delete(document)) await next(document);
    },
  };

  async releaseSeen(): Promise<void> {
    const seen = [...this.withheld].filter(([document]) => !isUnseen(document));
    for (const [document] of seen) {
      this.withheld.delete(document);
      this.releasedAtVersion.set(document, document.version);
    }
    await Promise.all(seen.map(([, open]) => open()));
  }
}
