// Making a field ready for text, and reading back what it took.

/** @import { Kind } from './fields.js' */
/** @import { Target } from './target.js' */
import { isCalm } from './activity.js';
import { knownRoots } from './changes.js';
import { elementAt, encloses, focusedElement, inViewport, lineage } from './dom.js';
import { copiedText, modelText, paste, surfaceOf } from './editors.js';
import { boxesFor, contentOf, fieldOf, kindOf } from './fields.js';
import { arm, disarm } from './guard.js';
import { hidesLines } from './partial.js';
import { page } from './read.js';
import { refs } from './refs.js';
import { notReady, unfit } from './refusal.js';
import { isMasked } from './states.js';
import { refuseIfDisabled, resolve } from './target.js';
import { openModal } from './visibility.js';

/**
 * @typedef {object} Typing
 * @property {HTMLElement} field
 * @property {Kind} kind
 * @property {HTMLInputElement[] | null} boxes The fields that take one character each.
 * @property {string} before
 * @property {number} echoes
 * @property {string} text
 */

/** @type {Typing | null} */
let typing = null;

/** @param {Element} element */
function fieldIn(element) {
  if (element instanceof HTMLSelectElement) throw unfit('it is a list', 'use `browser select`');
  if (element.matches('input[type=file]')) throw unfit('it takes files', 'use `browser upload`');
  const field = fieldOf(element), kind = kindOf(field);
  if (!kind || !(field instanceof HTMLElement)) throw unfit('it is not editable', 'use the ref of a textbox');
  return { field, kind };
}

/**
 * @param {HTMLElement} field
 * @param {Kind} kind
 * @param {string} text
 */
function refuseUnfitText(field, kind, text) {
  const isNumber = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);
  if ((kind === 'range' || kind === 'slider' || (text && field.matches('input[type=number]'))) && !isNumber) {
    throw unfit('it takes only a number', 'write it like 12 or 3.5');
  }
  if (kind === 'range' || kind === 'value') {
    const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
    trial.value = text;
    if (kind === 'range' && trial.valueAsNumber !== Number(text)) throw unfit(`it has no such value; the nearest is ${trial.value}`);
    if (trial.type === 'color' && trial.value !== text.toLowerCase()) throw unfit('the text is no colour', 'write it like #1e90ff');
    if (text && !trial.value) throw unfit('the text is no date or time that fits it', 'write 2031-03-14, 17:45, 2031-03-14T17:45, 2031-03 or 2031-W11');
  }
  if (kind === 'slider') {
    const [least, most] = ['min', 'max'].map(end => parseFloat(field.getAttribute(`aria-value${end}`) ?? ''));
    if (Number(text) < least || Number(text) > most) throw unfit(`it goes from ${least} to ${most}`);
  }
  if (kind === 'input' && (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) {
    if (field.maxLength >= 0 && field.type !== 'number' && text.length > field.maxLength) throw unfit(`it takes at most ${field.maxLength} characters`, 'shorten the text');
    if (field instanceof HTMLInputElement && text.includes('\n')) throw unfit('it takes only one line', 'to send a form, use `browser press Enter`');
  }
}

/** @param {HTMLElement} field */
function refuseBehindModal(field) {
  const modal = openModal(knownRoots()), box = inViewport(field.getBoundingClientRect());
  if (!modal || encloses(modal, field)) return;
  const hit = box && elementAt(box.x + box.width / 2, box.y + box.height / 2);
  if (!hit || !lineage(field, 3).some(outer => encloses(outer, hit) && !encloses(outer, modal))) throw notReady('it lies behind a dialog');
}

/**
 * Checks the field and gives it the focus. From here on, keys reach no other element.
 * @param {Target & {text: string, inserts: boolean}} request
 */
export function startTyping({ text, inserts, ...target }) {
  const element = resolve(target), { field, kind } = fieldIn(element);
  refuseIfDisabled(field);
  const boxes = boxesFor(field, text.length);
  if (inserts && kind !== 'input' && kind !== 'editor' && kind !== 'keys') throw unfit('it has no caret');
  if (!boxes) refuseUnfitText(field, kind, text);
  refuseBehindModal(field);
  if (kind === 'editor' && !inserts && !target.force && hidesLines(surfaceOf(field) ?? field)) throw onlyPartShown();

  const previous = focusedElement(), wasCalm = isCalm();
  field.focus();
  // Some fields are read-only until they have the focus, to keep autofill out.
  if (field.matches('[readonly], [aria-readonly=true]')) {
    if (previous instanceof HTMLElement && previous !== document.body) previous.focus({ preventScroll: true });
    else field.blur();
    throw unfit('it is read-only', 'a click on it may open a picker');
  }
  if (!hasFocus(field)) throw unfit('the page moved the focus to another element');
  typing = { field, kind, boxes, before: '', echoes: 0, text };
  typing.before = heldNow();
  const input = /** @type {HTMLInputElement} */ (field);
  if (kind === 'input' && !inserts) input.select();
  // A field that nobody has been in has its caret at the start.
  else if (kind === 'input' && previous !== field && !input.selectionEnd) getSelection()?.modify('move', 'forward', 'documentboundary');
  if (kind === 'keys' || field.getAttribute('type') !== 'password') typing.echoes = echoesOf(text, field);
  page.edited = field;
  arm('keys', () => (boxes ?? [field]).some(hasFocus));
  // Pages put `new-password` on any field to keep autofill out of it.
  const name = `${refs.byElement.get(element)?.meaning.name} ${field.getAttribute('autocomplete')?.replace('new-password', '')}`;
  const hasSelection = inserts && (kind === 'editor' ? !!copiedText(field) || !getSelection()?.isCollapsed : input.selectionStart !== input.selectionEnd);
  return { kind: boxes ? 'boxes' : kind, before: inserts ? typing.before : null, hasSelection, isPassword: isMasked(field) || (field instanceof HTMLInputElement && /password/i.test(name)), isEmpty: !typing.before && kind === 'input', isCalm: wasCalm };
}

