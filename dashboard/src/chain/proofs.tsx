// Checks that rest on nothing the server says now, only on a checkpoint that this browser kept.
import { openCheckpoint, type Pin, ProofError, type ThoughtDetail } from "ianagents";
import { api } from "../api";
import { count } from "../format";
import { refresh, useLoad } from "../loading";
import { Button } from "../ui/Button";
import { Loaded, Notice } from "../ui/Page";
import { type Chain, useChain } from "./context";

const slotOf = (chain: Chain) => `ianagents.pin.${chain.projectUuid}`;
export const forgetCheckpoint = (chain: Chain) => localStorage.removeItem(slotOf(chain));

async function advancedPin(chain: Chain) {
  const kept = localStorage.getItem(slotOf(chain));
  const pin: Pin = kept
    ? await api.checkHistory({ ...JSON.parse(kept), chainKey: chain.name })
    : await api.pinCheckpoint(chain.name);
  localStorage.setItem(slotOf(chain), JSON.stringify(pin));
  return { pin, isFirst: !kept };
}

/** `check` gives what it has proved, or throws. */
function Verdict({ check }: { check: (chain: Chain) => Promise<string> }) {
  const chain = useChain();
  const { data, error } = useLoad(async () => {
    if (!isSecureContext)
      throw new Error("A browser can check proofs only over HTTPS or on localhost.");
    return check(chain);
  });
  const forget = () => {
    forgetCheckpoint(chain);
    refresh();
  };
  if (!(error instanceof ProofError)) {
    return (
      <Loaded from={{ data, error }}>{(proved) => <Notice tone="good">{proved}</Notice>}</Loaded>
    );
  }
  return (
    <div class="stack">
      <Notice tone="bad">
        <strong>The proof fails.</strong> {error.message}
      </Notice>
      <div class="actions">
        <small>If the chain was restored from a backup on purpose:</small>
        <Button onClick={forget}>Forget the kept checkpoint</Button>
      </div>
    </div>
  );
}

export function HistoryProof() {
  const check = async (chain: Chain) => {
    const { pin, isFirst } = await advancedPin(chain);
    const events = count((await openCheckpoint(pin.note, pin.vkey)).size, "event");
    return isFirst
      ? `This browser has kept its first checkpoint, of ${events}. Later visits are checked against it.`
      : `History has only grown since this browser last looked. It now has ${events}.`;
  };
  return <Verdict check={check} />;
}

export function ThoughtProof({ thought }: { thought: ThoughtDetail }) {
  const check = async (chain: Chain) => {
    const { pin } = await advancedPin(chain);
    const { event, checkpoint } = await api.verifyThought(pin, thought.uuid);
    const isAsShown =
      event.payload?.content === thought.content &&
      event.skeleton.agent_id === thought.agentId &&
      event.skeleton.at === Date.parse(thought.createdAt);
    if (!isAsShown) throw new ProofError("What is shown here is not what was signed.");
    return `Proved in this browser: this text, its author and its time are in a signed log of ${count(checkpoint.size, "event")}.`;
  };
  return <Verdict check={check} />;
}
