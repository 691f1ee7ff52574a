/**
 * @import { Memory } from "./memory.js"
 * @import { ContextEngine, Message } from "./types.js"
 */
import { thoughtOf } from "./capture.js";
import { clip, saidBy, wordsOf } from "./messages.js";
import { authorOf, ifAlone } from "./peers.js";
import { PLUGIN_ID } from "./settings.js";

const TOPIC_CHARACTERS = 1000;
const LAST_WAIT_MS = 8000;
const CHARACTERS_PER_TOKEN = 4;

/**
 * The host stops using an engine that throws, so no trouble with the server may leave it.
 * @param {Memory} memory
 * @returns {ContextEngine}
 */
export function createEngine(memory) {
  const speakerIn = memory.speakers.watchTurn();
  /**
   * The host assembles again after each tool call, and one recall serves the whole turn.
   * @type {{turn: string, block: Promise<string | undefined>} | undefined}
   */
  let latest;
  /** @type {{speaker: string, prompt: string} | undefined} */
  let assembled;

  return {
    info: {
      id: PLUGIN_ID,
      name: "ianagents",
      ownsCompaction: false,
      transcriptSemantics: {
        currentTurnFence: "before-current-turn-entry-v1",
        turnAdvancementIdempotency: "atomic-idempotent-v1",
      },
    },

    // Only whole, accepted turns are kept: see commitTurn.
    ingest: async () => ({ ingested: false }),

    async assemble(params) {
      const { messages, prompt, sessionId } = params;
      const speaker = speakerIn(params);
      // A retry comes with a prompt of the host's own.
      assembled ??= { speaker, prompt: wordsOf({ role: "user", content: prompt }) };
      // What the model is reminded of, it may repeat in a transcript that others share.
      const authors = messages.map((each) => authorOf(params, each));
      const peer = ifAlone(speaker, authors);
      const topic = topicOf(messages, prompt);
      const turn = JSON.stringify([peer, sessionId, messages.length, topic]);
      if (latest?.turn !== turn) latest = { turn, block: memory.bringToMind(peer, topic) };
      const block = await latest.block;
      const characters = sizeOf(messages) + (block?.length ?? 0);
      const estimatedTokens = Math.ceil(characters / CHARACTERS_PER_TOKEN);
      return { messages, estimatedTokens, systemPromptAddition: block };
    },

    // A disk that cannot take the turn does throw: the host then keeps it, and offers it again.
    async commitTurn(params) {
      const { capture, chainKey } = memory.settings;
      const thought = thoughtOf(params, assembled);
      if (!capture || params.isHeartbeat || !thought) return { status: "committed" };
      const turn = { ...thought, chain_key: chainKey };
      const isNew = await memory.outbox.add(params.advancementKey, turn);
      memory.outbox.flush();
      return { status: isNew ? "committed" : "duplicate" };
    },

    // Only the host can rewrite its transcript. It asks compaction.js for the summary.
    async compact(params) {
      const { delegateCompactionToRuntime } = await import("openclaw/plugin-sdk/core");
      return delegateCompactionToRuntime(params);
    },

    // A one-off command exits after this, and the host allows it ten seconds.
    dispose: () => memory.outbox.settle(Math.min(memory.settings.recallTimeoutMs, LAST_WAIT_MS)),
  };
}

/**
 * The last two things that the user said.
 * @param {Message[]} history
 * @param {string} [prompt]
 */
function topicOf(history, prompt) {
  const said = [...saidBy("user", history), wordsOf({ role: "user", content: prompt })];
  return said
    .filter(Boolean)
    .slice(-2)
    .map((each) => clip(each, TOPIC_CHARACTERS))
    .join("\n");
}

/**
 * Images are left out: their bytes say nothing of their tokens.
 * @param {Message[]} messages
 */
function sizeOf(messages) {
  const parts = messages.flatMap((each) => each.content ?? []);
  return JSON.stringify(parts.filter((part) => Object(part).type !== "image")).length;
}
