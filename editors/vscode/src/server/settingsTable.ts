export type Table = Record<string, unknown>;

/** The server merges key by key, so a key that is no longer set has to be taken back with `null`. */
export function withRemovals(previous: Table, next: Table): Table {
  const update = { ...next };
  for (const [key, before] of Object.entries(previous)) {
    const after = next[key];
    if (after === undefined) update[key] = null;
    else if (isTable(before) && isTable(after)) update[key] = withRemovals(before, after);
  }
  return update;
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
