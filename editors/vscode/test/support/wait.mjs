import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because it only bounds how long a failure takes. */
export const TIMEOUT_MS = Number(process.env.THRESH_TEST_TIMEOUT_MS ?? 120_000);

/** Runs `check` until it stops throwing, and gives its result. */
export async function eventually(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
