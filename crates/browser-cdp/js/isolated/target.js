// From a ref to the element, if it still means what the caller saw.

import { markStale } from './changes.js';
import { isRendered, labelsOf } from './dom.js';
import { surfaceOf } from './editors.js';
import { page, readTree } from './read.js';
import { refs } from './refs.js';
import { Refusal, notReady } from './refusal.js';

/** @typedef {{reference: number, force: boolean}} Target */

/**
 * @param {Target} target
 * @throws {Refusal}
 */
export function resolve({ reference, force }) {
  const entry = refs.byNumber.get(reference);
  if (!entry?.element.isConnected) throw new Refusal('Gone');
  const { element } = entry;
  // The pointer leaves the last subject, which may change that too.
  [page.subject, element, ...labelsOf(element), element.closest('select, map')?.parentElement].forEach(markStale);
  page.subject = element;
  readTree({ isWhole: element.localName === 'area', isShown: false });
  const current = refs.byElement.get(element);
  const isFound = current?.reading === refs.reading;
  if (entry.change && !force) throw new Refusal({ Changed: { ...entry.change, successor: isFound ? current.number : null } });
  if (!isFound && !(force && isRendered(element))) {
    throw notReady(isRendered(element) ? 'it lies behind a dialog, or is no control now' : 'it is hidden');
  }
  return element;
}

/** @param {Element} element */
export function refuseIfDisabled(element) {
  if (element.matches(':disabled') || element.closest('[aria-disabled=true], [inert]')) throw notReady('it is disabled');
}

/**
 * The element, and what a person would click in its place.
 * @param {Element} element
 */
export function facesOf(element) {
  const surface = surfaceOf(element);
  return surface ? [surface] : [element, ...labelsOf(element)];
}
