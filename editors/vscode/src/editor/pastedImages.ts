import * as vscode from "vscode";
import type { Attachment } from "../protocol";
import type { DraftAttachment } from "../shared/input";

const UNSENT_KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** The images of a message that is being written. They wait on disk, because the draft is stored at each keystroke. */
export class PastedImages {
  constructor(private readonly folder: vscode.Uri) {}

  async keep(id: string, base64: string): Promise<void> {
    await vscode.workspace.fs.writeFile(this.file(id), Buffer.from(base64, "base64"));
  }

  /** Replaces each `imageId` with its image. That of a returned message works only in the session that stores it. */
  fillIn(attachments: DraftAttachment[], sessionId: string): Promise<Attachment[]> {
    return Promise.all(
      attachments.map(async ({ imageId, blobOwner, ...attachment }) => {
        if (blobOwner !== undefined && blobOwner !== sessionId) {
          throw new Error(
            `${attachment.uri} is kept by another session. Remove it and paste it again, or go back there.`,
          );
        }
        if (imageId === undefined) return attachment;
        try {
          const bytes = await vscode.workspace.fs.readFile(this.file(imageId));
          return { ...attachment, image: Buffer.from(bytes).toString("base64") };
        } catch (cause) {
          throw new Error(`${attachment.uri} is no longer at hand. Remove it, and paste it again.`, { cause });
        }
      }),
    );
  }

  async forget(attachments: DraftAttachment[]): Promise<void> {
    for (const { imageId } of attachments) if (imageId !== undefined) await quietly(this.remove(imageId));
  }

  /** Removes the images of drafts that were never sent. */
  forgetOld(): Promise<void> {
    const sweep = async () => {
      for (const [id] of await vscode.workspace.fs.readDirectory(this.folder)) {
        const { mtime } = await vscode.workspace.fs.stat(this.file(id));
        if (Date.now() - mtime > UNSENT_KEPT_MS) await this.remove(id);
      }
    };
    return quietly(sweep());
  }

  private async remove(id: string): Promise<void> {
    await vscode.workspace.fs.delete(this.file(id));
  }

  private file(id: string): vscode.Uri {
    if (!/^[\w-]+$/.test(id)) throw new Error("That names no image.");
    return vscode.Uri.joinPath(this.folder, id);
  }
}

/** Ignores a failure, since another window may have removed the file first. */
function quietly(removal: Promise<void>): Promise<void> {
  return removal.catch(() => undefined);
}
