/** Checks RFC 6962 proofs. Sizes can pass 32 bits, so nothing here shifts. */

import { type Bytes, equal } from '../bytes.ts';
import { ProofError, nodeHash } from './hashes.ts';

const HASH_BYTES = 32;

interface Step {
  /** Where the subtree that holds the leaf starts and stops. */
  start: number;
  stop: number;
  siblingIsLeft: boolean;
}

/** From the root down to a leaf. */
function descend(size: number, index: number): Step[] {
  const steps: Step[] = [];
  for (let start = 0, stop = size; stop - start > 1; ) {
    let left = 1;
    while (left * 2 < stop - start) left *= 2;
    const siblingIsLeft = index >= start + left;
    if (siblingIsLeft) start += left;
    else stop = start + left;
    steps.push({ start, stop, siblingIsLeft });
  }
  return steps;
}

/** Throws `ProofError` unless the tree of this size and root has this leaf at `index`. */
export async function verifyInclusion(
  leafHash: Bytes,
  index: number,
  size: number,
  proof: Bytes[],
  root: Bytes,
): Promise<void> {
  if (![index, size].every(Number.isSafeInteger) || index < 0 || index >= size) {
    throw new ProofError(`A tree of ${size} leaves has no leaf ${index}.`);
  }
  const { whole } = await climb(descend(size, index), [leafHash, ...proof]);
  if (!equal(whole, root)) throw new ProofError('The leaf is not in the tree.');
}

/** Throws `ProofError` unless the newer tree only adds leaves to the older one. */
export async function verifyConsistency(
  oldSize: number,
  size: number,
  proof: Bytes[],
  oldRoot: Bytes,
  root: Bytes,
): Promise<void> {
  if (![oldSize, size].every(Number.isSafeInteger) || oldSize < 1 || oldSize > size) {
    throw new ProofError(`A tree of ${size} leaves cannot be shown to extend one of ${oldSize}.`);
  }
  // The climb starts at the largest subtree that ends where the old tree does.
  const path = oldSize === size ? [] : descend(size, oldSize - 1);
  const steps = path.slice(0, path.findIndex((step) => step.stop === oldSize) + 1);
  const startsAtOldRoot = !steps.at(-1)?.start;
  const { whole, leftward } = await climb(steps, startsAtOldRoot ? [oldRoot, ...proof] : proof);
  if (!equal(leftward, oldRoot) || !equal(whole, root)) {
    throw new ProofError('The newer tree does not extend the older one: history was rewritten.');
  }
}

/** From a node and its siblings: the root, and the root of what ends with that node. */
async function climb(steps: Step[], hashes: Bytes[]): Promise<{ whole: Bytes; leftward: Bytes }> {
  if (hashes.length !== steps.length + 1 || hashes.some((each) => each.length !== HASH_BYTES)) {
    throw new ProofError('The proof has the wrong shape for these sizes.');
  }
  let whole = hashes[0]!;
  let leftward = whole;
  for (const [height, { siblingIsLeft }] of steps.toReversed().entries()) {
    const sibling = hashes[height + 1]!;
    whole = await (siblingIsLeft ? nodeHash(sibling, whole) : nodeHash(whole, sibling));
    if (siblingIsLeft) leftward = await nodeHash(sibling, leftward);
  }
  return { whole, leftward };
}
