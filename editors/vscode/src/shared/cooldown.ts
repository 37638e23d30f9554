/** A slow double click takes up to 800 ms. */
const PAUSE_MS = 1000;

/** The moment after an action, in which the same one is a double click or a repeating key, not a new decision. */
export class Cooldown {
  private timer?: ReturnType<typeof setTimeout>;

  get isActive(): boolean {
    return this.timer !== undefined;
  }

  /** Begins anew if it is active, so that a key that is held down never gets through. */
  start(onEnd?: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      onEnd?.();
    }, PAUSE_MS);
  }
}
