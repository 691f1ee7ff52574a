/**
 * @import { AnyAgentTool } from "openclaw/plugin-sdk/core"
 * @import { Memory } from "./memory.js"
 * @import { Asker, Fields, Operation } from "./types.js"
 */
import { chainsOf, confine } from "./confine.js";
import { clip } from "./messages.js";
import declared from "./operations.json" with { type: "json" };
import { unlessMissing } from "./server.js";

const MAX_OUTPUT_CHARACTERS = 30_000;
const SHARED = {
  type: "boolean",
  description: "True lets everyone who talks to you recall it. Only your owner can ask for this.",
};

/** @type {Operation[]} */
const OPERATIONS = declared.map((each) => {
  if (each.name === "ianagents_list_chains") return { ...each, properties: {} };
  if (each.name !== "ianagents_append") return each;
  return { ...each, properties: { ...each.properties, shared: SHARED } };
});

export const TOOL_NAMES = OPERATIONS.map((each) => each.name);

/** @param {Memory} memory @param {Asker} asker @returns {AnyAgentTool[]} */
export function createTools(memory, asker) {
  return OPERATIONS.map((operation) => {
    const { name, description, properties, required } = operation;
    return {
      name,
      label: name,
      description,
      parameters: { type: "object", properties, required },
      async execute(_id, given, signal) {
        const fields = await confine(memory, operation, Object(given), asker);
        const text = await run(memory, operation, fields, signal);
        return { content: [{ type: "text", text }], details: {} };
      },
    };
  });
}

/** @param {Memory} memory @param {Operation} operation @param {Fields} fields @param {AbortSignal} [signal] */
async function run(memory, operation, fields, signal) {
  const call = async () => bounded(await memory.server.send(operation.route, fields, signal));
  if (!operation.readsOnly) return call().finally(() => memory.searches.clear());
  if (operation.name === "ianagents_search") return cached(memory, fields, call);
  return operation.name === "ianagents_list_chains" ? ownChains(memory, signal) : call();
}

/**
 * The key may reach many more than the bot was given.
 * @param {Memory} memory
 * @param {AbortSignal} [signal]
 */
async function ownChains(memory, signal) {
  const details = chainsOf(memory).map((chain_key) =>
    memory.server.json("GET /v1/chains/{chain_key}", { chain_key }, signal).catch(unlessMissing),
  );
  return JSON.stringify({ chains: (await Promise.all(details)).filter(Boolean) });
}

/**
 * The fields name the peer, so no reply is shared between two.
 * @param {Memory} memory
 * @param {Fields} fields
 * @param {() => Promise<string>} search
 */
function cached({ searches }, fields, search) {
  // An age such as 30m means another time at each call.
  if ([fields.since, fields.until].some((time) => /\d ?[mhdw]\s*$/.test(String(time))))
    return search();
  const key = JSON.stringify(fields);
  const known = searches.get(key);
  if (known) return known;
  const reply = search();
  searches.set(key, reply);
  reply.catch(() => searches.delete(key));
  return reply;
}

/**
 * Stops reading at the limit, since an export is the whole chain.
 * @param {Response} response
 */
async function bounded(response) {
  let text = "";
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part;
    if (text.length > MAX_OUTPUT_CHARACTERS) return cut(clip(text, MAX_OUTPUT_CHARACTERS));
  }
  return text;
}

/** @param {string} text */
function cut(text) {
  const entries = [...text.matchAll(/^## .*\n\n- uuid: (\S+)$/gm)];
  const [last, unfinished] = entries.slice(-2);
  if (!last) return `${text}\n[Cut here. Ask for less at a time.]`;
  return `${text.slice(0, unfinished?.index)}\n[Cut here. For more, call again with "cursor": "${last[1]}".]`;
}
