import * as vscode from "vscode";
import * as typescript from "./typescript";

/** How long an error that TypeScript has named may take to reach the Problems list. */
const PUBLISHING_MS = 4000;
/** Shorter than the server's wait at the end of a turn, so that the model still gets the other checkers' errors. */
const ANSWERING_MS = 10_000;
const ERROR = 1;

interface Check {
  version: number;
  askedAt: number;
  answer?: { errors: string[]; at: number };
}

/** Asks TypeScript for a file's errors before it publishes them, so that a slow check is not taken for a clean file. */
export class TypeScriptChecks {
  private readonly checks = new WeakMap<vscode.TextDocument, Check>();

  /** The first call for a version of the document asks TypeScript. */
  areErrorsToCome(document: vscode.TextDocument): boolean {
    if (!typescript.isInItsLanguage(document) || !typescript.isCheckedByTypeScript(document)) return false;
    const { askedAt, answer } = this.checkOf(document);
    if (!answer) return Date.now() - askedAt < ANSWERING_MS;
    const published = vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
    const isMissing = (error: string) => countOf(error, published) < countOf(error, answer.errors);
    return Date.now() - answer.at < PUBLISHING_MS && answer.errors.some(isMissing);
  }

  private checkOf(document: vscode.TextDocument): Check {
    const known = this.checks.get(document);
    if (known?.version === document.version) return known;
    const check: Check = { version: document.version, askedAt: Date.now() };
    this.checks.set(document, check);
    void errorsIn(document).then((errors) => (check.answer = { errors, at: Date.now() }));
    return check;
  }
}

async function errorsIn(document: vscode.TextDocument): Promise<string[]> {
  if (!(await typescript.isServedByTypeScript(document))) return [];
  // If it cannot say, the file is treated as one of any other language.
  const problems = await typescript.typeScriptProblems(document.uri).catch(() => []);
  return problems.filter(({ severity }) => severity === ERROR).map(({ message }) => message);
}

function countOf(message: string, messages: string[]): number {
  return messages.filter((each) => each === message).length;
}
