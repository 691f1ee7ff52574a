/** Turns a route's declaration into a method of the client. */

import type { Transport } from './transport.ts';

/** A `keyed` write is safe to repeat under its idempotency key. Other writes are sent `once`. */
export type Effect = 'read' | 'keyed' | 'once';

export interface Traits {
  signed?: boolean;
  asksForStream?: boolean;
  /** The fields that hold free-form JSON. */
  verbatim?: string[];
}

export interface Route extends Traits {
  template: string;
  effect: Effect;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Your own key for a write, so that another process can repeat it safely. */
  idempotencyKey?: string;
}

/** A piece of a streamed reply, of the kind that its `event` names. */
export interface Part {
  event: string;
  text?: string;
  [field: string]: unknown;
}

type Arguments<Request> = {} extends Request
  ? [request?: Request, options?: CallOptions]
  : [request: Request, options?: CallOptions];

export type Method<Request, Result> = (...given: Arguments<Request>) => Result;

export function operation<Request extends object, Reply>(
  template: string,
  effect: Effect,
  traits?: Traits,
): Method<Request, Promise<Reply>> {
  return function (this: Transport, ...[request, options]) {
    return this.send<Reply>({ template, effect, ...traits }, request ?? {}, options);
  };
}

export function streamed<Request extends object>(
  template: string,
  effect: Effect,
  traits?: Traits,
): Method<Request, AsyncGenerator<Part, void>> {
  return function (this: Transport, ...[request, options]) {
    const asking = traits?.asksForStream ? { ...request, stream: true } : request;
    return this.stream({ template, effect, ...traits }, asking ?? {}, options);
  };
}
