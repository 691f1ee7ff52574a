/**
 * A map that holds only its most recently used entries, each for a limited time.
 * @template Value
 */
export class Recent {
  /** @type {Map<string, {value: Value, until: number}>} */
  #entries = new Map();
  #size;
  #lifetimeMs;

  /** @param {number} size @param {number} lifetimeMs */
  constructor(size, lifetimeMs) {
    this.#size = size;
    this.#lifetimeMs = lifetimeMs;
  }

  /** @param {string} key */
  get(key) {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    if (!entry || entry.until <= Date.now()) return undefined;
    this.#entries.set(key, entry);
    return entry.value;
  }

  /** @param {string} key @param {Value} value */
  set(key, value) {
    this.#entries.delete(key);
    this.#entries.set(key, { value, until: Date.now() + this.#lifetimeMs });
    const [oldest = key] = this.#entries.keys();
    if (this.#entries.size > this.#size) this.#entries.delete(oldest);
  }

  /** @param {string} key */
  delete(key) {
    this.#entries.delete(key);
  }

  clear() {
    this.#entries.clear();
  }
}
