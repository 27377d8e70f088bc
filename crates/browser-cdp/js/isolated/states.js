// An element's states and value.

import { editorText } from './editors.js';
import { CHECKABLE, isEditingHost, setOf } from './roles.js';

const WITHOUT_VALUE = setOf('checkbox radio button submit reset image');
/** hermes-browser-snapshot prints this as it is. */
const MASK = '••••';
/** The values that each input's `aria-checked` has had. @type {WeakMap<Element, Set<string>>} */
const saidStates = new WeakMap();

/**
 * @param {Element} element
 * @param {string} role
 * @param {{isDisabled: boolean, isFocused: boolean}} known
 */
export function statesOf(element, role, { isDisabled, isFocused }) {
  const states = [];
  const aria = (/** @type {string} */ name) => element.getAttribute(`aria-${name}`)?.toLowerCase() ?? '';
  const isNative = /^(input|select|textarea|button|option|optgroup)$/.test(element.localName);
  const is = (/** @type {string} */ selector) => isNative && element.matches(selector);

  if (is('[type=checkbox]:indeterminate') || aria('checked') === 'mixed' || aria('pressed') === 'mixed') states.push('mixed');
  else if (is('[type=checkbox], [type=radio]')) states.push(isChecked(element) ? 'checked' : 'unchecked');
  else if (CHECKABLE.has(role) || aria('checked')) states.push(aria('checked') === 'true' ? 'checked' : 'unchecked');

  const expanded = role === 'summary' ? String(element.parentElement?.hasAttribute('open'))
    : role === 'combobox' && is('select') ? 'false' : aria('expanded');
  if (expanded === 'true' || expanded === 'false') states.push(expanded === 'true' ? 'expanded' : 'collapsed');
  if (aria('pressed') === 'true') states.push('pressed');
  if (is('option') ? is(':checked') : aria('selected') === 'true') states.push('selected');
  if (!/^(|false)$/.test(aria('current'))) states.push('current');
  if (/^(ascending|descending|other)$/.test(aria('sort'))) states.push(aria('sort') === 'other' ? 'sorted' : `sorted=${aria('sort')}`);
  if (isDisabled || is(':disabled')) states.push('disabled');
  if (is('[readonly]') || (aria('readonly') === 'true' && role !== 'gridcell')) states.push('readonly');
  if (is(':required') || aria('required') === 'true') states.push('required');
  if (is(':user-invalid') || !/^(|false)$/.test(aria('invalid'))) states.push('invalid');
  if (aria('multiline') ? aria('multiline') === 'true' : is('textarea')) states.push('multiline');
  if (isFocused) states.push('focused');
  return states;
}

/**
 * The state of a native checkbox or radio button. A page that keeps `aria-checked` up to date may
 * let the real state fall behind; one that never changes it has only written it once.
 * @param {Element} input
 */
export function isChecked(input) {
  const said = input.getAttribute('aria-checked');
  if (said !== 'true' && said !== 'false') return input.matches(':checked');
  saidStates.set(input, (saidStates.get(input) ?? new Set()).add(said));
  return saidStates.get(input)?.size === 2 ? said === 'true' : input.matches(':checked');
}

/** @param {Element} element */
export function isMasked(element) {
  if (element instanceof HTMLInputElement && element.type === 'password') return true;
  return !/^(none|)$/.test(getComputedStyle(element).getPropertyValue('-webkit-text-security'));
}

/**
 * @param {Element} element
 * @param {string} role
 * @returns {string | null}
 */
export function valueOf(element, role) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (element instanceof HTMLInputElement && element.files) return [...element.files].map(file => file.name).join(', ');
    if (WITHOUT_VALUE.has(element.type)) return null;
    return element.value && isMasked(element) ? MASK : element.value;
  }
  if (element instanceof HTMLSelectElement) return role === 'combobox' ? (element.selectedOptions[0]?.label ?? '') : null;
  if (element instanceof HTMLProgressElement) return element.position < 0 ? null : `${element.value} of ${element.max}`;
  if (element instanceof HTMLMeterElement) return `${element.value} of ${element.max}`;
  if (/^(slider|spinbutton|progressbar|meter)$/.test(role)) {
    const value = element.getAttribute('aria-valuetext') || element.getAttribute('aria-valuenow');
    if (value) return value;
  }
  return isEditingHost(element) || role === 'textbox' || role === 'searchbox' ? editorText(element) : null;
}

/**
 * Differs whenever a field shows something else. No mutation tells of that.
 * @param {Element} field
 */
export function signatureOf(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(option => option.index).join();
  const input = /** @type {HTMLInputElement} */ (field);
  return `${input.checked} ${input.indeterminate} ${input.value}`;
}
