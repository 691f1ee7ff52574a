/** Reads a streamed reply, as server-sent events or as a download. */

import { fromWire } from './casing.ts';
import { ApiError, type Failure } from './errors.ts';
import type { Part } from './methods.ts';

export async function* partsOf(response: Response, verbatim?: string[]): AsyncGenerator<Part, void> {
  if (!response.headers.get('content-type')?.startsWith('text/event-stream')) {
    for await (const text of textOf(response)) yield { event: 'text', text };
    return;
  }
  let unfinished = '';
  for await (const text of textOf(response)) {
    const events = (unfinished + text).split('\n\n');
    unfinished = events.pop()!;
    for (const lines of events.map((event) => event.split('\n'))) {
      const [event = 'message'] = valuesOf('event: ', lines);
      const data = valuesOf('data: ', lines).join('\n');
      if (!data) continue;
      const body = fromWire<object>(JSON.parse(data), verbatim);
      if (event === 'error') throw new ApiError(body as Failure);
      yield { event, ...body };
    }
  }
}

const valuesOf = (label: string, lines: string[]) =>
  lines.filter((line) => line.startsWith(label)).map((line) => line.slice(label.length));

/** Through a reader, since not every browser can iterate over a stream. */
async function* textOf(response: Response): AsyncGenerator<string, void> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}
