// Registers the plugin as OpenClaw does, and calls it as each line of standard input says.
import { createInterface } from "node:readline";
import { classify } from "../../plugins/openclaw-claw/src/classify.js";
import { peerOf } from "../../plugins/openclaw-claw/src/peers.js";

const [folder, config] = process.argv.slice(2);
const warnings = [];
const given = {};
const api = {
  pluginConfig: JSON.parse(config),
  logger: { warn: (message) => warnings.push(message) },
  runtime: { state: { resolveStateDir: () => folder } },
  resolvePath: (path) => path,
  registerContextEngine: (_, factory) => (given.engine ??= factory),
  registerTool: (factory) => (given.tools = factory),
  registerCompactionProvider: (provider) => (given.compaction = provider),
  registerService() {},
};
// The engine comes from one copy of the plugin, and the tools from another.
for (const copy of [1, 2]) {
  (await import(`../../plugins/openclaw-claw/src/index.js?${copy}`)).default.register(api);
}

const actions = {
  classify: (texts) => texts.map(classify),
  peers: (keys) => keys.map((sessionKey) => peerOf({ sessionKey })),
  assemble(turn, ...toolContexts) {
    const engine = given.engine();
    toolContexts.forEach(given.tools);
    return engine.assemble(turn);
  },
  summarize: (request) => given.compaction.summarize(request),
  async commit(turn, assembled, ...toolContexts) {
    const engine = given.engine();
    toolContexts.forEach(given.tools);
    if (assembled) await engine.assemble(assembled);
    return engine.commitTurn(turn).finally(() => engine.dispose());
  },
  async tool(context, name, fields) {
    const tool = given.tools(context).find((each) => each.name === name);
    return (await tool.execute("call", fields)).content[0].text;
  },
  advanceClock(minutes) {
    const now = Date.now;
    Date.now = () => now() + minutes * 60_000;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...rest] = JSON.parse(line);
  const reply = await Promise.try(actions[action], ...rest).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify({ ...reply, warnings: warnings.splice(0) }));
}
