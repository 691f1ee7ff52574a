/** Checks the reply of `client.proof`. */

import { type Bytes, equal, utf8 } from '../bytes.ts';
import type { Inclusion } from '../generated/types.ts';
import { type Checkpoint, openCheckpoint } from './checkpoints.ts';
import { ProofError, chainHash, contentHash, decoded, leafHash, sha256 } from './hashes.ts';
import { verifyInclusion } from './merkle.ts';

const SALT_BYTES = 16;

type Json = Record<string, unknown>;

/** Its fields are spelled as they were signed. */
export interface OpenedEvent {
  /** A thought's has its UUID as `subject`, its time as `at`, its `agent_id` and its hashes. */
  skeleton: Json;
  /** A thought's has its `content`. Null if it is withheld, or the event never had one. */
  payload: Json | null;
  isWithheld: boolean;
}

export interface ProvenEvent {
  checkpoint: Checkpoint;
  event: OpenedEvent;
}

/** What the holder of `vkey` has committed to. Trust the result, not the rest of the reply. */
export async function verifyEvent(proof: Inclusion, vkey: string): Promise<ProvenEvent> {
  const checkpoint = await openCheckpoint(proof.checkpoint, vkey);
  const leaf = decoded(proof.leaf);
  const path = proof.proof.map(decoded);
  await verifyInclusion(await leafHash(leaf), proof.index, checkpoint.size, path, checkpoint.root);
  const { skeleton, payload = null } = proof;
  await requireCommitment(leaf.slice(0, 32), proof.skeletonSalt, skeleton);
  if (payload !== null) await requireCommitment(leaf.slice(32), proof.payloadSalt ?? '', payload);
  const event = {
    skeleton: JSON.parse(skeleton),
    payload: payload ? JSON.parse(payload) : null,
    isWithheld: payload === null,
  };
  if (isThought(event)) await requireOwnHashes(event);
  if (event.skeleton.position !== proof.index) {
    throw new ProofError('The event claims a position other than its own.');
  }
  return { checkpoint, event };
}

export const isThought = (event: OpenedEvent) => event.skeleton.kind === 'thought.appended';

/** A signer can commit to anything, such as one text beside the hash of another. */
async function requireOwnHashes({ skeleton, payload, isWithheld }: OpenedEvent) {
  const { content_hash: digest, prev_hash: previous } = skeleton as Record<string, string>;
  const content = payload?.content;
  if (!isWithheld && (typeof content !== 'string' || (await contentHash(content)) !== digest)) {
    throw new ProofError("The thought's text is not the one that its content_hash names.");
  }
  if (!digest || (await chainHash(previous, digest)) !== skeleton.chain_hash) {
    throw new ProofError("The thought's chain_hash does not follow from its other hashes.");
  }
}

async function requireCommitment(committed: Bytes, encodedSalt: string, text: string) {
  const salt = decoded(encodedSalt);
  // A salt of any other length could swallow the start of the text.
  if (salt.length !== SALT_BYTES || !equal(await sha256(salt, utf8(text)), committed)) {
    throw new ProofError('The event is not the one that the leaf commits to.');
  }
}
