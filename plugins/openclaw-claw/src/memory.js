/**
 * @import { Turn } from "./capture.js"
 * @import { Activated, Logger, Settings, Thought } from "./types.js"
 */
import { Outbox } from "./outbox.js";
import { isPeerTag, peerTag } from "./peers.js";
import { memoryBlock } from "./prompt.js";
import { Recent } from "./recent.js";
import { Refusal, Server, unlessMissing } from "./server.js";
import { shared } from "./shared.js";
import { Speakers } from "./speakers.js";
import { FADES_WITHIN_MS, WorkingSet } from "./working-set.js";

const CACHED_SEARCHES = 20;
const ACTIVE_PEERS = 1000;
const RECALLED = 8;
const ACTIVATED = 30;

/** The bot's memory: what the engine and the tools work with. */
export class Memory {
  /** @type {Recent<WorkingSet>} */
  #workingSets = new Recent(ACTIVE_PEERS, FADES_WITHIN_MS);
  speakers = shared("speakers", () => new Speakers());

  /** @param {Settings} settings @param {string} folder @param {Logger} logger */
  constructor(settings, folder, logger) {
    this.settings = settings;
    this.logger = logger;
    this.server = new Server(settings);
    this.outbox = new Outbox(folder, (turn, key) => this.#save(turn, key), logger);
    /** @type {Recent<Promise<string>>} */
    this.searches = shared(
      `searches ${JSON.stringify(settings)}`,
      () => new Recent(CACHED_SEARCHES, settings.cacheSeconds * 1000),
    );
  }

  /**
   * What to tell the model about a topic. It never rejects, and keeps to recallTimeoutMs.
   * @param {string} peer
   * @param {string} topic
   */
  async bringToMind(peer, topic) {
    const { recallTimeoutMs, maxMemoryCharacters } = this.settings;
    const deadline = AbortSignal.timeout(recallTimeoutMs);
    // The last turn may still be on its way. A long backlog is not waited for.
    this.outbox.flush();
    await this.outbox.settle(Math.ceil(recallTimeoutMs / 2));
    if (!maxMemoryCharacters) return undefined;
    try {
      const { anchors, surfaced } = await this.#activate(peer, topic, deadline);
      return memoryBlock(seenBy(peer, anchors), seenBy(peer, surfaced), maxMemoryCharacters);
    } catch (error) {
      const isNewChain = error instanceof Refusal && error.code === "chain_not_found";
      if (!isNewChain) this.logger.warn(`ianagents: this turn goes without memory. ${error}`);
      return undefined;
    }
  }

  /**
   * Recall finds the topic by words and meaning. Activation spreads from that and the working set.
   * @param {string} peer
   * @param {string} topic
   * @param {AbortSignal} signal
   */
  async #activate(peer, topic, signal) {
    const scope = { chain_key: this.settings.chainKey, peer_id: peer };
    const question = { ...scope, query: topic, limit: RECALLED };
    /** @type {{thoughts: Thought[]}} */
    const { thoughts } = topic
      ? await this.server.json("POST /v1/recall", question, signal)
      : { thoughts: [] };
    const workingSet = this.#workingSets.get(peer) ?? new WorkingSet();
    const recalled = thoughts.map((each) => each.uuid);
    const carried = workingSet.seeds().filter((uuid) => !recalled.includes(uuid));
    const spread = { ...scope, context: topic, seeds: [...recalled, ...carried], top_k: ACTIVATED };
    /** @type {Activated} */
    const { activated, pinned } = await this.server.json(
      "POST /v1/memory/activate",
      spread,
      signal,
    );
    // Seeds come back at full strength, so one that was only carried over would never fade.
    const fresh = activated.filter((each) => !carried.includes(each.uuid));
    workingSet.add(fresh.map((each) => [each.uuid, each.activation]));
    this.#workingSets.set(peer, workingSet);
    return { anchors: pinned, surfaced: [...thoughts, ...activated] };
  }

  /**
   * Signs at the last moment, so that a turn which waited gets the current key.
   * @param {Turn} turn
   * @param {string} key
   */
  async #save(turn, key) {
    const thought = { ...turn, ...this.server.authorship(turn.content), dedup: false };
    try {
      /** @type {Thought} */
      const { uuid } = await this.server.json("POST /v1/thoughts", {
        ...thought,
        idempotency_key: key,
      });
      if (!uuid) throw new Error("The reply was not the memory server's.");
      const days = turn.thought_type === "Summary" && this.settings.summaryDays;
      if (!days) return;
      // It may have been erased since an earlier attempt.
      await this.server.json("POST /v1/thoughts/{uuid}/ttl", { uuid, days }).catch(unlessMissing);
    } catch (error) {
      // A conflict means that it was saved before, under another signing key.
      if (!(error instanceof Refusal && error.code === "idempotency_conflict")) throw error;
    } finally {
      this.searches.clear();
    }
  }
}

/**
 * The server has filtered them already. This is a second lock.
 * @param {string} peer
 * @param {Thought[]} thoughts
 */
function seenBy(peer, thoughts) {
  return thoughts.filter(({ tags }) => tags.includes(peerTag(peer)) || !tags.some(isPeerTag));
}
