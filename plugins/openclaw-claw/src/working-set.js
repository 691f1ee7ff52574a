const SIZE = 20;
const SEEDS = 5;
const DECAY_MS = 5 * 60_000;
/** A thought at full strength falls below this in 15 minutes. */
const FAINTEST = 0.05;

export const FADES_WITHIN_MS = -Math.log(FAINTEST) * DECAY_MS;

/** What one conversation has had in mind lately. It keeps the next turn on the topic. */
export class WorkingSet {
  /** @type {Map<string, number>} */
  #strengths = new Map();
  #at = Date.now();

  seeds() {
    this.#decay();
    return [...this.#strengths.keys()].slice(0, SEEDS);
  }

  /** @param {[uuid: string, strength: number][]} surfaced */
  add(surfaced) {
    for (const [uuid, strength] of surfaced) {
      this.#strengths.set(uuid, Math.max(strength, this.#strengths.get(uuid) ?? 0));
    }
  }

  /** Also leaves the strongest first. */
  #decay() {
    const factor = Math.exp((this.#at - Date.now()) / DECAY_MS);
    this.#at = Date.now();
    const kept = [...this.#strengths]
      .filter(([, strength]) => strength * factor >= FAINTEST)
      .sort(([, one], [, other]) => other - one)
      .slice(0, SIZE);
    this.#strengths = new Map(kept.map(([uuid, strength]) => [uuid, strength * factor]));
  }
}
