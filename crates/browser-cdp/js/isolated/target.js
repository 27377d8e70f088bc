// From a ref to the element, if it still means what the caller saw.

/** @import { Entry } from './refs.js' */
import { markStale } from './changes.js';
import { isRendered, labelsOf } from './dom.js';
import { surfaceOf } from './editors.js';
import { page, readTree } from './read.js';
import { AROUND, contextOf, currentEntry, ownTextOf, refs } from './refs.js';
import { Refusal, notReady } from './refusal.js';

/**
 * As `Handle` in Rust.
 * @typedef {object} Target
 * @property {number} reference
 * @property {boolean} force
 * @property {'Meaning' | 'Name' | 'Nothing'} checks What must not have changed since the element was found.
 * @property {{x: number, y: number} | null} offset A point, from the element's corner.
 */

/**
 * @param {Target} target
 * @throws {Refusal}
 */
export function resolve({ reference, force, checks }, mayBeHidden = false) {
  const entry = refs.byNumber.get(reference);
  if (!entry?.element.isConnected) throw new Refusal('Gone');
  const { element } = entry;
  // The pointer leaves the last subject, which may change that too.
  [page.subject, element, ...labelsOf(element), element.closest('select, map')?.parentElement].forEach(markStale);
  page.subject = element;
  readTree({ isWhole: element.localName === 'area', isShown: false });
  const current = currentEntry(element), isPinned = entry.context !== undefined;
  if (isPinned && !force && checks !== 'Nothing') entry.change ??= changeOfPinned(entry, checks);
  const matters = checks === 'Meaning' || (checks === 'Name' && entry.change?.what !== AROUND);
  if (entry.change && matters && !force) throw new Refusal({ Changed: { ...entry.change, successor: current?.number ?? null } });
  if (!current && !mayBeHidden && !((force || isPinned) && isRendered(element))) {
    throw notReady(isRendered(element) ? 'it lies behind a dialog, or is no control now' : 'it is hidden');
  }
  return element;
}

/**
 * @param {Entry} entry
 * @param {Target['checks']} checks
 * @returns {Entry['change']}
 */
function changeOfPinned({ element, meaning, context = '' }, checks) {
  const [text, around] = [ownTextOf(element), checks === 'Meaning' ? contextOf(element) : context];
  if (text !== meaning.name) return { what: 'its text', before: meaning.name, after: text };
  return around === context ? null : { what: AROUND, before: context, after: around };
}

/** @param {Element} element */
function isDisabled(element) {
  return element.matches(':disabled') || element.closest('button:disabled, [aria-disabled=true], [inert]') !== null;
}

/** @param {Element} element */
export function refuseIfDisabled(element) {
  if (isDisabled(element)) throw notReady('it is disabled');
}

/**
 * Pagers switch a link off by taking the pointer from it.
 * @param {Element} element
 */
export function isEnabled(element) {
  return !isDisabled(element) && !(element.matches('a, button') && getComputedStyle(element).pointerEvents === 'none');
}

/**
 * The element, and what a person would click in its place.
 * @param {Element} element
 */
export function facesOf(element) {
  const surface = surfaceOf(element);
  return surface ? [surface] : [element, ...labelsOf(element)];
}
