import { CalendarClock } from "lucide-preact";
import { api } from "../api";
import { useChain } from "../chain/context";
import { day, moment } from "../format";
import { useLoad } from "../loading";
import { here, refine, useOffset, useRoute } from "../routing";
import { Tabs } from "../ui/Form";
import { Empty, Loaded, Page, Section } from "../ui/Page";
import { Panel } from "../ui/Panel";
import { Rows } from "../ui/Rows";
import { Badge, Facts, Json } from "../ui/text";
import { HashLine } from "./Changelog";

export function Events() {
  const chain = useChain();
  const { params } = useRoute();
  const order = params.order === "recorded_at" ? "recorded_at" : "occurred_at";
  const offset = useOffset();
  const list = useLoad(
    () => api.listEvents({ ...chain.project, order, offset, limit: 50 }),
    [order, offset, chain.changes],
  );
  return (
    <Page
      title="Events"
      about="What has happened, newest first. An event never changes."
      actions={
        <Tabs
          label="Order"
          value={order}
          onChange={(order) => refine({ order })}
          options={[
            ["occurred_at", "As it happened"],
            ["recorded_at", "As it was learned"],
          ]}
        />
      }
    >
      <Loaded from={list}>
        {(page) => (
          <Rows
            items={page.events}
            paging={page}
            idOf={(event) => event.uuid}
            hrefOf={(event) => here({ event })}
            open={params.event}
            empty={
              <Empty icon={CalendarClock} title="No events yet">
                Mention something that happened in{" "}
                <a href={chain.href("conversations")}>a conversation</a>, and it is recorded here.
              </Empty>
            }
          >
            {(event) => (
              <>
                <p>{event.erased ? "Erased" : event.summary || event.topic}</p>
                <div class="meta">
                  <strong>{event.topic}</strong>
                  {event.status && <Badge>{event.status}</Badge>}
                  <span>
                    {event.relatedEntries.map(({ name }) => name ?? "Forgotten").join(", ")}
                  </span>
                  <time dateTime={event.occurredAt}>{day(event.occurredAt)}</time>
                </div>
              </>
            )}
          </Rows>
        )}
      </Loaded>
      {params.event && <EventPanel uuid={params.event} />}
    </Page>
  );
}

function EventPanel({ uuid }: { uuid: string }) {
  const chain = useChain();
  const loaded = useLoad(() => api.getEvent({ ...chain.project, uuid }), [uuid]);
  return (
    <Panel title="Event" param="event">
      <Loaded from={loaded}>
        {(event) => (
          <>
            <p class="prose lead">{event.erased ? "Its text has been erased." : event.summary}</p>
            <Facts
              of={{
                Topic: event.topic,
                Status: event.status,
                Happened: moment(event.occurredAt),
                Recorded: moment(event.recordedAt),
                Generation: event.generation && (
                  <a href={chain.href("changelog", { generation: event.generation })}>
                    {event.generation}
                  </a>
                ),
              }}
            />
            {event.relatedEntries.length > 0 && (
              <Section title="Related entries">
                <div class="actions">
                  {event.relatedEntries.map(({ uuid, name }) => (
                    <a key={uuid} class="button" href={chain.href("graph", { entry: uuid })}>
                      {name ?? "Forgotten"}
                    </a>
                  ))}
                </div>
              </Section>
            )}
            {Object.keys(event.payload).length > 0 && (
              <Section title="Payload">
                <Json of={event.payload} />
              </Section>
            )}
            <HashLine {...event} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
