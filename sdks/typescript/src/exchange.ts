/** One call as HTTP: its request, the meaning of each reply, and when to try again. */

import { toHex } from './bytes.ts';
import { type Fields, fromWire } from './casing.ts';
import { ApiError, type Failure, IanError, Unreachable } from './errors.ts';
import type { Route } from './methods.ts';

const FIRST_DELAY_MS = 500;
/** A rate limit's window. Past this, the caller should decide whether to wait. */
const MAX_DELAY_MS = 60_000;
/** Node says why a request failed. A browser does not, so there it may always have arrived. */
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const NOT_OURS = 'unexpected_reply';

export interface Server {
  url: string;
  apiKey: string;
  retries: number;
}

export class Exchange {
  readonly url: string;
  readonly init: RequestInit;
  readonly #server: Server;
  readonly #route: Route;
  readonly #key?: string;
  #failures = 0;

  constructor(server: Server, route: Route, { ...fields }: Fields, idempotencyKey?: string) {
    this.#server = server;
    this.#route = route;
    const headers = new Headers(server.apiKey ? { authorization: `Bearer ${server.apiKey}` } : {});
    if (route.effect === 'keyed') {
      // Not `randomUUID`, which a page served over plain HTTP lacks.
      this.#key = idempotencyKey || toHex(crypto.getRandomValues(new Uint8Array(16)));
      headers.set('idempotency-key', headerValue('idempotencyKey', this.#key));
    } else if (route.effect !== 'read' && idempotencyKey) {
      throw new TypeError('idempotencyKey: this write is not safe to repeat, so it takes none.');
    }
    const [method, template] = route.template.split(' ') as [string, string];
    this.url = server.url + template.replace(/\{(\w+)\}/g, (_, name) => takeSegment(name, fields));
    // Following a redirect could turn a write into a GET.
    this.init = { method, headers, redirect: 'manual' };
    if (method === 'GET' || method === 'DELETE') {
      this.url += queryString(fields);
    } else {
      headers.set('content-type', 'application/json');
      this.init.body = json(fields);
    }
  }

  /** Throws `ApiError` unless the response is a success. */
  async reply(response: Response): Promise<unknown> {
    const type = response.headers.get('content-type') ?? '';
    const text = await response.text();
    let body: unknown = text;
    if (type.startsWith('application/json')) {
      try {
        body = fromWire(JSON.parse(text), this.#route.verbatim);
      } catch {
        throw this.#unexpected(response);
      }
    }
    if (response.ok && !type.includes('html')) return body;
    throw isFailure(body) ? new ApiError(body) : this.#unexpected(response);
  }

  /** Milliseconds to wait before the next try. Throws `IanError` if there must be none. */
  delayAfter(cause: unknown): number {
    const error = this.failure(cause);
    const backoff = Math.min(FIRST_DELAY_MS * 2 ** this.#failures, MAX_DELAY_MS);
    const asked = error instanceof ApiError ? (error.details.retryAfter ?? 0) * 1000 : 0;
    const isSpent = ++this.#failures > this.#server.retries || asked > MAX_DELAY_MS;
    if (isSpent || !this.#mayRepeat(error)) throw error;
    return asked + (backoff * (1 + Math.random())) / 2;
  }

  failure(cause: unknown): IanError {
    const error =
      cause instanceof IanError
        ? cause
        : new Unreachable(`No reply from ${this.#server.url}: ${reason(cause)}`, { cause });
    error.idempotencyKey = this.#key;
    return error;
  }

  #mayRepeat(error: IanError): boolean {
    const isOnce = this.#route.effect !== 'read' && !this.#key;
    if (!(error instanceof ApiError)) return !isOnce || NEVER_SENT.includes(reason(error.cause));
    if (isOnce) return error.code === 'rate_limited';
    // The server's own 502 is a language model's failure, which it has already retried.
    return [429, 503, 504].includes(error.status) || (error.status === 502 && error.code === NOT_OURS);
  }

  #unexpected({ status }: Response): ApiError {
    const message = `The reply from ${this.#server.url} (HTTP ${status}) is not an ianagents server's.`;
    return new ApiError({ status, error: NOT_OURS, message });
  }
}

/** Checked here because fetch's own complaint would quote the value, which may be a secret. */
export function headerValue(name: string, value: string): string {
  if (!/^[ -~]*$/.test(value)) throw new TypeError(`${name}: use only printable ASCII characters.`);
  return value;
}

function reason(failure: unknown): string {
  const { cause, message } = failure as { cause?: { code?: string }; message?: string };
  return cause?.code ?? message ?? String(failure);
}

function isFailure(body: unknown): body is Failure {
  return body instanceof Object && ['error', 'message', 'status'].every((name) => name in body);
}

function takeSegment(name: string, fields: Fields): string {
  const value = String(fields[name] ?? '');
  delete fields[name];
  // The path would then be another operation's.
  if (['', '.', '..'].includes(value)) throw new TypeError(`${name} cannot be '${value}'.`);
  return encodeURIComponent(value);
}

/** Lists go as JSON, so that an item can hold a comma. */
function queryString(fields: Fields): string {
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => [name, typeof value === 'string' ? value : json(value)]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

/** Left alone, NaN would be sent as null, which can mean "never" or "no limit". */
function json(value: unknown): string {
  return JSON.stringify(value, (name, each: unknown) => {
    if (typeof each === 'number' && !Number.isFinite(each)) {
      throw new TypeError(`${name || 'A number'} must be finite.`);
    }
    return each;
  });
}
