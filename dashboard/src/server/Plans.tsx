import type { OwnedWorkspace, PlanDetail } from "ianagents";
import { Plus } from "lucide-preact";
import { api } from "../api";
import { useLoad } from "../loading";
import { Button } from "../ui/Button";
import { ask, confirm } from "../ui/dialogs";
import { Choice, Field, requireNewName } from "../ui/Form";
import { Loaded, Page, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { change } from "../ui/toasts";
import { LIMITS } from "../workspace/Usage";

function define(old?: PlanDetail) {
  ask({
    title: old ? `Edit ${old.name}` : "New plan",
    about: "Lowering a limit removes nothing.",
    fields: (
      <>
        {!old && <Field name="name" label="Name" placeholder="trial" required />}
        <div class="pair">
          {LIMITS.map(({ name, label }) => (
            <Field
              key={name}
              name={name}
              label={label}
              type="number"
              initial={old?.limits[name]}
              placeholder="Not set"
            />
          ))}
        </div>
      </>
    ),
    submit: "Save plan",
    onSubmit: async (entered) => {
      if (!old) requireNewName(entered("name"), (await api.listPlans()).plans);
      const given = LIMITS.filter(({ name }) => entered(name));
      const limits = given.map(({ name, field }) => [field, Number(entered(name))]);
      return api.definePlan({ name: old?.name ?? entered("name"), ...Object.fromEntries(limits) });
    },
  });
}

const remove = ({ name }: PlanDetail) =>
  confirm(`Delete ${name}?`, "Its workspaces go back to the default plan.", "Delete", () =>
    api.deletePlan({ name }),
  );

function summaryOf({ limits }: PlanDetail) {
  const set = LIMITS.filter(({ name }) => limits[name] != null);
  return set.map(({ name, label }) => `${label}: ${limits[name]?.toLocaleString()}`).join(" · ");
}

async function load() {
  const workspaces: OwnedWorkspace[] = [];
  for await (const page of api.pages("serverUsage", {})) workspaces.push(...page.workspaces);
  return { workspaces, plans: (await api.listPlans()).plans };
}

export function Plans() {
  const loaded = useLoad(load);
  return (
    <Page
      title="Plans"
      about="Sets of limits, and which workspace of this server is on which."
      actions={
        <Button look="primary" icon={Plus} onClick={() => define()}>
          New plan
        </Button>
      }
    >
      <Loaded from={loaded}>
        {({ plans, workspaces }) => (
          <>
            <Table
              rows={plans}
              columns={{
                Plan: ({ name }) => <strong>{name}</strong>,
                Limits: (plan) => summaryOf(plan) || "None",
              }}
              actions={(plan) => (
                <>
                  <Button onClick={() => define(plan)}>Edit</Button>
                  {plan.name !== "default" && (
                    <Button look="danger" onClick={() => remove(plan)}>
                      Delete
                    </Button>
                  )}
                </>
              )}
            />
            <Section title="Every workspace">
              <Table
                rows={workspaces}
                columns={{
                  Workspace: ({ displayName, ownerEmail }) => (
                    <>
                      <strong>{displayName}</strong>
                      <small>{ownerEmail}</small>
                    </>
                  ),
                  Chains: (each) => each.chainCount,
                  Members: (each) => each.memberCount,
                  Plan: ({ id, workspaceKey, ownerEmail, plan }) => (
                    <Choice
                      label={`Plan of ${workspaceKey}, of ${ownerEmail}`}
                      value={plan}
                      options={plans.map(({ name }) => name)}
                      onChange={(name) =>
                        change(api.assignPlan({ name, workspaceId: id }), "Plan changed")
                      }
                    />
                  ),
                }}
              />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
