// Finding elements by their text, label, role, selector or place.

/** @import { Item } from './item.js' */
/** @import { Point } from './pointer.js' */
import { knownRoots } from './changes.js';
import { frameElements } from './describe.js';
import { elementAt, encloses, isRendered, lineage } from './dom.js';
import { surfaceOf } from './editors.js';
import { singleSpaced, withoutMarks } from './item.js';
import { wordsOf } from './plain.js';
import { boxesOf, intoFrame } from './pointer.js';
import { readSeen } from './read.js';
import { contextOf, currentEntry, numberOf } from './refs.js';
import { Refusal, unfit } from './refusal.js';
import { isRole } from './roles.js';
import { FIELDS, isEditingHost } from './roles.js';
import { facesOf, isEnabled } from './target.js';
import { openModal } from './visibility.js';
import { isClipped } from './visibility.js';

/** Text that is matched whole lies in few elements. */
const MAX_SIZE = 60;
const MAX_LISTED = 10;

/**
 * @typedef {{Text: string} | {Label: string} | {Role: [string, string | null]} | {Css: string}} Locator
 * @typedef {ReturnType<typeof readSeen>} Reading
 */

/** @param {{locator: Locator, mayBeHidden: boolean}} request */
export function findAll({ locator, mayBeHidden }) {
  const reading = readSeen();
  let found;
  if ('Text' in locator) found = withText(locator.Text, reading).map(element => controlSaying(element, locator.Text, reading));
  else if ('Label' in locator) found = withLabel(singleSpaced(locator.Label), reading, mayBeHidden);
  else if ('Role' in locator) found = withRole(locator.Role, reading);
  else found = withSelector(locator.Css, reading, mayBeHidden);
  const modal = openModal(knownRoots()), all = [...new Set(found)];
  const inModal = modal ? all.filter(element => encloses(modal, element)) : [];
  const matches = inModal.length ? inModal : all;
  const listed = matches.length ? matches : similarTo(locator, reading);
  const enabled = matches.filter(isEnabled).length;
  return { count: matches.length, enabled, listed: listed.slice(0, MAX_LISTED).map(element => candidate(element, reading)), frames: reading.root.summary?.frames ?? [] };
}

/**
 * @param {Element} element
 * @param {Reading} reading
 */
function candidate(element, { seen }) {
  const meaning = currentEntry(element)?.meaning, item = seen.get(element);
  const name = meaning?.name || (item && item.size <= MAX_SIZE ? withoutMarks(wordsOf(item)) : '');
  return { reference: numberOf(element), role: meaning?.role ?? element.localName, name, context: contextOf(element) };
}

/**
 * Whether a person could point at it, as opposed to text that is there for a screen reader.
 * @param {Element} element
 */
function hasPlace(element) {
  return facesOf(element).flatMap(boxesOf).some(box => box.width > 1 && box.height > 1 && box.right > -5000);
}

/**
 * @param {Item} item
 * @param {string} wanted Single-spaced.
 */
function says(item, wanted) {
  if (item.size > MAX_SIZE) return false;
  const marked = wordsOf(item), shown = withoutMarks(marked);
  const printed = singleSpaced(marked.replaceAll('\ufdd0', '^').replaceAll('\ufdd2', '~~').replace(/[\ufdd1-\ufdd4]/g, ''));
  // A style sheet may have changed the case, or added a sign.
  const isSource = () => shown.toLowerCase().includes(wanted.toLowerCase()) && singleSpaced(item.element.textContent) === wanted;
  // Raised digits are another number than the same digits in a row.
  return printed === wanted || (!marked.includes('\ufdd0') && (shown === wanted || isSource()));
}

/**
 * The innermost visible elements whose whole text this is.
 * @param {string} text
 * @param {Reading} reading
 */
export function withText(text, { seen }) {
  const wanted = singleSpaced(text), found = [];
  for (const [element, item] of seen) {
    const surface = item.value ? (isEditingHost(element) ? element : surfaceOf(element)) : null;
    if (surface) found.push(...[...surface.querySelectorAll('*')].filter(part => singleSpaced(part.textContent) === wanted && isRendered(part)));
    else if (says(item, wanted)) found.push(element);
  }
  const placed = found.filter(element => hasPlace(element) && !isClipped(element));
  const outer = new Set(placed.flatMap(element => lineage(element).slice(1)));
  return placed.filter(element => !outer.has(element));
}

/**
 * The control that has no other words than the element in it, or else the element.
 * @param {Element} element
 * @param {string} text
 * @param {Reading} reading
 */
export function controlSaying(element, text, { seen }) {
  for (const outer of lineage(element, 8)) {
    const item = seen.get(outer);
    if (item && !says(item, singleSpaced(text))) break;
    if (outer instanceof HTMLLabelElement && outer.control && currentEntry(outer.control)) return outer.control;
    if (item?.isControl) return outer;
  }
  return element;
}

/**
 * @param {Item} item
 * @param {Item[]} all
 */
