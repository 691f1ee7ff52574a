import { ApiError, IanClient } from "ianagents";
import { token } from "./account/session";

/** The author of what is written from here. */
export const DASHBOARD_AGENT = "dashboard";

export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

export const isNotFound = (error: unknown) => error instanceof ApiError && error.status === 404;

/** Always the client of whoever is signed in. */
export let api: IanClient;

token.watch((current) => {
  api = new IanClient(current ?? undefined, {
    url: serverUrl,
    retries: 1,
    fetch: async (url, init) => {
      const response = await fetch(url, init);
      // What one account began must not go on as the next.
      if (token.value !== current) return new Promise<never>(() => {});
      if (response.status === 401) token.set(null);
      return response;
    },
  });
});
