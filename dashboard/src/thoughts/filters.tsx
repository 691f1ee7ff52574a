import { api } from "../api";
import { useChain } from "../chain/context";
import { useLoad } from "../loading";
import { refine, useRoute } from "../routing";
import { Choice } from "../ui/Form";
import { Failure } from "../ui/Page";

const NONE = { type: null, tag: null, agent: null, since: null, until: null, all: null };

export const clearFilters = () => refine(NONE);

export function useFilters() {
  const { params } = useRoute();
  const one = (value?: string) => (value ? [value] : undefined);
  return {
    isFiltered: Object.keys(NONE).some((name) => params[name]),
    filters: {
      thoughtTypes: one(params.type),
      tagsAll: one(params.tag),
      agentIds: one(params.agent),
      since: params.since,
      until: params.until,
      includeSuperseded: Boolean(params.all),
      includeArchived: Boolean(params.all),
    },
  };
}

export function FilterBar() {
  const { at } = useChain();
  const { params } = useRoute();
  const { data, error } = useLoad(async () => {
    const [{ byType }, { tags }, { agents }] = await Promise.all([
      api.stateAt({ ...at, at: "0d", limit: 1, includeArchived: true, includeSuperseded: true }),
      api.listTags({ ...at, limit: 200 }),
      api.listAgents({ ...at, limit: 200 }),
    ]);
    return {
      type: Object.keys(byType),
      tag: tags.map(({ tag }) => tag),
      agent: agents.map(({ agentId }) => agentId),
    };
  });
  return (
    <div class="toolbar">
      {(["type", "tag", "agent"] as const).map((name) => {
        const chosen = params[name] ?? "";
        const values = new Set([...(data?.[name] ?? []), chosen].filter(Boolean));
        return (
          <Choice
            key={name}
            label={`Filter by ${name}`}
            value={chosen}
            options={[["", `Any ${name}`], ...values]}
            onChange={(value) => refine({ [name]: value })}
          />
        );
      })}
      {Object.entries({ since: "From", until: "To" }).map(([name, label]) => (
        <label key={name}>
          {label}
          <input
            type="date"
            value={params[name] ?? ""}
            onChange={(event) => refine({ [name]: event.currentTarget.value })}
          />
        </label>
      ))}
      <label>
        <input
          type="checkbox"
          checked={Boolean(params.all)}
          onChange={() => refine({ all: params.all ? null : 1 })}
        />
        Archived and superseded
      </label>
      <Failure error={error} />
    </div>
  );
}
