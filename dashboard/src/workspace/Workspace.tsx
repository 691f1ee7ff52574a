import type { WorkspaceDetail } from "ianagents";
import { askForKey, KeyTable } from "../account/ApiKeys";
import { api } from "../api";
import { useLoad } from "../loading";
import { Button } from "../ui/Button";
import { ask, confirm } from "../ui/dialogs";
import { Field } from "../ui/Form";
import { Loaded, Page, Section } from "../ui/Page";
import { Invitations, Members } from "./Team";
import { Usage } from "./Usage";

export interface InWorkspace {
  at: { workspaceKey: string };
}

export function Workspace({ workspace }: { workspace: WorkspaceDetail }) {
  const at = { workspaceKey: String(workspace.id) };
  const name = workspace.displayName;
  const isAdmin = workspace.tier === "admin";
  const edit = () =>
    ask({
      title: "Edit workspace",
      fields: (
        <>
          <Field name="name" label="Name" initial={name} required />
          <Field name="about" label="Description" initial={workspace.description} rows={2} />
        </>
      ),
      submit: "Save",
      onSubmit: (entered) =>
        api.updateWorkspace({ ...at, displayName: entered("name"), description: entered("about") }),
    });
  const remove = () =>
    confirm(`Delete ${name}?`, "Its team and its keys go with it.", "Delete", () =>
      api.deleteWorkspace(at),
    );
  const leave = () =>
    confirm(`Leave ${name}?`, "The keys that you made there are revoked.", "Leave", () =>
      api.leaveWorkspace(at),
    );
  return (
    <Page
      title={name}
      about={workspace.description}
      actions={
        <>
          {isAdmin && <Button onClick={edit}>Edit</Button>}
          <Button look="danger" onClick={workspace.isOwner ? remove : leave}>
            {workspace.isOwner ? "Delete workspace" : "Leave workspace"}
          </Button>
        </>
      }
    >
      <Members at={at} isAdmin={isAdmin} />
      {isAdmin && <Invitations at={at} />}
      {isAdmin && <Keys at={at} />}
      <Usage at={at} />
    </Page>
  );
}

function Keys({ at }: InWorkspace) {
  const keys = useLoad(() => api.listWorkspaceKeys(at));
  const create = () =>
    askForKey("It reaches every chain of this workspace.", (key) =>
      api.generateWorkspaceKey({ ...at, ...key }),
    );
  return (
    <Section title="Keys" actions={<Button onClick={create}>New key</Button>}>
      <Loaded from={keys}>
        {(list) => <KeyTable keys={list} revoke={(id) => api.revokeWorkspaceKey({ ...at, id })} />}
      </Loaded>
    </Section>
  );
}
