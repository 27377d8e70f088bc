// The tree that a reading of the page builds.

/** @import { Entry } from './refs.js' */

/** @typedef {Item | string} Child A string is the text of one text node. */

// These stand for styling within text. hermes-browser-snapshot has the same five.
export const RAISE = '\ufdd0', END_RAISE = '\ufdd1', STRIKE = '\ufdd2', CODE = '\ufdd3', LOWER = '\ufdd4';

export class Item {
  /**
   * @param {Element} element
   * @param {string} role Empty for an inline element that only groups its children.
   * @param {Child[]} children
   */
  constructor(element, role, children) {
    this.element = element;
    this.role = role;
    this.children = children;
    /** The children as they were read, before a name took their place. */
    this.content = children;
    this.isBlock = false;
    this.keepsSpace = false;
    this.name = '';
    /** What it gives to the name of a control around it, in place of its text. */
    this.label = '';
    /** @type {string | null} */
    this.value = null;
    /** @type {string[]} */
    this.states = [];
    /** A heading's level, a list item's number, a frame's, or which way a cell is spanned. @type {number | null} */
    this.number = null;
    this.isControl = false;
    this.hasRef = false;
    this.isAriaHidden = false;
    /** Whether its text belongs to a field, as a label's does. */
    this.isLabel = false;
    /** Whether its text is left out, since a control's name says the same. */
    this.isMuted = false;
    /** How many elements were read for it. */
    this.size = 1;
    /** @type {Entry | null} */
    this.entry = null;
    /** Whether the caller has been given it, and with which ref. */
    this.wasShown = false;
    /** @type {number | null} */
    this.shownRef = null;
    /** What the containers around it need to know. @type {{open: Item[], hasText: boolean, frames: number[]} | null} */
    this.summary = null;
  }
}

/** @param {string} text */
export function singleSpaced(text) {
  return text.replace(/\s+/g, ' ').trim();
}

/** @param {string} text */
export function withoutMarks(text) {
  return singleSpaced(text.replace(/[\ufdd0-\ufdd4]/g, ''));
}

/** @param {string} text */
export function isBlank(text) {
  return !/[^\s\ufdd0-\ufdd4]/.test(text);
}

/**
 * All the text that the children show, with the names of those that have one.
 * @param {Child[]} children
 * @returns {string}
 */
export function shownText(children) {
  let text = '';
  for (const child of children) {
    if (typeof child === 'string') text += child;
    else text += child.role ? ` ${child.name} ${shownText(child.children)} ` : shownText(child.children);
  }
  return text;
}

/**
 * @param {Child[]} children
 * @param {(item: Item) => boolean} wanted
 * @param {Item[]} found
 * @returns The outermost items that are wanted.
 */
export function outermost(children, wanted, found = []) {
  for (const child of children) {
    if (typeof child === 'string') continue;
    if (wanted(child)) found.push(child);
    else outermost(child.children, wanted, found);
  }
  return found;
}
