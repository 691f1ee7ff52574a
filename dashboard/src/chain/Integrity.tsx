import { api } from "../api";
import { moment, words } from "../format";
import { refresh, useLoad } from "../loading";
import { here } from "../routing";
import { Button } from "../ui/Button";
import { Loaded, Notice, Page, Section } from "../ui/Page";
import { Copyable, Facts, Figures, Hash } from "../ui/text";
import { useChain } from "./context";
import { HistoryProof } from "./proofs";

type Verdict = Awaited<ReturnType<typeof api.verify>>;

export function Integrity() {
  const { at } = useChain();
  const verdict = useLoad(() => api.verify(at));
  const key = useLoad(() => api.integrityKey());
  return (
    <Page
      title="Integrity"
      about="The server replays every event, and compares the log with its last signed checkpoint."
      actions={<Button onClick={refresh}>Check again</Button>}
    >
      <Loaded from={verdict}>{(found) => <State verdict={found} />}</Loaded>
      <Section
        title="This browser's own check"
        about="It keeps a checkpoint, and asks for proof that the log has only grown since."
      >
        <HistoryProof />
      </Section>
      <Section
        title="Verifier key"
        about="It checks this server's signatures. Open any thought to check its proof in this browser."
      >
        <Loaded from={key}>{({ vkey }) => <Copyable label="Verifier key" text={vkey} />}</Loaded>
      </Section>
    </Page>
  );
}

function State({ verdict }: { verdict: Verdict }) {
  if (!verdict.verified) {
    const { position, issue, uuid, expectedHash, actualHash } = verdict.brokenAt;
    return (
      <>
        <Notice tone="bad">
          <strong>This chain is broken at event {position.toLocaleString()}.</strong> Do not trust
          it from there on. Restore it from a backup.
        </Notice>
        <Facts
          of={{
            Cause: words(issue),
            Thought: uuid && <a href={here({ thought: uuid })}>{uuid}</a>,
            Expected: expectedHash && <Hash of={expectedHash} />,
            Found: actualHash && <Hash of={actualHash} />,
          }}
        />
      </>
    );
  }
  return (
    <>
      <Notice tone="good">
        <strong>This chain is intact.</strong> Every event is as it was written.
      </Notice>
      {verdict.restored && (
        <Notice tone="warning">
          It was restored from a backup on {moment(verdict.restored.at)}.
        </Notice>
      )}
      <Figures
        of={{ Events: verdict.size, Thoughts: verdict.totalThoughts, Erased: verdict.erased }}
      />
      <Checkpoint />
    </>
  );
}

function Checkpoint() {
  const { at } = useChain();
  const checkpoint = useLoad(() => api.checkpoint(at));
  return (
    <Section
      title="Checkpoint"
      about="Keep a copy elsewhere, and you can later prove that history was not rewritten."
    >
      <Loaded from={checkpoint}>{(text) => <Copyable label="Checkpoint" text={text} />}</Loaded>
    </Section>
  );
}
