import type { ChainDetail } from "ianagents";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { api } from "../api";
import { href, type Params, useRoute } from "../routing";

export const TIERS = ["viewer", "editor", "admin"] as const;
export type Tier = (typeof TIERS)[number];

export interface NamedChain extends ChainDetail {
  /** What the API and the address call it: qualified, where two chains share a key. */
  name: string;
  /** The user's, in its workspace. */
  tier?: string;
}

const qualified = (chain: ChainDetail) => `${chain.workspaceId}/${chain.chainKey}`;

async function allChains() {
  const chains: ChainDetail[] = [];
  const unreadable: string[] = [];
  for await (const page of api.pages("listChains", { limit: 1000 })) {
    chains.push(...page.chains);
    unreadable.push(...page.unreadable);
  }
  return { all: chains, unreadable };
}

export async function loadAccount() {
  const [user, { workspaces }, { all, unreadable }] = await Promise.all([
    api.getProfile(),
    api.listWorkspaces(),
    allChains(),
  ]);
  const byKey = Map.groupBy(all, (chain) => chain.chainKey);
  const tiers = new Map(workspaces.map(({ id, tier }) => [id, tier]));
  const chains: NamedChain[] = all.map((chain) => ({
    ...chain,
    name: byKey.get(chain.chainKey)?.length === 1 ? chain.chainKey : qualified(chain),
    tier: tiers.get(chain.workspaceId),
  }));
  return { user, workspaces, chains, unreadable };
}

export type Account = Awaited<ReturnType<typeof loadAccount>>;

export const AccountContext = createContext(null as unknown as Account);
export const useAccount = () => useContext(AccountContext);

/** A teammate's link may qualify a name that needs no qualifying here. */
export function useChainInAddress() {
  const [first, written] = useRoute().path.split("/");
  const isNamed = (name: string) => first === "chains" && encodeURIComponent(name) === written;
  return useAccount().chains.find((chain) => [chain.name, qualified(chain)].some(isNamed));
}

export const chainHref = (name: string, page = "thoughts", params?: Params) =>
  href(`chains/${encodeURIComponent(name)}/${page}`, params);

/** For a select. An id stands in for a workspace's key, and is never ambiguous. */
export const workspaceOptions = ({ workspaces }: Account, tiers: readonly string[]) =>
  workspaces
    .filter(({ tier }) => tiers.includes(tier))
    .map(({ id, displayName }) => [String(id), displayName] as const);
