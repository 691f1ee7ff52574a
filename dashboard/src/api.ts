import { IanClient } from "ianagents";
import { token } from "./account/session";

/** The author of what is written from here. */
export const DASHBOARD_AGENT = "dashboard";

export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

/** Always the client of whoever is signed in. */
export let api: IanClient;

token.watch((current) => {
  api = new IanClient(current ?? undefined, {
    url: serverUrl,
    retries: 1,
    fetch: async (url, init) => {
      const response = await fetch(url, init);
      if (response.status === 401 && token.value === current) token.set(null);
      return response;
    },
  });
});
