import type { EntryDetail } from "ianagents";
import { Link2, Pencil, Trash2, X } from "lucide-preact";
import { api, isNotFound } from "../api";
import { useChain } from "../chain/context";
import { day } from "../format";
import { useLoad } from "../loading";
import { here } from "../routing";
import { Button } from "../ui/Button";
import { Loaded, Section } from "../ui/Page";
import { Panel } from "../ui/Panel";
import { Badge, Facts, Type } from "../ui/text";
import { change } from "../ui/toasts";
import { editEntry, eraseEntry, forgetEntry, relate } from "./editing";

export function EntryPanel({ uuid, generation }: { uuid: string; generation?: number }) {
  const chain = useChain();
  const loaded = useLoad(
    () => api.getEntry({ ...chain.project, uuid, generation }),
    [uuid, generation, chain.changes],
  );
  const history = chain.href("changelog", { entry: uuid });
  return (
    <Panel title="Entry" param="entry">
      {isNotFound(loaded.error) ? (
        <p class="muted">
          This entry has been forgotten, or was not yet known at this generation.{" "}
          <a href={history}>See its changes</a>
        </p>
      ) : (
        <Loaded from={loaded}>
          {(entry) => <Entry entry={entry} history={history} isPast={Boolean(generation)} />}
        </Loaded>
      )}
    </Panel>
  );
}

function Entry({
  entry,
  history,
  isPast,
}: {
  entry: EntryDetail;
  history: string;
  isPast: boolean;
}) {
  const chain = useChain();
  const canEdit = chain.canWrite && !isPast;
  const unrelate = (from: string, to: string) =>
    change(api.commitBatch({ ...chain.project, removeRelationships: [{ from, to }] }), "Removed");
  const named = (uuid: string, name: string | null) =>
    uuid === entry.uuid ? name : <a href={here({ entry: uuid })}>{name ?? "Forgotten"}</a>;
  return (
    <>
      <div class="meta">
        <Type name={entry.type} />
        {entry.status && <Badge>{entry.status}</Badge>}
      </div>
      <div>
        <h3 class="lead">{entry.name}</h3>
        <p class="prose">{entry.hint}</p>
      </div>
      <div class="actions">
        {canEdit && (
          <>
            <Button icon={Pencil} onClick={() => editEntry(chain, entry)}>
              Edit
            </Button>
            <Button icon={Link2} onClick={() => relate(chain, entry)}>
              Relate
            </Button>
            <Button onClick={() => forgetEntry(chain, entry)}>Forget</Button>
          </>
        )}
        {chain.canManage && (
          <Button
            icon={Trash2}
            look="danger"
            label="Erase"
            onClick={() => eraseEntry(chain, entry)}
          />
        )}
      </div>
      <Facts
        of={{
          Characteristics: entry.characteristics.join(", "),
          "Date of origin": entry.dateOfOrigin,
          Peer: entry.peerId,
          "Last changed": <a href={history}>Generation {entry.generation}</a>,
        }}
      />
      {entry.relationshipCount > 0 && (
        <Section title={`Relationships (${entry.relationshipCount})`}>
          <ul>
            {entry.relationships.map(({ from, to, fromName, toName, label }) => (
              <li key={from + to} class="heading">
                <p>
                  {named(from, fromName)} <span class="muted">{label}</span> {named(to, toName)}
                </p>
                {canEdit && (
                  <Button
                    look="quiet"
                    icon={X}
                    label={`Remove: ${fromName} ${label} ${toName}`}
                    onClick={() => unrelate(from, to)}
                  />
                )}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {entry.eventCount > 0 && (
        <Section title={`Events (${entry.eventCount})`}>
          <ol class="timeline">
            {entry.events.map((event) => (
              <li key={event.uuid}>
                <div class="meta">
                  <a href={chain.href("events", { event: event.uuid })}>
                    {event.topic || "Erased"}
                  </a>
                  <span>{day(event.occurredAt)}</span>
                </div>
                <p>{event.summary}</p>
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
