//! The JavaScript that runs in the top document.
//!
//! None of it waits: a sandboxed page never fires a timer. What it keeps on `window` is under
//! symbols, and whatever it wraps is put back when the action ends.

use serde_json::Value;

use crate::driver::{Command, eval};

/// Calls one of the functions below.
pub(super) fn call(function: &str, argument: impl Into<Value>) -> Command {
    eval(&call_text(function, argument.into()))
}

/// [`call`] and then [`STATE`] in one script, since each script costs over a millisecond.
pub(super) fn call_then_state(function: &str, argument: impl Into<Value>) -> Command {
    eval(&format!("{}, {STATE}", call_text(function, argument.into())))
}

/// JSON is a subset of JavaScript, so text stays text.
fn call_text(function: &str, argument: Value) -> String {
    format!("({function})({argument})")
}

pub(super) const STATE: &str = r"(() => {
  const action = window[Symbol.for('hermes.action')];
  const closing = !!action?.close;
  const busy = !!action && !closing && (action.pending > 0 || performance.now() < action.until);
  if (!busy) action?.disarm();
  return {
    document: String(performance.timeOrigin), url: location.href, title: String(document.title),
    status: performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0,
    requested: String(performance.getEntriesByType('navigation')[0]?.name ?? ''),
    ready: document.readyState, focus_in_frame: document.activeElement?.localName == 'iframe',
    has_text: document.readyState != 'loading' || !!document.body?.innerText.trim(),
    busy, leaving: !!action?.leaving, opening: !!action?.opening, downloading: !!action?.downloading,
    traversed: !!action?.traversed, closing,
    typed: action?.field?.isConnected ? String(action.field.isContentEditable ? action.field.innerText : action.field.value) : null,
  };
})()";

/// Notes what the next action starts: requests, short timers, a navigation, a tab, a download.
///
/// It also holds back `window.close()` until just after the next [`STATE`]. Chromium never answers
/// a command that is under way when its tab closes, and agent-browser would wait half a minute.
pub(super) const ARM: &str = r"(() => {
  const key = Symbol.for('hermes.action');
  window[key]?.disarm();
  const undo = [], stop = new AbortController(), options = {capture: true, signal: stop.signal};
  const action = window[key] = {pending: 0, until: 0, disarm() { stop.abort(); undo.splice(0).forEach(f => f()); }};
  const linger = ms => { action.until = Math.max(action.until, performance.now() + ms); };
  const done = () => { action.pending--; linger(40); };
  const replace = (owner, name, apply) => {
    const original = owner[name];
    if (typeof original != 'function') return;
    const wrapper = owner[name] = new Proxy(original, {apply});
    undo.push(() => { if (owner[name] === wrapper) owner[name] = original; });
  };
  const wrap = (owner, name, notice) => replace(owner, name, (target, self, args) => {
    const result = Reflect.apply(target, self, args);
    try { notice(self, args, result); } catch {}
    return result;
  });
  const later = setTimeout;
  later(action.disarm, 5000);
  replace(window, 'close', (close, self, args) => {
    if ((self ?? window) !== window || stop.signal.aborted) return Reflect.apply(close, self, args);
    action.close = () => Reflect.apply(close, window, args);
  });
  undo.push(() => { if (action.close) later(action.close, 150); action.close = null; });
  wrap(window, 'fetch', (_, __, reply) => { reply.then(done, done); action.pending++; });
  wrap(XMLHttpRequest.prototype, 'send', request => {
    if (request.readyState != 4) { action.pending++; request.addEventListener('loadend', done, {once: true}); }
  });
  wrap(window, 'setTimeout', (_, [, ms]) => {
    if (window.event instanceof UIEvent && ms <= 500) { action.pending++; later(done, ms); }
  });
  wrap(window, 'open', () => { action.opening = true; });
  addEventListener('beforeunload', () => { action.leaving = true; }, options);
  window.navigation?.addEventListener?.('navigate', event => {
    action.traversed ||= event.navigationType == 'traverse';
    if (event.downloadRequest !== null) action.downloading = true;
    else if (event.destination.sameDocument) linger(50);
    else action.leaving = true;
  }, options);
  const opensTab = element => element?.target && !/^_(self|top|parent)$/.test(element.target);
  addEventListener('click', event => {
    action.opening ||= opensTab(event.composedPath().find(node => node instanceof HTMLAnchorElement));
  }, options);
  addEventListener('submit', event => { action.opening ||= opensTab(event.target); }, options);
})()";

