import { TierField } from "../account/ApiKeys";
import type { Tier } from "../account/context";
import { token } from "../account/session";
import { api } from "../api";
import { ask, showOnce } from "../ui/dialogs";
import type { Chain } from "./context";

/** Keys made in this tab, by their chain's UUID. The server cannot show a key a second time. */
export const freshKeys = new Map<string, string>();
token.watch(() => freshKeys.clear());

export function showChainKey({ projectUuid }: Pick<Chain, "projectUuid">, apiKey: string) {
  freshKeys.set(projectUuid, apiKey);
  showOnce("The chain's key", apiKey, "Until you reload, its prompts have it too.");
}

export function replaceKey(chain: Chain) {
  ask({
    title: "Make a new key for this chain?",
    about: "Whatever uses its present key stops working at once.",
    fields: <TierField />,
    submit: "Make a new key",
    isDangerous: true,
    onSubmit: async (entered) => {
      const { apiKey } = await api.regenerateChainKey({ ...chain.at, tier: entered<Tier>("tier") });
      showChainKey(chain, apiKey);
    },
  });
}
