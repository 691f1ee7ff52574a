import { api } from "../api";
import { useLoad } from "../loading";
import { Loaded, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge, Meter } from "../ui/text";
import type { InWorkspace } from "./Workspace";

/** A plan has each limit under `name`. A request to define one, and the usage, have `field`. */
export const LIMITS = [
  { name: "chains", field: "chains", label: "Chains" },
  { name: "connectors", field: "connectors", label: "Connectors" },
  { name: "members", field: "members", label: "Members" },
  { name: "thoughts_per_chain", field: "thoughtsPerChain", label: "Thoughts in a chain" },
  { name: "skills_per_chain", field: "skillsPerChain", label: "Skills in a chain" },
  { name: "thought_characters", field: "thoughtCharacters", label: "Characters in a thought" },
  { name: "workspaces", field: "workspaces", label: "Workspaces of an owner" },
  { name: "requests_per_minute", field: "requestsPerMinute", label: "Requests a minute" },
];

async function load(at: InWorkspace["at"]) {
  const { plan, usage, requestsPerMinute } = await api.workspaceUsage(at);
  const counted: Partial<Record<string, number>> = { ...usage };
  const limits = { ...plan.limits, requests_per_minute: requestsPerMinute || null };
  const rows = LIMITS.map(({ name, field, label }) => ({
    label,
    used: counted[field],
    limit: (limits as typeof plan.limits)[name],
  }));
  return { plan: plan.name, rows: rows.filter(({ used, limit }) => (used ?? limit) != null) };
}

export function Usage({ at }: InWorkspace) {
  const loaded = useLoad(() => load(at));
  return (
    <Section
      title="Plan and usage"
      about="The server's owner sets the plan."
      actions={loaded.data && <Badge>{loaded.data.plan}</Badge>}
    >
      <Loaded from={loaded}>
        {({ rows }) => (
          <Table
            rows={rows}
            isCompact
            columns={{
              Limit: ({ label }) => label,
              Used: ({ used, limit }) => {
                const most = limit?.toLocaleString();
                if (used === undefined) return <span class="muted">Up to {most}</span>;
                return (
                  <>
                    {used.toLocaleString()} <span class="muted">of {most ?? "unlimited"}</span>
                  </>
                );
              },
              Share: ({ used, limit }) =>
                used !== undefined &&
                limit != null && (
                  <Meter
                    share={limit ? used / limit : 1}
                    colour={used >= limit ? "var(--bad)" : undefined}
                  />
                ),
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}
