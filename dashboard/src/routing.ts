// All of a page's state is in the fragment, so that what people search for reaches no proxy's log.
import { Store, useStore } from "./store";

export type Params = Record<string, string | number | null | undefined>;

export const fragment = new Store(location.hash);
addEventListener("hashchange", () => fragment.set(location.hash));

export function href(path: string, params: Params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `#/${path}${query.size ? `?${query}` : ""}`;
}

export function go(target: string, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", target);
  fragment.set(location.hash);
}

function current() {
  const [path = "", query] = fragment.value.replace(/^#\/?/, "").split("?");
  const params: Partial<Record<string, string>> = Object.fromEntries(new URLSearchParams(query));
  return { path, params };
}

export function useRoute() {
  useStore(fragment);
  return current();
}

/** This page, with some of its parameters changed. */
export function here(changes: Params) {
  const { path, params } = current();
  return href(path, { ...params, ...changes });
}

/** Narrows a list, which then starts again from its first page. */
export function refine(changes: Params) {
  go(here({ offset: null, before: null, ...changes }), { replace: true });
}

export const useOffset = () => Math.max(0, Math.trunc(Number(useRoute().params.offset)) || 0);
