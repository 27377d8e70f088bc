// Reading the rendered DOM into a tree of items.

/** @import { Child } from './item.js' */
import { observe, watch } from './changes.js';
import { describe } from './describe.js';
import { childrenOf, encloses, isRendered, labelsOf, shadowOf } from './dom.js';
import { surfaceOf } from './editors.js';
import { CODE, END_RAISE, Item, LOWER, RAISE, isBlank, shownText, withoutMarks } from './item.js';
import { CONTROLS, TABLES, isEditingHost, roleOf, setOf } from './roles.js';
import { elementsWithGeneratedText } from './sheets.js';
import { breakText, generatedText, textOf } from './text.js';
import { escapes, isCollapsed, isFadedOut, isOutOfSight } from './visibility.js';

const NEVER_SHOWN = setOf('head script style template noscript datalist defs title desc metadata clipPath mask symbol pattern marker filter linearGradient radialGradient annotation');
const WITHOUT_CONTENT = setOf('input textarea img iframe frame video audio canvas progress meter embed hr');

/** Elements with a listener for the pointer. Only the protocol can find them. @type {WeakSet<Element>} */
export const listening = new WeakSet();

export class TooMuchToRead extends Error {}

/** One reading of the page. */
export class Pass {
  /**
   * @param {{whole: Set<Element>, paths: Set<Element>} | null} stale What to read again; null for everything.
   * @param {number} budget How many elements it may read.
   * @param {Element | null} modal
   * @param {Element | null} focused
   */
  constructor(stale, budget, modal, focused) {
    this.stale = stale;
    this.budget = budget;
    this.modal = modal;
    this.focused = focused;
    /** The elements read or reused so far. */
    this.size = 0;
    this.controls = 0;
    /** Where each unseen field draws its text. @type {Map<Element, Element>} */
    this.surfaces = new Map();
    /** @type {Set<Element>} */
    this.drawn = new Set();
    /** The hidden fields that a label has stood in for. @type {Set<Element>} */
    this.represented = new Set();
    /** If asked for, an item for every element that can be seen. @type {Map<Element, Item> | null} */
    this.seen = null;
    /** The only elements that may have generated text, if that is known. */
    this.generating = stale ? null : elementsWithGeneratedText();
  }

  /** @param {Document | ShadowRoot} root */
  enter(root) {
    observe(root);
    if (root instanceof ShadowRoot) this.generating = null;
    for (const field of root.querySelectorAll('textarea, [role=textbox]')) {
      const surface = surfaceOf(field);
      if (!surface || this.drawn.has(surface)) continue;
      this.surfaces.set(field, surface);
      this.drawn.add(surface);
    }
  }
}

/** What an element takes over from those around it. */
export const OUTERMOST = {
  hasPointer: false, isFaded: false, isStruck: false, isRaised: false, inCode: false, isDisabled: false,
  inLabel: false, inControl: false, inInlineFlex: false, isStale: false, showsHidden: false, table: '',
  /** That of the innermost element, since each look at a style costs time. */
  display: '',
  collapsed: /** @type {Element | null} */ (null),
  /** The element whose name this reading is for. */
  naming: /** @type {Element | null} */ (null),
};

/** @typedef {typeof OUTERMOST} Context */

/**
 * Reads the element, and adds to `out` what it shows: text, an item, or nothing.
 * @param {Element} element
 * @param {Child[]} out
 * @param {Context} outer
 * @param {Pass} pass
 */
