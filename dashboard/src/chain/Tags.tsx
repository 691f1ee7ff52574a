import { Tag } from "lucide-preact";
import { api } from "../api";
import { count } from "../format";
import { useLoad } from "../loading";
import { useOffset } from "../routing";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Empty, Loaded, Page } from "../ui/Page";
import { Pager, Table } from "../ui/Table";
import { Meter } from "../ui/text";
import { toast } from "../ui/toasts";
import { useChain } from "./context";

const limit = 100;

export function Tags() {
  const chain = useChain();
  const offset = useOffset();
  const list = useLoad(() => api.listTags({ ...chain.at, limit, offset }), [offset, chain.changes]);
  const rename = (from: string) =>
    ask({
      title: `Rename ${from}`,
      about: "Give the name of another tag to merge the two.",
      fields: <Field name="to" label="New name" initial={from} required />,
      submit: "Rename",
      onSubmit: async (entered) => {
        const { updated } = await api.renameTag({ ...chain.at, from, to: entered("to") });
        toast(`Renamed on ${count(updated, "thought")}`);
      },
    });
  return (
    <Page title="Tags" about="The conventions of this chain, the most used first.">
      <Loaded from={list}>
        {({ tags, uniqueTags }) => (
          <>
            <Table
              rows={tags}
              isCompact
              columns={{
                Tag: ({ tag }) => <a href={chain.href("thoughts", { tag })}>{tag}</a>,
                Thoughts: (each) => each.count.toLocaleString(),
                Share: (each) => <Meter share={each.count / (tags[0]?.count ?? 1)} />,
              }}
              actions={({ tag }) =>
                chain.canWrite && (
                  <Button look="quiet" onClick={() => rename(tag)}>
                    Rename
                  </Button>
                )
              }
              empty={
                <Empty icon={Tag} title="No tags yet">
                  Give a thought tags when you save it, and they are counted here.
                </Empty>
              }
            />
            <Pager offset={offset} limit={limit} total={uniqueTags} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
