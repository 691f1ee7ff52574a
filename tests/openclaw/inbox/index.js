// Stands for a chat channel: POST /inbox hands a direct message to OpenClaw as a channel would.
import { json } from "node:stream/consumers";

export default {
  id: "inbox",
  register(api) {
    async function handler(request, response) {
      const { reply } = api.runtime.channel;
      const ctx = reply.finalizeInboundContext({
        Provider: "telegram",
        ChatType: "direct",
        MessageSid: crypto.randomUUID(),
        ...(await json(request)),
      });
      const dispatcherOptions = { deliver: async () => {} };
      await reply.dispatchReplyWithBufferedBlockDispatcher({ ctx, cfg: api.config, dispatcherOptions });
      response.end();
      return true;
    }
    api.registerHttpRoute({ path: "/inbox", auth: "plugin", handler });
  },
};