export function visit(element, out, outer, pass) {
  const tag = element.localName;
  if (NEVER_SHOWN.has(tag) || pass.drawn.has(element)) return;
  const isStale = outer.isStale || !pass.stale || pass.stale.whole.has(element);
  const kept = isStale || pass.stale?.paths.has(element) ? undefined : watch.items.get(element);
  if (kept) return reuse(kept, out, pass);
  if (--pass.budget < 0) throw new TooMuchToRead();
  const start = pass.size++, controls = pass.controls;

  const style = getComputedStyle(element), display = style.display;
  const isAriaHidden = element.getAttribute('aria-hidden') === 'true';
  if ((display === 'none' && !outer.showsHidden) || (!outer.naming && isWithheld(element, isAriaHidden, outer, pass))) {
    if (!outer.naming) watch.items.delete(element);
    return;
  }
  if (tag === 'br') return part(out, '\n');
  const isInline = display.startsWith('inline') || display === 'contents' || display.startsWith('ruby') || display === 'math';
  const isBlock = element instanceof SVGElement ? tag === 'text' : !isInline && !outer.inInlineFlex;
  let role = roleOf(element, outer.table);
  if (isEditingHost(element) && !CONTROLS.has(role)) role = 'editable';
  if (!role && tag === 'code' && isBlock && !outer.inCode) role = 'code';
  if (role === 'code' && (tag !== 'pre' && tag !== 'code' || outer.inCode)) role = '';

  const context = contextWithin(element, style, role, { ...outer, isStale, display, inInlineFlex: display === 'inline-flex' || display === 'inline-grid' });
  const isVisible = outer.showsHidden || (style.visibility === 'visible' && !context.collapsed
    && !(context.isFaded && style.pointerEvents === 'none' && tag !== 'input' && tag !== 'select'));
  const isClickable = isVisible && !role.startsWith('frame') && !CONTROLS.has(role) && invitesClicks(element, context.hasPointer && !outer.hasPointer, outer);
  if (CONTROLS.has(role) || isClickable) context.isFaded = false;

  /** @type {Child[]} */
  const children = [];
  const isMarked = (context.inCode && !outer.inCode) || (context.isRaised && !outer.isRaised) || tag === 'sub';
  if (isBlock || role || isMarked) breakText();
  readContent(element, style, role, children, isVisible && !context.isFaded, context, pass);
  if (isBlock || role || isMarked) breakText();
  if (isMarked && role !== 'code' && !isBlank(shownText(children))) mark(children, tag, context.isRaised && !outer.isRaised);
  if (outer.inInlineFlex && !isInline) part(out, ' ');

  const found = { element, style, role: isVisible ? role : roleOfUnseen(role), children, isBlock, isVisible, isClickable, isAriaHidden, holdsControls: pass.controls > controls };
  const item = describe(found, context, pass);
  if (pass.seen && !outer.naming) {
    const keepsSpace = isBlock && style.whiteSpaceCollapse === 'preserve' && (!outer.table || role === 'cell') && children.every(child => typeof child === 'string' || !child.isBlock);
    const own = Object.assign(item ?? new Item(element, '', children), { size: pass.size - start, isBlock, keepsSpace });
    if (isVisible && !(context.isFaded && !own.isControl)) pass.seen.set(element, own);
  }
  if (!item) {
    for (const child of children) out.push(child);
    return;
  }
  item.size = pass.size - start;
  if (item.isControl) pass.controls++;
  if (isAriaHidden && !outer.naming && !found.holdsControls && repeatsNeighbour(item, out)) item.isMuted = true;
  if (isBlock && !outer.naming) watch.items.set(element, item);
  out.push(item);
}

/**
 * @param {Item} item
 * @param {Child[]} out
 * @param {Pass} pass
 */
function reuse(item, out, pass) {
  pass.size += item.size;
  pass.controls++;
  breakText();
  out.push(item);
}

/**
 * @param {Child[]} out
 * @param {string} space
 */
function part(out, space) {
  breakText();
  out.push(space);
}

/**
 * An invisible cell still keeps the cells after it in their columns.
 * @param {string} role
 */
function roleOfUnseen(role) {
  return /cell$|header$/.test(role) ? 'cell' : '';
}

/**
 * Whether a person can neither see nor use it, although it is rendered.
 * @param {Element} element
 * @param {boolean} isAriaHidden
 * @param {Context} outer
 * @param {Pass} pass
 */
function isWithheld(element, isAriaHidden, outer, pass) {
  const { modal } = pass;
  if (modal?.matches(':modal') && !encloses(element, modal) && !encloses(modal, element)) return true;
  if (!isAriaHidden && !element.hasAttribute('inert')) return element instanceof HTMLSelectElement && element.tabIndex < 0 && element.clientWidth <= 2;
  // Widgets keep a real field out of everybody's way, only to hold their value.
  if (element.matches(':is(input, select, textarea)[tabindex="-1"]') && !labelsOf(element).some(label => label.contains(element))) {
    return element.clientWidth <= 2 || getComputedStyle(element).opacity === '0';
  }
  return !outer.inControl && isOutOfSight(element, modal);
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} role
 * @param {Context} context A copy of the outer one, which is changed and given back.
 */
function contextWithin(element, style, role, context) {
  const tag = element.localName;
  context.isStruck ||= style.textDecorationLine.includes('line-through');
  context.inCode ||= tag === 'code' || tag === 'pre';
  context.isRaised ||= tag === 'sup' || (!context.inCode && style.verticalAlign === 'super');
  context.inControl ||= CONTROLS.has(role);
  if (tag === 'table' || TABLES.has(role)) context.table = TABLES.has(role) ? role : '';
  if (context.naming) return context;
  context.hasPointer = style.cursor === 'pointer';
  context.isFaded ||= isFadedOut(element, style);
  context.isDisabled ||= element.getAttribute('aria-disabled') === 'true' || element.hasAttribute('inert');
  context.inLabel ||= element instanceof HTMLLabelElement && !!element.control;
  if (context.collapsed && escapes(element, style, context.collapsed)) context.collapsed = null;
  if (!context.collapsed && !CONTROLS.has(role) && context.display !== 'inline' && context.display !== 'contents' && isCollapsed(element, style)) context.collapsed = element;
  return context;
}

