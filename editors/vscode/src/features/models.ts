import * as vscode from "vscode";
import { type ApiKeys, configuredEndpoint, type Endpoint, isConfiguredUrl } from "../server/apiKeys";
import type { Server } from "../server/server";
import { setUserValue } from "../server/settings";
import type { Session } from "../session";
import type { Provider } from "../shared/messages";
import { PROVIDERS } from "../shared/providers";

const DEFAULT_PROFILE = "default";
const TITLE = "Set up a model";
/** These hold for one endpoint, and are not asked for again. */
const ENDPOINT_SETTINGS = [
  "apiKeyEnv",
  "apiKeyHeader",
  "headers",
  "extraBody",
  "contextWindow",
  "maxOutputTokens",
  "reasoningEffort",
];

/** Choosing a model: among the configured ones, or a new one with its key. */
export class Models {
  constructor(
    private readonly server: Server,
    private readonly session: Session,
    private readonly keys: ApiKeys,
  ) {}

  async pick(): Promise<void> {
    const { models } = await this.session.checkModel();
    const items: (vscode.QuickPickItem & { profile?: string })[] = [
      ...models.map(({ profile, provider, name, current }) => ({
        profile,
        label: `$(${current ? "check" : "blank"}) ${name ?? profile}`,
        description: [profile, provider].filter(Boolean).join(" · "),
      })),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(add) Set up a model…" },
    ];
    const choice = await vscode.window.showQuickPick(items, {
      title: "This session's model",
      matchOnDescription: true,
    });
    if (choice?.profile) await this.session.request("setModel", { profile: choice.profile });
    else if (choice) await this.setUp();
  }

  /** Nothing is stored until every step has an answer. */
  async setUp(chosen?: Provider): Promise<void> {
    const provider = chosen ?? (await askProvider());
    if (!provider) return;
    const baseUrl = await askBaseUrl(provider);
    if (!baseUrl) return;
    const endpoint = { provider, baseUrl };
    const whenEmpty = (await this.keys.get(endpoint))
      ? "keep the stored key"
      : provider === "openai-compatible"
        ? "use no key"
        : "use the key in the environment";
    const key = await askKey(endpoint, whenEmpty);
    if (key === undefined) return;
    const name = await ask({ prompt: "The model's name. Leave it empty to let Thresh choose." });
    if (name === undefined) return;

    await this.server.reconfigure(async () => {
      if (key) await this.keys.set(endpoint, key);
      if (!isConfiguredUrl(baseUrl)) {
        for (const setting of ENDPOINT_SETTINGS) await setUserValue(`thresh.model.${setting}`, undefined);
      }
      await setUserValue("thresh.model.provider", provider);
      await setUserValue("thresh.model.baseUrl", baseUrl);
      await setUserValue("thresh.model.name", name || undefined);
    });
    const { models } = await this.session.checkModel();
    if (models.some(({ current, profile }) => current && profile !== DEFAULT_PROFILE)) {
      await this.session.request("setModel", { profile: DEFAULT_PROFILE });
    }
  }

  async changeKey(): Promise<void> {
    const endpoint = configuredEndpoint();
    if (!endpoint) return this.setUp();
    const key = await askKey(endpoint, "remove the stored key");
    if (key !== undefined) await this.server.reconfigure(() => this.keys.set(endpoint, key));
  }
}

async function askProvider(): Promise<Provider | undefined> {
  return (await vscode.window.showQuickPick(PROVIDERS, { title: TITLE, placeHolder: "Where does the model run?" }))?.id;
}

function askBaseUrl(provider: Provider): Promise<string | undefined> {
  const configured = configuredEndpoint();
  return ask({
    prompt: "The endpoint's base URL.",
    value:
      configured?.provider === provider ? configured.baseUrl : PROVIDERS.find(({ id }) => id === provider)?.baseUrl,
    validateInput: (text) =>
      /^https?:\/\//.test(text.trim()) && URL.canParse(text)
        ? undefined
        : "Enter a URL that starts with http:// or https://.",
  });
}

function askKey({ baseUrl }: Endpoint, whenEmpty: string): Promise<string | undefined> {
  return ask({
    prompt: `The API key for ${baseUrl}, kept in VS Code's secret storage. Leave it empty to ${whenEmpty}.`,
    password: true,
  });
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  // People leave the window to fetch a key or a URL.
  return (await vscode.window.showInputBox({ title: TITLE, ignoreFocusOut: true, ...options }))?.trim();
}
