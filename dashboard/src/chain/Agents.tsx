import type { AgentDetail } from "ianagents";
import { Bot, Plus } from "lucide-preact";
import { api } from "../api";
import { count } from "../format";
import { useLoad } from "../loading";
import { go, here, useOffset, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { ask, confirm } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Empty, Loaded, Page, Section } from "../ui/Page";
import { Panel } from "../ui/Panel";
import { Pager, Table } from "../ui/Table";
import { Badge, Facts, Hash, Time } from "../ui/text";
import { change } from "../ui/toasts";
import { type Chain, useChain } from "./context";

const limit = 100;

function describe(chain: Chain, old?: AgentDetail) {
  ask({
    title: old ? `Edit ${old.agentId}` : "New agent",
    fields: (
      <>
        {!old && <Field name="id" label="Id" placeholder="release-bot" required />}
        <Field name="name" label="Name" initial={old?.displayName} />
        <Field name="about" label="Description" initial={old?.description} rows={2} />
      </>
    ),
    submit: "Save agent",
    onSubmit: async (entered) => {
      const { agentId } = await api.upsertAgent({
        ...chain.at,
        agentId: old?.agentId ?? entered("id"),
        displayName: entered("name") || null,
        description: old ? entered("about") : entered("about") || null,
      });
      go(here({ agent: agentId }));
    },
  });
}

function Status({ of }: { of: string }) {
  return <Badge tone={of === "active" ? "good" : "bad"}>{of}</Badge>;
}

function signing({ signingRequired, keys }: AgentDetail) {
  const active = keys.filter(({ status }) => status === "active").length;
  return signingRequired ? `Required, ${count(active, "key")}` : "Not required";
}

export function Agents() {
  const chain = useChain();
  const offset = useOffset();
  const { agent } = useRoute().params;
  const list = useLoad(
    () => api.listAgents({ ...chain.at, limit, offset }),
    [offset, chain.changes],
  );
  return (
    <Page
      title="Agents"
      about="Who writes to this chain, and the keys that they sign with."
      actions={
        chain.canWrite && (
          <Button look="primary" icon={Plus} onClick={() => describe(chain)}>
            New agent
          </Button>
        )
      }
    >
      <Loaded from={list}>
        {({ agents, total }) => (
          <>
            <Table
              rows={agents}
              columns={{
                Agent: ({ agentId, displayName, description }) => (
                  <>
                    <a href={here({ agent: agentId })}>{displayName}</a>
                    <small>{description}</small>
                  </>
                ),
                Status: ({ status }) => <Status of={status} />,
                Signing: signing,
                "First seen": ({ registeredAt }) => <Time at={registeredAt} />,
              }}
              empty={
                <Empty icon={Bot} title="No agents yet">
                  <a href={chain.href("connect")}>Connect one</a>, and it is listed from its first
                  thought.
                </Empty>
              }
            />
            <Pager offset={offset} limit={limit} total={total} />
          </>
        )}
      </Loaded>
      {agent && (
        <Panel title="Agent" param="agent">
          <Agent key={agent} agentId={agent} />
        </Panel>
      )}
    </Page>
  );
}

function Agent({ agentId }: { agentId: string }) {
  const chain = useChain();
  const at = { ...chain.at, agentId };
  const loaded = useLoad(() => api.getAgent(at), [chain.changes]);
  const disable = () =>
    confirm(`Disable ${agentId}?`, "Its writes are refused. Its thoughts stay.", "Disable", () =>
      api.disableAgent(at),
    );
  return (
    <Loaded from={loaded}>
      {(agent) => (
        <>
          <div>
            <h3 class="lead">{agent.displayName}</h3>
            <p class="prose">{agent.description}</p>
          </div>
          <div class="actions">
            <a class="button" href={chain.href("thoughts", { agent: agentId })}>
              Its thoughts
            </a>
            {chain.canWrite && <Button onClick={() => describe(chain, agent)}>Edit</Button>}
            {chain.canManage &&
              (agent.status === "active" ? (
                <Button look="danger" onClick={disable}>
                  Disable
                </Button>
              ) : (
                <Button onClick={() => change(api.enableAgent(at), "Enabled")}>Enable</Button>
              ))}
          </div>
          <Facts
            of={{
              Id: <code>{agentId}</code>,
              Status: <Status of={agent.status} />,
              Signing: signing(agent),
            }}
          />
          <SigningKeys agent={agent} />
        </>
      )}
    </Loaded>
  );
}

function SigningKeys({ agent: { agentId, keys } }: { agent: AgentDetail }) {
  const chain = useChain();
  const at = { ...chain.at, agentId };
  const add = () =>
    ask({
      title: `Add a key for ${agentId}`,
      about: "From now on, and for good, this agent must sign all that it writes in this chain.",
      fields: (
        <>
          <Field name="id" label="Key id" placeholder="k1" required />
          <Field name="key" label="Public key" hint="Ed25519: its 32 bytes, in base64." required />
        </>
      ),
      submit: "Add key",
      onSubmit: (entered) =>
        api.addAgentKey({ ...at, keyId: entered("id"), publicKeyBytes: entered("key").trim() }),
    });
  const revoke = (keyId: string) =>
    confirm(`Revoke ${keyId}?`, "An agent with no active key cannot write.", "Revoke", () =>
      api.revokeAgentKey({ ...at, keyId }),
    );
  return (
    <Section title="Signing keys" actions={chain.canManage && <Button onClick={add}>Add</Button>}>
      {!keys.length && <p class="muted">With no key, anyone who can write here can use this id.</p>}
      {keys.map(({ keyId, status, publicKeyBytes, addedAt, revokedAt }) => (
        <div key={keyId} class="heading">
          <div>
            <div class="meta">
              <strong>{keyId}</strong>
              <Status of={status} />
              <span>
                <Time at={revokedAt ?? addedAt} />
              </span>
            </div>
            <Hash of={publicKeyBytes} />
          </div>
          {chain.canManage && status === "active" && (
            <Button look="danger" onClick={() => revoke(keyId)}>
              Revoke
            </Button>
          )}
        </div>
      ))}
    </Section>
  );
}
