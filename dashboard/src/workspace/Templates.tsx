import type { TemplateDetail } from "ianagents";
import { FileText, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { type Account, useAccount } from "../account/context";
import { api } from "../api";
import { commaSeparated } from "../format";
import { useLoad } from "../loading";
import { useOffset } from "../routing";
import { Button } from "../ui/Button";
import { ask, confirm, openDialog } from "../ui/dialogs";
import { Choice, Field, requireNewName } from "../ui/Form";
import { Empty, Loaded, Page } from "../ui/Page";
import { Pager, Table } from "../ui/Table";
import { Copyable } from "../ui/text";

const FORMATS = ["markdown", "bullets", "compact", "json"] as const;
const LISTS = {
  thoughtTypes: "Types",
  tagsAny: "Tags",
  conceptsAny: "Concepts",
  agentIds: "Agents",
};
const NUMBERS = {
  maxTokens: "Most tokens",
  maxThoughts: "Most thoughts",
  importanceMin: "Least importance",
  sinceDays: "Days back",
};

const each = <Name extends string, T>(labels: Record<Name, string>, make: (name: Name) => T) =>
  (Object.keys(labels) as Name[]).map(make);

/** A chain's own, or else the workspace's. */
async function templatesOf(chainKey: string | null) {
  const found: TemplateDetail[] = [];
  for await (const page of api.pages("listTemplates", { chainKey: chainKey ?? undefined })) {
    found.push(...page.templates);
  }
  return found.filter((template) => Boolean(template.chainKey) === Boolean(chainKey));
}

function edit({ chains }: Account, old?: TemplateDetail) {
  ask({
    title: old ? `Edit ${old.name}` : "New template",
    fields: (
      <>
        {!old && (
          <div class="pair">
            <Field name="name" label="Name" placeholder="standup" required />
            <Field
              name="chain"
              label="Chain"
              options={[["", "Any"], ...chains.map(({ name }) => name)]}
            />
          </div>
        )}
        <div class="pair">
          <Field name="about" label="Description" initial={old?.description} />
          <Field name="format" label="Format" options={FORMATS} initial={old?.format} />
          {each(LISTS, (name) => (
            <Field
              name={name}
              label={LISTS[name]}
              initial={old?.[name].join(", ")}
              placeholder="Any"
            />
          ))}
          {each(NUMBERS, (name) => (
            <Field name={name} label={NUMBERS[name]} initial={old?.[name]} type="number" />
          ))}
        </div>
      </>
    ),
    submit: "Save template",
    onSubmit: async (entered) => {
      const chainKey = old?.chainKey ?? (entered("chain") || null);
      if (!old) requireNewName(entered("name"), await templatesOf(chainKey));
      return api.createTemplate({
        name: old?.name ?? entered("name"),
        chainKey,
        description: entered("about"),
        format: entered<(typeof FORMATS)[number]>("format"),
        ...Object.fromEntries([
          ...each(LISTS, (name) => [name, commaSeparated(entered(name), old?.[name])]),
          ...each(NUMBERS, (name) => [name, entered(name) ? Number(entered(name)) : undefined]),
        ]),
      });
    },
  });
}

function Preview({ template }: { template: TemplateDetail }) {
  const { chains } = useAccount();
  const names = template.chainKey ? [template.chainKey] : chains.map(({ name }) => name);
  const [chainKey, setChain] = useState(names[0] ?? "");
  const context = useLoad(() => api.context({ chainKey, template: template.name }), [chainKey]);
  return (
    <div class="form">
      <Choice label="Chain" value={chainKey} options={names} onChange={setChain} />
      <Loaded from={context}>{(text) => <Copyable label="Context" text={text} />}</Loaded>
    </div>
  );
}

export function Templates() {
  const account = useAccount();
  const offset = useOffset();
  const list = useLoad(() => api.listTemplates({ offset }), [offset]);
  const remove = ({ name, chainKey }: TemplateDetail) =>
    confirm(`Delete ${name}?`, "Agents that ask for it will get an error.", "Delete", () =>
      api.deleteTemplate({ name, chainKey: chainKey ?? undefined }),
    );
  return (
    <Page
      title="Templates"
      about="Named recipes for the context that an agent starts with."
      actions={
        <Button look="primary" icon={Plus} onClick={() => edit(account)}>
          New template
        </Button>
      }
    >
      <Loaded from={list}>
        {(page) => (
          <>
            <Table
              rows={page.templates}
              columns={{
                Template: ({ name, description }) => (
                  <>
                    <strong>{name}</strong>
                    <small>{description}</small>
                  </>
                ),
                Chain: (template) => template.chainKey ?? "Any",
                Format: (template) => template.format,
                Tokens: (template) => template.maxTokens.toLocaleString(),
              }}
              actions={(template) => (
                <>
                  <Button
                    disabled={!account.chains.length}
                    onClick={() => openDialog(template.name, <Preview template={template} />)}
                  >
                    Preview
                  </Button>
                  <Button onClick={() => edit(account, template)}>Edit</Button>
                  <Button look="danger" onClick={() => remove(template)}>
                    Delete
                  </Button>
                </>
              )}
              empty={
                <Empty icon={FileText} title="No templates yet">
                  Save a set of filters and a token limit, and agents can ask for it by name.
                </Empty>
              }
            />
            <Pager {...page} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
