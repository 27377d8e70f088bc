/**
 * Runs a user's script as a console would, and gives its value as JSON text. Each form is only
 * compiled until one fits, so the script runs once.
 * @param {string} source
 */
export async function evaluate(source) {
  const AsyncFunction = (async () => {}).constructor, global = eval;
  const compile = (/** @type {string} */ body) => { try { return AsyncFunction(body); } catch { return null; } };
  const isScript = () => { try { global(`throw 0;\n${source}`); } catch (error) { return error === 0; } };
  const returningLastValue = () => {
    const text = source.trimEnd().replace(/;+$/, '');
    const ends = [...text.matchAll(/[;\n}]/g)].map(found => found.index + 1).slice(-100).reverse();
    for (const at of [0, ...ends]) {
      const [head, tail] = [text.slice(0, at), text.slice(at)];
      if (text[at - 1] !== ';' && at && /^\s*[-+([`/]/.test(tail)) continue;
      const whole = compile(`${head}\n;0`) && compile(`${head}\nreturn (${tail}\n)`);
      if (whole && !/\b(else|do)\s*$/.test(head)) return whole;
    }
    return AsyncFunction(source);
  };
  const isObject = /^\s*\{/.test(source) && compile(`return (${source}\n)`);
  const run = isObject || (isScript() && !/\bawait\s*[([`]/.test(source) ? () => global(source) : returningLastValue());
  let value;
  try {
    value = await run();
  } catch (thrown) {
    throw thrown instanceof Error ? thrown : new Error(typeof thrown === 'string' ? thrown : JSON.stringify(thrown));
  }
  /** @param {string} _key @param {unknown} item */
  const plain = (_key, item) => {
    if (item instanceof Node) return item instanceof Element ? item.outerHTML : (item.textContent ?? String(item));
    if (item instanceof NodeList || item instanceof HTMLCollection || item instanceof Set || item instanceof Map) return [...item];
    if (typeof item === 'string') return item.toWellFormed();
    const isUnwritable = item instanceof Error || /^(bigint|function|symbol)$/.test(typeof item) || (typeof item === 'number' && !isFinite(item));
    return isUnwritable ? String(item) : item;
  };
  try {
    return JSON.stringify(value, plain);
  } catch {
    return JSON.stringify(String(value));
  }
}
