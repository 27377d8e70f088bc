// Watching the page, so that a reading after an action looks only where something happened.

/** @import { Item } from './item.js' */
import { lineage } from './dom.js';
import { signatureOf } from './states.js';

/** A change may restyle its neighbours, so this many elements around it are read again. */
const NEIGHBOURHOOD = 200;
const MAX_TRACKED = 2000;

export const watch = {
  /** The items of earlier readings. @type {WeakMap<Element, Item>} */
  items: new WeakMap(),
  /** What each field held when it was read. @type {Map<Element, string>} */
  fields: new Map(),
  /** The shadow roots met so far. @type {Set<ShadowRoot>} */
  roots: new Set(),
  /** Elements that may look different, with all that is in them. @type {Set<Element>} */
  stale: new Set(),
  /** Elements whose own children or text changed. @type {Set<Element>} */
  touched: new Set(),
  /** Elements that have not been searched for listeners and closed roots. @type {Set<Element>} */
  added: new Set(),
  isAllStale: true,
  count: 0,
  /** How many of those added elements. */
  additions: 0,
  lastChange: -Infinity,
};

const observer = new MutationObserver(noteChanges);

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  if (!records.length) return;
  watch.count += records.length;
  watch.additions += records.filter(record => [...record.addedNodes].some(node => node instanceof Element)).length;
  watch.lastChange = performance.now();
  watch.isAllStale ||= records.length + watch.stale.size + watch.touched.size > MAX_TRACKED;
  if (watch.isAllStale) return;
  for (const { type, target, addedNodes } of records) {
    const node = type === 'characterData' ? target.parentNode : target;
    const element = node instanceof ShadowRoot ? node.host : node;
    if (element instanceof Element) (type === 'attributes' ? watch.stale : watch.touched).add(element);
    else if (element) watch.isAllStale = true;
    for (const added of addedNodes) {
      if (added instanceof Element) [watch.stale, watch.added].forEach(set => set.add(added));
    }
  }
}

export function catchUp() {
  noteChanges(observer.takeRecords());
}

/** @param {Document | ShadowRoot} root */
export function observe(root) {
  if (root instanceof ShadowRoot) {
    if (watch.roots.has(root)) return;
    watch.roots.add(root);
  }
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

/** The document and the shadow roots that are in it. */
export function knownRoots() {
  for (const root of watch.roots) if (!root.isConnected) watch.roots.delete(root);
  return [document, ...watch.roots];
}

/** @param {Element | null | undefined} element */
export function markStale(element) {
  if (element && element !== document.body && element !== document.documentElement) watch.stale.add(element);
}

/** The elements to read again with all that is in them, and those on the way to any change. */
export function staleParts() {
  for (const [field, signature] of watch.fields) if (signatureOf(field) !== signature) markStale(field);
  /** @type {{whole: Set<Element>, paths: Set<Element>}} */
  const parts = { whole: new Set(watch.stale), paths: new Set() };
  for (const element of [...watch.stale, ...watch.touched].filter(changed => changed.isConnected)) {
    const path = lineage(element);
    path.forEach(outer => parts.paths.add(outer));
    const tooLarge = path.findIndex(outer => (watch.items.get(outer)?.size ?? 0) > NEIGHBOURHOOD);
    const around = path.slice(0, tooLarge < 0 ? undefined : tooLarge).findLast(outer => watch.items.has(outer));
    if (around) parts.whole.add(around);
  }
  return parts;
}

export function forgetChanges() {
  watch.stale.clear();
  watch.touched.clear();
  watch.isAllStale = false;
}
