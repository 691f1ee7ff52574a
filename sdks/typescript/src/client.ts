import { operations } from './generated/operations.ts';
import { history } from './history.ts';
import type { CallOptions } from './methods.ts';
import { type Asked, type Page, following } from './paging.ts';
import { Transport } from './transport.ts';

type Operations = typeof operations;
type History = typeof history;
type RequestOf<Name extends keyof Operations> = NonNullable<Parameters<Operations[Name]>[0]>;
type Paged = {
  [Name in keyof Operations]: keyof RequestOf<Name> & ('offset' | 'anchor') extends never
    ? never
    : Name;
}[keyof Operations];

export interface IanClient extends Operations, History {}

/** A method for each of the server's operations. */
export class IanClient extends Transport {
  /** Every page of a listing: `client.pages('search', { chainKey, limit: 100 })`. */
  async *pages<Name extends Paged>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): AsyncGenerator<Awaited<ReturnType<Operations[Name]>>, void> {
    const method = operations[name] as (asked: Asked, options?: CallOptions) => Promise<Page>;
    for (let asked = request as Asked | undefined; asked; ) {
      const page = await method.call(this, asked, options);
      asked = following(asked, page);
      yield page as Awaited<ReturnType<Operations[Name]>>;
    }
  }
}

Object.assign(IanClient.prototype, operations, history);
