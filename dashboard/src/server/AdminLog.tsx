import { api } from "../api";
import { count, moment, words } from "../format";
import { useLoad } from "../loading";
import { useOffset } from "../routing";
import { Loaded, Notice, Page } from "../ui/Page";
import { Pager, Table } from "../ui/Table";

export function AdminLog() {
  const offset = useOffset();
  const verdict = useLoad(() => api.verifyAdminLog());
  const log = useLoad(() => api.adminLog({ offset }), [offset]);
  return (
    <Page title="Admin log" about="Sign-ins, keys, grants, exports and deletions on this server.">
      <Loaded from={verdict}>
        {(found) =>
          found.verified ? (
            <Notice tone="good">
              <strong>This log is intact.</strong> It has {count(found.size, "event")}.
            </Notice>
          ) : (
            <Notice tone="bad">
              <strong>This log is broken at event {found.brokenAt.position}:</strong>{" "}
              {words(found.brokenAt.issue)}.
            </Notice>
          )
        }
      </Loaded>
      <Loaded from={log}>
        {(page) => (
          <>
            <Table
              rows={page.actions}
              columns={{
                Action: ({ action }) => <strong>{words(action).replace(".", " ")}</strong>,
                By: ({ actor }) => actor.replace(":", " "),
                Details: ({ details }) => (
                  <div class="meta">
                    {Object.entries(details).map(([name, value]) => (
                      <span key={name}>
                        {words(name)} <code>{value}</code>
                      </span>
                    ))}
                  </div>
                ),
                When: ({ at }) => <time dateTime={at}>{moment(at)}</time>,
              }}
            />
            <Pager {...page} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
