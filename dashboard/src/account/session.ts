import { fragment, go, href } from "../routing";
import { remembered, Store } from "../store";

export const token = remembered("token");

/** An invitation or a password reset that has been opened, and not yet used. */
export const ticket = new Store<{ kind: string; secret: string } | null>(null);

export function signIn(newToken: string) {
  token.set(newToken);
  ticket.set(null);
}

export function signOut() {
  token.set(null);
  go(href(""), { replace: true });
}

// A link's secret leaves the address at once, so that it is not bookmarked or passed on.
fragment.watch((value) => {
  const [, kind, secret] = value.match(/^#(token|invitation|reset)=(.+)/) ?? [];
  if (!kind || !secret) return;
  go(href(""), { replace: true });
  if (kind === "token") signIn(secret);
  else ticket.set({ kind, secret });
});
