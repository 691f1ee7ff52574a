/**
 * @import { OpenClawPluginApi } from "openclaw/plugin-sdk/core"
 * @import { Message } from "./types.js"
 */
import { join } from "node:path";
import { summarize } from "./compaction.js";
import { createEngine } from "./engine.js";
import { Memory } from "./memory.js";
import { NOBODY, speakerOf } from "./peers.js";
import { PLUGIN_ID, readSettings } from "./settings.js";
import { createTools, TOOL_NAMES } from "./tools.js";

/**
 * The host may register one copy of the plugin several times.
 * @type {Map<string, Memory>}
 */
const memories = new Map();

/** @param {OpenClawPluginApi} api */
function memoryFor(api) {
  const settings = readSettings(api.pluginConfig ?? {});
  settings.signingKeyPath &&= api.resolvePath(settings.signingKeyPath);
  const folder = join(api.runtime.state.resolveStateDir(), PLUGIN_ID);
  const key = JSON.stringify([folder, settings]);
  const memory = memories.get(key) ?? new Memory(settings, folder, api.logger);
  memories.set(key, memory);
  return memory;
}

export default {
  id: PLUGIN_ID,
  name: "ianagents",

  /** @param {OpenClawPluginApi} api */
  register(api) {
    // In this mode the host only wants commands, and gives no runtime.
    if (api.registrationMode === "cli-metadata") return;
    const memory = memoryFor(api);
    api.registerContextEngine(PLUGIN_ID, () => createEngine(memory));
    api.registerTool(
      (context) => {
        const isOwner = context.senderIsOwner === true;
        const sender = { id: context.requesterSenderId, channel: context.messageChannel, isOwner };
        const peer = speakerOf(context, sender);
        // While it compacts, the host gives the owner's id without saying whether it is the owner's.
        memory.speakers.note(context, context.senderIsOwner === undefined ? NOBODY : peer);
        return createTools(memory, { peer, isOwner });
      },
      { names: TOOL_NAMES },
    );
    api.registerCompactionProvider({
      id: PLUGIN_ID,
      label: "ianagents excerpts",
      summarize: async ({ messages, previousSummary }) =>
        summarize(/** @type {Message[]} */ (messages), previousSummary),
    });
    api.registerService({
      id: PLUGIN_ID,
      start({ config }) {
        if ((config.session?.dmScope ?? "main") === "main") {
          api.logger.warn(
            'ianagents: all direct chats share one session, so nobody is reminded of anything once two people have spoken in it. If this bot has more than one user, set session.dmScope to "per-channel-peer".',
          );
        }
        memory.outbox.flush();
      },
      stop: () => memory.outbox.stop(),
    });
  },
};
