// Taking over what only the protocol can find: listeners and closed shadow roots.

import { catchUp, knownRoots, markStale, watch } from './changes.js';
import { asOwn, closedRoots, encloses, lineage } from './dom.js';
import { isSmall } from './read.js';
import { listening } from './walk.js';

/** The elements with listeners, by the protocol's id. @type {Map<number, Element>} */
const listeners = new Map();

/**
 * The part of the document to search.
 * @param {boolean} isWhole Otherwise, on a large page, only what has been added.
 */
export function searchScope(isWhole) {
  catchUp();
  const added = [...watch.added].filter(element => element.isConnected && !document.head?.contains(element));
  watch.added.clear();
  if (isWhole || isSmall() || watch.isAllStale) return document.documentElement;
  return lineage(added[0] ?? null).find(outer => added.every(element => encloses(outer, element))) ?? null;
}

/** Whether the document has been parsed, and no script has made a closed root. */
export function isWithoutNewRoots() {
  return document.readyState !== 'loading' && !dispatchEvent(new Event('hermes-roots-asked', { cancelable: true }));
}

/** @param {number[]} ids */
export function forgetListeners(ids) {
  for (const id of ids) {
    const element = listeners.get(id);
    if (element) listening.delete(element);
    listeners.delete(id);
  }
}

/**
 * @param {number[]} ids
 * @param {Node[]} nodes One for each of `ids`.
 */
export function adoptListeners(ids, ...nodes) {
  nodes.forEach((node, at) => {
    if (node.ownerDocument !== document || !(asOwn(node) instanceof Element)) return;
    const element = /** @type {Element} */ (node);
    listeners.set(ids[at], element);
    listening.add(element);
    markStale(element);
  });
}

/** @param {ShadowRoot[]} roots */
export function adoptClosedRoots(...roots) {
  for (const root of roots.filter(own => own.ownerDocument === document).map(asOwn)) {
    if (!closedRoots.has(root.host)) markStale(root.host);
    closedRoots.set(root.host, root);
    adopted.add(root);
  }
}

/** @type {Set<ShadowRoot>} */
const adopted = new Set();

/** @param {Element} scope */
export function countClosedRoots(scope) {
  for (const root of adopted) if (!root.isConnected) adopted.delete(root);
  return [...new Set([...adopted, ...knownRoots()])].filter(root => root instanceof ShadowRoot && root.mode === 'closed' && encloses(scope, root.host)).length;
}
