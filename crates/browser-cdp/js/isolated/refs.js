// A ref is an element and what it meant: its role, its name, and the text of its container.

/** @import { Item } from './item.js' */
import { encloses, isRendered, lineage } from './dom.js';
import { isBlank, singleSpaced, withoutMarks } from './item.js';
import { FIELDS, LANDMARKS, setOf } from './roles.js';

/**
 * @typedef {object} Pieces The texts of a container, one for each text node or name.
 * @property {string[]} texts
 * @property {Map<number, Element>} buttons The controls whose names these are, which a hover may show and hide.
 *
 * @typedef {object} Meaning
 * @property {string} role
 * @property {string} name
 * @property {Pieces} pieces
 * @property {number} start Where the element's own name stands among the pieces.
 * @property {number} end
 *
 * @typedef {object} Entry
 * @property {number} number
 * @property {Element} element
 * @property {Meaning} meaning
 * @property {{what: string, before: string, after: string} | null} change Why the number is no longer good.
 * @property {number} reading The last reading that found the element.
 * @property {string} [context] Set for an element that no snapshot gives a ref: the text around it.
 */

export const AROUND = 'the text around it';
const ROWS = setOf('row listitem');
/** What opens over a container, or ticks within it, is no part of its text. */
const TRANSIENT = setOf('timer tooltip menu dialog alertdialog');
/** @type {Pieces} */
const NO_PIECES = { texts: [], buttons: new Map() };

export const refs = {
  next: 1,
  reading: 0,
  /** @type {Map<number, Entry>} */
  byNumber: new Map(),
  /** The entry that is good now. @type {WeakMap<Element, Entry>} */
  byElement: new WeakMap(),
  /** Items that the caller has been given, and whose number has changed since. @type {Set<Item>} */
  renumbered: new Set(),
};

/**
 * @typedef {object} Occasion
 * @property {boolean} isShown Whether the caller gets to see this reading.
 * @property {Element | null} edited A field that the caller has just edited.
 */

/**
 * Gives each item its number: the old one if it still means the same, or else a new one.
 * @param {Item} root
 * @param {Occasion} occasion
 */
export function assignRefs(root, occasion) {
  refs.reading++;
  /** @type {Map<Item, {meaning: Meaning, container: Item | null}>} */
  const meanings = new Map();
  summarise(root, false, meanings).open.forEach(item => meanings.set(item, withoutContainer(item)));

  /** @type {Map<Pieces, Map<Pieces, Alignment>>} */
  const alignments = new Map();
  for (const [item, { meaning, container }] of meanings) {
    let entry = refs.byElement.get(item.element);
    const isOwnDoing = !!occasion.edited && !!container && encloses(container.element, occasion.edited);
    if (entry) entry.change = changeOf(entry.meaning, meaning, isOwnDoing || isRestacked(item, entry.meaning, meaning), alignments);
    if (!entry || entry.change) {
      entry = { number: refs.next++, element: item.element, meaning, change: null, reading: 0 };
      refs.byElement.set(item.element, entry);
      refs.byNumber.set(entry.number, entry);
      if (item.wasShown) refs.renumbered.add(item);
    } else if (occasion.isShown || isOwnDoing) {
      entry.meaning = meaning;
    }
    entry.reading = refs.reading;
    item.entry = entry;
  }
}

/**
 * The order of a drawing's shapes says only which lies on top, and a hover often changes that.
 * @param {Item} item
 * @param {Meaning} then
 * @param {Meaning} now
 */
function isRestacked(item, then, now) {
  return item.element instanceof SVGElement && !!item.element.ownerSVGElement && !!then.name && then.pieces.texts.length < 500
    && then.pieces.texts.every(text => now.pieces.texts.includes(text));
}

/**
 * Finds the container of each control in the item, from the inside out. A control stays open until a
 * row, a card or a landmark closes it. An item that an earlier reading has summarised is not entered.
 * @param {Item} item
 * @param {boolean} inRow
 * @param {Map<Item, {meaning: Meaning, container: Item | null}>} meanings Filled in the order of the page.
 */
