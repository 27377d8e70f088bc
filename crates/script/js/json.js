// JSON that keeps every digit of an integer, and drops no value in silence.
/* exported installJson, toJson, toText, usage */

/** @param {string} message @param {string} [hint] */
function usage(message, hint) {
  return Object.assign(new Error(message), { code: 'usage', hint });
}

/** An integer that a number cannot hold is read as a BigInt, and written as it was. */
function installJson() {
  /** @typedef {(this: unknown, key: string, value: unknown, context: {source?: string}) => unknown} Reviver */
  const parse = JSON.parse;
  const { rawJSON } = /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON);
  /** @param {string} text @param {Reviver} [reviver] */
  JSON.parse = (text, reviver) => {
    if (!/\d{16}/.test(text)) return parse(text, reviver);
    /** @type {Reviver} */
    function exact(key, value, context) {
      const digits = typeof value === 'number' && !Number.isSafeInteger(value) && context.source;
      const own = digits && /^-?\d+$/.test(digits) ? BigInt(digits) : value;
      return typeof reviver === 'function' ? reviver.call(this, key, own, context) : own;
    }
    return parse(text, exact);
  };
  Object.defineProperty(BigInt.prototype, 'toJSON', {
    value() { return rawJSON(String(this)); },
    writable: true,
    configurable: true,
  });
}

/**
 * @param {unknown} whole
 * @param {boolean} isInput whether a tool will act on it
 * @returns {string | undefined}
 */
function toJson(whole, isInput) {
  return JSON.stringify(whole, (key, value) => {
    const what = () => (key ? `'${key}'` : 'the value');
    if (typeof value === 'string') return value.toWellFormed();
    if (typeof value === 'number' && isInput) {
      if (!Number.isFinite(value)) throw usage(`${what()} is ${value}`);
      // From 1e21 on, a number is written with an exponent, and claims no last digit.
      if (Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value) < 1e21) {
        throw usage(`${what()} is too large for a number to keep its digits`, 'write it as a BigInt, such as 9007199254740993n');
      }
    }
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Promise) throw usage(`${what()} is a promise`, 'await it; for several, await Promise.all(…)');
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Error) return { ...value, message: value.message };
    if (value instanceof RegExp) return String(value);
    return Symbol.iterator in value && !Array.isArray(value) && !(value instanceof String) ? [...value] : value;
  });
}

/** For a log. @param {unknown} value */
function toText(value) {
  if (typeof value !== 'object' || value instanceof Error) return String(value).toWellFormed();
  try {
    return String(toJson(value, false));
  } catch {
    return Object.prototype.toString.call(value);
  }
}
