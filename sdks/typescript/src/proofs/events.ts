/** Checks the reply of `client.proof`. */

import { type Bytes, equal, utf8 } from '../bytes.ts';
import type { Inclusion } from '../generated/types.ts';
import { type Checkpoint, openCheckpoint } from './checkpoints.ts';
import { ProofError, decoded, leafHash, sha256 } from './hashes.ts';
import { verifyInclusion } from './merkle.ts';

const SALT_BYTES = 16;

type Json = Record<string, unknown>;

export interface ProvenEvent {
  checkpoint: Checkpoint;
  /**
   * Spelled as it was signed. A thought's has its UUID as `subject`, its time as `at`, its
   * `agent_id`, its hashes and, unless it was erased, a `payload` with its `content`.
   */
  event: Json & { subject?: string; payload?: (Json & { content?: string }) | null };
}

/** What the holder of `vkey` has committed to. Trust the result, not the rest of the reply. */
export async function verifyEvent(proof: Inclusion, vkey: string): Promise<ProvenEvent> {
  const checkpoint = await openCheckpoint(proof.checkpoint, vkey);
  const leaf = decoded(proof.leaf);
  const path = proof.proof.map(decoded);
  await verifyInclusion(await leafHash(leaf), proof.index, checkpoint.size, path, checkpoint.root);
  const event = await opened(leaf.slice(0, 32), proof.skeletonSalt, proof.skeleton);
  if (proof.payload) {
    event.payload = await opened(leaf.slice(32), proof.payloadSalt ?? '', proof.payload);
  }
  return { checkpoint, event };
}

async function opened(committed: Bytes, encodedSalt: string, text: string): Promise<Json> {
  const salt = decoded(encodedSalt);
  // A salt of any other length could swallow the start of the text.
  if (salt.length !== SALT_BYTES || !equal(await sha256(salt, utf8(text)), committed)) {
    throw new ProofError('The event is not the one that the leaf commits to.');
  }
  return JSON.parse(text);
}
