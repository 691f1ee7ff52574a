// Only compiled, never run.
import { IanClient, type ThoughtDetail } from 'ianagents';

const client = new IanClient();
const head: ThoughtDetail = await client.head({ chainKey: 'chain' });
await client.listChains();
for await (const page of client.pages('traverse', { chainKey: head.chainKey })) page.hasMore;

// @ts-expect-error A thought needs its content.
await client.append({ chainKey: 'chain', agentId: 'agent' });
// @ts-expect-error There is no such order.
await client.search({ chainKey: 'chain', rankBy: 'luck' });
// @ts-expect-error It has no pages.
client.pages('head', { chainKey: 'chain' });
