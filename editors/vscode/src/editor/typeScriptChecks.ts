import * as vscode from "vscode";
import * as typescript from "./typescript";

/** How long an error that TypeScript has named may take to reach the Problems list. */
const PUBLISHING_MS = 4000;
/** Below the server's wait at the end of a turn, so that what others have reported is still told. */
const ANSWERING_MS = 10_000;
const ERROR = 1;

interface Inquiry {
  version: number;
  askedAt: number;
  answer?: { errors: string[]; at: number };
}

/** TypeScript can be asked what it is going to report, so a slow check need not pass for a clean file. */
export class TypeScriptChecks {
  private readonly inquiries = new WeakMap<vscode.TextDocument, Inquiry>();

  /** The first call for a version of the document asks TypeScript. */
  areErrorsToCome(document: vscode.TextDocument): boolean {
    if (!typescript.isInItsLanguage(document) || !typescript.isCheckedByTypeScript(document)) return false;
    const { askedAt, answer } = this.inquiryAbout(document);
    if (!answer) return Date.now() - askedAt < ANSWERING_MS;
    const published = vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
    const isMissing = (error: string) => countOf(error, published) < countOf(error, answer.errors);
    return Date.now() - answer.at < PUBLISHING_MS && answer.errors.some(isMissing);
  }

  private inquiryAbout(document: vscode.TextDocument): Inquiry {
    const known = this.inquiries.get(document);
    if (known?.version === document.version) return known;
    const inquiry: Inquiry = { version: document.version, askedAt: Date.now() };
    this.inquiries.set(document, inquiry);
    void errorsIn(document).then((errors) => (inquiry.answer = { errors, at: Date.now() }));
    return inquiry;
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
