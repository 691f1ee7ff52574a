import type { EntryDetail } from "ianagents";
import { api } from "../api";
import type { Chain } from "../chain/context";
import { commaSeparated, count } from "../format";
import { go, here } from "../routing";
import { ask, confirm, openDialog } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Table } from "../ui/Table";
import { toast } from "../ui/toasts";

const TYPES = [
  ["entity", "Person or organization"],
  ["place", "Place"],
  ["thing", "Thing"],
] as const;

export function editEntry(chain: Chain, old?: EntryDetail) {
  ask({
    title: old ? `Edit ${old.name}` : "New entry",
    fields: (
      <>
        <div class="pair">
          <Field name="name" label="Name" initial={old?.name} required />
          <Field name="type" label="Type" initial={old?.type} options={TYPES} />
        </div>
        <Field name="hint" label="Hint" initial={old?.hint} rows={3} />
        <Field name="traits" label="Characteristics" initial={old?.characteristics.join(", ")} />
        <div class="pair">
          <Field name="status" label="Status" initial={old?.status} />
          <Field
            name="origin"
            label="Date of origin"
            initial={old?.dateOfOrigin}
            placeholder="1990-05"
          />
        </div>
      </>
    ),
    submit: "Save entry",
    onSubmit: async (entered) => {
      // A new entry may have the name of a known one, which must not lose what was left blank.
      const blank = old ? null : undefined;
      const entry = {
        ...chain.project,
        flush: true,
        name: entered("name"),
        type: entered<EntryDetail["type"]>("type"),
        hint: entered("hint") || blank,
        characteristics: commaSeparated(entered("traits"), old?.characteristics),
        status: entered("status") || blank,
        dateOfOrigin: entered("origin") || blank,
      };
      const { uuid } = await (old
        ? api.updateEntry({ ...entry, uuid: old.uuid, generation: old.generation })
        : api.upsertEntry(entry));
      go(here({ entry: uuid, generation: null }));
    },
  });
}

async function uuidOf(chain: Chain, q: string) {
  const { entries } = await api.searchEntries({ ...chain.project, q, limit: 5 });
  const named = entries.filter(({ name }) => name.toLowerCase() === q.toLowerCase());
  if (named.length > 1) throw new Error("Several entries have that name. Rename one first.");
  if (named[0]) return named[0].uuid;
  const near = entries[0] ? ` Did you mean ${entries[0].name}?` : "";
  throw new Error(`No entry has that name.${near}`);
}

export function relate(chain: Chain, { uuid, name }: EntryDetail) {
  ask({
    title: `Relate ${name}`,
    fields: (
      <div class="pair">
        <Field name="label" label="Is the" placeholder="mentor of" required />
        <Field name="to" label="Other entry" placeholder="Its name" required />
      </div>
    ),
    submit: "Relate",
    onSubmit: async (entered) => {
      const to = await uuidOf(chain, entered("to").trim());
      const relationships = [{ from: uuid, to, label: entered("label") }];
      await api.commitBatch({ ...chain.project, relationships });
    },
  });
}

export function forgetEntry(chain: Chain, { uuid, name, generation }: EntryDetail) {
  confirm(
    `Forget ${name}?`,
    "Its relationships end. Earlier generations keep it.",
    "Forget",
    async () => {
      await api.forgetEntry({ ...chain.project, uuid, generation, flush: true });
      go(here({ entry: null }));
    },
  );
}

export function eraseEntry(chain: Chain, { uuid, name }: EntryDetail) {
  const about =
    "Every version of it is destroyed, with its events' text and the turns that taught it.";
  confirm(`Erase ${name}?`, about, "Erase for good", async () => {
    const erased = await api.forgetEntry({ ...chain.project, uuid, erase: true });
    go(here({ entry: null }));
    if (!("remaining" in erased && erased.remainingCount)) return toast("Erased");
    openDialog(
      `Erased, but ${count(erased.remainingCount, "trace")} may remain`,
      <Table
        rows={erased.remaining}
        columns={{
          Kind: (each) => each.kind,
          Id: (each) => <code>{each.id}</code>,
          Why: (each) => each.why,
        }}
      />,
    );
  });
}
