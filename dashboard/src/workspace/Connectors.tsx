import type { ConnectorDetail } from "ianagents";
import { Cable, Plus } from "lucide-preact";
import { TierField } from "../account/ApiKeys";
import { type Account, type Tier, useAccount } from "../account/context";
import { api } from "../api";
import { count } from "../format";
import { useLoad } from "../loading";
import { Button } from "../ui/Button";
import { ask, confirm, showOnce } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Empty, Loaded, Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge } from "../ui/text";

const showUrl = ({ mcpUrl }: { mcpUrl: string }) =>
  showOnce("MCP address", mcpUrl, "It holds the connector's key, and is all that the agent needs.");

async function create({ chains }: Account) {
  const { presets } = await api.listPresets();
  const options = presets.map(
    ({ connectorType, description }) =>
      [connectorType, `${connectorType}: ${description}`] as const,
  );
  ask({
    title: "New connector",
    fields: (
      <>
        <Field name="key" label="Key" placeholder="support-bot" required />
        <Field name="preset" label="Tools" options={options} initial="core" />
        {chains.length > 0 && (
          <Field name="chain" label="Chain" options={chains.map(({ name }) => name)} />
        )}
        <TierField />
        <Field
          name="identity"
          label="Identity"
          rows={2}
          hint="What the agent is told when it connects."
        />
      </>
    ),
    submit: "Create connector",
    onSubmit: async (entered) => {
      const chain = chains.find(({ name }) => name === entered("chain"));
      const created = await api.createConnector({
        connectorKey: entered("key"),
        connectorType: entered("preset"),
        workspaceId: chain?.workspaceId,
        defaultChainKey: chain?.chainKey,
        tier: entered<Tier>("tier"),
        identity: entered("identity") || null,
      });
      showUrl(created);
    },
  });
}

function Actions({ connectorKey, workspaceId }: ConnectorDetail) {
  const at = { connectorKey, workspaceId };
  const warning = "Its present address stops working at once.";
  const regenerate = async () => showUrl(await api.regenerateConnectorKey(at));
  const remove = () => api.deleteConnector(at);
  return (
    <>
      <Button onClick={() => confirm("Replace its key?", warning, "Replace", regenerate)}>
        New key
      </Button>
      <Button
        look="danger"
        onClick={() => confirm(`Delete ${connectorKey}?`, warning, "Delete", remove)}
      >
        Delete
      </Button>
    </>
  );
}

export function Connectors() {
  const account = useAccount();
  const list = useLoad(() => api.listConnectors());
  return (
    <Page
      title="Connectors"
      about="A key for one agent, with its chain, tools and identity already set."
      actions={
        <Button look="primary" icon={Plus} onClick={() => create(account)}>
          New connector
        </Button>
      }
    >
      <Loaded from={list}>
        {({ connectors }) => (
          <Table
            rows={connectors}
            columns={{
              Connector: (each) => (
                <>
                  <strong>{each.displayName}</strong>
                  <small>{each.identity}</small>
                </>
              ),
              Chains: (each) => each.chainKeys.join(", ") || "None",
              Tools: ({ connectorType, tools }) =>
                `${connectorType}, ${tools ? count(tools.length, "tool") : "all tools"}`,
              Tier: (each) => <Badge>{each.tier}</Badge>,
            }}
            actions={(each) => <Actions {...each} />}
            empty={
              <Empty icon={Cable} title="No connectors yet">
                Create one to give an agent a single address that reaches only what it needs.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