function summarise(item, inRow, meanings) {
  if (item.summary) return item.summary;
  const isRow = ROWS.has(item.role), isLandmark = LANDMARKS.has(item.role) || item.element === document.body || item.element === document.documentElement;
  /** @type {NonNullable<Item['summary']>} */
  const summary = item.summary = { open: [], hasText: false, frames: item.role === 'frame' && item.number !== null ? [item.number] : [] };
  // A place is kept for it, so that numbers follow the order of the page.
  if (item.hasRef) meanings.set(item, item.isControl ? { meaning: meaningOf(item, NO_PIECES), container: null } : withoutContainer(item));
  for (const child of item.children) {
    if (typeof child === 'string') {
      summary.hasText ||= !isBlank(child);
      continue;
    }
    const inner = summarise(child, isRow || (inRow && !isLandmark), meanings);
    for (const control of inner.open) summary.open.push(control);
    for (const frame of inner.frames) summary.frames.push(frame);
    summary.hasText ||= !child.isControl && !child.isLabel && !TRANSIENT.has(child.role) && (inner.hasText || (child.role === 'image' && !!child.name));
  }
  if (item.isControl && isRow) summary.open.push(item);
  if (summary.open.length && isLandmark) {
    summary.open.splice(0).forEach(control => meanings.set(control, withoutContainer(control)));
  } else if (summary.open.length && (isRow || (summary.hasText && !inRow && !item.isLabel && !FIELDS.has(item.role)))) {
    const { pieces, places } = piecesOf(item, isRow);
    summary.open = summary.open.filter(control => {
      const [start, end] = places.get(control) ?? [0, 0];
      // A button alone in its list item is one of a card's actions, so that card says what it means.
      if (isRow && control.role === 'button' && pieces.texts.length === end - start) return true;
      meanings.set(control, { meaning: meaningOf(control, pieces, start, end), container: item });
      return false;
    });
  }
  if (item.isControl && !isRow) summary.open.push(item);
  return summary;
}

/**
 * @param {Item} item
 * @param {Pieces} pieces
 */
function meaningOf(item, pieces, start = 0, end = 0) {
  const name = item.name || (item.element instanceof SVGElement ? item.element.textContent : '');
  return { role: item.role, name: withoutMarks(name), pieces, start, end };
}

/**
 * An element that has no container still means the text in it.
 * @param {Item} item
 */
function withoutContainer(item) {
  const hasOwnText = item.children.length && !FIELDS.has(item.role) && !LANDMARKS.has(item.role);
  return { meaning: meaningOf(item, hasOwnText ? piecesOf(item, true).pieces : NO_PIECES), container: null };
}

/**
 * @param {Item} container
 * @param {boolean} skipsRows Whether rows within it speak for themselves.
 */
function piecesOf(container, skipsRows) {
  /** @type {Pieces} */
  const pieces = { texts: [], buttons: new Map() };
  /** @type {Map<Item, [number, number]>} */
  const places = new Map();
  const add = (/** @type {string} */ text) => { if (!isBlank(text)) pieces.texts.push(withoutMarks(text)); };
  /** @param {Item} item @param {boolean} counts */
  const collect = (item, counts) => {
    for (const child of item.children) {
      if (typeof child === 'string') {
        if (counts) add(child);
        continue;
      }
      const start = pieces.texts.length;
      const isPart = counts && !TRANSIENT.has(child.role) && !(skipsRows && (ROWS.has(child.role) || (child.role === 'group' && item.isControl)));
      const moment = isPart && child.element.getAttribute('datetime');
      if (isPart) add(moment || child.name);
      if (pieces.texts.length > start && child.role === 'button') pieces.buttons.set(start, child.element);
      if (child.isControl) places.set(child, [start, pieces.texts.length]);
      collect(child, isPart && !moment && !FIELDS.has(child.role));
    }
  };
  collect(container, true);
  return { pieces, places };
}

/**
 * @typedef {object} Alignment
 * @property {number[]} head How many new pieces it takes to hold the first `i` old ones, in order.
 * @property {number[]} tail The latest new piece from which the old ones from `i` on are all found.
 */

/**
 * @param {Pieces} then
 * @param {Pieces} now
 * @returns {Alignment}
 */
