import type { ThoughtDetail } from "ianagents";
import { api, DASHBOARD_AGENT } from "../api";
import type { Chain } from "../chain/context";
import { commaSeparated, count } from "../format";
import { go, here } from "../routing";
import { ask, confirm, openDialog } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Table } from "../ui/Table";
import { toast } from "../ui/toasts";

/** Writes a new thought, or with `old`, the version that supersedes it. */
export async function compose(chain: Chain, old?: ThoughtDetail) {
  const type = old?.thoughtType ?? "Fact";
  const types = [...new Set([...Object.values((await api.info()).thoughtTypes).flat(), type])];
  ask({
    title: old ? "Supersede" : "New thought",
    about: old && "Agents will get the new text. The old one stays in the history.",
    fields: (
      <>
        <Field name="content" label="Thought" rows={5} initial={old?.content} required />
        <div class="pair">
          <Field name="type" label="Type" options={types} initial={type} />
          <Field
            name="importance"
            label="Importance, 0 to 1"
            type="number"
            initial={old?.importance ?? 0.5}
            required
          />
        </div>
        <Field
          name="tags"
          label="Tags"
          initial={old?.tags.join(", ")}
          hint="With commas between."
        />
      </>
    ),
    submit: "Save thought",
    onSubmit: async (entered) => {
      const thought = {
        ...chain.at,
        agentId: DASHBOARD_AGENT,
        content: entered("content"),
        thoughtType: entered("type"),
        importance: Number(entered("importance")),
        tags: commaSeparated(entered("tags"), old?.tags),
      };
      if (old) {
        const kept = { supersedes: old.uuid, concepts: old.concepts };
        return go(here({ thought: (await api.supersede({ ...thought, ...kept })).uuid }));
      }
      toast(
        "dedup" in (await api.append(thought)) ? "The chain already has this thought" : "Saved",
      );
    },
  });
}

export function pin(chain: Chain, uuid: string) {
  ask({
    title: "Pin",
    about: "A pinned thought comes with every activation, and does not expire.",
    fields: <Field name="reason" label="Reason" />,
    submit: "Pin",
    onSubmit: (entered) => api.pin({ ...chain.at, uuid, reason: entered("reason") || null }),
  });
}

export function setExpiry(chain: Chain, uuid: string) {
  ask({
    title: "Set an expiry",
    about: "When the time is up, the thought is archived.",
    fields: (
      <Field name="days" label="Days from now" type="number" hint="Leave it empty for never." />
    ),
    submit: "Set expiry",
    onSubmit: (entered) =>
      api.setTtl({ ...chain.at, uuid, days: entered("days") ? Number(entered("days")) : null }),
  });
}

export function erase(chain: Chain, uuid: string) {
  const about = "Its text is destroyed, and cannot be brought back. The log keeps only its hashes.";
  confirm("Erase this thought?", about, "Erase for good", async () => {
    go(here({ thought: null }));
    const { remainingCopies, unlistedCopies } = await api.deleteThought({ ...chain.at, uuid });
    const copies = remainingCopies.length + unlistedCopies;
    if (!copies) return toast("Erased");
    openDialog(
      `Erased, but ${count(copies, "copy", "copies")} may remain`,
      <Table
        rows={remainingCopies}
        columns={{
          Thought: (copy) => <code>{copy.uuid}</code>,
          Chain: (copy) => copy.chainKey,
          Kind: (copy) => copy.kind,
        }}
      />,
    );
  });
}
