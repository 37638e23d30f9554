import * as vscode from "vscode";
import * as typescript from "./typescript";

/** How long an error that TypeScript has named may take to reach the Problems list. */
const PUBLISHING_MS = 4000;
const ERROR = 1;

interface Inquiry {
  version: number;
  answer?: { errors: string[]; at: number };
}

/** TypeScript can be asked what it is going to report, so a slow check need not pass for a clean file. */
export class TypeScriptChecks {
  private readonly inquiries = new WeakMap<vscode.TextDocument, Inquiry>();

  /** The first call for a version of the document asks TypeScript. */
  areErrorsToCome(document: vscode.TextDocument): boolean {
    if (!typescript.isInItsLanguage(document) || !typescript.isCheckedByTypeScript(document)) return false;
    const { answer } = this.inquiryAbout(document);
    if (!answer) return true;
    const published = vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
    return Date.now() - answer.at < PUBLISHING_MS && answer.errors.some((error) => !published.includes(error));
  }

  private inquiryAbout(document: vscode.TextDocument): Inquiry {
    const known = this.inquiries.get(document);
    if (known?.version === document.version) return known;
    const inquiry: Inquiry = { version: document.version };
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
