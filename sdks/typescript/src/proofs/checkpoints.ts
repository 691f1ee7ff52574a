/** C2SP checkpoints: a tree's size and root, in a note signed with Ed25519. */

import { type Bytes, equal, utf8 } from '../bytes.ts';
import { ProofError, decoded, sha256 } from './hashes.ts';

/** A byte that names the algorithm, then the key. */
const PUBLIC_KEY_BYTES = 33;
const KEY_ID_BYTES = 4;

export interface Checkpoint {
  /** The signer's name, the chain's UUID and the epoch, joined by slashes. */
  origin: string;
  chainUuid: string;
  /** Zero until the chain is restored from a backup. Trees of different epochs may differ. */
  epoch: number;
  size: number;
  root: Bytes;
}

/** Throws `ProofError` unless the holder of `vkey` signed this note. */
export async function openCheckpoint(note: string, vkey: string): Promise<Checkpoint> {
  const [, name = '', encodedKey = ''] = /^([^+]+)\+[^+]+\+(.+)$/.exec(vkey.trim()) ?? [];
  const publicKey = decoded(encodedKey);
  const end = note.lastIndexOf('\n\n');
  if (publicKey.length !== PUBLIC_KEY_BYTES || end < 0) {
    throw new ProofError('The checkpoint or the verifier key is malformed.');
  }
  const keyId = (await sha256(utf8(`${name}\n`), publicKey)).slice(0, KEY_ID_BYTES);
  const key = await crypto.subtle.importKey('raw', publicKey.slice(1), 'Ed25519', false, ['verify']);
  const text = note.slice(0, end + 1);
  for (const line of note.slice(end + 2).split('\n')) {
    const [, signer, encoded = ''] = line.split(' ');
    const signature = decoded(encoded);
    if (signer !== name || !equal(signature.slice(0, KEY_ID_BYTES), keyId)) continue;
    if (!(await crypto.subtle.verify('Ed25519', key, signature.slice(KEY_ID_BYTES), utf8(text)))) {
      throw new ProofError('The checkpoint was changed after it was signed.');
    }
    const [origin = '', size, root = ''] = text.split('\n');
    const [chainUuid = '', epoch] = origin.split('/').slice(-2);
    return { origin, chainUuid, epoch: Number(epoch), size: Number(size), root: decoded(root) };
  }
  throw new ProofError('The checkpoint is not signed with this key.');
}
