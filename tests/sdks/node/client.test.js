// IANAGENTS_URL is a relay, which does to a request what its x-test-fault header says.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AgentKey, IanClient, ProofError, openCheckpoint, verifyEvent } from 'ianagents';

const client = new IanClient();
const agentId = 'ana';
const notes = Array.from({ length: 7 }, (_, number) => `Note ${number}`);
const contents = (pages) => pages.flatMap((page) => page.thoughts.map((each) => each.content));

function unlucky(faults, options) {
  const keys = [];
  const faulty = (url, init) => {
    const headers = new Headers(init.headers);
    headers.set('x-test-fault', faults.shift() ?? '');
    keys.push(headers.get('idempotency-key'));
    return fetch(url, { ...init, headers });
  };
  return { keys, client: new IanClient(undefined, { fetch: faulty, ...options }) };
}

async function filled(chainKey) {
  const thoughts = notes.map((content) => ({ content }));
  const { results } = await client.appendBatch({ chainKey, agentId, thoughts });
  const { customerUuid, projectUuid } = await client.getChain({ chainKey });
  return { chainKey, uuid: results[0].uuid, project: { customerUuid, projectUuid } };
}

test('an append is saved once, whatever befalls its first try', async () => {
  const faults = ['lose', 'cut', '502', '503', '504'];
  const saving = faults.map(async (fault) => {
    const { keys, client } = unlucky([fault]);
    await client.append({ chainKey: 'once', agentId, content: fault, dedup: false });
    assert.ok(keys[0]);
    assert.deepEqual(keys, [keys[0], keys[0]]);
  });
  await Promise.all(saving);
  assert.deepEqual(contents([await client.search({ chainKey: 'once' })]).sort(), faults.sort());
});

test('a write that runs out of tries says how to repeat it', async () => {
  const thought = { chainKey: 'lost', agentId, content: 'Once', dedup: false };
  const error = await unlucky(['lose'], { retries: 0 }).client.append(thought).catch((e) => e);
  assert.equal(error.name, 'Unreachable');
  await client.append(thought, { idempotencyKey: error.idempotencyKey });
  assert.equal((await client.search({ chainKey: 'lost' })).total, 1);
});

test('making a key is not repeated', async () => {
  const { keys, client } = unlucky(['lose', '504']);
  await assert.rejects(client.createApiKey(), { name: 'Unreachable' });
  await assert.rejects(client.createApiKey(), { status: 504, code: 'unexpected_reply' });
  await assert.rejects(client.createApiKey({}, { idempotencyKey: 'mine' }), TypeError);
  assert.deepEqual(keys, [null, null]);
});

test('a staged write whose reply is lost is staged once', async () => {
  const { project } = await filled('staged');
  const { keys, client } = unlucky(['lose']);
  assert.equal((await client.recordEvent({ ...project, topic: 'once' })).staged, 1);
  assert.equal(keys.length, 2);
});

test('a call can time out, and can be cancelled', async () => {
  await assert.rejects(unlucky(['hang'], { timeoutMs: 50, retries: 0 }).client.info(), /timed out/);
  const signal = AbortSignal.timeout(50);
  await assert.rejects(unlucky(['hang']).client.info({}, { signal }), { name: 'TimeoutError' });
});

test('bad input is refused by name', async () => {
  const thought = { chainKey: 'bad', agentId, content: 'Text' };
  const refusal = { status: 422, code: 'validation_error', details: { field: 'importance' } };
  await assert.rejects(client.append({ ...thought, importance: 2 }), refusal);
  await assert.rejects(client.append({ ...thought, importance: NaN }), /importance must be finite/);
  await assert.rejects(client.disablePage({ chainKey: '..' }), /chain_key cannot be/);
  assert.throws(() => new IanClient('iak_secret\nmore'), /^TypeError: apiKey: [^_]+$/);
});

