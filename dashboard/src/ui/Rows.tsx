import type { ComponentChildren } from "preact";
import { Pager, type Paging } from "./Table";

interface Props<Item, Id> {
  items: readonly Item[];
  paging: Paging;
  empty: ComponentChildren;
  idOf: (item: Item) => Id;
  hrefOf: (id: Id) => string;
  /** The one whose panel is showing. */
  open?: Id;
  children: (item: Item) => ComponentChildren;
}

/** A page of a list whose every row is a link. */
export function Rows<Item, Id>({
  items,
  paging,
  empty,
  idOf,
  hrefOf,
  open,
  children,
}: Props<Item, Id>) {
  if (!paging.total) return <>{empty}</>;
  return (
    <>
      <ul class="rows">
        {items.map((item) => (
          <li key={idOf(item)}>
            <a class="row" href={hrefOf(idOf(item))} aria-current={idOf(item) === open}>
              {children(item)}
            </a>
          </li>
        ))}
      </ul>
      <Pager {...paging} />
    </>
  );
}
