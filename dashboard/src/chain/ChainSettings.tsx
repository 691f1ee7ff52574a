import { type NamedChain, useAccount, workspaceOptions } from "../account/context";
import { api } from "../api";
import { count } from "../format";
import { useLoad } from "../loading";
import { go, href } from "../routing";
import { Button } from "../ui/Button";
import { ask, confirm } from "../ui/dialogs";
import { Choice, Field, Form } from "../ui/Form";
import { Loaded, Page, Section } from "../ui/Page";
import { Copyable, Facts, Time } from "../ui/text";
import { change, toast } from "../ui/toasts";
import { type Chain, useChain } from "./context";
import { replaceKey } from "./keys";
import { forgetCheckpoint } from "./proofs";

const MODES = [
  ["read", "Read only"],
  ["readwrite", "Read and write"],
  ["admin", "Admin"],
] as const;
const DEDUP = [
  ["safe", "Skip restatements"],
  ["jaccard", "Skip all that is 80% alike, even a contradiction"],
  ["off", "Keep everything"],
] as const;

export function AccessChoice({ chain }: { chain: NamedChain }) {
  return (
    <Choice
      label={`Access mode of ${chain.name}`}
      value={chain.accessMode}
      options={MODES}
      disabled={chain.tier !== "admin"}
      onChange={(accessMode) =>
        change(api.setAccess({ chainKey: chain.name, accessMode }), "Access mode changed")
      }
    />
  );
}

export function ChainSettings() {
  const chain = useChain();
  const elsewhere = workspaceOptions(useAccount(), ["admin"]).filter(
    ([id]) => Number(id) !== chain.workspaceId,
  );
  const key = useLoad(() => api.getChainKey(chain.at));
  return (
    <Page title="Settings" about={chain.name}>
      <Section title="General">
        <Form
          submit="Save"
          onSubmit={(entered) => {
            const changes = { displayName: entered("name"), description: entered("about") };
            const dedup = entered<Chain["dedup"]>("dedup");
            return change(api.updateChain({ ...chain.at, ...changes, dedup }), "Saved");
          }}
        >
          <Field name="name" label="Name" initial={chain.displayName} required />
          <Field name="about" label="Description" initial={chain.description} rows={2} />
          <Field name="dedup" label="Repeated thoughts" initial={chain.dedup} options={DEDUP} />
        </Form>
      </Section>
      <Section
        title="Access mode"
        about="The most that any agent may do here. Only in admin mode can an agent erase."
        actions={<AccessChoice chain={chain} />}
      />
      <Section
        title="Key"
        about="It reaches this chain and no other."
        actions={<Button onClick={() => replaceKey(chain)}>New key</Button>}
      >
        <Loaded from={key}>
          {({ keyPrefix, tier, createdAt }) => (
            <Facts
              of={{
                Key: keyPrefix ? <code>{keyPrefix}…</code> : "None",
                Tier: tier,
                Created: createdAt && <Time at={createdAt} />,
              }}
            />
          )}
        </Loaded>
      </Section>
      <PublicPage chain={chain} />
      {elsewhere.length > 0 && (
        <Section
          title="Workspace"
          about={`This chain is in ${chain.workspaceKey}.`}
          actions={<Button onClick={() => move(chain, elsewhere)}>Move</Button>}
        />
      )}
      <Section
        title="Delete"
        about="Destroys the chain's encryption key, its log and all that came from it."
        actions={
          <Button look="danger" onClick={() => remove(chain)}>
            Delete chain
          </Button>
        }
      />
    </Page>
  );
}

function PublicPage({ chain: { at } }: { chain: Chain }) {
  const page = useLoad(() => api.getPage(at));
  const enable = () =>
    confirm(
      "Publish this memory?",
      "Anyone who has the address can read it, with no key.",
      "Publish",
      () => api.enablePage(at),
    );
  return (
    <Section
      title="Public page"
      about="A read-only page at a secret address, for models that can browse but not call an API."
      actions={
        page.data?.enabled ? (
          <>
            <Button
              onClick={() => change(api.enablePage({ ...at, rotate: true }), "Address changed")}
            >
              New address
            </Button>
            <Button onClick={() => change(api.disablePage(at), "Page turned off")}>Turn off</Button>
          </>
        ) : (
          <Button onClick={enable}>Turn on</Button>
        )
      }
    >
      <Loaded from={page}>{({ url }) => url && <Copyable label="Address" text={url} />}</Loaded>
    </Section>
  );
}

function move(chain: Chain, workspaces: (readonly [string, string])[]) {
  ask({
    title: `Move ${chain.name}`,
    about: "The keys and connectors of its present workspace lose it.",
    fields: <Field name="workspace" label="To" options={workspaces} />,
    submit: "Move",
    onSubmit: async (entered) => {
      await api.assignChain({ ...chain.at, workspaceKey: entered("workspace") });
      go(href("chains"));
    },
  });
}

function remove(chain: Chain) {
  ask({
    title: `Delete ${chain.name}?`,
    about: "This cannot be undone.",
    fields: <Field name="key" label={`Type ${chain.chainKey} to confirm`} required />,
    submit: "Delete for good",
    isDangerous: true,
    onSubmit: async (entered) => {
      if (entered("key") !== chain.chainKey) throw new Error("That is not this chain's key.");
      const forks = (await api.deleteChain(chain.at)).remainingCopies.length;
      forgetCheckpoint(chain);
      toast(forks ? `Deleted. It lives on in ${count(forks, "fork")}.` : "Deleted");
      go(href("chains"));
    },
  });
}
