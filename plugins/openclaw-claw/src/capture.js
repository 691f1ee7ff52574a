/** @import { Message } from "./types.js" */
import { classify } from "./classify.js";
import { clip, saidBy } from "./messages.js";
import { peerTag } from "./peers.js";

const MAX_USER_CHARACTERS = 4000;
const MAX_REPLY_CHARACTERS = 2000;

/**
 * A turn as one thought, with a line for each speaker. The same turn always gives the same thought.
 * @param {Message[]} messages
 * @param {string} peer
 * @param {string} sessionId
 */
export function thoughtOf(messages, peer, sessionId) {
  const asked = clip(saidBy("user", messages).join(" "), MAX_USER_CHARACTERS);
  if (!asked) return undefined;
  const answered = clip(saidBy("assistant", messages).at(-1) ?? "", MAX_REPLY_CHARACTERS);
  const content = `User: ${asked}\nAssistant: ${answered}`;
  const type = classify(content);
  return {
    content,
    thought_type: type,
    importance: type === "Summary" ? 0.4 : 0.7,
    tags: [peerTag(peer), "openclaw-turn"],
    session_id: sessionId,
    occurred_at: new Date(messages[0]?.timestamp ?? Date.now()).toISOString(),
  };
}

/** @typedef {NonNullable<ReturnType<typeof thoughtOf>> & {chain_key: string}} Turn */
