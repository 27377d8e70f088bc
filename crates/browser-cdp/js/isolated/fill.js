// Choosing how to give a field a value, and checking that it has kept it.

/** @import { Target } from './target.js' */
import { catchUp, watch } from './changes.js';
import { choiceOf, widgetOf } from './combobox.js';
import { encloses, focusedElement, lineage } from './dom.js';
import { contentOf, fieldOf, kindOf } from './fields.js';
import { outermost, singleSpaced, withoutMarks } from './item.js';
import { controlSaying, isFillable, itemsIn, withText } from './locate.js';
import { page, readSeen } from './read.js';
import { numberOf, refs } from './refs.js';
import { Refusal, unfit } from './refusal.js';
import { CHECKABLE, roleOf } from './roles.js';
import { isChecked } from './states.js';
import { refuseIfDisabled, resolve } from './target.js';

/**
 * @typedef {object} Filling
 * @property {Element} field
 * @property {string} value
 * @property {'type' | 'select' | 'tick' | 'choose'} way
 * @property {Set<Element>} before Where the value stood as text before the field's list was opened.
 * @property {number} additions How many elements the page had added by then.
 * @property {Element} [option] The one that has the value's text.
 * @property {true | string} [marked] Set if a list that takes several marks that option as chosen: what its box shows, once it is closed.
 * @property {boolean} [mayReturn] Whether the focus can go back to the field without opening anything.
 */

/** The fields of the current command, by their number. @type {Map<number, Filling>} */
const fillings = new Map();

