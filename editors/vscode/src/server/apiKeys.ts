import type * as vscode from "vscode";
import { userText } from "./settings";

export interface Endpoint {
  provider: string;
  baseUrl: string;
}

/** Both parts must be set here: a part that came from `config.toml` could send the key somewhere else. */
export function configuredEndpoint(): Endpoint | undefined {
  const provider = userText("thresh.model.provider");
  const baseUrl = userText("thresh.model.baseUrl");
  return provider && baseUrl ? { provider, baseUrl } : undefined;
}

/** Keys in `SecretStorage`, each under the endpoint that it was entered for. */
export class ApiKeys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async get(endpoint: Endpoint): Promise<string | undefined> {
    return this.secrets.get(secretName(endpoint));
  }

  /** An empty key removes the stored one. */
  async set(endpoint: Endpoint, key: string): Promise<void> {
    const name = secretName(endpoint);
    await (key === "" ? this.secrets.delete(name) : this.secrets.store(name, key));
  }
}

function secretName({ provider, baseUrl }: Endpoint): string {
  return `apiKey ${provider} ${withoutFinalSlash(baseUrl)}`;
}

export function isConfiguredUrl(baseUrl: string): boolean {
  return withoutFinalSlash(userText("thresh.model.baseUrl") ?? "") === withoutFinalSlash(baseUrl);
}

function withoutFinalSlash(url: string): string {
  return url.replace(/\/+$/, "");
}
