import { api } from "../api";
import { colourOf } from "../colours";
import { count, day } from "../format";
import { useLoad } from "../loading";
import { refine, useRoute } from "../routing";
import { Tabs } from "../ui/Form";
import { Loaded, Page, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { Figures, Meter } from "../ui/text";
import { type Chain, useChain } from "./context";

const DAY_MS = 86_400_000;
const PERIODS = ["7", "30", "90"];

/** A page of the timeline counts in full each day that it touches, so the next starts after them. */
async function countsByDay(chain: Chain, since: string) {
  const counts = new Map<string, number>();
  for (let offset = 0; ; ) {
    const { groups, total } = await api.timeline({ ...chain.at, since, offset, limit: 100 });
    for (const group of groups) {
      counts.set(group.key, group.count);
      offset += group.count;
    }
    if (!groups.length || offset >= total) return counts;
  }
}

async function loadActivity(chain: Chain, length: number) {
  const dateOf = (daysAgo: number) =>
    new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, 10);
  const since = dateOf(length - 1);
  const [counts, changes, now] = await Promise.all([
    countsByDay(chain, since),
    api.diff({ ...chain.at, since, limit: 1 }),
    api.stateAt({ ...chain.at, at: dateOf(-1), limit: 1 }),
  ]);
  const dates = Array.from({ length }, (_, place) => dateOf(length - 1 - place));
  return {
    days: dates.map((date) => ({ date, thoughts: counts.get(date) ?? 0 })),
    since,
    changes,
    now,
  };
}

export function Activity() {
  const chain = useChain();
  const { params } = useRoute();
  const period = PERIODS.find((each) => each === params.days) ?? "30";
  const activity = useLoad(() => loadActivity(chain, Number(period)), [period]);
  return (
    <Page
      title="Activity"
      about="How this memory has grown and changed."
      actions={
        <Tabs
          label="Period"
          value={period}
          options={PERIODS.map((days) => [days, `${days} days`])}
          onChange={(days) => refine({ days })}
        />
      }
    >
      <Loaded from={activity}>
        {({ days, since, changes: { counts }, now }) => {
          const most = Math.max(...days.map(({ thoughts }) => thoughts));
          return (
            <>
              <Figures
                of={{
                  "Live now": now.total,
                  Added: counts.added ?? 0,
                  Superseded: counts.superseded ?? 0,
                  Archived: counts.archived ?? 0,
                }}
              />
              <Section
                title="Thoughts a day"
                about={`The busiest day has ${most.toLocaleString()}. Choose a day to read it.`}
              >
                <div class="bars">
                  {days.map(({ date, thoughts }) => {
                    const label = `${day(date)}: ${count(thoughts, "thought")}`;
                    const target = chain.href("thoughts", { since: date, until: date, all: 1 });
                    return (
                      <a key={date} href={thoughts ? target : undefined} title={label}>
                        <span style={{ height: `${(thoughts / (most || 1)) * 100}%` }} />
                      </a>
                    );
                  })}
                </div>
                <div class="axis">
                  <span>{day(since)}</span>
                  <span>Today (UTC)</span>
                </div>
              </Section>
              <Section title="Live thoughts by type">
                <Table
                  rows={Object.entries(now.byType)}
                  isCompact
                  empty={<p class="muted">Nothing has been saved yet.</p>}
                  columns={{
                    Type: ([type]) => <a href={chain.href("thoughts", { type })}>{type}</a>,
                    Thoughts: ([, number]) => number.toLocaleString(),
                    Share: ([type, number]) => (
                      <Meter share={number / now.total} colour={colourOf(type)} />
                    ),
                  }}
                />
              </Section>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