/**
 * Whether an element without a control's role is made to be clicked.
 * @param {Element} element
 * @param {boolean} hasOwnPointer
 * @param {Context} outer
 */
function invitesClicks(element, hasOwnPointer, outer) {
  if (outer.naming || element === document.body || element === document.documentElement) return false;
  // The field that it operates has the ref.
  if (element instanceof HTMLLabelElement && element.control) return false;
  const opensMenu = element.localName === 'li' && element.hasAttribute('tabindex') && /^(true|menu)$/.test(element.getAttribute('aria-haspopup') ?? '');
  return listening.has(element) || opensMenu || (hasOwnPointer && !outer.inLabel && !outer.inControl);
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} role
 * @param {Child[]} children
 * @param {boolean} showsText
 * @param {Context} context
 * @param {Pass} pass
 */
function readContent(element, style, role, children, showsText, context, pass) {
  const tag = element.localName;
  if (WITHOUT_CONTENT.has(tag) || tag === 'select' || /^(frame|editable|textbox|searchbox)$/.test(role) && !element.querySelector('input, textarea, [contenteditable]')) return;
  if (isEditingHost(element) || (context.display !== 'inline' && style.contentVisibility === 'hidden')) return;
  const root = shadowOf(element);
  if (root) pass.enter(root);
  const isClosed = element instanceof HTMLDetailsElement && !element.open;
  const mayGenerate = showsText && element instanceof HTMLElement && (!context.inCode || !!role) && (pass.generating?.has(element) ?? true);
  const before = mayGenerate && generatedText(element, '::before');
  if (before) children.push(before);
  for (const child of childrenOf(element)) {
    if (child instanceof Element) {
      if (child !== context.naming && (!isClosed || child.localName === 'summary')) visit(child, children, context, pass);
    } else if (child instanceof Text && showsText && !isClosed) {
      const text = textOf(child, style, context);
      if (text) children.push(text);
    }
  }
  const after = mayGenerate && generatedText(element, '::after');
  if (after) children.push(after);
  if (element instanceof HTMLLabelElement && showsText && !context.naming) standIn(element, children, context, pass);
}

/**
 * Shows a hidden field in the label that operates it.
 * @param {HTMLLabelElement} label
 * @param {Child[]} children
 * @param {Context} context
 * @param {Pass} pass
 */
function standIn(label, children, context, pass) {
  const field = label.control;
  if (!(field instanceof HTMLInputElement) || !/^(checkbox|radio|file|color)$/.test(field.type)) return;
  if (isRendered(field) || pass.represented.has(field)) return;
  pass.represented.add(field);
  const found = { element: field, style: getComputedStyle(field), role: roleOf(field, ''), children: [], isBlock: false, isVisible: true, isClickable: false, isAriaHidden: false, holdsControls: false };
  const item = describe(found, context, pass);
  if (item) children.unshift(item);
  pass.controls++;
}

/**
 * @param {Child[]} children
 * @param {string} tag
 * @param {boolean} isRaised
 */
function mark(children, tag, isRaised) {
  children.unshift(isRaised ? RAISE : tag === 'sub' ? LOWER : CODE);
  if (isRaised || tag !== 'sub') children.push(isRaised ? END_RAISE : CODE);
}

/**
 * Pages often say a thing twice: once for the eye, and once for a screen reader.
 * @param {Item} item
 * @param {Child[]} out
 */
function repeatsNeighbour(item, out) {
  const previous = out.findLast(child => typeof child !== 'string' || !isBlank(child));
  if (!previous || item.size > 20 || item.isControl || (typeof previous !== 'string' && (previous.size > 20 || previous.isAriaHidden))) return false;
  return withoutMarks(shownText([previous])) === withoutMarks(shownText(item.children));
}

/**
 * Reads an element for the name of another.
 * @param {Element} source
 * @param {Element} named
 * @param {Pass} pass
 */
export function readForName(source, named, pass) {
  /** @type {Child[]} */
  const children = [];
  const { size, controls } = pass;
  breakText();
  visit(source, children, { ...OUTERMOST, naming: named, isStale: true, showsHidden: !isRendered(source) }, pass);
  breakText();
  Object.assign(pass, { size, controls });
  return children;
}
