/** Whose conversation a session is. */
import { createHash } from "node:crypto";

const MAX_PEER_CHARACTERS = 250;
const CONVERSATION =
  /^agent:[^:]+:((?:[^:]+:){0,2}?)(direct|group|channel):(.+?)(?::thread:[^:]+)?$/;

/** @param {string} text */
export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** @param {string} peer */
export const peerTag = (peer) => `peer:${peer}`;

/**
 * The server trims tags, so whatever comes before the prefix does not hide it.
 * @param {string} tag
 */
export const isPeerTag = (tag) => /^\s*peer:/.test(tag.replaceAll("\u0085", " "));

/**
 * A person is `telegram:42`, and a group is one peer, `telegram:group:7`. A session that names
 * nobody is a peer of its own: with none, it would read everyone's thoughts and write for everyone.
 * @param {{sessionKey?: string, sessionId?: string}} session
 */
export function peerOf({ sessionKey, sessionId }) {
  const [, channel, kind, id] = CONVERSATION.exec(sessionKey ?? "") ?? [];
  let peer = `session:${sessionKey || sessionId || "unknown"}`;
  if (id) peer = kind === "direct" && channel ? `${channel}${id}` : `${channel}${kind}:${id}`;
  return peer.length > MAX_PEER_CHARACTERS ? `sha256:${sha256(peer)}` : peer;
}
