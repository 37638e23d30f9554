import * as vscode from "vscode";

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id?: string }[] };
}

/** The extensions whose code starts with a file of that language. */
export function languageExtensions(languageId: string): vscode.Extension<unknown>[] {
  if (languageId === "plaintext") return [];
  return vscode.extensions.all.filter((extension) => {
    const { main, activationEvents, contributes } = extension.packageJSON as Manifest;
    const declaresIt = contributes?.languages?.some(({ id }) => id === languageId);
    return main !== undefined && (activationEvents?.includes(`onLanguage:${languageId}`) === true || declaresIt);
  });
}
