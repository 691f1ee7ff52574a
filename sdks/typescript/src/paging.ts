/** Works out each page's request from the page before. */

export interface Asked {
  offset?: number;
  anchor?: string | null;
  direction?: string | null;
  includeAnchor?: boolean | null;
}

export interface Page {
  hasMore?: boolean;
  nextCursor?: string | null;
  limit?: number;
  total?: number;
}

/** The request for the page after this one, unless it is the last. */
export function following(asked: Asked, page: Page): Asked | undefined {
  if (page.hasMore !== undefined) {
    const direction = asked.direction ?? (asked.anchor === 'genesis' ? 'forward' : 'backward');
    const onward = { anchor: page.nextCursor, direction, includeAnchor: false };
    return page.hasMore ? { ...asked, ...onward } : undefined;
  }
  const longest = Math.max(...Object.values(page).filter(Array.isArray).map((list) => list.length));
  const offset = (asked.offset ?? 0) + (page.limit ?? longest);
  return longest > 0 && offset < (page.total ?? Infinity) ? { ...asked, offset } : undefined;
}