export function itemsIn(item, all = []) {
  all.push(item);
  for (const child of item.children) if (typeof child !== 'string') itemsIn(child, all);
  return all;
}

/** @param {Item} item */
export function isFillable({ role, element }) {
  return FIELDS.has(role) || element.matches('input[type=file]');
}

/**
 * Fields by their name; or else by a label that stands beside them without being tied to one.
 * @param {string} wanted
 * @param {Reading} reading
 * @param {boolean} mayBeHidden
 */
function withLabel(wanted, { root, seen }, mayBeHidden) {
  const items = itemsIn(root), fields = items.filter(isFillable);
  const bare = (/** @type {string} */ name) => withoutMarks(name).replace(/^[*\s]+|[*:：\s]+$/g, '');
  const isWanted = (/** @type {string} */ name) => bare(name) === bare(wanted);
  const named = (/** @type {Item[]} */ some) => some.filter(item => isWanted(item.name)).map(item => item.element);
  const labelled = () => [...seen].filter(([element, item]) => element.localName === 'label' && isWanted(wordsOf(item))).flatMap(([label]) => {
    const { control } = /** @type {HTMLLabelElement} */ (label);
    if (control && (currentEntry(control) || (mayBeHidden && control.matches('select, [type=file]')))) return [control];
    // A widget that stands in for a hidden field comes right after it.
    const next = control?.nextElementSibling, standIn = next && fields.find(field => encloses(next, field.element));
    if (standIn && !standIn.element.closest('label')) return [standIn.element];
    const holder = lineage(label, 4).find(outer => fields.some(field => encloses(outer, field.element)));
    const inner = fields.filter(field => holder && encloses(holder, field.element));
    const hasOtherLabel = [...holder?.querySelectorAll('label') ?? []].some(other => other !== label && other.control?.getAttribute('type') !== 'radio');
    if (!holder || hasOtherLabel) return [];
    return inner.length === 1 ? [inner[0].element] : inner.every(field => field.role === 'radio') ? [holder] : [];
  });
  const groups = () => named(items.filter(item => item.role === 'radiogroup' || item.role === 'group'));
  return [() => named(fields), groups, labelled].values().map(find => find()).find(found => found.length) ?? [];
}

/**
 * @param {[string, string | null]} wanted
 * @param {Reading} reading
 */
function withRole([role, name], { root }) {
  const isNamed = (/** @type {Item} */ item) => name === null || withoutMarks(item.name) === singleSpaced(name) || says(item, singleSpaced(name));
  const items = itemsIn(root);
  if (!isRole(role) && items.every(item => item.role !== role)) throw unfit(`'${role}' is no role`, 'write one as a snapshot prints it, as in role=button:Save');
  return items.filter(item => item.role === role && isNamed(item) && (role !== 'cell' || item.element.localName !== 'table')).map(item => item.element);
}

/**
 * @param {string} selector
 * @param {Reading} reading
 * @param {boolean} mayBeHidden
 */
function withSelector(selector, { seen }, mayBeHidden) {
  let all;
  try {
    all = knownRoots().flatMap(root => [...root.querySelectorAll(selector)]);
  } catch {
    throw new Refusal('BadSelector');
  }
  // Within an editor, the reading has no elements.
  const isInEditor = (/** @type {Element} */ element) => element instanceof HTMLElement && (element.isContentEditable || getComputedStyle(element).cursor === 'text');
  const shown = all.filter(element => currentEntry(element) || ((seen.has(element) || (isRendered(element) && isInEditor(element))) && boxesOf(element).length));
  return shown.length || !mayBeHidden ? shown : all;
}

/**
 * What the caller may have meant: things whose name holds the text, in any case.
 * @param {Locator} locator
 * @param {Reading} reading
 */
function similarTo(locator, { root }) {
  if ('Css' in locator) return [];
  const [role, text] = 'Role' in locator ? locator.Role : [null, 'Text' in locator ? locator.Text : locator.Label];
  const wanted = singleSpaced(text ?? '').toLowerCase();
  const items = itemsIn(root).filter(item => item.hasRef && (!('Label' in locator) || isFillable(item)));
  const nameOf = (/** @type {Item} */ item) => withoutMarks(item.name || (item.size <= MAX_SIZE ? wordsOf(item) : '')).toLowerCase();
  const near = wanted ? items.filter(item => nameOf(item).includes(wanted)) : [];
  return (near.length ? near : items.filter(item => 'Label' in locator || item.role === role)).map(item => item.element);
}

/**
 * The element at a point of the window, or the frame to look in next.
 * @param {Point} point
 */
export function findAt(point) {
  const element = elementAt(point.x, point.y);
  if (!element) return { Outside: [innerWidth, innerHeight] };
  readSeen();
  if (frameElements.includes(element)) return { Frame: [frameElements.indexOf(element), intoFrame(element, point)] };
  const box = element.getBoundingClientRect();
  return { Element: [numberOf(element), { x: point.x - box.x, y: point.y - box.y }] };
}
