// Lists and file inputs.

/** @import { Target } from './target.js' */
import { focusedElement } from './dom.js';
import { singleSpaced } from './item.js';
import { page } from './read.js';
import { Refusal, unfit } from './refusal.js';
import { isEditingHost } from './roles.js';
import { refuseIfDisabled, resolve } from './target.js';

/** What `findOptions` found. @type {HTMLOptionElement[]} */
let chosen = [];

/**
 * Finds the options with these labels or values; without any, the target is itself the option.
 * @param {Target & {wanted: string[]}} request
 */
export function findOptions({ wanted, ...target }) {
  const element = resolve(target, target.checks === 'Name');
  const list = wanted.length ? element : element.closest('select');
  if (!(list instanceof HTMLSelectElement) || !list.options.length) {
    throw unfit('it is not a <select> with options', 'for a list that the page draws itself, use `browser fill`');
  }
  refuseIfDisabled(list);
  if (wanted.length > 1 && !list.multiple) throw unfit('it takes only one option');
  chosen = element instanceof HTMLOptionElement ? [element] : wanted.map(text => optionFor(text, [...list.options]));
  const disabled = chosen.find(option => option.matches(':disabled'));
  if (disabled) throw unfit(`the option ${JSON.stringify(disabled.label)} is disabled`);
  page.subject = list;
}

/**
 * @param {string} text
 * @param {HTMLOptionElement[]} options
 */
function optionFor(text, options) {
  const label = singleSpaced(text);
  /** What the snapshot shows comes first. @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [
    option => singleSpaced(option.label) === label,
    option => option.value === text,
    option => singleSpaced(option.label).toLowerCase() === label.toLowerCase(),
  ];
  const found = tests.map(test => options.filter(test)).find(matches => matches.length);
  if (!found) {
    const labels = options.slice(0, 20).map(option => JSON.stringify(singleSpaced(option.label)));
    throw unfit(`it has no option ${JSON.stringify(text)}`, `its options include ${labels.join(', ')}`);
  }
  if (found.some(option => option.value !== found[0].value)) {
    throw unfit(`it has ${found.length} options ${JSON.stringify(text)}`, 'click the ref of the one that you mean');
  }
  return found[0];
}

export function chooseOptions() {
  const list = page.subject;
  if (!(list instanceof HTMLSelectElement) || !chosen.every(option => list.contains(option))) throw new Refusal('Gone');
  page.edited = list;
  list.focus();
  list.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  announce(list);
}

/** Whether the list still has what was chosen, unless the page has replaced it. */
export function keepsOptions() {
  return chosen.every(option => option.selected || !option.isConnected);
}

/** @param {Element} field */
function announce(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Makes the subject the file input that the target is or holds.
 * @param {Target} target
 * @returns False if there is none, so that only a click can tell.
 */
export function findFileInput(target) {
  const element = resolve(target, target.checks !== 'Meaning');
  const inputs = element.matches('input[type=file]') ? [element] : element.querySelectorAll('input[type=file]');
  if (inputs.length === 1) page.subject = inputs[0];
  else if (element.matches('select, textarea, option, input:not([type=button], [type=submit], [type=image], [readonly])')) throw unfit('it is not a file input');
  return inputs.length === 1;
}

/** @param {{count: number}} request */
export function checkFileInput({ count }) {
  const input = page.subject;
  if (!(input instanceof HTMLInputElement)) throw new Refusal('Gone');
  if (input.disabled) throw unfit('it is disabled');
  if (input.webkitdirectory) throw unfit('it takes a folder');
  if (count > 1 && !input.multiple) throw unfit('it takes only one file');
  page.edited = input;
}

/**
 * For a browser on another machine, which cannot read our paths.
 * @param {{files: {name: string, type: string, data: string}[]}} request
 */
export function setFiles({ files }) {
  const input = /** @type {HTMLInputElement} */ (page.subject), transfer = new DataTransfer();
  for (const { name, type, data } of files) {
    transfer.items.add(new File([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))], name, { type }));
  }
  input.files = transfer.files;
  announce(input);
}

/**
 * A key that changes a field's content is an edit. Enter is not: it may do anything.
 * @param {{isEditing: boolean}} request
 */
export function beforeKey({ isEditing }) {
  const focused = page.subject = focusedElement();
  const isField = !!focused && (focused.matches('textarea, select, [role=slider], input:not([type=checkbox], [type=radio], [type=button], [type=submit])') || isEditingHost(focused));
  if (isEditing && isField) page.edited = focused;
  return focused;
}