function onlyPartShown() {
  return unfit('it shows only a part of its text, and the rest would be lost', 'to replace all of it anyway, use `force`', true);
}

/** @param {HTMLElement} field */
function hasFocus(field) {
  return encloses(field, focusedElement());
}

/** All of a field's content, where that can be had without moving the caret. */
function heldNow({ field, kind, boxes } = currentTyping()) {
  if (boxes) return boxes.map(box => box.value).join('');
  return (kind === 'editor' ? modelText(field)?.replaceAll('\r\n', '\n') : null) ?? contentOf(field, kind);
}

/**
 * How often the text stands near the field, where a terminal would echo it.
 * @param {string} text
 * @param {HTMLElement} field
 */
function echoesOf(text, field) {
  const nearby = lineage(field, 6).findLast(outer => outer.getElementsByTagName('*').length < 2000);
  return text.trim() && nearby ? nearby.textContent.replace(/\s+/g, ' ').split(text.trim().replace(/\s+/g, ' ')).length : 0;
}

function currentTyping() {
  if (!typing) throw unfit('the page was replaced');
  return typing;
}

/**
 * With all of an editor's text selected, makes sure that the caller has seen what it replaces.
 * @param {{force: boolean}} request
 */
export function checkSelection({ force }) {
  const { field, before } = currentTyping();
  if (!hasFocus(field)) throw unfit('the page moved the focus to another element');
  const shown = modelText(field) === null ? before : contentOf(field, 'editor');
  const length = (/** @type {string} */ some) => some.replace(/\s/g, '').length;
  const slack = surfaceOf(field) ? 0 : 20 + 0.1 * length(shown);
  if (!force && length(copiedText(field) ?? '') > length(shown) + slack) throw onlyPartShown();
}

/** @param {string} text */
export function pasteText(text) {
  const { field, kind } = currentTyping();
  if (kind !== 'editor' || !paste(field, text)) insertText(text);
}

/**
 * Unlike input through the browser, this cannot reach a frame that takes the focus meanwhile.
 * @param {string} text
 */
export function insertText(text) {
  if (hasFocus(currentTyping().field)) document.execCommand('insertText', false, text);
}

/**
 * Before a key that is meant for this element. For the body, whatever has the focus will do.
 * @param {Target} target
 */
export function takeFocus(target) {
  const element = /** @type {HTMLElement} */ (resolve(target));
  refuseIfDisabled(element);
  if (element === document.body) return true;
  element.focus();
  if (!hasFocus(element)) throw unfit('it does not take the focus', 'click it, and then press the key');
  return true;
}

export function keepsFocus() {
  const { field, boxes } = currentTyping();
  return (boxes ?? [field]).some(hasFocus);
}

/** With all of an editor's text selected, gives it whole, also what is not rendered. */
export function selectedText() {
  return copiedText(currentTyping().field);
}

/**
 * Sets an input as its own picker would. This world's setter is not the one that frameworks watch,
 * so they see a change.
 * @param {{value: string, isFinal: boolean}} request
 */
export function setValue({ value, isFinal }) {
  const input = /** @type {HTMLInputElement} */ (currentTyping().field);
  input.value = value;
  input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  if (isFinal) input.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Puts a range one step beside its goal, so that a real key can end the gesture.
 * @returns That key, or null if the range has no steps.
 */
export function approachValue() {
  const { field, text } = currentTyping();
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  if (trial.step === 'any') return null;
  trial.value = text;
  trial.stepDown();
  const isAtLeast = trial.valueAsNumber === Number(text);
  if (isAtLeast) trial.stepUp();
  setValue({ value: trial.value, isFinal: false });
  return isAtLeast ? 'ArrowDown' : 'ArrowUp';
}

/** Some pages take a slider's value only when the pointer lets go of it. */
export function releaseSlider() {
  const { field } = currentTyping();
  field.dispatchEvent(new PointerEvent('pointerup', { bubbles: true, composed: true, isPrimary: true, pointerType: 'mouse' }));
  field.dispatchEvent(new MouseEvent('mouseup', { bubbles: true, composed: true }));
}

export function typedSoFar() {
  return heldNow();
}

export function endTyping() {
  const { field, kind, before, echoes, text } = currentTyping();
  const wasDiverted = disarm() === 'stopped';
  if (!field.isConnected) return { content: null, wasDiverted, isEchoed: false, isUnchanged: false, isPartial: false };
  const content = heldNow();
  const isTerminal = kind === 'keys' && !!surfaceOf(field);
  return {
    content, wasDiverted,
    isEchoed: content !== text && (isTerminal || (echoes > 0 && echoesOf(text, field) > echoes)),
    isUnchanged: content === before,
    isPartial: kind === 'editor' && modelText(field) === null && hidesLines(surfaceOf(field) ?? field),
  };
}
