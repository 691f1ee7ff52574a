async ([apiKey, chainKey]) => {
  const { AgentKey, IanClient, verifyEvent } = await import('/sdk/index.js');
  const key = AgentKey.generate('web', 'k1');
  const client = new IanClient(apiKey, { signingKeys: [key] });
  const agent = { chainKey, agentId: 'web' };
  await client.createChain({ chainKey });
  await client.addAgentKey({ ...agent, keyId: 'k1', publicKeyBytes: await key.publicKey() });
  const pin = await client.pinCheckpoint(chainKey);
  const { uuid } = await client.append({ ...agent, content: 'From a browser' });

  const proof = await client.proof({ uuid });
  const forgery = { ...proof, payload: proof.payload.replace('browser', 'forger') };
  let markdown = '';
  for await (const part of client.memoryMarkdownStream({ chainKey })) markdown += part.text;
  return {
    proved: (await client.verifyThought(pin, uuid)).event.payload.content,
    forged: await verifyEvent(forgery, pin.vkey).catch((error) => error.name),
    exported: markdown.includes('From a browser'),
  };
}
