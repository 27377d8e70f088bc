// Telling which field an element stands for, and how that takes text.

import { encloses, lineage } from './dom.js';
import { editorText, surfaceOf } from './editors.js';
import { isEditingHost, roleOf } from './roles.js';

const EDITABLE = 'input:not([type=hidden]), textarea, [role=textbox], [contenteditable]:not([contenteditable=false])';

/**
 * As an input, as an editor, as a whole value, by arrow keys, or as a terminal that only listens to keys.
 * @typedef {'input' | 'editor' | 'value' | 'range' | 'slider' | 'keys'} Kind
 */

/**
 * @param {Element} element
 * @returns {Kind | null}
 */
export function kindOf(element) {
  if (surfaceOf(element)) return element.getAttribute('aria-multiline') === 'false' ? 'keys' : 'editor';
  if (element instanceof HTMLInputElement) {
    if (/^(checkbox|radio|button|submit|reset|image|file)$/.test(element.type)) return null;
    return element.type === 'range' ? 'range' : /date|time|month|week|color/.test(element.type) ? 'value' : 'input';
  }
  if (element instanceof HTMLTextAreaElement) return 'input';
  if (isEditingHost(element) || ('editContext' in element && element.editContext)) return 'editor';
  if (!element.hasAttribute('tabindex')) return null;
  const role = roleOf(element, '');
  return role === 'slider' ? 'slider' : /^(textbox|searchbox|spinbutton|application)$/.test(role) ? 'keys' : null;
}

/** @param {Element} element */
function editablesIn(element) {
  return [...element.querySelectorAll(EDITABLE)].filter(field => field.checkVisibility() && field.getAttribute('aria-hidden') !== 'true' && kindOf(field));
}

/**
 * The one field that the element wraps, the editor that it is a line of, or else the element.
 * @param {Element} element
 * @returns {HTMLElement}
 */
export function fieldOf(element) {
  const mayWrap = !isEditingHost(element) && /^(combobox|textbox|searchbox|spinbutton|application|gridcell|cell|code|)$/.test(roleOf(element, ''));
  const inner = mayWrap ? editablesIn(element) : [];
  let field = inner.length === 1 ? inner[0] : element;
  if (mayWrap && !inner.length && !kindOf(element)) {
    const around = lineage(element, 10);
    const drawsIt = (/** @type {Element} */ unseen) => { const surface = surfaceOf(unseen); return !!surface && encloses(surface, element); };
    field = around.find(isEditingHost) ?? editablesIn(around[around.length - 1]).find(drawsIt) ?? element;
  }
  return /** @type {HTMLElement} */ (field);
}

/**
 * The row of one-character fields, from this one on, into which a code goes.
 * @param {Element} field
 * @param {number} length
 */
export function boxesFor(field, length) {
  const BOX = 'input[maxlength="1"]';
  if (length < 2 || !field.matches(BOX)) return null;
  const rows = lineage(field, 4).map(outer => [...outer.querySelectorAll(BOX)]).map(all => all.slice(all.indexOf(field)));
  return /** @type {HTMLInputElement[] | undefined} */ (rows.find(row => row.length >= length)) ?? null;
}

/**
 * @param {HTMLElement} field
 * @param {Kind} kind
 */
export function contentOf(field, kind) {
  if (kind === 'slider') return field.getAttribute('aria-valuenow') ?? '';
  if (kind === 'editor') return editorText(surfaceOf(field) ?? field);
  return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : editorText(field);
}
