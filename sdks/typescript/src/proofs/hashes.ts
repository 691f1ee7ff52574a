/** The hashes that make a chain verifiable. */

import { type Bytes, fromBase64, joined, toHex, utf8 } from '../bytes.ts';

/** Something does not check out. Do not trust what it was meant to prove. */
export class ProofError extends Error {
  override name = 'ProofError';
}

export async function sha256(...parts: ArrayLike<number>[]): Promise<Bytes> {
  if (!crypto.subtle) throw new Error('A browser checks proofs only on HTTPS or on localhost.');
  return new Uint8Array(await crypto.subtle.digest('SHA-256', joined(...parts)));
}

export const contentHash = async (content: string) => toHex(await sha256(utf8(content)));

/** Links a thought to the one before it. The first thought has no `previous`. */
export const chainHash = (previous: string | undefined, digest: string) =>
  contentHash((previous ?? '') + digest);

/** The RFC 6962 hash of a Merkle leaf. */
export const leafHash = (leaf: Bytes) => sha256([0], leaf);

export const nodeHash = (left: Bytes, right: Bytes) => sha256([1], left, right);

/** Base64 that is part of a proof. */
export function decoded(text: string): Bytes {
  try {
    return fromBase64(text);
  } catch {
    throw new ProofError('The proof is malformed.');
  }
}
