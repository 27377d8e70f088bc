// The script's one way out: messages to its host, as `protocol.rs` has them.
/* global installJson, toJson, toText, usage */
/* exported connect */

/** @typedef {(name: string, input?: unknown, options?: {timeout?: number}) => Promise<any>} CallTool */

/** The script's own line in an error's stack. @param {unknown} error */
function lineOf(error) {
  const found = error instanceof Error && /[ (]script:(\d+)/.exec(String(error.stack));
  return found ? Number(found[1]) : null;
}

/** What a script was not given, and what it has in its place. */
const ABSENT = /^(require|process|fetch|Deno|Bun|fs|XMLHttpRequest|document|window) is not defined|^could not load module/;

/**
 * Installs the globals, and gives what the engine calls.
 * @param {(message: string) => void} send
 * @param {string} pageSource The body of a function that gives `page`.
 */
function connect(send, pageSource) {
  /** @type {Map<number, {resolve(value: unknown): void, reject(error: Error): void, error: Error}>} */
  const waiting = new Map();
  /** The request that each of the tools' errors answers. @type {WeakMap<object, number>} */
  const origins = new WeakMap();
  /** @type {Map<unknown, unknown>} */
  const unhandled = new Map();
  /** @type {{value: unknown} | undefined} */
  let returned;
  let lastId = 0, hasEnded = false;
  const stringify = JSON.stringify;
  /** @param {object} message */
  const post = message => send(stringify(message));

  /** @param {string} kind @param {object} fields @returns {Promise<any>} */
  function request(kind, fields) {
    // Made now, while the caller is on the stack.
    const id = ++lastId, error = new Error();
    post({ [kind]: { id, line: lineOf(error), ...fields } });
    return new Promise((resolve, reject) => waiting.set(id, { resolve, reject, error }));
  }

  /** @param {unknown} time */
  function milliseconds(time) {
    if (typeof time !== 'number' || Number.isNaN(time)) throw usage('a time is a number of milliseconds');
    return Math.min(Math.max(Math.ceil(time), 0), 2 ** 31);
  }

  /** @type {CallTool} */
  async function call(name, input, options) {
    if (typeof name !== 'string') throw usage("a tool's name is text");
    const json = toJson(input ?? {}, true);
    if (!json?.startsWith('{')) throw usage(`the arguments of ${name} are one object`, `await tools.describe('${name}') shows them`);
    const timeout = options?.timeout ? milliseconds(options.timeout) : null;
    return request('Call', { name: name.toWellFormed(), arguments: json, timeout });
  }

  /** @param {unknown} error @param {string} [circumstance] */
  function fail(error, circumstance = '') {
    if (hasEnded) return;
    const { code, hint, message } = Object(error);
    const origin = origins.get(Object(error));
    const isOurs = error instanceof Error && (origin !== undefined || code === 'usage');
    const absent = ABSENT.test(message) && 'a script has only tools, page, console, sleep and args; code for a web page goes into page.evaluate';
    // The engine throws null where it has no memory left for an error.
    const limit = error === null || message === 'out of memory' ? 'Memory' : /^(Maximum call stack size exceeded|stack overflow)$/.test(message) ? 'Stack' : null;
    const text = toText(isOurs ? message : error) + circumstance;
    post({ Failed: { message: text, hint: absent || (hint ? toText(hint) : null), line: lineOf(error), origin, is_usage: isOurs || code === 'syntax', limit } });
    hasEnded = true;
  }

  /** @type {Record<string | symbol, unknown>} */
  const own = {
    call,
    search: (/** @type {unknown} */ query = '', limit = 10) => request('Search', { query: toText(query), limit: limit >>> 0 }),
    describe: (/** @type {unknown} */ name) => request('Describe', { name: toText(name) }),
    // Neither a promise nor data.
    then: undefined,
    toJSON: undefined,
  };
  const tools = new Proxy(own, {
    get: (_, name) => (typeof name === 'symbol' || name in own ? own[name] : call.bind(null, name)),
    ownKeys() { throw usage('tools cannot be listed that way', "await tools.search('', 100) lists them"); },
  });
  const log = (/** @type {unknown[]} */ ...values) => post({ Log: values.map(toText).join(' ') });
  const sleep = async (/** @type {unknown} */ time = 0) => void await request('Sleep', { milliseconds: milliseconds(time) });
  const timers = new Set();
  const compile = Function;
  /** @type {unknown} */
  let page;
  installJson();
  Object.defineProperty(globalThis, 'page', {
    get: () => page ??= compile('call', 'toJson', 'usage', pageSource)(call, toJson, usage),
    set: value => { page = value; },
    configurable: true,
    enumerable: true,
  });
  Object.assign(globalThis, {
    tools,
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
    sleep,
    /** @param {(...values: unknown[]) => void} then @param {unknown} time @param {unknown[]} values */
    setTimeout(then, time, ...values) {
      const id = lastId + 1;
      timers.add(id);
      sleep(time).then(() => timers.delete(id) && then(...values)).catch(fail);
      return id;
    },
    /** @param {number} id */
    clearTimeout(id) {
      if (timers.delete(id) && waiting.delete(id)) post({ Forget: id });
    },
  });

  return {
    fail,
    /** @param {() => Promise<unknown>} script @param {string} args */
    start(script, args) {
      Object.assign(globalThis, { args: JSON.parse(args) });
      script().then(value => { returned = { value }; }, fail);
    },
    /** @param {string} message */
    deliver(message) {
      const { id, value, error: cause } = JSON.parse(message), waiter = waiting.get(id);
      waiting.delete(id);
      if (!cause) return waiter?.resolve(value);
      if (!waiter) return;
      origins.set(waiter.error, id);
      waiter.reject(Object.assign(waiter.error, { name: 'ToolError', message: cause.error, code: cause.code, hint: cause.hint }));
    },
    /** @param {unknown} promise @param {unknown} reason @param {boolean} isHandled */
    rejected(promise, reason, isHandled) {
      if (isHandled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
    },
    /** Called when no job is left. What was not awaited is still waited for, so that nothing ends unseen. */
    hasEnded() {
      if (hasEnded || waiting.size > 0) return hasEnded;
      if (unhandled.size > 0) fail(unhandled.values().next().value, ' (nothing awaited this)');
      else if (!returned) fail(usage('the script waits for a promise that nothing can settle'));
      else post({ Returned: toJson(returned.value, false) ?? null });
      return true;
    },
  };
}
