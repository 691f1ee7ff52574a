/** Holds a server to the history that it has signed. Every failed check throws `ProofError`. */

import { ApiError } from './errors.ts';
import type { operations } from './generated/operations.ts';
import { type Checkpoint, openCheckpoint } from './proofs/checkpoints.ts';
import { type ProvenEvent, isThought, verifyEvent } from './proofs/events.ts';
import { ProofError, decoded } from './proofs/hashes.ts';
import { verifyConsistency } from './proofs/merkle.ts';

type Client = typeof operations;

/** A chain's history up to some moment. Keep it where the server cannot reach. */
export interface Pin {
  chainKey: string;
  vkey: string;
  /** The signed checkpoint. */
  note: string;
}

export const history = {
  /** Pin the chain as it is now. With no `vkey`, the server's word for its key is taken. */
  async pinCheckpoint(this: Client, chainKey: string, vkey?: string): Promise<Pin> {
    vkey ??= (await this.integrityKey()).vkey;
    const note = await this.checkpoint({ chainKey }).catch(asProofError);
    await openCheckpoint(note, vkey);
    return { chainKey, vkey, note };
  },

  /** Check that the chain has only grown since the pin, and return a newer pin. */
  async checkHistory(this: Client, pin: Pin): Promise<Pin> {
    const note = await this.checkpoint({ chainKey: pin.chainKey }).catch(asProofError);
    await requireExtension(this, pin, await openCheckpoint(note, pin.vkey));
    return { ...pin, note };
  },

  /** The thought as it was recorded, proved to be in a history that extends the pin. */
  async verifyThought(this: Client, pin: Pin, uuid: string): Promise<ProvenEvent> {
    const proof = await this.proof({ uuid, chainKey: pin.chainKey }).catch(asProofError);
    const proven = await verifyEvent(proof, pin.vkey);
    if (!isThought(proven.event) || proven.event.skeleton.subject !== uuid.toLowerCase()) {
      throw new ProofError('The proof is not of this thought.');
    }
    await requireExtension(this, pin, proven.checkpoint);
    return proven;
  },
};

async function requireExtension(client: Client, pin: Pin, now: Checkpoint): Promise<void> {
  const old = await openCheckpoint(pin.note, pin.vkey);
  if (now.chainUuid !== old.chainUuid) {
    throw new ProofError("Another chain now has the pinned chain's name.");
  }
  if (now.size < old.size) {
    throw new ProofError(`The chain had ${old.size} events and now has ${now.size}.`);
  }
  const between = { chainKey: pin.chainKey, from: old.size, to: now.size };
  const proof = now.size > old.size ? (await client.consistency(between).catch(asProofError)).proof : [];
  await verifyConsistency(old.size, now.size, proof.map(decoded), old.root, now.root);
}

/** A server that finds its own history changed refuses to sign, which is the same news. */
function asProofError(error: unknown): never {
  if (error instanceof ApiError && ['history_changed', 'data_damaged'].includes(error.code)) {
    throw new ProofError(error.message, { cause: error });
  }
  throw error;
}
