/** Sends calls, and tries them again when that is safe. */

import { toWire } from './casing.ts';
import { Exchange, type Server, headerValue } from './exchange.ts';
import type { CallOptions, Part, Route } from './methods.ts';
import { type AgentKey, signed } from './signing.ts';
import { partsOf } from './streams.ts';

const DEFAULT_URL = 'http://127.0.0.1:8470';

export interface ClientOptions {
  /** By default IANAGENTS_URL, or in a browser the page's origin. */
  url?: string;
  /** For each try: until the reply has come, or a stream has begun. */
  timeoutMs?: number;
  retries?: number;
  /** Thoughts of these keys' agents are signed as they are sent. */
  signingKeys?: readonly AgentKey[];
  fetch?: typeof fetch;
}

interface Host {
  process?: { env?: Record<string, string | undefined> };
  location?: { origin: string };
}

export class Transport {
  readonly #server: Server;
  readonly #options: ClientOptions;

  /** `apiKey` can also be a session token. It defaults to IANAGENTS_API_KEY. */
  constructor(apiKey?: string, options: ClientOptions = {}) {
    const { process, location } = globalThis as Host;
    const url = options.url || process?.env?.IANAGENTS_URL || location?.origin || DEFAULT_URL;
    if (!/^https?:\/\/[^?#\s]+$/i.test(url.trim())) {
      throw new TypeError(`url: give the server's address, such as ${DEFAULT_URL}.`);
    }
    this.#options = options;
    this.#server = {
      url: url.trim().replace(/\/+$/, ''),
      apiKey: headerValue('apiKey', (apiKey ?? process?.env?.IANAGENTS_API_KEY ?? '').trim()),
      retries: options.retries ?? 3,
    };
  }

  async send<Reply>(route: Route, request: object, options: CallOptions = {}): Promise<Reply> {
    const exchange = await this.#exchange(route, request, options);
    const read = (response: Response) => exchange.reply(response) as Promise<Reply>;
    return this.#attempt(exchange, read, options.signal);
  }

  async *stream(route: Route, request: object, options: CallOptions = {}): AsyncGenerator<Part, void> {
    const exchange = await this.#exchange(route, request, options);
    const begin = async (response: Response) => {
      if (!response.ok) await exchange.reply(response);
      return response;
    };
    const response = await this.#attempt(exchange, begin, options.signal);
    try {
      yield* partsOf(response, route.verbatim);
    } catch (error) {
      options.signal?.throwIfAborted();
      throw exchange.failure(error);
    }
  }

  async #exchange(route: Route, request: object, options: CallOptions): Promise<Exchange> {
    const keys = route.signed && this.#options.signingKeys;
    const fields = toWire(keys ? await signed(request, keys) : request, route.verbatim);
    return new Exchange(this.#server, route, fields, options.idempotencyKey);
  }

  async #attempt<T>(
    exchange: Exchange,
    read: (response: Response) => Promise<T>,
    cancelled?: AbortSignal,
  ): Promise<T> {
    const { fetch = globalThis.fetch, timeoutMs = 120_000 } = this.#options;
    for (;;) {
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error('timed out')), timeoutMs);
      const signal = cancelled ? AbortSignal.any([cancelled, late.signal]) : late.signal;
      try {
        return await read(await fetch(exchange.url, { ...exchange.init, signal }));
      } catch (error) {
        cancelled?.throwIfAborted();
        await sleep(exchange.delayAfter(error), cancelled);
      } finally {
        clearTimeout(timer);
      }
    }
  }
}

/** Ends early on the signal. */
function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener('abort', wake);
  });
}
