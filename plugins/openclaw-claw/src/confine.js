/**
 * Anyone who chats with the bot can steer the model, so its arguments are held to what that person
 * may see and change.
 * @import { Memory } from "./memory.js"
 * @import { Asker, Fields, Operation, Thought } from "./types.js"
 */
import { isPeerTag, NOBODY, peerTag } from "./peers.js";

const CHANGE_ONE_THOUGHT = ["ianagents_archive", "ianagents_pin", "ianagents_unpin"];
const MAX_REFS = 100;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** @param {Memory} memory */
export const chainsOf = ({ settings }) => [settings.chainKey, ...settings.otherChains];

/**
 * The request to send for the model's arguments. Throws if the asker may not make it.
 * @param {Memory} memory
 * @param {Operation} operation
 * @param {Fields} given
 * @param {Asker} asker
 * @returns {Promise<Fields>}
 */
export async function confine(memory, operation, given, asker) {
  const { name, properties } = operation;
  const unknown = Object.keys(given).find((field) => !Object.hasOwn(properties, field));
  if (unknown) {
    throw new Error(`${unknown}: unknown field. The fields are: ${Object.keys(properties)}.`);
  }
  if (asker.peer === NOBODY && !operation.readsOnly) {
    throw new Error("OpenClaw has not said who is speaking, so the memory can only be read.");
  }
  const fields = { ...given };
  if ("chain_key" in properties) {
    fields.chain_key ??= memory.settings.chainKey;
    if (!chainsOf(memory).some((chain) => chain === fields.chain_key)) {
      throw new Error(`chain_key: leave it out, or use one of ${chainsOf(memory).join(", ")}.`);
    }
  }
  if ("uuid" in properties) requireUuid("uuid", fields.uuid);
  if (operation.takesPeer) fields.peer_id = asker.peer;
  if (name === "ianagents_rename_tag") requireOwner(asker, "rename a tag");
  const visible = lookUpFor(asker, memory, fields.chain_key);
  if (CHANGE_ONE_THOUGHT.includes(name)) {
    requireOwn(asker, [await visible("uuid", fields.uuid)], "change a shared thought");
  }
  if (name === "ianagents_strengthen") {
    const ends = [await visible("from", fields.from), await visible("to", fields.to)];
    requireOwn(asker, ends, "link two shared thoughts");
  }
  if (name !== "ianagents_append") return fields;
  const thought = newThought(memory, fields, asker);
  // The server checks only that a ref is in the chain, and a TaskComplete archives the Plans it names.
  for (const uuid of refsIn(fields)) {
    const named = await visible("refs", uuid);
    if (named.thought_type === "Plan") requireOwn(asker, [named], "refer to a shared Plan");
  }
  return thought;
}

/** @param {Fields} fields */
function refsIn(fields) {
  const refs = fields.refs ?? [];
  if (!Array.isArray(refs) || refs.length > MAX_REFS) {
    throw new Error(`refs: give a list of up to ${MAX_REFS}.`);
  }
  return new Set(refs.map((ref) => ref?.uuid ?? ref));
}

/** @param {Memory} memory @param {Fields} fields @param {Asker} asker */
function newThought(memory, { shared, ...fields }, asker) {
  const tags = fields.tags ?? [];
  if (!Array.isArray(tags) || tags.some((tag) => typeof tag !== "string")) {
    throw new Error("tags: give a list of strings.");
  }
  const own = peerTag(asker.peer);
  if (tags.some((tag) => isPeerTag(tag) && tag !== own)) {
    throw new Error("tags: leave out peer: tags. This conversation's is added for you.");
  }
  if (shared === true) requireOwner(asker, "save a shared thought");
  return {
    ...fields,
    ...memory.server.authorship(String(fields.content)),
    tags: shared === true ? tags : [...tags, own],
  };
}

/**
 * Fetches thoughts, and throws at one that the asker may not see.
 * @param {Asker} asker
 * @param {Memory} memory
 * @param {unknown} chain_key
 * @returns {(field: string, uuid: unknown) => Promise<Thought>}
 */
function lookUpFor(asker, memory, chain_key) {
  return (field, uuid) => {
    requireUuid(field, uuid);
    return memory.server.json("GET /v1/thoughts/{uuid}", { uuid, chain_key, peer_id: asker.peer });
  };
}

/** @param {string} field @param {unknown} value */
function requireUuid(field, value) {
  if (!UUID.test(String(value))) throw new Error(`${field}: this is not a UUID.`);
}

/**
 * One of the thoughts must be the asker's, unless the asker is the owner.
 * @param {Asker} asker
 * @param {Thought[]} thoughts
 * @param {string} action
 */
function requireOwn(asker, thoughts, action) {
  if (!thoughts.some(({ tags }) => tags.includes(peerTag(asker.peer)))) requireOwner(asker, action);
}

/** @param {Asker} asker @param {string} action */
function requireOwner(asker, action) {
  if (!asker.isOwner) throw new Error(`Only the bot's owner can ${action}: it affects everyone.`);
}
