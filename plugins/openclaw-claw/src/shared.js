/** @type {Map<string, unknown>} */
const values = Object(globalThis)[Symbol.for("ianagents-claw")] ?? new Map();
Object(globalThis)[Symbol.for("ianagents-claw")] = values;

/**
 * One value for the whole process. The host loads several copies of these modules, and takes the
 * engine from one and the tools from another.
 * @template Value
 * @param {string} name
 * @param {() => Value} make
 */
export function shared(name, make) {
  if (!values.has(name)) values.set(name, make());
  return /** @type {Value} */ (values.get(name));
}