test('names stay text, and free-form JSON keeps its spelling', async () => {
  const { chainKey, project } = await filled('names');
  const [odd, tags] = ['a/b?c#d %2F $& é', ['red, green & blue']];
  await client.append({ chainKey, agentId: odd, content: 'Tagged', tags });
  assert.equal((await client.getAgent({ chainKey, agentId: odd })).agentId, odd);
  assert.match(await client.memoryMarkdown({ chainKey, tagsAny: tags }), /Tagged/);

  const payload = { snake_case: { camelCase: [{ Mixed_Case: 1 }] } };
  const { uuid } = await client.recordEvent({ ...project, topic: 'json', payload, flush: true });
  assert.deepEqual((await client.getEvent({ ...project, uuid })).payload, payload);
});

test('pages give everything once and in order', async () => {
  const { chainKey } = await filled('paged');
  const walk = async (name, request) =>
    contents(await Array.fromAsync(client.pages(name, { chainKey, ...request })));
  assert.deepEqual(await walk('search', { limit: 3 }), notes.toReversed());
  assert.deepEqual(await walk('traverse', { chunkSize: 3 }), notes.toReversed());
  assert.deepEqual(await walk('traverse', { anchor: 'genesis', chunkSize: 2 }), notes);
});

test('a stream comes whole or throws', async () => {
  const { chainKey, project } = await filled('streamed');
  const ask = () => Array.fromAsync(client.askMemoryStream({ ...project, question: 'Who?' }));
  const parts = await ask();
  const said = parts.filter((part) => part.event === 'delta').map((part) => part.text);
  assert.equal(said.join(''), 'Nobody\u2028mentors\n\nBob é.');
  assert.equal(parts.at(-1).reply, said.join(''));
  await assert.rejects(ask(), { code: 'llm_refused' });

  const cut = unlucky(['cut']).client.memoryMarkdownStream({ chainKey });
  await assert.rejects(Array.fromAsync(cut), { name: 'Unreachable' });
  for await (const _ of client.memoryMarkdownStream({ chainKey })) break;
});

test('thoughts are signed for the agents that have keys', async () => {
  const { chainKey } = await filled('signed');
  const key = AgentKey.generate(agentId, 'k1');
  await client.addAgentKey({ chainKey, agentId, keyId: 'k1', publicKeyBytes: await key.publicKey() });
  const signer = new IanClient(undefined, { signingKeys: [new AgentKey(agentId, 'k1', key.seed)] });
  const thoughts = [{ content: 'Señal' }, { content: 'Plain', agentId: 'bo' }];
  await signer.appendBatch({ chainKey, agentId, thoughts });
  const found = await client.search({ chainKey, limit: 2 });
  assert.deepEqual(found.thoughts.map((each) => each.signatureVerified), [false, true]);
});

test('a proof holds as it was given, also after erasure, and not once it is changed', async () => {
  const { chainKey, uuid } = await filled('proved');
  const pin = await client.pinCheckpoint(chainKey);
  const proof = await client.proof({ uuid });
  assert.equal((await verifyEvent(proof, pin.vkey)).event.payload.content, notes[0]);
  for (const change of [
    { payload: proof.payload.replace('Note', 'Lie') },
    { payload: '' },
    { skeleton: proof.skeleton.replace(agentId, 'eve') },
    { index: 1 },
    { leaf: '!' },
    { checkpoint: proof.checkpoint.replace('\n7\n', '\n8\n') },
  ]) {
    await assert.rejects(verifyEvent({ ...proof, ...change }, pin.vkey), ProofError);
  }
  const otherKey = pin.vkey.replace(/.{4}$/, 'AAAA');
  await assert.rejects(openCheckpoint(pin.note, otherKey), ProofError);

  await client.setAccess({ chainKey, accessMode: 'admin' });
  await client.deleteThought({ uuid });
  const { event } = await client.verifyThought(pin, uuid);
  assert.deepEqual([event.payload, event.isWithheld], [null, true]);
});
