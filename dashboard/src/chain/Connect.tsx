import { api, serverUrl } from "../api";
import { useLoad } from "../loading";
import { refine, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { Tabs } from "../ui/Form";
import { Loaded, Notice, Page, Section } from "../ui/Page";
import { Copyable } from "../ui/text";
import { useChain } from "./context";
import { freshKeys, replaceKey } from "./keys";

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
const json = (value: unknown) => JSON.stringify(value, null, 2);

interface Platform {
  title: string;
  prompt: "claude" | "chatgpt" | "gemini" | "mcp";
  promptGoes: string;
  setup?: { goes: string; text: (url: string, bearer: string) => string };
}

const PLATFORMS = {
  "claude-code": {
    title: "Claude Code",
    prompt: "mcp",
    promptGoes: "CLAUDE.md",
    setup: {
      goes: "Run this in your project's folder.",
      text: (url, bearer) =>
        `claude mcp add --transport http ianagents ${quoted(url)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
  },
  cursor: {
    title: "Cursor",
    prompt: "mcp",
    promptGoes: "your project's rules",
    setup: {
      goes: "Add this to ~/.cursor/mcp.json.",
      text: (url, Authorization) =>
        json({ mcpServers: { ianagents: { url, headers: { Authorization } } } }),
    },
  },
  codex: {
    title: "Codex",
    prompt: "mcp",
    promptGoes: "AGENTS.md",
    setup: {
      goes: "Add this to ~/.codex/config.toml.",
      text: (url, bearer) =>
        `[mcp_servers.ianagents]\nurl = ${json(url)}\nhttp_headers = { Authorization = ${json(bearer)} }`,
    },
  },
  vscode: {
    title: "VS Code",
    prompt: "mcp",
    promptGoes: ".github/copilot-instructions.md",
    setup: {
      goes: "Add this to the file that “MCP: Open User Configuration” opens.",
      text: (url, Authorization) =>
        json({ servers: { ianagents: { type: "http", url, headers: { Authorization } } } }),
    },
  },
  claude: { title: "Claude.ai", prompt: "claude", promptGoes: "a project's instructions" },
  chatgpt: { title: "ChatGPT", prompt: "chatgpt", promptGoes: "your custom instructions" },
  gemini: { title: "Gemini", prompt: "gemini", promptGoes: "a Gem's instructions" },
} satisfies Record<string, Platform>;

export function Connect() {
  const chain = useChain();
  const { params } = useRoute();
  const platforms: [string, Platform][] = Object.entries(PLATFORMS);
  const [agent, platform] = platforms.find(([name]) => name === params.platform) ?? [
    "claude-code",
    PLATFORMS["claude-code"],
  ];
  const apiKey = freshKeys.get(chain.projectUuid);
  // A coding agent's prompt goes in a file that git tracks, so it never has the key.
  const prompts = useLoad(async () => {
    const [keyed, keyless] = await Promise.all([
      api.platformPrompts({ ...chain.at, apiKey }),
      api.platformPrompts(chain.at),
    ]);
    return { ...keyed, prompts: { ...keyed.prompts, mcp: keyless.prompts.mcp } };
  }, [apiKey]);
  const url = `${serverUrl}/mcp?${new URLSearchParams({ profile: "core", chain: chain.chainKey, agent })}`;
  return (
    <Page
      title="Connect"
      about={
        apiKey
          ? "The chain's key is filled in. Treat it as you would a password."
          : "Put the chain's key in place of YOUR_KEY, or make a new one and it is filled in."
      }
      actions={chain.canManage && <Button onClick={() => replaceKey(chain)}>New key</Button>}
    >
      <Tabs
        label="Platform"
        value={agent}
        options={platforms.map(([name, { title }]) => [name, title])}
        onChange={(name) => refine({ platform: name })}
      />
      {platform.setup && (
        <Section title="Connection" about={platform.setup.goes}>
          <Copyable
            label="Connection"
            text={platform.setup.text(url, `Bearer ${apiKey ?? "YOUR_KEY"}`)}
          />
        </Section>
      )}
      <Section title="Prompt" about={`Paste this into ${platform.promptGoes}.`}>
        <Loaded from={prompts}>
          {({ prompts, warnings }) => (
            <>
              {!platform.setup &&
                warnings.map((warning) => (
                  <Notice key={warning} tone="warning">
                    {warning}
                  </Notice>
                ))}
              <Copyable label="Prompt" text={prompts[platform.prompt]} />
            </>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
