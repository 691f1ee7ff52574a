// Standard input has proofs whose signatures and commitments are all right.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ProofError, verifyEvent } from 'ianagents';

const { vkey, honest, lies } = JSON.parse(readFileSync(0, 'utf8'));
for (const proof of honest) await verifyEvent(proof, vkey);
for (const proof of lies) await assert.rejects(verifyEvent(proof, vkey), ProofError);
