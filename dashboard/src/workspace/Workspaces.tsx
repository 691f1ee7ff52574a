import { Building2, Plus } from "lucide-preact";
import { useAccount } from "../account/context";
import { api } from "../api";
import { href, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Empty, Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge } from "../ui/text";
import { Workspace } from "./Workspace";

const create = () =>
  ask({
    title: "New workspace",
    fields: (
      <>
        <Field name="key" label="Key" placeholder="acme" hint="It cannot be changed." required />
        <Field name="name" label="Name" />
      </>
    ),
    submit: "Create workspace",
    onSubmit: (entered) =>
      api.createWorkspace({ workspaceKey: entered("key"), displayName: entered("name") || null }),
  });

export function Workspaces() {
  const { workspaces } = useAccount();
  const { params } = useRoute();
  const open = workspaces.find(({ id }) => String(id) === params.id);
  if (open) return <Workspace key={open.id} workspace={open} />;
  return (
    <Page
      title="Workspaces"
      about="A workspace holds chains, connectors and a team."
      actions={
        <Button look="primary" icon={Plus} onClick={create}>
          New workspace
        </Button>
      }
    >
      <Table
        rows={workspaces}
        columns={{
          Workspace: ({ id, displayName, workspaceKey }) => (
            <>
              <a href={href("workspaces", { id })}>{displayName}</a>
              <small>{workspaceKey}</small>
            </>
          ),
          Chains: (each) => each.chainCount,
          Members: (each) => each.memberCount,
          Plan: (each) => each.plan,
          You: (each) => <Badge>{each.isOwner ? "owner" : each.tier}</Badge>,
        }}
        empty={
          <Empty icon={Building2} title="You are in no workspace">
            Create one, or ask an admin to invite you.
          </Empty>
        }
      />
    </Page>
  );
}
