import { useEffect, useRef, useState } from "preact/hooks";
import { ask } from "../host";
import { commandSuggestions, pathSuggestion, type Suggestion, type Word, wordEnding } from "./suggestions";

/** Completes the `@path` or the `/command` that ends at the caret. */
export function useCompletion(text: string, caret: number, replaceText: (text: string, caret: number) => void) {
  const word = wordEnding(text.slice(0, caret));
  const { kind, query = "" } = word ?? {};
  const [found, setFound] = useState<{ kind: Word["kind"]; query: string; suggestions: Suggestion[] }>();
  const [selected, select] = useState(0);
  /** Set by an Enter or a Tab that came before the list for the typed query. It takes that list's first suggestion. */
  const earlyKey = useRef<{ query: string; accept: (suggestion: Suggestion) => void } | undefined>(undefined);

  useEffect(() => {
    if (kind === undefined) {
      setFound(undefined);
      return;
    }
    let isCurrent = true;
    suggest(kind, query).then(
      (suggestions) => {
        if (!isCurrent) return;
        setFound({ kind, query, suggestions });
        select(0);
        if (earlyKey.current?.query === query && suggestions[0]) earlyKey.current.accept(suggestions[0]);
        earlyKey.current = undefined;
      },
      () => setFound(undefined),
    );
    return () => {
      isCurrent = false;
    };
  }, [kind, query]);

  const suggestions = found && found.kind === kind ? found.suggestions : [];
  const accept = ({ insert }: Suggestion) => {
    const start = `${text.slice(0, word?.start)}${insert} `;
    replaceText(start + text.slice(caret).replace(/^\S* ?/, ""), start.length);
  };

  /** Says whether the key was for the list. */
  const handleKey = (key: string): boolean => {
    const suggestion = suggestions[selected];
    if (suggestion === undefined) return false;
    // A list for an earlier query may offer what the user has typed past.
    const isCurrent = found?.query === query;
    const isTypedOut = (isCurrent ? [suggestion] : suggestions).some(({ insert }) => insert === text);
    if (key === "Enter" && kind === "command" && isTypedOut) return false;
    switch (key) {
      case "ArrowDown":
      case "ArrowUp":
        select((selected + (key === "ArrowDown" ? 1 : suggestions.length - 1)) % suggestions.length);
        return true;
      case "Enter":
      case "Tab":
        if (isCurrent) accept(suggestion);
        else earlyKey.current = { query, accept };
        return true;
      case "Escape":
        setFound(undefined);
        earlyKey.current = undefined;
        return true;
      default:
        return false;
    }
  };
  return { kind, suggestions, selected, accept, handleKey };
}

async function suggest(kind: Word["kind"], query: string): Promise<Suggestion[]> {
  if (kind === "command") return commandSuggestions((await ask("listCommands")).commands, query);
  return (await ask("findFiles", query)).paths.map(pathSuggestion);
}
