import { type ComponentChildren, createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { chainHref, type NamedChain, useAccount } from "../account/context";
import { api } from "../api";
import { usePolling } from "../loading";
import type { Params } from "../routing";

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
  const tier = useAccount().workspaces.find(({ id }) => id === chain.workspaceId)?.tier;
  const [changes, setChanges] = useState(0);
  const at = { chainKey: chain.name };
  usePolling(async () => setChanges((await api.chainStatus(at)).size), POLL_MS);
  const value: Chain = {
    ...chain,
    at,
    project: { customerUuid: chain.customerUuid, projectUuid: chain.projectUuid },
    changes,
    canWrite: tier !== "viewer" && chain.accessMode !== "read",
    canManage: tier === "admin",
    href: (page, params) => chainHref(chain.name, page, params),
  };
  return <ChainContext.Provider value={value}>{children}</ChainContext.Provider>;
}
