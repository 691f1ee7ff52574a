import { Layers, MessageSquareText, Plus } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { type Account, chainHref, useAccount, workspaceOptions } from "../account/context";
import { api } from "../api";
import { refresh } from "../loading";
import { href } from "../routing";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Empty, Notice, Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge, Time } from "../ui/text";
import { AccessChoice } from "./ChainSettings";
import { showChainKey } from "./keys";

const FIRST_EMAIL = "owner@localhost";

function create(account: Account) {
  const workspaces = workspaceOptions(account, ["editor", "admin"]);
  ask({
    title: "New chain",
    fields: (
      <>
        <Field
          name="key"
          label="Key"
          placeholder="my-project"
          hint="What agents call it."
          required
        />
        <Field name="about" label="Description" />
        {workspaces.length > 1 && <Field name="workspace" label="Workspace" options={workspaces} />}
      </>
    ),
    submit: "Create chain",
    onSubmit: async (entered) => {
      const workspace = entered("workspace") || workspaces[0]?.[0];
      const chainKey = workspace ? `${workspace}/${entered("key")}` : entered("key");
      const chain = await api.createChain({ chainKey, description: entered("about") || null });
      showChainKey(chain, chain.apiKey);
    },
  });
}

export function Chains() {
  const account = useAccount();
  // Agents make chains and fill them while the dashboard is open.
  useEffect(refresh, []);
  return (
    <Page
      title="Chains"
      about="A chain is one memory: of a project, a team or an agent."
      actions={
        <Button look="primary" icon={Plus} onClick={() => create(account)}>
          New chain
        </Button>
      }
    >
      {account.user.isOwner && account.user.email === FIRST_EMAIL && (
        <Notice tone="warning">
          <p>
            The link that signed you in lasts a day.{" "}
            <a href={href("profile")}>Set your email and a password</a> to sign in after that.
          </p>
        </Notice>
      )}
      {account.unreadable.map((uuid) => (
        <Notice key={uuid} tone="bad">
          The chain {uuid} is damaged, and cannot be read.
        </Notice>
      ))}
      <Table
        rows={account.chains}
        columns={{
          Chain: ({ name, displayName, description }) => (
            <>
              <a href={chainHref(name)}>{displayName}</a>
              <small>{description}</small>
            </>
          ),
          Workspace: (chain) => chain.workspaceKey,
          Thoughts: ({ damaged, thoughtCount }) =>
            damaged ? <Badge tone="bad">damaged</Badge> : thoughtCount.toLocaleString(),
          Active: (chain) => <Time at={chain.lastActivity} />,
          Access: (chain) => <AccessChoice chain={chain} />,
        }}
        actions={({ name }) => (
          <a class="button" href={chainHref(name, "connect", { platform: "claude" })}>
            <MessageSquareText size={15} />
            Prompt
          </a>
        )}
        empty={
          <Empty icon={Layers} title="No chains yet">
            Create one and connect an agent to it. Or run <code>ianagents demo</code> for an
            invented project to explore.
          </Empty>
        }
      />
    </Page>
  );
}
