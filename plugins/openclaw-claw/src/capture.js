/** @import { Message, Session } from "./types.js" */
import { classify } from "./classify.js";
import { clip, isFromPerson, saidBy, wordsOf } from "./messages.js";
import { authorOf, isGroup, isIncognito, NOBODY, peerTag } from "./peers.js";

const MAX_USER_CHARACTERS = 4000;
const MAX_REPLY_CHARACTERS = 2000;
const MAX_NAME_CHARACTERS = 80;
/** What a model answers to have the host send nothing. */
const SILENCE = /^no_reply$/i;
/** Keeps the turns of an unknown sender, which no conversation is then shown. */
const UNNAMED = "session:unnamed";

/**
 * A turn as one thought, with a line for each side. The same turn always gives the same thought.
 * @param {Session & {messages: Message[]}} turn
 * @param {{speaker: string, prompt: string}} [assembled] What this engine was first asked.
 */
export function thoughtOf(turn, assembled) {
  const spoken = turn.messages.filter((each) => isFromPerson(each) && wordsOf(each));
  const [first] = spoken;
  if (!first || isIncognito(turn)) return undefined;
  const author = authorOf(turn, first);
  // The host may offer an earlier turn again, and that one may be someone else's.
  const speaker = assembled?.prompt === wordsOf(first) ? assembled.speaker : NOBODY;
  const peer = [author, speaker].find((each) => each !== NOBODY) ?? UNNAMED;
  const own = spoken.filter((each) => authorOf(turn, each) === author);
  const asked = clip(own.map(isGroup(turn) ? attributed : wordsOf).join(" "), MAX_USER_CHARACTERS);
  const answered = clip(saidBy("assistant", turn.messages).at(-1) ?? "", MAX_REPLY_CHARACTERS);
  const reply = answered && !SILENCE.test(answered) ? `\nAssistant: ${answered}` : "";
  const content = `User: ${asked}${reply}`;
  const type = classify(content);
  return {
    content,
    thought_type: type,
    importance: type === "Summary" ? 0.4 : 0.7,
    tags: [peerTag(peer), "openclaw-turn"],
    session_id: turn.sessionId,
    occurred_at: new Date(first.timestamp ?? Date.now()).toISOString(),
  };
}

/**
 * In a group, "I am allergic to nuts" is no use without who said it.
 * @param {Message} message
 */
function attributed(message) {
  const { senderName, senderId } = message.__openclaw ?? {};
  const name = wordsOf({ role: "user", content: senderName ?? senderId });
  return `${name && `[${clip(name, MAX_NAME_CHARACTERS)}] `}${wordsOf(message)}`;
}

/** @typedef {NonNullable<ReturnType<typeof thoughtOf>> & {chain_key: string}} Turn */
