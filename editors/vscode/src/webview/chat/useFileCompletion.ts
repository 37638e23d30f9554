import { useEffect, useState } from "preact/hooks";
import { ask } from "../host";

const MENTION_BEFORE_CARET = /(?<=^|\s)@("[^"\n]*|[^\s"]*)$/;

/** Completes the `@path` that ends at the caret. */
export function useFileCompletion(text: string, caret: number, replaceText: (text: string, caret: number) => void) {
  const mention = MENTION_BEFORE_CARET.exec(text.slice(0, caret));
  const query = mention?.[1]?.replace('"', "");
  const [found, setFound] = useState<{ query: string; paths: string[] }>();
  const [selected, select] = useState(0);

  useEffect(() => {
    if (query === undefined) {
      setFound(undefined);
      return;
    }
    let isCurrent = true;
    ask("findFiles", query).then(
      ({ paths }) => {
        if (!isCurrent) return;
        setFound({ query, paths });
        select(0);
      },
      () => setFound(undefined),
    );
    return () => {
      isCurrent = false;
    };
  }, [query]);

  const paths = mention && found ? found.paths : [];
  const accept = (path: string) => {
    const start = `${text.slice(0, mention?.index)}@${path} `;
    replaceText(start + text.slice(caret).replace(/^\S* ?/, ""), start.length);
  };

  /** Says whether the key was for the list. */
  const handleKey = (key: string): boolean => {
    const path = paths[selected];
    if (path === undefined) return false;
    switch (key) {
      case "ArrowDown":
      case "ArrowUp":
        select((selected + (key === "ArrowDown" ? 1 : paths.length - 1)) % paths.length);
        return true;
      case "Enter":
      case "Tab":
        // A list for an earlier query may offer a file that the user has typed past.
        if (found?.query === query) accept(path);
        return true;
      case "Escape":
        setFound(undefined);
        return true;
      default:
        return false;
    }
  };
  return { paths, selected, accept, handleKey };
}
