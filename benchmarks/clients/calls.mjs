// Makes the calls given on standard input through the TypeScript client, and prints each one's ms.
import { json } from 'node:stream/consumers';

import { IanClient } from '../../sdks/typescript/src/index.ts';

const { url, key, method, calls } = await json(process.stdin);
const client = new IanClient(key, { url });
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const latencies = [];
for (const call of calls) {
  const fields = Object.fromEntries(Object.entries(call).map(([name, each]) => [camel(name), each]));
  const sent = performance.now();
  await client[method](fields);
  latencies.push(performance.now() - sent);
}
console.log(JSON.stringify(latencies));
