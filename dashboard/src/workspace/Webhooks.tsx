import { Plus, Webhook } from "lucide-preact";
import { useState } from "preact/hooks";
import { type Account, useAccount, workspaceOptions } from "../account/context";
import { api } from "../api";
import { commaSeparated, count, words } from "../format";
import { useLoad, usePolling } from "../loading";
import { here, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { ask, confirm, showOnce } from "../ui/dialogs";
import { Choice, Field } from "../ui/Form";
import { Empty, Loaded, Page } from "../ui/Page";
import { Panel } from "../ui/Panel";
import { Table } from "../ui/Table";
import { Badge, Time } from "../ui/text";
import { change } from "../ui/toasts";

const TONES = {
  pending: "warning",
  delivered: "good",
  failed: "bad",
  cancelled: undefined,
} as const;
const DELIVERIES_SHOWN = 100;

function create(account: Account) {
  const sources = [
    ...workspaceOptions(account, ["admin"]).map(
      ([id, name]) => [`/${id}`, `Every chain of ${name}`] as const,
    ),
    ...account.chains.map(({ name }) => name),
  ];
  ask({
    title: "New webhook",
    fields: (
      <>
        <Field name="url" label="Address" type="url" placeholder="https://" required />
        <Field name="source" label="Follows" options={sources} />
        <Field
          name="events"
          label="Events"
          initial="thought.created"
          hint="With commas between: thought.mistake, thought.superseded. * is every event."
          required
        />
        <Field name="about" label="Description" />
      </>
    ),
    submit: "Create webhook",
    onSubmit: async (entered) => {
      const source = entered("source");
      const { secret } = await api.createWebhook({
        url: entered("url"),
        events: commaSeparated(entered("events")),
        description: entered("about"),
        ...(source.startsWith("/") ? { workspaceKey: source.slice(1) } : { chainKey: source }),
      });
      showOnce("Signing secret", secret, "Your receiver checks each delivery's signature with it.");
    },
  });
}

export function Webhooks() {
  const account = useAccount();
  const { webhook } = useRoute().params;
  const list = useLoad(() => api.listWebhooks());
  const remove = (id: number) =>
    confirm("Delete this webhook?", "Nothing more is sent to it.", "Delete", () =>
      api.deleteWebhook({ id }),
    );
  return (
    <Page
      title="Webhooks"
      about="Signed requests to your own services when a memory changes."
      actions={
        <Button look="primary" icon={Plus} onClick={() => create(account)}>
          New webhook
        </Button>
      }
    >
      <Loaded from={list}>
        {({ webhooks }) => (
          <Table
            rows={webhooks}
            columns={{
              Address: (each) => (
                <>
                  <a href={here({ webhook: each.id })}>{each.url}</a>
                  <small>
                    {each.disabledReason ? words(each.disabledReason) : each.description}
                  </small>
                </>
              ),
              Sends: ({ events, chainKey, workspaceKey }) => (
                <>
                  {events.join(", ")}
                  <small>From {chainKey ?? `every chain of ${workspaceKey}`}</small>
                </>
              ),
              State: ({ active }) => (
                <Badge tone={active ? "good" : "bad"}>{active ? "active" : "off"}</Badge>
              ),
            }}
            actions={({ id }) => (
              <Button look="danger" onClick={() => remove(id)}>
                Delete
              </Button>
            )}
            empty={
              <Empty icon={Webhook} title="No webhooks yet">
                Create one to hear of each mistake in your chat, or to start a job on each decision.
              </Empty>
            }
          />
        )}
      </Loaded>
      {webhook && (
        <Panel title="Deliveries" param="webhook">
          <Deliveries key={webhook} id={Number(webhook)} />
        </Panel>
      )}
    </Page>
  );
}

function Deliveries({ id }: { id: number }) {
  const [status, setStatus] = useState<keyof typeof TONES | "">("");
  const [polls, setPolls] = useState(0);
  usePolling(() => setPolls((before) => before + 1), 3000);
  const list = useLoad(
    () => api.listDeliveries({ id, status: status || undefined, limit: DELIVERIES_SHOWN }),
    [status, polls],
  );
  const resend = (deliveryId: number) => change(api.redeliver({ id, deliveryId }), "Queued again");
  return (
    <>
      <Choice
        label="Status"
        value={status}
        options={[["", `The last ${DELIVERIES_SHOWN}, of any status`], ...Object.keys(TONES)]}
        onChange={setStatus}
      />
      <Loaded from={list}>
        {({ deliveries }) =>
          deliveries.length ? (
            deliveries.map((each) => (
              <div key={each.id} class="heading">
                <div>
                  <strong>{each.event}</strong>{" "}
                  <Badge tone={TONES[each.status]}>{each.status}</Badge>
                  <div class="meta">
                    <Time at={each.createdAt} />
                    <span>{count(each.attempts, "attempt")}</span>
                    <span>
                      {each.responseStatus
                        ? `HTTP ${each.responseStatus}`
                        : words(each.error ?? "")}
                    </span>
                  </div>
                </div>
                {each.status !== "pending" && (
                  <Button onClick={() => resend(each.id)}>Send again</Button>
                )}
              </div>
            ))
          ) : (
            <p class="muted">There are none yet.</p>
          )
        }
      </Loaded>
    </>
  );
}
