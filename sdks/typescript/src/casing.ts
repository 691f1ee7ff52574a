/** Names are camelCase here and snake_case on the wire. */

export type Fields = Record<string, unknown>;

const camel = (name: string) => name.replace(/_([a-z])/g, (_, next: string) => next.toUpperCase());
const snake = (name: string) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

/** Nothing is renamed inside the `verbatim` fields, whose keys are data. */
export const toWire = (request: object, verbatim: readonly string[] = []) =>
  renamed(request, snake, verbatim) as Fields;

export const fromWire = <T>(reply: unknown, verbatim: readonly string[] = []) =>
  renamed(reply, camel, verbatim) as T;

function renamed(
  value: unknown,
  rename: (name: string) => string,
  verbatim: readonly string[],
): unknown {
  if (Array.isArray(value)) return value.map((item) => renamed(item, rename, verbatim));
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [
      rename(name),
      verbatim.includes(snake(name)) ? inner : renamed(inner, rename, verbatim),
    ]),
  );
}