/// Records what changes from now on, for [`UNCHANGED`]. Takes a token that names the snapshot.
pub(super) const OBSERVE: &str = r"token => {
  const key = Symbol.for('hermes.changes');
  window[key]?.observer.disconnect();
  const changes = window[key] = {token, touched: new Set(), moved: new Set(), note(records) {
    for (const record of records) {
      changes.touched.add(record.target);
      for (const node of [...record.addedNodes, ...record.removedNodes]) if (node.nodeType == 1) changes.moved.add(node);
    }
    if (changes.touched.size + changes.moved.size > 2000) { changes.observer.disconnect(); delete window[key]; }
  }};
  changes.observer = new MutationObserver(changes.note);
  changes.observer.observe(document, {subtree: true, childList: true, characterData: true,
    attributeFilter: ['role', 'aria-label', 'aria-labelledby', 'title', 'alt', 'value', 'placeholder']});
}";

/// Catches the element on which agent-browser's next `get attr` runs: the only way from a ref to
/// its DOM node. It catches nothing in a frame.
pub(super) const CAPTURE: &str = r"attribute => {
  const key = Symbol.for('hermes.element'), original = Element.prototype.getAttribute;
  window[key]?.restore();
  const caught = window[key] = {restore() {
    if (Element.prototype.getAttribute === hook) Element.prototype.getAttribute = original;
  }};
  const hook = Element.prototype.getAttribute = function (name) {
    if (name === attribute) { caught.element = this; caught.restore(); }
    return original.call(this, name);
  };
  setTimeout(caught.restore, 5000);
}";

/// Whether the caught element is certainly the one in the snapshot, with the same text around it.
/// agent-browser swaps a removed element for a look-alike, so no removed control may explain it.
pub(super) const UNCHANGED: &str = r"token => {
  const caught = window[Symbol.for('hermes.element')], changes = window[Symbol.for('hermes.changes')];
  caught?.restore();
  const element = caught?.element;
  if (!element || !document.contains(element) || changes?.token !== token) return false;
  changes.note(changes.observer.takeRecords());
  let row = element;
  const length = element.textContent.trim().length;
  while (row.parentElement && row.textContent.trim().length == length) row = row.parentElement;
  row = row.closest('tr, li, [role=row], [role=listitem]') ?? row;
  const alike = `${CSS.escape(element.localName)}, a, button, input, select, textarea, [role]`;
  const labels = [...element.labels ?? []];
  return ![...changes.touched].some(node => [row, ...labels].some(near => near.contains(node)))
    && ![...changes.moved].some(node => node.contains(element) || node.matches(alike) || node.querySelector(alike));
}";

/// What kind of field the caught element is; null if none was caught.
pub(super) const FIELD: &str = r"(() => {
  const caught = window[Symbol.for('hermes.element')], element = caught?.element;
  caught?.restore();
  if (!element) return null;
  const is_rich = !/^(input|textarea)$/.test(element.localName), attribute = name => element.getAttribute(name);
  return {
    is_caught: true, is_rich, kind: attribute('type') ?? '', max_length: attribute('maxlength'),
    is_writable: element.matches(':read-write, [type=range]') && !(is_rich && element.parentElement?.isContentEditable),
    is_disabled: element.matches(':disabled, [aria-disabled=true]'),
    is_read_only: element.matches('[readonly], [aria-readonly=true]'),
    before: (is_rich ? element.innerText : element.value) ?? '',
  };
})()";

/// Focuses the caught field and selects an input's text. It stops the batch before that types into
/// whatever a page has moved the focus to. [`STATE`] then reports what the field holds.
pub(super) const FOCUS: &str = r"(() => {
  const {element} = window[Symbol.for('hermes.element')];
  element.focus();
  if (element.getRootNode().activeElement !== element) throw new Error('the page moved the focus to another element');
  element.select?.();
  window[Symbol.for('hermes.action')].field = element;
})()";

pub(super) const BACK: &str = "history.back()";

pub(super) const BLUR: &str = "document.activeElement?.blur()";

/// For a slider. Through the prototype, or frameworks that track the property see no change.
pub(super) const SET_VALUE: &str = r"value => {
  const {element} = window[Symbol.for('hermes.element')];
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, value);
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {bubbles: true}));
}";

