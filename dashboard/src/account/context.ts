import type { ChainDetail } from "ianagents";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { api } from "../api";
import { href, type Params } from "../routing";

export const TIERS = ["viewer", "editor", "admin"] as const;
export type Tier = (typeof TIERS)[number];

/** `name` is what the API and the address call it: qualified, where two chains share a key. */
export type NamedChain = ChainDetail & { name: string };

async function allChains(): Promise<NamedChain[]> {
  const chains: ChainDetail[] = [];
  for await (const page of api.pages("listChains", { limit: 1000 })) chains.push(...page.chains);
  const byKey = Map.groupBy(chains, (chain) => chain.chainKey);
  return chains.map((chain) => {
    const isUnique = byKey.get(chain.chainKey)?.length === 1;
    return { ...chain, name: `${isUnique ? "" : `${chain.workspaceId}/`}${chain.chainKey}` };
  });
}

export async function loadAccount() {
  const [user, { workspaces }, chains] = await Promise.all([
    api.getProfile(),
    api.listWorkspaces(),
    allChains(),
  ]);
  return { user, workspaces, chains };
}

export type Account = Awaited<ReturnType<typeof loadAccount>>;

export const AccountContext = createContext(null as unknown as Account);
export const useAccount = () => useContext(AccountContext);

export const chainHref = (name: string, page = "thoughts", params?: Params) =>
  href(`chains/${encodeURIComponent(name)}/${page}`, params);

/** For a select. An id stands in for a workspace's key, and is never ambiguous. */
export const workspaceOptions = ({ workspaces }: Account, tiers: readonly string[]) =>
  workspaces
    .filter(({ tier }) => tiers.includes(tier))
    .map(({ id, displayName }) => [String(id), displayName] as const);
