/**
 * @import { Turn } from "./capture.js"
 * @import { Logger } from "./types.js"
 */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "./peers.js";
import { Refusal } from "./server.js";

const RETRY_MS = 30_000;
/** As long as the server remembers an idempotency key. */
const RECEIPT_MS = 7 * 24 * 3600_000;
const INVALID = [400, 413, 422];
const FROM_SETTINGS = ["agent_id", "signing_key_id", "thought_signature"];
/** A key can be refused one chain and allowed another. */
const OUT_OF_REACH = [403, 404, 409];
const STAGES = ["writing", "waiting", "sent", "refused"];

/**
 * Turns on their way to the server, a file each, named so that the oldest sorts first. The name is
 * also the idempotency key, so a turn sent again after a crash or a lost reply is saved once.
 */
export class Outbox {
  #folder;
  #deliver;
  #logger;
  /** @type {Promise<void> | undefined} */
  #flushing;
  #hasNews = false;
  /** @type {NodeJS.Timeout | undefined} */
  #retry;
  #prunedAt = 0;

  /**
   * @param {string} folder
   * @param {(turn: Turn, key: string) => Promise<void>} deliver
   * @param {Logger} logger
   */
  constructor(folder, deliver, logger) {
    this.#folder = folder;
    this.#deliver = deliver;
    this.#logger = logger;
  }

  /**
   * Resolves once the turn is on disk: to false if it had been added before.
   * @param {string} key
   * @param {Turn} turn
   */
  async add(key, turn) {
    const name = `${Date.parse(turn.occurred_at)}-${sha256(key)}`;
    const places = ["waiting", "sent", "refused"].map((stage) => this.#path(stage, name));
    if (places.some((path) => existsSync(path))) return false;
    await this.#makeFolders();
    const draft = this.#path("writing", name);
    await writeFile(draft, JSON.stringify(turn), { mode: 0o600, flush: true });
    await rename(draft, this.#path("waiting", name));
    return true;
  }

  /** Starts to send what waits, in order. After a failure it tries again later. */
  flush() {
    this.#hasNews = true;
    this.#flushing ??= this.#drain();
  }

  /**
   * Resolves when nothing is being sent, or the time is up.
   * @param {number} milliseconds
   */
  async settle(milliseconds) {
    await Promise.race([this.#flushing, once(AbortSignal.timeout(milliseconds), "abort")]);
  }

  stop() {
    clearTimeout(this.#retry);
  }

  async #drain() {
    this.stop();
    try {
      await this.#makeFolders();
      await this.#pruneReceipts();
      /** @type {Map<string, Refusal>} */
      const closed = new Map();
      while (this.#hasNews) {
        this.#hasNews = false;
        const names = await readdir(this.#path("waiting"));
        for (const name of names.sort()) await this.#send(name, closed);
      }
      const [refusal] = closed.values();
      if (refusal) throw refusal;
    } catch (error) {
      this.#logger.warn(`ianagents: turns are kept to be saved later. ${error}`);
      this.#retry = setTimeout(() => this.flush(), RETRY_MS).unref();
    } finally {
      this.#flushing = undefined;
    }
  }

  /**
   * @param {string} name
   * @param {Map<string, Refusal>} closed The chains that take nothing just now. Their turns wait.
   */
  async #send(name, closed) {
    const turn = await this.#read(name);
    if (!turn || closed.has(turn.chain_key)) return;
    try {
      await this.#deliver(turn, `openclaw-${name}`);
    } catch (error) {
      // Without a code, it was a proxy that answered.
      if (!(error instanceof Refusal && error.code)) throw error;
      if (INVALID.includes(error.status) && !FROM_SETTINGS.includes(error.field ?? "")) {
        return this.#setAside(name, error.message);
      }
      if (!OUT_OF_REACH.includes(error.status)) throw error;
      closed.set(turn.chain_key, error);
      return;
    }
    await writeFile(this.#path("sent", name), "");
    await rm(this.#path("waiting", name), { force: true });
  }

  /**
   * Nothing if it is damaged, or another process has just sent it.
   * @param {string} name
   * @returns {Promise<Turn | undefined>}
   */
  async #read(name) {
    try {
      return JSON.parse(await readFile(this.#path("waiting", name), "utf8"));
    } catch (error) {
      if (error instanceof SyntaxError) await this.#setAside(name, "It is damaged.");
      else if (Object(error).code !== "ENOENT") throw error;
      return undefined;
    }
  }

  /** @param {string} name @param {string} reason */
  async #setAside(name, reason) {
    const kept = this.#path("refused", name);
    await rename(this.#path("waiting", name), kept);
    this.#logger.warn(`ianagents: ${kept} was not saved. ${reason}`);
  }

  async #pruneReceipts() {
    if (Date.now() - this.#prunedAt < RECEIPT_MS / 7) return;
    this.#prunedAt = Date.now();
    for (const name of await readdir(this.#path("sent"))) {
      const age = Date.now() - Number.parseInt(name, 10);
      if (age > RECEIPT_MS) await rm(this.#path("sent", name), { force: true });
    }
  }

  async #makeFolders() {
    for (const stage of STAGES) await mkdir(this.#path(stage), { recursive: true, mode: 0o700 });
  }

  /** @param {string[]} parts */
  #path(...parts) {
    return join(this.#folder, ...parts);
  }
}
