/**
 * Anyone who chats with the bot can steer the model, so its arguments are held to what that person
 * may see and change.
 * @import { Memory } from "./memory.js"
 * @import { Asker, Fields, Operation, Thought } from "./types.js"
 */
import { isPeerTag, peerTag } from "./peers.js";

const CHANGE_ONE_THOUGHT = ["ianagents_archive", "ianagents_pin", "ianagents_unpin"];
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
  const fields = { ...given };
  if ("chain_key" in properties) {
    fields.chain_key ??= memory.settings.chainKey;
    if (!chainsOf(memory).some((chain) => chain === fields.chain_key)) {
      throw new Error(`chain_key: leave it out, or use one of ${chainsOf(memory).join(", ")}.`);
    }
  }
  if ("uuid" in properties && !UUID.test(String(fields.uuid))) {
    throw new Error("uuid: this is not a UUID.");
  }
  if (operation.takesPeer) fields.peer_id = asker.peer;
  if (name === "ianagents_rename_tag") requireOwner(asker, "rename a tag");
  if (CHANGE_ONE_THOUGHT.includes(name)) await requireOwnThought(memory, fields, asker);
  return name === "ianagents_append" ? newThought(memory, fields, asker) : fields;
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

/** @param {Memory} memory @param {Fields} fields @param {Asker} asker */
async function requireOwnThought(memory, { uuid, chain_key }, asker) {
  const lookup = { uuid, chain_key, peer_id: asker.peer };
  /** @type {Thought} */
  const { tags } = await memory.server.json("GET /v1/thoughts/{uuid}", lookup);
  if (!tags.includes(peerTag(asker.peer))) requireOwner(asker, "change a shared thought");
}

/** @param {Asker} asker @param {string} action */
function requireOwner(asker, action) {
  if (!asker.isOwner) throw new Error(`Only the bot's owner can ${action}: it affects everyone.`);
}
