import * as vscode from "vscode";
import { registerCommands, showError } from "./commands";
import { applyEdit, saveVariant } from "./editor/applyEdit";
import { attachmentsFor } from "./editor/attachments";
import { Checks } from "./editor/checks";
import { editorState } from "./editor/editorState";
import { PastedImages } from "./editor/pastedImages";
import { relay } from "./editor/relay/relay";
import { TerminalOutput } from "./editor/terminalOutput";
import { showAttachMenu } from "./features/attachMenu";
import { compact, compactWithFocus, showMeterMenu, showRewrite } from "./features/compaction";
import { openDiagnosticLog } from "./features/diagnosticLog";
import { GoingBack } from "./features/goingBack";
import { InlineEdits } from "./features/inlineEdit";
import { HunkReview } from "./features/inPlace/hunkReview";
import { Marks } from "./features/inPlace/marks";
import { goToChange, pickPendingFile } from "./features/inPlace/navigation";
import { Pending } from "./features/inPlace/pending";
import { showPendingStatus } from "./features/inPlace/status";
import { confirmTakeBack, isAboutTakingBack, Verdicts } from "./features/inPlace/verdicts";
import { Jobs } from "./features/jobs";
import { pickMcpServer } from "./features/mcpServers";
import { createMeter } from "./features/meter";
import { Models } from "./features/models";
import { Permissions } from "./features/permissions";
import { approvePlan, offerApproval } from "./features/plan";
import { CompactionPreviews } from "./features/preview";
import { Review } from "./features/review";
import { pickSession, startSession } from "./features/sessionHistory";
import { LastSession } from "./lastSession";
import { ApiKeys } from "./server/apiKeys";
import { currentLaunch } from "./server/launch";
import { Server } from "./server/server";
import { Session } from "./session";
import { ChatView } from "./views/chatView";
import { ContextPanel } from "./views/contextPanel";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Thresh", { log: true });
  const keys = new ApiKeys(context.secrets);
  const permissions = new Permissions();
  const checks = new Checks();
  const server = new Server(log, () => currentLaunch(context, keys), {
    applyEdit: (params) => {
      checks.noteEditByThresh(vscode.Uri.parse(params.uri));
      return applyEdit(params);
    },
    saveVariant,
    editorState: (params) => editorState(params, checks),
    relay: (params, token) => relay(params, checks, token),
    permission: (params, withdrawal) =>
      isAboutTakingBack(params) ? confirmTakeBack(params) : permissions.ask(params, withdrawal),
  });
  const session = new Session(server, new LastSession(context));
  const models = new Models(server, session, keys);
  const images = new PastedImages(vscode.Uri.joinPath(context.globalStorageUri, "images"));
  const jobs = new Jobs(session);
  const goingBack = new GoingBack(session);
  const review = new Review(session, goingBack);
  const pending = new Pending(server, session);
  const verdicts = new Verdicts(session, goingBack);
  const hunkReview = new HunkReview(session, pending, verdicts);
  const inlineEdits = new InlineEdits(session);
  const terminalOutput = new TerminalOutput();
  const previews = new CompactionPreviews(server, session, context.workspaceState);
  const pageHost = { extensionUri: context.extensionUri, server };
  const chat = new ChatView({
    ...pageHost,
    memory: context.workspaceState,
    session,
    permissions,
    images,
    inlineEdits,
    jobs,
    review,
    models,
  });
  const contextPanel = new ContextPanel(pageHost, session);
  // The change may be another window's, and must not stop this one's turn or jobs.
  const followSettings = async () => {
    if (await server.needsRestart()) await session.whenNothingIsUnderWay();
    await server.reconfigure();
  };
  const reconfigure = () => followSettings().catch(showError);

  context.subscriptions.push(
    log,
    permissions,
    checks,
    jobs,
    goingBack,
    review,
    pending,
    new Marks(pending),
    showPendingStatus(pending),
    terminalOutput,
    previews,
    chat,
    contextPanel,
    createMeter(session),
    offerApproval(session),
    session.onEvent((event) => permissions.follow(event)),
    server.onStatus(() => permissions.withdrawAll()),
    context.secrets.onDidChange(reconfigure),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("thresh") && reconfigure()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => server.reportIfDirtyChanged(document)),
    vscode.workspace.onDidChangeTextDocument(() => server.reportSeenFiles()),
    vscode.window.tabGroups.onDidChangeTabs(() => server.reportSeenFiles()),
    vscode.workspace.onDidSaveTextDocument((document) => server.reportIfDirtyChanged(document)),
    ...registerCommands({
      openChat: () => chat.focus(),
      newSession: () => startSession(session, () => chat.focus()),
      switchSession: () => pickSession(server, session),
      // The explorer passes the clicked file and then all selected ones.
      attach: async (clicked, selected) =>
        chat.attach(
          await attachmentsFor(
            (Array.isArray(selected) ? selected : [clicked]).filter((uri) => uri instanceof vscode.Uri),
          ),
        ),
      attachMenu: () => showAttachMenu(),
      attachDiff: () => chat.mention(":diff"),
      attachProblems: () => chat.mention(":problems"),
      attachTerminal: () => chat.attach([terminalOutput.attachment()]),
      inlineEdit: () => inlineEdits.start(),
      approvePlan: () => approvePlan(session, { clear: false }),
      approvePlanAndClear: () => approvePlan(session, { clear: true }),
      stop: () => session.request("cancel", {}),
      togglePlanMode: () => session.request("setMode", { mode: session.state.mode === "plan" ? "act" : "plan" }),
      pickModel: () => models.pick(),
      setUpModel: () => models.setUp(),
      checkModel: () => models.check(),
      setApiKey: () => models.changeKey(),
      meterMenu: () => showMeterMenu(session),
      compact: (focus) => compact(session, typeof focus === "string" ? focus : undefined),
      compactWithFocus: () => compactWithFocus(session),
      previewCompaction: () => previews.start(),
      applyPreview: (uri) => previews.apply(uri),
      discardPreview: (uri) => previews.discard(uri),
      listReplaced: (uri) => previews.listReplaced(uri),
      prune: () => showRewrite("Prune", session.request("prune", {})),
      undo: () => showRewrite("Undo", session.request("undo", {})),
      showContext: () => contextPanel.show(),
      allow: () => permissions.answerCurrent("once"),
      allowForSession: () => permissions.answerCurrent("session"),
      deny: () => permissions.answerCurrent("deny"),
      answer: () => permissions.pickAnswer(),
      showJob: () => jobs.show(),
      stopJob: () => jobs.stop(),
      mcpServers: () => pickMcpServer(server),
      reviewTurn: () => review.showChanges({}),
      revertTurn: () => review.revert({}),
      restore: () => goingBack.restore(),
      listChanges: () => pickPendingFile(pending, verdicts),
      nextChange: () => goToChange(session, { backwards: false }),
      previousChange: () => goToChange(session, { backwards: true }),
      keepChange: (hunk) => hunkReview.keep(hunk),
      takeBackChange: (hunk) => hunkReview.takeBack(hunk),
      keepFile: async (uri) => verdicts.keep(await verdicts.fileFor(uri)),
      takeBackFile: async (uri) => verdicts.takeBack(await verdicts.fileFor(uri)),
      keepAll: () => verdicts.keep({}),
      takeBackAll: () => verdicts.takeBackAll(),
      openSettings: () =>
        vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
      openDiagnosticLog: () => openDiagnosticLog(server.diagnosticLog),
      showLog: () => log.show(),
      restartServer: () => server.restart(),
    }),
  );
  stopServer = () => server.stop();
  void server.restart();
  void images.forgetOld();
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}
