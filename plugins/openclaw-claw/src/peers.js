/**
 * Whose conversation a session is.
 * @import { Message, Sender, Session } from "./types.js"
 */
import { createHash } from "node:crypto";

const MAX_PEER_CHARACTERS = 250;
const CONVERSATION = /^agent:[^:]+:((?:[^:]+:){0,2}?)(direct|group|channel):(.+?)(:thread:.+)?$/;
/** The owner's session, in which the host also puts every direct chat unless told otherwise. */
const HOME = /^(?:agent:[^:]+:(?:main|global)|global)$/;
const INCOGNITO = /^agent:[^:]+:[^:]+:incognito-[^:]+$/i;
const CRON_RUN = /^(agent:[^:]+:cron:[^:]+):run:.+$/;

/** A peer that no thought has, and so sees only shared ones. */
export const NOBODY = "session:nobody";

/** @param {string} text */
export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** @param {string} peer */
export const peerTag = (peer) => `peer:${peer}`;

/**
 * The server trims tags, so whatever comes before the prefix does not hide it.
 * @param {string} tag
 */
export const isPeerTag = (tag) => /^\s*peer:/.test(tag.replaceAll("\u0085", " "));

/** @param {Session} session */
export const isIncognito = ({ sessionKey = "" }) => INCOGNITO.test(sessionKey);

/** @param {Session} session */
export const isHome = ({ sessionKey = "" }) => HOME.test(sessionKey);

/**
 * A person is `telegram:42`, and a group is one peer, `telegram:group:7`. A session that names
 * nobody is a peer of its own: with none, it would read everyone's thoughts and write for everyone.
 * @param {Session} session
 * @param {Sender} [sender]
 */
export function peerOf(session, sender = {}) {
  const peer = isGuest(session, sender)
    ? person(`${sender.channel ?? "unknown"}:`, `${sender.id}`.toLowerCase())
    : conversationOf(session);
  return peer.length > MAX_PEER_CHARACTERS ? `sha256:${sha256(peer)}` : peer;
}

/**
 * Whose memories a sender may be shown. In the owner's session, one whom the host does not name
 * could be anyone.
 * @param {Session} session
 * @param {Sender} sender
 */
export function speakerOf(session, sender) {
  return isHome(session) && !sender.id && !sender.isOwner ? NOBODY : peerOf(session, sender);
}

/**
 * Not every channel has its senders written into the transcript.
 * @param {Session} session
 * @param {Message} message
 */
export function authorOf(session, { __openclaw: about = {} }) {
  const { senderId: id, transport, senderIsOwner: isOwner } = about;
  return speakerOf(session, { id, channel: transport?.channel, isOwner });
}

/**
 * The peer, or nobody if someone else is among those present.
 * @param {string} peer
 * @param {string[]} present
 */
export function ifAlone(peer, present) {
  return present.every((each) => each === peer || each === NOBODY) ? peer : NOBODY;
}

/** @param {Session} session @param {Sender} sender */
function isGuest(session, sender) {
  return isHome(session) && Boolean(sender.id) && !sender.isOwner;
}

/** @param {Session} session */
export function isGroup({ sessionKey = "" }) {
  const [, , kind = "direct"] = CONVERSATION.exec(sessionKey) ?? [];
  return kind !== "direct";
}

/** @param {Session} session */
function conversationOf({ sessionKey = "", sessionId }) {
  const [, channel = "", kind, id, thread = ""] = CONVERSATION.exec(sessionKey) ?? [];
  if (!id) return `session:${sessionKey.replace(CRON_RUN, "$1") || sessionId || "unknown"}`;
  if (kind === "direct") return person(channel, id);
  // A Discord thread can be closed to the rest of its channel.
  return `${channel}${kind}:${id}${channel.startsWith("discord:") ? thread : ""}`;
}

/**
 * Someone whose id is `group:7` is not that group.
 * @param {string} channel With its colon, or empty.
 * @param {string} id
 */
function person(channel, id) {
  const isPlain = channel && !/(?:^|:)(?:direct|group|channel):/.test(id);
  return isPlain ? `${channel}${id}` : `${channel}direct:${id}`;
}
