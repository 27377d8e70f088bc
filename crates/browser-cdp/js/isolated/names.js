// Accessible names, after the W3C's "Accessible Name and Description Computation".

/** @import { Child } from './item.js' */
import { labelsOf } from './dom.js';
import { CODE, singleSpaced } from './item.js';
import { FIELDS, setOf } from './roles.js';

export const NAMED_BY_CONTENT = setOf('link button summary option tab treeitem menuitem menuitemcheckbox menuitemradio checkbox radio switch');
/** What is in these is no part of the name of a control around them. */
export const SUBLISTS = setOf('group menu listbox tree dialog');

/** @typedef {(source: Element) => Child[]} Reader Reads another element for a name. */

/**
 * The name that `aria-labelledby` or `aria-label` gives.
 * @param {Element} element
 * @param {Reader | null} read Null within another name, where references are not followed.
 */
export function givenName(element, read) {
  const ids = read && element.getAttribute('aria-labelledby');
  if (read && ids) {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const sources = ids.split(/\s+/).map(id => root.getElementById(id));
    const name = singleSpaced(sources.map(source => source ? nameFrom(read(source), true) : '').join(' '));
    if (name) return name;
  }
  return element.getAttribute('aria-label')?.trim() ?? '';
}

/**
 * The name that HTML gives by labels and attributes.
 * @param {Element} element
 * @param {Reader | null} read
 */
export function nativeName(element, read) {
  const from = (/** @type {(Element | null)[]} */ sources) =>
    singleSpaced(sources.map(source => source && read ? nameFrom(read(source), true) : '').join(' '));
  switch (element.localName) {
    case 'input': return from(labelsOf(element)) || buttonText(/** @type {HTMLInputElement} */ (element));
    case 'button': case 'select': case 'textarea': case 'meter': case 'progress': case 'output': return from(labelsOf(element));
    case 'img': case 'area': return element.getAttribute('alt') ?? '';
    case 'option': case 'optgroup': return /** @type {HTMLOptionElement} */ (element).label;
    case 'fieldset': return from([element.querySelector(':scope > legend')]);
    default: return element instanceof SVGElement ? (element.querySelector(':scope > title')?.textContent ?? '') : '';
  }
}

/** @param {HTMLInputElement} input */
export function buttonText(input) {
  switch (input.type) {
    case 'button': return input.value;
    case 'submit': return input.getAttribute('value') ?? 'Submit';
    case 'reset': return input.getAttribute('value') ?? 'Reset';
    case 'image': return input.alt || input.value || input.title || 'Submit';
    case 'file': return input.multiple ? 'Choose Files' : 'Choose File';
    default: return '';
  }
}

/** @param {Element} element */
export function lastResortName(element) {
  return element.getAttribute('title') || element.getAttribute('placeholder') || element.getAttribute('aria-placeholder') || '';
}

/**
 * The name that some content makes.
 * @param {Child[]} children
 * @param {boolean} isSource Whether the children were asked for by name, and so count even if hidden.
 */
export function nameFrom(children, isSource = false) {
  return singleSpaced(contentText(children, isSource).replaceAll(CODE, ''));
}

/**
 * @param {Child[]} children
 * @param {boolean} isSource
 * @returns {string}
 */
function contentText(children, isSource) {
  let text = '';
  for (const child of children) {
    if (typeof child === 'string') {
      text += child;
    } else if (isSource || !(child.isAriaHidden || SUBLISTS.has(child.role))) {
      const own = FIELDS.has(child.role) && child.value !== null ? child.value
        : child.name || child.label || contentText(child.children, false);
      text += (child.role && child.role !== 'link') || child.label ? ` ${own} ` : own;
    }
  }
  return text;
}
