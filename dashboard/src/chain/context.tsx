import { type ComponentChildren, createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { chainHref, type NamedChain } from "../account/context";
import { api, isNotFound } from "../api";
import { messageOf } from "../format";
import { refresh, usePolling } from "../loading";
import type { Params } from "../routing";
import { Notice } from "../ui/Page";

const POLL_MS = 2000;

export interface Chain extends NamedChain {
  /** Spread into a request: the first for most, and the second for project memory. */
  at: { chainKey: string };
  project: { customerUuid: string; projectUuid: string };
  /** Goes up when the log grows. A view that has it among its inputs is live. */
  changes: number;
  canWrite: boolean;
  canManage: boolean;
  href: (page: string, params?: Params) => string;
}

const ChainContext = createContext(null as unknown as Chain);
export const useChain = () => useContext(ChainContext);

export function InChain({ chain, children }: { chain: NamedChain; children: ComponentChildren }) {
  const [changes, setChanges] = useState<number>();
  const [failure, setFailure] = useState("");
  const at = { chainKey: chain.name };
  usePolling(async () => {
    try {
      setChanges((await api.chainStatus(at)).size);
      setFailure("");
    } catch (error) {
      setChanges((last) => last ?? 0);
      setFailure(messageOf(error));
      if (isNotFound(error)) refresh();
    }
  }, POLL_MS);
  // A page that loaded before the size was known would have to load again.
  if (changes === undefined) return null;
  const value: Chain = {
    ...chain,
    at,
    project: { customerUuid: chain.customerUuid, projectUuid: chain.projectUuid },
    changes,
    canWrite: chain.tier !== "viewer" && chain.accessMode !== "read",
    canManage: chain.tier === "admin",
    href: (page, params) => chainHref(chain.name, page, params),
  };
  return (
    <ChainContext.Provider value={value}>
      {failure && <Notice tone="warning">This page may be out of date. {failure}</Notice>}
      {children}
    </ChainContext.Provider>
  );
}