function align(then, now) {
  const isExcused = (/** @type {number} */ at) => {
    const button = then.buttons.get(at);
    return !!button && button.isConnected && !isRendered(button);
  };
  const head = [0], tail = [];
  for (const [at, text] of then.texts.entries()) {
    const found = head[at] === Infinity ? -1 : now.texts.indexOf(text, head[at]);
    head.push(isExcused(at) ? head[at] : found < 0 ? Infinity : found + 1);
  }
  tail[then.texts.length] = now.texts.length;
  for (let at = then.texts.length - 1; at >= 0; at--) {
    /** @type {number} */
    const end = tail[at + 1];
    tail[at] = isExcused(at) ? end : end > 0 ? now.texts.lastIndexOf(then.texts[at], end - 1) : -1;
  }
  return { head, tail };
}

/**
 * The text before and after the element must all still be there, each on its own side. New text may
 * have come between.
 * @param {Meaning} then
 * @param {Meaning} now
 * @param {boolean} isOwnDoing
 * @param {Map<Pieces, Map<Pieces, Alignment>>} alignments Shared by the controls of one container.
 * @returns {Entry['change']}
 */
function changeOf(then, now, isOwnDoing, alignments) {
  if (then.role !== now.role) return { what: 'its role', before: then.role, after: now.role };
  if (then.name !== now.name) return { what: 'its name', before: then.name, after: now.name };
  if (isOwnDoing || !then.pieces.texts.length) return null;
  const known = alignments.get(then.pieces) ?? new Map();
  const alignment = known.get(now.pieces) ?? align(then.pieces, now.pieces);
  alignments.set(then.pieces, known.set(now.pieces, alignment));
  if (alignment.head[then.start] <= now.start && alignment.tail[then.end] >= now.end) return null;

  const [old, fresh] = [then, now].map(({ pieces, start }) => pieces.texts.slice(Math.max(0, start - 200), start + 200));
  const [went, came] = [old.filter(text => !fresh.includes(text)), fresh.filter(text => !old.includes(text))];
  const nearby = (/** @type {Meaning} */ { pieces, start, end }) => pieces.texts.slice(Math.max(0, start - 3), end + 3);
  const [before, after] = (went.length ? [went, came] : [nearby(then), nearby(now)]).map(texts => texts.slice(0, 8).join(' '));
  return { what: AROUND, before, after };
}

/**
 * The element's entry, if the last reading gave it one.
 * @param {Element} element
 */
export function currentEntry(element) {
  const entry = refs.byElement.get(element);
  return entry?.reading === refs.reading ? entry : null;
}

/**
 * The text of the element's row, or of the nearest thing around it that says more than it does.
 * @param {Element} element
 */
export function contextOf(element) {
  const around = lineage(element, 8).slice(1), own = element.textContent.trim().length;
  const holder = around.find(outer => outer.matches('tr, li, [role=row]')) ?? around.find(outer => outer.textContent.trim().length > own);
  return holder instanceof HTMLElement && holder !== document.body && holder.textContent.length < 2000 ? singleSpaced(holder.innerText) : '';
}

/** The entries of elements that were found by other means than a ref. @type {WeakMap<Element, Entry>} */
const pinned = new WeakMap();

/** @param {Element} element */
export function ownTextOf(element) {
  return singleSpaced(element.textContent.slice(0, 500));
}

/**
 * The element's ref. One that has none gets a number that stands for its text and that around it.
 * @param {Element} element
 */
export function numberOf(element) {
  const current = currentEntry(element);
  if (current) return current.number;
  const [name, context] = [ownTextOf(element), contextOf(element)];
  let entry = pinned.get(element);
  if (!entry || refs.byNumber.get(entry.number) !== entry || entry.meaning.name !== name || entry.context !== context) {
    entry = { number: refs.next++, element, meaning: { role: '', name, pieces: NO_PIECES, start: 0, end: 0 }, change: null, reading: 0, context };
    pinned.set(element, entry);
    refs.byNumber.set(entry.number, entry);
  }
  return entry.number;
}

/** @param {(entry: Entry) => boolean} isDead */
export function dropRefs(isDead) {
  for (const entry of refs.byNumber.values()) {
    if (!isDead(entry)) continue;
    refs.byNumber.delete(entry.number);
    if (refs.byElement.get(entry.element) === entry) refs.byElement.delete(entry.element);
  }
}
