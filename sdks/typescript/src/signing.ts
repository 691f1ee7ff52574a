/** Signs thoughts as they are sent. */

import { type Bytes, fromBase64, joined, toBase64, utf8 } from './bytes.ts';

/** What RFC 8410 puts before an Ed25519 seed. WebCrypto imports no bare one. */
const PKCS8_PREFIX = 'MC4CAQAwBQYDK2VwBCIEIA==';
const SEED_BYTES = 32;

/** An agent's Ed25519 key. Keep its 32-byte `seed` secret, and register its `publicKey`. */
export class AgentKey {
  readonly agentId: string;
  readonly keyId: string;
  readonly #seed: Bytes;
  #imported?: Promise<CryptoKey>;

  constructor(agentId: string, keyId: string, seed: Uint8Array) {
    if (seed.length !== SEED_BYTES) throw new TypeError(`seed: give ${SEED_BYTES} bytes.`);
    this.agentId = agentId;
    this.keyId = keyId;
    this.#seed = Uint8Array.from(seed);
  }

  static generate(agentId: string, keyId: string): AgentKey {
    return new AgentKey(agentId, keyId, crypto.getRandomValues(new Uint8Array(SEED_BYTES)));
  }

  get seed(): Uint8Array {
    return this.#seed.slice();
  }

  /** In base64, as `addAgentKey` takes it. */
  async publicKey(): Promise<string> {
    const { x } = await crypto.subtle.exportKey('jwk', await this.#key());
    return toBase64(fromBase64(x!.replaceAll('-', '+').replaceAll('_', '/')));
  }

  async sign(content: string): Promise<string> {
    const signature = await crypto.subtle.sign('Ed25519', await this.#key(), utf8(content));
    return toBase64(new Uint8Array(signature));
  }

  #key(): Promise<CryptoKey> {
    const pkcs8 = joined(fromBase64(PKCS8_PREFIX), this.#seed);
    return (this.#imported ??= crypto.subtle.importKey('pkcs8', pkcs8, 'Ed25519', true, ['sign']));
  }
}

interface Signable {
  agentId?: string | null;
  content?: string;
  signingKeyId?: string;
  thoughtSignature?: string;
  thoughts?: Signable[];
}

/** A thought or a batch, with a signature on each thought whose agent's key is here. */
export async function signed(
  request: Signable,
  keys: readonly AgentKey[],
  batchAgentId?: string,
): Promise<Signable> {
  const { thoughts, content, thoughtSignature } = request;
  const agentId = request.agentId ?? batchAgentId;
  if (thoughts) {
    return { ...request, thoughts: await Promise.all(thoughts.map((t) => signed(t, keys, agentId))) };
  }
  const key = keys.findLast((each) => each.agentId === agentId);
  if (!key || typeof content !== 'string' || thoughtSignature) return request;
  return { ...request, signingKeyId: key.keyId, thoughtSignature: await key.sign(content) };
}