/// For options that agent-browser cannot tell apart, because one's value is another's label.
pub(super) const SET_OPTIONS: &str = r"positions => {
  const {element} = window[Symbol.for('hermes.element')];
  if (!element) throw new Error('in a frame, an option cannot be chosen whose value is also the label of another');
  element.selectedIndex = -1;
  for (const position of positions) element.options[position].selected = true;
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {bubbles: true}));
}";

/// Hands files to the caught file input, or to the hidden one that the element labels or holds.
pub(super) const SET_FILES: &str = r"files => {
  const {element} = window[Symbol.for('hermes.element')];
  const input = [element, element?.control, element?.querySelector('input[type=file]')].find(e => e?.type == 'file');
  if (!input || input.disabled) throw new Error('it is not a file input');
  if (files.length > 1 && !input.multiple) throw new Error('it takes only one file');
  const transfer = new DataTransfer();
  for (const {name, type, data} of files) {
    transfer.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], name, {type}));
  }
  input.files = transfer.files;
  for (const type of ['input', 'change']) input.dispatchEvent(new Event(type, {bubbles: true}));
}";

/// Scrolls the window, or the largest pane of a page that fills it. Gives whether anything moved.
pub(super) const SCROLL: &str = r"pixels => {
  const scrolls = e => e.scrollHeight > e.clientHeight + 1;
  const area = e => e.clientWidth * e.clientHeight;
  const root = document.scrollingElement ?? document.documentElement;
  const pane = scrolls(root) ? root : [...document.querySelectorAll('*')]
    .filter(e => scrolls(e) && /auto|scroll/.test(getComputedStyle(e).overflowY))
    .sort((a, b) => area(b) - area(a))[0] ?? root;
  const before = pane.scrollTop;
  pane.scrollBy({top: pixels, behavior: 'instant'});
  return pane.scrollTop != before;
}";

pub(super) const SHOWS_TEXT: &str =
    r"text => (document.body?.innerText ?? '').replace(/\s+/g, ' ').toLowerCase().includes(text)";

pub(super) const IMAGES: &str = r"[...document.images]
  .map(i => ({src: i.currentSrc || i.src, alt: i.alt, width: i.naturalWidth, height: i.naturalHeight}))
  .filter(({src}) => src && !src.startsWith('data:'))";

/// Runs a user's script as a console would, and gives its value as JSON text. Each form is only
/// compiled until one fits, so the script runs once.
pub(super) const EVALUATE: &str = r"async ({source, ms}) => {
  const AsyncFunction = (async () => {}).constructor, global = eval;
  const compile = body => { try { return AsyncFunction(body); } catch { return null; } };
  const isScript = () => { try { global(`throw 0;\n${source}`); } catch (error) { return error === 0; } };
  const returningLastValue = () => {
    const text = source.trimEnd().replace(/;+$/, '');
    const ends = [...text.matchAll(/[;\n}]/g)].map(found => found.index + 1).slice(-100).reverse();
    for (const at of [0, ...ends]) {
      const [head, tail] = [text.slice(0, at), text.slice(at)];
      if (text[at - 1] != ';' && at && /^\s*[-+([`/]/.test(tail)) continue;
      const whole = compile(`${head}\n;0`) && compile(`${head}\nreturn (${tail}\n)`);
      if (whole && !/\b(else|do)\s*$/.test(head)) return whole;
    }
    return AsyncFunction(source);
  };
  const isObject = /^\s*\{/.test(source) && compile(`return (${source}\n)`);
  const run = isObject || (isScript() && !/\bawait\s*[([`]/.test(source) ? () => global(source) : returningLastValue());
  const late = new Promise((_, reject) => setTimeout(reject, ms, 'the script did not finish in time'));
  let value;
  try { value = await Promise.race([run(), late]); } catch (thrown) {
    throw thrown instanceof Error ? thrown : new Error(typeof thrown == 'string' ? thrown : JSON.stringify(thrown));
  }
  const plain = (_, item) => item instanceof Node ? item.outerHTML ?? item.textContent ?? String(item)
    : item instanceof NodeList || item instanceof HTMLCollection || item instanceof Set || item instanceof Map ? [...item]
    : item instanceof Error || /^(bigint|function|symbol)$/.test(typeof item) || (typeof item == 'number' && !isFinite(item)) ? String(item)
    : item;
  try { return JSON.stringify(value, plain); } catch { return JSON.stringify(String(value)); }
}";
