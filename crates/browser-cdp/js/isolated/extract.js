// The bare content of an element.

/** @import { Item } from './item.js' */
/** @import { Target } from './target.js' */
import { choiceOf } from './combobox.js';
import { encloses } from './dom.js';
import { copiedText, editorText, modelText, surfaceOf } from './editors.js';
import { fieldOf, kindOf } from './fields.js';
import { outermost } from './item.js';
import { hidesLines } from './partial.js';
import { plainText, tableOf } from './plain.js';
import { page, readSeen } from './read.js';
import { notReady, unfit } from './refusal.js';
import { isMasked } from './states.js';
import { resolve } from './target.js';

/**
 * `Content` in Rust has the same, but for `NeedsSelection`: an editor that gives its text only as a copy.
 * @param {{target: Target | null, format: 'Text' | 'Data' | 'Html', force: boolean}} request
 */
export function extract({ target, format, force }) {
  const element = target ? resolve(target) : document.documentElement;
  if (format === 'Html') return { Html: markupOf(element) };
  const editor = target && editorAt(element);
  if (editor) return textOfEditor(editor);
  if (target && isMasked(element)) throw unfit('it is a password field');

  const { root, seen } = readSeen();
  const item = seen.get(element) ?? outermost([root], inner => inner.element === element)[0] ?? (target ? null : root);
  if (!item) throw notReady('it is hidden');
  if (!force && outermost([item], inner => inner.states.includes('partial')).length) {
    throw unfit('only a part of its content is rendered', 'scroll in it and read each part with `force`', true);
  }
  const state = item.states.find(own => /^(un)?checked$/.test(own));
  if (state) return { Value: { label: item.name, value: String(state === 'checked') } };
  if (item.value === '' && item.element.matches('input[role=combobox]')) return { Value: { label: item.name, value: choiceOf(item.element) } };
  if (item.value !== null && !item.element.matches('select')) return { Value: { label: item.name, value: item.value } };
  const table = format === 'Data' ? tableOf(item) : null;
  if (table) return { Table: table };
  const entries = format === 'Data' && item.element.matches('ul, ol, menu, [role=list]') ? outermost(item.content, inner => inner.role === 'listitem') : null;
  if (entries) return { List: entries.map(entry => plainText(Object.assign(Object.create(entry), { number: null }))) };
  const text = plainText(item);
  if (!text && outermost([item], inner => inner.states.includes('canvas')).length) {
    throw unfit('its content is drawn on a canvas, which has no text', 'use `browser screenshot` or `browser vision`');
  }
  return { Text: text };
}

/** @param {Element} element */
function markupOf(element) {
  // A copy in a document without a window, where nothing loads or runs.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  // Some frameworks mirror what is typed into the attribute.
  for (const field of [copy, ...copy.querySelectorAll('input')]) if (field.matches('[type=password]')) field.removeAttribute('value');
  return copy.outerHTML;
}

/**
 * The editor that the element is, or is the frame of.
 * @param {Element} element
 */
function editorAt(element) {
  const field = fieldOf(element);
  if (kindOf(field) !== 'editor') return null;
  const surface = surfaceOf(field) ?? field;
  if (element === field || element === surface) return field;
  const [outer, inner] = [element, surface].map(part => part.getBoundingClientRect());
  const isFilled = Math.min(inner.width, outer.width) > 0.6 * outer.width && element.textContent.length < 2 * surface.textContent.length + 1000;
  return encloses(element, surface) && isFilled && !element.querySelector('h1, h2, h3, a[href], form') ? field : null;
}

/** @param {HTMLElement} field */
function textOfEditor(field) {
  const surface = surfaceOf(field) ?? field;
  // What is drawn beside its field has lines wrapped and tabs widened.
  const value = modelText(field) ?? (surface === field && !hidesLines(surface) ? editorText(surface) : null);
  if (value !== null) return { Value: { label: '', value } };
  page.subject = field;
  field.focus();
  return 'NeedsSelection';
}

/** With all of the editor's text selected. */
export function extractSelection() {
  const value = page.subject && copiedText(page.subject);
  if (value === null) throw unfit('the editor does not give its whole text');
  return { Value: { label: '', value } };
}
