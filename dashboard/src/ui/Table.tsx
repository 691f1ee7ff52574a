import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { go, here, type Params } from "../routing";
import { Button } from "./Button";

interface Props<Row> {
  rows: readonly Row[];
  columns: Record<string, (row: Row) => ComponentChildren>;
  actions?: (row: Row) => ComponentChildren;
  empty?: ComponentChildren;
  /** Its rows are short enough to stay one line on a phone. */
  isCompact?: boolean;
}

/** On a phone each row becomes a card, whose cells carry their column's name. */
export function Table<Row>({ rows, columns, actions, empty, isCompact }: Props<Row>) {
  if (!rows.length) return <>{empty}</>;
  return (
    <table class={isCompact ? "compact" : undefined}>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name}>{name}</th>
          ))}
          {actions && (
            <th>
              <span class="unseen">Actions</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={place}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-column={name}>
                <div>{cell(row)}</div>
              </td>
            ))}
            {actions && (
              <td>
                <div class="actions">{actions(row)}</div>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Paging {
  offset: number;
  limit: number;
  total: number;
}

export function turnPage(to: Params) {
  go(here(to));
  document.querySelector("main")?.scrollTo(0, 0);
}

export function Pager({ offset, limit, total }: Paging) {
  if (!offset && total <= limit) return null;
  const turn = (to: number) => turnPage({ offset: Math.max(0, to) || null });
  const [first, last, all] = [offset + 1, offset + limit, total].map((number) =>
    Math.min(number, total).toLocaleString(),
  );
  return (
    <div class="pager">
      {first}–{last} of {all}
      <Button
        icon={ChevronLeft}
        label="Previous page"
        disabled={!offset}
        onClick={() => turn(offset - limit)}
      />
      <Button
        icon={ChevronRight}
        label="Next page"
        disabled={offset + limit >= total}
        onClick={() => turn(offset + limit)}
      />
    </div>
  );
}
