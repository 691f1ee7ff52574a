import type { KeyList } from "ianagents";
import { Plus } from "lucide-preact";
import { api } from "../api";
import { useLoad } from "../loading";
import { Button } from "../ui/Button";
import { ask, confirm, showOnce } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Loaded, Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge, Time } from "../ui/text";
import { TIERS, type Tier } from "./context";

export function TierField() {
  const hint = "A viewer reads. An editor also writes. An admin also erases and manages.";
  return <Field name="tier" label="Tier" options={TIERS} initial="editor" hint={hint} />;
}

export function askForKey(
  about: string,
  create: (key: { name: string; tier: Tier }) => Promise<{ apiKey: string }>,
) {
  ask({
    title: "New API key",
    about,
    fields: (
      <>
        <Field name="name" label="Name" placeholder="Laptop" required />
        <TierField />
      </>
    ),
    submit: "Create key",
    onSubmit: async (entered) => {
      const created = await create({ name: entered("name"), tier: entered<Tier>("tier") });
      showOnce("Your API key", created.apiKey);
    },
  });
}

export function KeyTable({ keys, revoke }: { keys: KeyList; revoke: (id: number) => unknown }) {
  const warning = "Whatever uses this key stops working at once.";
  return (
    <Table
      rows={keys.apiKeys}
      empty={<p class="muted">There are no keys.</p>}
      columns={{
        Name: (key) => <strong>{key.name}</strong>,
        Key: (key) => <code>{key.keyPrefix}…</code>,
        Reach: (key) => (key.type === "admin" ? "account" : key.type),
        Tier: (key) => <Badge>{key.tier}</Badge>,
        Created: (key) => <Time at={key.createdAt} />,
      }}
      actions={({ id, name }) => (
        <Button
          look="danger"
          onClick={() => confirm(`Revoke ${name}?`, warning, "Revoke", () => revoke(id))}
        >
          Revoke
        </Button>
      )}
    />
  );
}

export function ApiKeys() {
  const keys = useLoad(() => api.listApiKeys());
  const about =
    "It reaches all your workspaces. Give an agent a chain's key or a connector instead.";
  return (
    <Page
      title="API keys"
      about="Every key that you have made, whatever it reaches."
      actions={
        <Button
          look="primary"
          icon={Plus}
          onClick={() => askForKey(about, (key) => api.createApiKey(key))}
        >
          New key
        </Button>
      }
    >
      <Loaded from={keys}>
        {(list) => <KeyTable keys={list} revoke={(id) => api.revokeApiKey({ id })} />}
      </Loaded>
    </Page>
  );
}
