// Answers `thresh/relay`. VS Code merges what its providers say, so there is one answer at most.

import * as vscode from "vscode";
import type { RelayAnswer, RelayParams, RelayResult } from "../../protocol";
import { errorMessage } from "../../shared/format";
import type { Checks } from "../checks";
import { openDocument } from "../documents";
import { languageExtensions } from "../languageExtensions";
import * as typescript from "../typescript";
import { loadUnseen, outdatedUnseen } from "../unseenFiles";
import { CancellableWaits } from "./cancellableWaits";
import { askProviders, hasSymbols, type Query } from "./providers";
import { toDiagnostic } from "./toLsp";

const START_MS = 5000;
const RELOAD_MS = 2000;
const PROJECT_MS = 12_000;
const DIAGNOSTIC = "textDocument/diagnostic";

/** `undefined` where no server has the method. */
type Answer = Omit<RelayAnswer, "server"> | undefined;

interface FileQuery extends Query {
  document: vscode.TextDocument;
  /** Its language's server may be starting only now. */
  isNewlyLoaded: boolean;
  wait: CancellableWaits;
  checks: Checks;
}

export async function relay(
  request: RelayParams,
  checks: Checks,
  token: vscode.CancellationToken,
): Promise<RelayResult> {
  const answer = await ask(request, checks, new CancellableWaits(token)).catch((error: unknown) => ({
    error: errorMessage(error),
  }));
  return { answers: answer ? [{ server: "the language server", ...answer }] : [] };
}

async function ask(
  { method, params, ...request }: RelayParams,
  checks: Checks,
  wait: CancellableWaits,
): Promise<Answer> {
  if (request.uri === undefined) return { result: await wait.for(askProviders({ method, params })) };
  const uri = vscode.Uri.parse(request.uri);
  const at = request.positions?.["utf-16"];
  const position = at && new vscode.Position(at.line, at.character);
  const isNewlyLoaded = !openDocument(uri);
  const document = await wait.for(loadUnseen(uri));

  const activations = Promise.allSettled(languageExtensions(document.languageId).map((each) => each.activate()));
  if (!(await wait.within(START_MS, activations))) return { busy: "its extension is starting" };

  const isUpToDate = await wait.until(RELOAD_MS, async () => (await outdatedUnseen()).length === 0);
  const outdated = isUpToDate ? [] : await outdatedUnseen();
  const rereading = outdated[0] && `VS Code has an old text of ${vscode.workspace.asRelativePath(outdated[0].uri)}`;
  if (outdated.includes(document)) return { busy: rereading };

  const query = { method, params, uri, position, document, isNewlyLoaded, wait, checks };
  const answer = (await typescript.isServedByTypeScript(document)) ? await askTypeScript(query) : await askAny(query);
  return answer && { busy: rereading, ...answer };
}

async function askTypeScript(query: FileQuery): Promise<Answer> {
  const { method, document, position, wait } = query;
  const { uri } = document;
  if (!(await wait.within(PROJECT_MS, typescript.loadProject(uri)))) return { busy: "loading the project" };
  if (method === DIAGNOSTIC) {
    if (!typescript.isCheckedByTypeScript(document)) return publishedProblems(query);
    const ofOthers = vscode.languages
      .getDiagnostics(uri)
      .filter(({ source }) => source !== typescript.TYPESCRIPT_SOURCE);
    const items = [...(await wait.for(typescript.typeScriptProblems(uri))), ...ofOthers.map(toDiagnostic)];
    return { result: { kind: "full", items } };
  }
  const isPartial = position && (await wait.for(typescript.seesOnlyOpenFiles(uri, position)));
  const result = await wait.for(askProviders(query));
  const busy = "without a tsconfig.json or jsconfig.json, it follows no import until the user opens such a file";
  return isPartial ? { result, busy } : { result };
}

async function askAny(query: FileQuery): Promise<Answer> {
  if (query.method === DIAGNOSTIC) return publishedProblems(query);
  const { document, isNewlyLoaded, wait } = query;
  const hasExtension = languageExtensions(document.languageId).length > 0;
  // An extension registers its providers only once its server runs, which may be after it has activated.
  if (hasExtension && isNewlyLoaded) await wait.until(START_MS, () => hasSymbols(document.uri));
  const result = await wait.for(askProviders(query));
  const hasServer = result !== null || hasExtension || (await wait.for(hasSymbols(document.uri)));
  return hasServer ? { result } : undefined;
}

async function publishedProblems({ document, checks, wait }: FileQuery): Promise<Answer> {
  if (!(await wait.until(START_MS, () => !checks.isChecking(document)))) return { busy: "checking the file" };
  if (checks.hasBeenReportedOn(document)) {
    return { result: { kind: "full", items: vscode.languages.getDiagnostics(document.uri).map(toDiagnostic) } };
  }
  return checks.mayHaveChecker(document) ? { error: "it has not reported on this file" } : undefined;
}
