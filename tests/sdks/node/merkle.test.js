// Standard input has proofs that the Python code made.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ProofError, verifyConsistency, verifyInclusion } from 'ianagents';

const fromHex = (_, value) => (typeof value === 'string' ? Buffer.from(value, 'hex') : value);
const cases = JSON.parse(readFileSync(0, 'utf8'), fromHex);
const flipped = (hash) => hash.map((byte, at) => (at ? byte : byte ^ 1));
const spoiled = (proof, spare) => [
  [...proof, spare],
  ...proof.flatMap((hash, at) => [proof.with(at, flipped(hash)), proof.toSpliced(at, 1)]),
];
const refused = (check) => assert.rejects(check, ProofError);

assert.ok(cases.length > 0);
for (const { index, size, leaf, oldRoot, root, inclusion, consistency } of cases) {
  await verifyInclusion(leaf, index, size, inclusion, root);
  await refused(verifyInclusion(leaf, index + 1, size, inclusion, root));
  await refused(verifyInclusion(flipped(leaf), index, size, inclusion, root));
  for (const proof of spoiled(inclusion, leaf)) {
    await refused(verifyInclusion(leaf, index, size, proof, root));
  }

  await verifyConsistency(index + 1, size, consistency, oldRoot, root);
  await refused(verifyConsistency(index + 1, size, consistency, flipped(oldRoot), root));
  await refused(verifyConsistency(index + 1, size, consistency, oldRoot, flipped(root)));
  for (const proof of spoiled(consistency, leaf)) {
    await refused(verifyConsistency(index + 1, size, proof, oldRoot, root));
  }
}