/** @param {Element} element */
function isTicked(element) {
  return element instanceof HTMLInputElement ? isChecked(element) : (element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed')) === 'true';
}

/**
 * A radio button stands for its group, unless the value is `true` or `false`.
 * @param {Element} element
 * @param {string} value
 * @param {ReturnType<typeof readSeen>} reading
 * @returns {[Element, string]}
 */
function fieldFor(element, value, { root }) {
  const fields = itemsIn(root).filter(isFillable), own = fields.find(item => item.element === element);
  if (own && (own.role !== 'radio' || /^(true|false)$/i.test(value))) return [element, value];
  const name = element.getAttribute('name'), group = own ? element.closest('[role=radiogroup]') ?? element.closest('form, body') : element;
  const inner = fields.filter(item => group && encloses(group, item.element) && (!own || (item.role === 'radio' && item.element.getAttribute('name') === name)));
  if (!inner.length || inner.some(item => item.role !== 'radio')) {
    if (inner.length > 1) throw unfit(`it holds ${inner.length} fields`, 'name one of them');
    return [inner[0]?.element ?? fieldOf(element), value];
  }
  const byName = inner.filter(item => withoutMarks(item.name) === singleSpaced(value));
  const chosen = byName.length ? byName : inner.filter(item => item.element.getAttribute('value') === value);
  if (chosen.length === 1) return [chosen[0].element, 'true'];
  const names = inner.slice(0, 20).map(item => JSON.stringify(withoutMarks(item.name))).join(', ');
  throw unfit(`it has ${chosen.length || 'no'} choices ${JSON.stringify(value)}`, `its choices are ${names}`);
}

/**
 * @param {Element} field
 * @returns {Filling['way']}
 */
function wayOf(field) {
  const role = roleOf(field, '');
  if (field instanceof HTMLSelectElement) return 'select';
  if (CHECKABLE.has(role) || field.hasAttribute('aria-pressed')) return 'tick';
  const isOwnList = /^(combobox|listbox)$/.test(role) && !field.hasAttribute('list') && !/dialog|grid/.test(field.getAttribute('aria-haspopup') ?? '');
  return isOwnList || field.getAttribute('aria-haspopup') === 'listbox' ? 'choose' : 'type';
}

/** @param {Target & {value: string}} request */
export function planFill({ value: given, ...target }) {
  const element = resolve(target), reading = readSeen();
  const [field, value] = fieldFor(element, given, reading), hasText = field instanceof HTMLInputElement && !!field.value;
  const usualWay = wayOf(field), empties = usualWay === 'choose' && !value.trim();
  const way = empties && hasText && !field.readOnly ? 'type' : usualWay, choice = way === 'choose' ? choiceOf(field) : '';
  refuseIfDisabled(field);
  if (empties && choice) throw unfit('a list that the page draws has no empty option', 'click its own button for clearing');
  if (way === 'tick' && !/^(true|false)$/i.test(value)) throw unfit('it takes only true or false');
  const filling = { field, value, way, before: new Set(way === 'choose' ? withText(value, reading) : []), additions: watch.additions };
  const isDone = way === 'choose' && empties || (way === 'tick' || way === 'choose') && holdsValue(filling);
  if (!isDone && roleOf(field, '') === 'radio' && /^false$/i.test(value)) throw unfit('a radio button is unset only by choosing another');
  const reference = numberOf(field);
  fillings.set(reference, filling);
  page.filling = field;
  const isOpen = roleOf(field, '') === 'listbox' || field.getAttribute('aria-expanded') === 'true';
  return { reference, way, isDone, isOpen, hasText, choice };
}

/** @param {number} reference */
function fillingOf(reference) {
  const filling = fillings.get(reference);
  if (!filling) throw new Refusal('Gone');
  return filling;
}

/** @param {Filling} filling */
function holdsValue({ field, value, way }) {
  if (way === 'tick') return isTicked(field) === /^true$/i.test(value);
  const showing = withText(value, readSeen());
  if (roleOf(field, '') === 'listbox') return showing.some(part => encloses(field, part) && part.closest('[aria-selected=true]'));
  // While its list is open, an input holds only what is being searched for.
  const isKept = field instanceof HTMLInputElement && field.value === value && field.getAttribute('aria-expanded') !== 'true';
  return isKept || showing.some(part => encloses(widgetOf(field), part) && !part.closest('[role=option], [class*=placeholder i]'));
}

/**
 * Whether a list that takes several has the option already, so that a click would take it out.
 * @param {Filling} filling
 */
function isMarked({ field, value, option }) {
  if (!option?.matches('[aria-selected=true]') || !option.checkVisibility()) return false;
  if ((option.closest('[role=listbox]')?.querySelectorAll('[role=option][aria-selected=true]').length ?? 0) > 1) return true;
  if (!option.closest('[aria-multiselectable=true]')) return false;
  // Some lists mark only where the arrow keys are.
  return focusedElement()?.getAttribute('aria-activedescendant') !== option.id || choiceOf(field).includes(value);
}

/**
 * The options with the value's text, and how to get more into view.
 * @param {number} reference
 */
export function findChoices(reference) {
  const filling = fillingOf(reference), { field, value, before } = filling, reading = readSeen();
  const lists = `${field.getAttribute('aria-controls')} ${field.getAttribute('aria-owns')}`.split(' ');
  const isListed = (/** @type {Element} */ part) => lineage(part).some(outer => (outer === field && roleOf(field, '') === 'listbox') || (outer.id && lists.includes(outer.id)));
  const all = withText(value, reading), listed = all.filter(isListed);
  const found = listed.length ? listed : all.filter(part => !before.has(part) && !encloses(widgetOf(field), part));
  const options = new Set(found.map(part => part.closest('[role=option]') ?? controlSaying(part, value, reading)));
  const focused = focusedElement();
  const search = focused && kindOf(focused) === 'input' && !focused.matches('[readonly]') ? focused : null;
  const others = outermost([reading.root], item => item.role === 'option' && item.element.localName !== 'option');
  filling.option = options.size === 1 ? [...options][0] : undefined;
  if (isMarked(filling)) filling.marked = true;
  return {
    options: [...options].map(numberOf),
    isChosen: !!filling.marked,
    search: search && numberOf(search),
    active: focused?.getAttribute('aria-activedescendant') ?? (focused?.matches('[role=option]') ? focused.textContent : ''),
    others: others.slice(0, 20).map(item => withoutMarks(item.name)),
  };
}

/**
 * Moves on from the field as a person would, since many pages take a value only then.
 * @param {number} reference
 * @returns Whether a list is still open, which Escape closes.
 */
export function leaveField(reference) {
  const filling = fillingOf(reference), { field, way, additions } = filling;
  if (way === 'choose' && field.getAttribute('aria-expanded') === 'true') {
    findChoices(reference);
    return true;
  }
  if (!(field instanceof HTMLElement) || !encloses(field, focusedElement()) || kindOf(field) === 'editor') return false;
  catchUp();
  filling.mayReturn = way === 'type' && watch.additions === additions && !field.hasAttribute('aria-haspopup');
  field.blur();
  return false;
}

/**
 * Gives the last field the focus again, so that Enter still sends the form.
 * @param {number} reference
 */
export function returnToField(reference) {
  const { field, mayReturn } = fillingOf(reference);
  const returns = !!mayReturn && field instanceof HTMLElement && [null, document.body].includes(/** @type {HTMLElement | null} */ (focusedElement()));
  if (returns) field.focus({ preventScroll: true });
  return returns;
}

/**
 * What the field holds, for comparing with what was given. Null if that cannot be told any more.
 * @param {number} reference
 */
export function filledValue(reference) {
  const filling = fillingOf(reference), { field, way, value } = filling, kind = kindOf(field);
  if (!field.isConnected || !refs.byNumber.has(reference) || !field.checkVisibility()  && way !== 'tick') return null;
  if (field instanceof HTMLSelectElement) {
    const isMeant = (/** @type {HTMLOptionElement} */ option) => option.value === value || singleSpaced(option.label).toLowerCase() === singleSpaced(value).toLowerCase();
    return [...field.selectedOptions].some(isMeant) ? value : (field.selectedOptions[0]?.label ?? '');
  }
  if (way === 'tick') return holdsValue(filling) ? value : String(isTicked(field));
  if (way === 'choose') {
    const shown = choiceOf(field);
    if (filling.marked === true) filling.marked = shown;
    return filling.marked === shown || (value && holdsValue(filling)) ? value : shown;
  }
  return kind && kind !== 'editor' && kind !== 'keys' && field.getAttribute('maxlength') !== '1' ? contentOf(/** @type {HTMLElement} */ (field), kind) : null;
}

export function forgetFillings() {
  fillings.clear();
  page.filling = null;
}
