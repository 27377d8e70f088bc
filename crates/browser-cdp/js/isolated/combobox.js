// What a list that the page draws shows as its choice.

import { encloses, lineage } from './dom.js';
import { singleSpaced } from './item.js';
import { isClipped } from './visibility.js';

const BESIDE_THE_CHOICE = 'button, kbd, legend, [aria-hidden=true], [aria-live], [role=option]';
/** Some libraries give the choice the placeholder's class too, and make only the real one paler. */
const PLACEHOLDER = '[class*=placeholder i]:is(:not([class*=selected]), [class*=transparent])';

/**
 * The box in which a list that the page draws shows its choice.
 * @param {Element} field
 */
export function widgetOf(field) {
  const isOwn = (/** @type {Element} */ outer) => outer === field || (!outer.querySelector('label, [role=listbox]')
    && [...outer.querySelectorAll('input:not([aria-hidden=true]), select, textarea, [role=combobox]')].filter(own => own.checkVisibility()).length <= 1
    && outer.getBoundingClientRect().height < 200);
  const around = lineage(field, field.localName === 'input' ? 5 : 1), end = around.findIndex(outer => !isOwn(outer));
  return around[(end < 0 ? around.length : end) - 1];
}

/**
 * The text of the input, or else that which is drawn around it, with commas between several choices.
 * @param {Element} field
 */
export function choiceOf(field) {
  // While its list is open, an input holds only what is being searched for.
  if (field instanceof HTMLInputElement && field.value && field.getAttribute('aria-expanded') !== 'true') return field.value;
  const widget = widgetOf(field), texts = document.createTreeWalker(widget, NodeFilter.SHOW_TEXT);
  /** @type {Map<Element, string>} */
  const parts = new Map();
  for (let text; (text = texts.nextNode());) {
    const part = text.parentElement;
    if (!part?.checkVisibility({ visibilityProperty: true, opacityProperty: true }) || isClipped(part) || isBesideChoice(part, widget)) continue;
    parts.set(part, (parts.get(part) ?? '') + text.textContent);
  }
  return [...parts.values()].map(singleSpaced).filter(words => /[\p{L}\p{N}]/u.test(words) && words !== field.getAttribute('aria-label')).join(', ');
}

/**
 * @param {Element} part
 * @param {Element} widget
 */
function isBesideChoice(part, widget) {
  return lineage(part).some(outer => outer !== widget && encloses(widget, outer) && outer.matches(`${BESIDE_THE_CHOICE}, ${PLACEHOLDER}`));
}
