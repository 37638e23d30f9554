import type { Provider } from "./messages";

export const PROVIDERS: { id: Provider; label: string; description: string; baseUrl: string }[] = [
  {
    id: "anthropic",
    label: "Anthropic",
    description: "Claude, with an API key",
    baseUrl: "https://api.anthropic.com/v1",
  },
  { id: "openai", label: "OpenAI", description: "GPT, with an API key", baseUrl: "https://api.openai.com/v1" },
  {
    id: "openai-compatible",
    label: "Local or other server",
    description: "Ollama, llama.cpp, LM Studio, OpenRouter",
    baseUrl: "http://127.0.0.1:11434/v1",
  },
];
