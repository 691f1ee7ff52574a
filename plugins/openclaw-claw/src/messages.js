/** @import { Message } from "./types.js" */

/** @param {string} text @param {number} limit */
export function clip(text, limit) {
  return (text.length > limit ? `${text.slice(0, limit - 1)}…` : text).toWellFormed();
}

/**
 * A message's words on one line, without its images, reasoning or tool calls.
 * @param {Message} message
 */
export function wordsOf({ content }) {
  const parts = Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }];
  const texts = parts.filter((part) => part.type === "text").map((part) => part.text);
  return texts
    .join(" ")
    .replace(/[\s\u0085]+/g, " ")
    .trim();
}

/**
 * The host also gives the role "user" to its own prompts, and to what other sessions send.
 * @param {Message} message
 */
export function isFromPerson({ role, provenance }) {
  return role === "user" && (provenance?.kind ?? "external_user") === "external_user";
}

/** @param {string} role @param {Message[]} messages */
export function saidBy(role, messages) {
  return messages
    .filter((each) => each.role === role)
    .map(wordsOf)
    .filter(Boolean);
}

/**
 * JSON that stays on one line for any reader, and holds none of the tags and markers that models
 * and the host take for structure.
 * @param {unknown} value
 */
export function quoted(value) {
  return JSON.stringify(value).replace(
    /[<>\u0085\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
