// `page`: the browser's tools under the names that Playwright has for them.
/* global toJson, usage */
/* exported createPage */

/** @typedef {Record<string, any>} Options */

/** As in Playwright, a selector without a prefix is CSS. @param {unknown} given */
function target(given) {
  if (typeof given !== 'string' || !given.trim()) throw usage('a target is text, such as @e4, text=Sign Up, label=Email, role=button:Save or css=SELECTOR');
  // Playwright's own spellings would otherwise match nothing, and `has` would just say so.
  const named = /^(?:text=|role=(\w+)\[name=)(["'])(.*)\2[is]?\]?$/s.exec(given);
  if (named) return named[1] ? `role=${named[1]}:${named[3]}` : `text=${named[3]}`;
  if (/^text=\/.*\/[a-z]*$|^(text|role|label)=.* >> |^role=\w+\[/.test(given)) {
    throw usage(`${given} is a form of Playwright's that is not supported`, 'give the whole text, as in text=Next page or role=link:Next page, or CSS');
  }
  return /^\s*([a-z]+=|@|e\d+(:|\s*$)|\d)/.test(given) ? given : `css=${given}`;
}

/** @param {unknown} given */
const optionalTarget = given => (given === undefined || given === null ? undefined : target(given));

/**
 * An option that we passed over would change what the script means.
 * @param {any} given @param {string[]} known @returns {Options}
 */
function only(given, ...known) {
  if (typeof (given ??= {}) !== 'object') throw usage(`the options are an object with ${[...known, 'timeout'].join(', ')}`);
  const unknown = Object.keys(given).find(key => key !== 'timeout' && !known.includes(key));
  if (unknown) throw usage(`there is no option '${unknown}' here`, `the options are ${[...known, 'timeout'].join(', ')}`);
  return given;
}

/** @param {string} selector @param {any} value */
function field(selector, value) {
  if (value === undefined || value === null) throw usage(`the value for ${selector} is ${value}`, "give '' to empty a field");
  return value.secret ? { ref: target(selector), secret: value.secret } : { ref: target(selector), value };
}

/** @param {CallTool} call */
function createPage(call) {
  /** @param {string} verb @param {object} input @param {Options} options */
  const browser = (verb, input, options) => call(`browser_${verb}`, input, options);
  /** @type {Record<string | symbol, (...values: any[]) => Promise<unknown>>} */
  const methods = {
    async goto(url, options) {
      const { waitUntil } = only(options, 'waitUntil');
      const arrival = await browser('navigate', { url, snapshot: false }, options);
      if (waitUntil === 'networkidle') await browser('wait', { idle: true }, options);
      return arrival;
    },
    async click(selector, options) {
      const { button, clickCount = 1, modifiers } = only(options, 'button', 'clickCount', 'modifiers');
      if (clickCount !== 1 && clickCount !== 2) throw usage('clickCount is 1 or 2');
      return browser('click', { ref: target(selector), button, double: clickCount === 2, hold: modifiers?.join('+') }, options);
    },
    async fill(selector, value, options) {
      if (typeof selector === 'string') return browser('fill', { fields: [field(selector, value)] }, only(options));
      return browser('fill', { fields: Object.entries(selector ?? {}).map(([key, own]) => field(key, own)) }, only(value));
    },
    async press(selector, key, options) {
      if (typeof key !== 'string') return browser('press', { key: selector }, only(key));
      return browser('press', { key, ref: target(selector) }, only(options));
    },
    async selectOption(selector, choice, options) {
      const text = (/** @type {any} */ one) => (typeof one === 'object' ? only(one, 'label', 'value').label ?? one.value : one);
      return browser('select', { ref: target(selector), values: [choice].flat().map(text) }, only(options));
    },
    async waitFor(condition, options) {
      if (typeof condition === 'string') return browser('wait', { for: target(condition) }, only(options));
      const { timeout, ...rest } = only(condition, 'text', 'gone', 'url', 'for', 'enabled', 'idle');
      return browser('wait', { ...rest, for: optionalTarget(rest.for), enabled: optionalTarget(rest.enabled) }, { timeout, ...only(options) });
    },
    async evaluate(code, argument) {
      const isFunction = typeof code === 'function';
      if (!isFunction && argument !== undefined) throw usage('an argument goes with a function, not with text');
      const json = toJson(argument, true);
      const expression = isFunction ? `(${code})(${json === undefined ? '' : `JSON.parse(${JSON.stringify(json)})`})` : code;
      if (typeof expression !== 'string' || !expression.trim()) throw usage('give a function, or JavaScript as text');
      return (await browser('console', { expression }, {})).result;
    },
    async screenshot(options) {
      const { fullPage, annotate, in: part } = only(options, 'fullPage', 'annotate', 'in');
      return (await browser('screenshot', { full: fullPage, annotate, in: optionalTarget(part) }, options)).screenshot_path;
    },
    async snapshot(options) {
      const { timeout, ...rest } = only(options, 'interactive', 'in', 'urls', 'boxes', 'diff', 'budget', 'page');
      // All of it: a search in a first page would miss the rest.
      return (await browser('snapshot', { budget: rest.page ? undefined : 0, ...rest, in: optionalTarget(rest.in) }, { timeout })).snapshot;
    },
    async find(text) {
      const found = await browser('find', { text }, {});
      return found.matches ? found.snapshot : '';
    },
    read: async (selector, format, options) => (await browser('read', { ref: optionalTarget(selector), format }, only(options))).content,
    has: async selector => (await browser('wait', { enabled: target(selector), check: true }, {})).holds,
  };
  return new Proxy(methods, {
    get(_, name) {
      if (typeof name === 'symbol' || name in methods || name === 'then' || name === 'toJSON') return methods[name];
      throw usage(`page has no '${name}'; it has ${Object.keys(methods).join(', ')}`, "await tools.search('browser', 30) lists the browser's other tools");
    },
  });
}
