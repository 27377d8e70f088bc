// Making an item of an element whose content has been read.

/** @import { Child } from './item.js' */
/** @import { Context, Pass } from './walk.js' */
import { watch } from './changes.js';
import { shareOfViewport } from './dom.js';
import { editorText } from './editors.js';
import { iconOf } from './icons.js';
import { Item, isBlank, outermost, shownText, singleSpaced, withoutMarks } from './item.js';
import { NAMED_BY_CONTENT, SUBLISTS, buttonText, givenName, lastResortName, nameFrom, nativeName } from './names.js';
import { countsMore, hidesColumns, hidesLines, hidesRows, hidesTableRows } from './partial.js';
import { CELLS, CONTROLS, FIELDS, TABLES, isEditingHost, setOf } from './roles.js';
import { signatureOf, statesOf, valueOf } from './states.js';
import { alignColumns, finishRow, numberItems } from './tables.js';
import { readForName } from './walk.js';

/** Roles that say nothing without a name. */
const ONLY_IF_NAMED = setOf('region group list figure application tabpanel toolbar tooltip feed log image');
/** Not controls, but worth scrolling to or sorting by. */
const WITH_REF = setOf('heading columnheader gridcell frame region');

/** The elements of the frames, by the number that their items carry. @type {Element[]} */
export const frameElements = [];

/**
 * @typedef {object} Found
 * @property {Element} element
 * @property {CSSStyleDeclaration} style
 * @property {string} role
 * @property {Child[]} children
 * @property {boolean} isBlock
 * @property {boolean} isVisible
 * @property {boolean} isClickable
 * @property {boolean} isAriaHidden
 * @property {boolean} holdsControls
 */

/**
 * @param {Found} found
 * @param {Context} context
 * @param {Pass} pass
 * @returns Null for an element whose children can stand in its place.
 */
export function describe(found, context, pass) {
  const { element, children, isBlock, isVisible } = found;
  const isFocusable = isVisible && !found.role && !context.inControl && !found.holdsControls && /^\d/.test(element.getAttribute('tabindex') ?? '');
  const isClickable = found.isClickable && !onlyPassesClicksOn(found) && !(context.inControl && isEmptySlot(found));
  if (found.holdsControls && NAMED_BY_CONTENT.has(found.role)) absorbSoleContent(children);
  const isDrawing = element.localName === 'canvas' && isVisible && !context.naming && !context.inControl && isLargeCanvas(found);
  const role = found.role || (isClickable ? clickableRole(found) : isFocusable ? 'focusable' : isDrawing ? 'image' : '');
  const item = new Item(element, role || (isBlock ? 'block' : ''), children);
  item.isAriaHidden = found.isAriaHidden;
  item.isLabel = element instanceof HTMLLabelElement && !!element.control;
  item.isControl = CONTROLS.has(role) || isClickable || isFocusable || (/^(video|audio)$/.test(role) && element.hasAttribute('controls'));

  if (role) fillIn(item, found, context, pass);
  else if (isVisible && (context.inControl || context.naming)) item.label = labelOfPart(item, context, pass);
  if (isDrawing) item.states = ['canvas', ...item.states.filter(state => !state.startsWith('icon='))];
  if (isBlock && !context.naming && isPartial(item, pass)) {
    item.states.push('partial');
    if (!role) item.role = 'group';
  }
  if (item.isLabel && found.holdsControls) muteLabel(item);
  if (item.isAriaHidden && element.nextElementSibling && isEditingHost(element.nextElementSibling)) shortenGutter(item);
  if (found.holdsControls && repeatsInnerControl(item)) return null;
  if (ONLY_IF_NAMED.has(role) && !item.name && !item.isControl && !item.states.length && !(SUBLISTS.has(role) && context.inControl)) {
    item.role = isBlock ? 'block' : '';
  }
  item.hasRef = !context.naming && (item.isControl || (isDrawing && takesPointer(found.style)) || WITH_REF.has(item.role) || (item.role === 'navigation' && !!item.name));
  const matters = item.role || item.label || item.isAriaHidden || item.isLabel || found.holdsControls || element.hasAttribute('datetime');
  return matters ? item : null;
}

/**
 * Whether a listener or a cursor on the element only serves the controls in it.
 * @param {Found} found
 */
function onlyPassesClicksOn({ element, role, children, holdsControls }) {
  if (/^(main|navigation|form|dialog|alertdialog|table|grid|treegrid|tree|tablist|menu|menubar|toolbar|radiogroup|list)$/.test(role) && holdsControls) return true;
  if (!holdsControls) return false;
  if (shareOfViewport(element) > 0.5) return true;
  const hasOwnText = (/** @type {Child[]} */ all) => all.some(/** @returns {boolean} */ child =>
    typeof child === 'string' ? !isBlank(child) : !child.isControl && !child.isLabel && (!!child.name || hasOwnText(child.children)));
  return !hasOwnText(children);
}

/**
 * An editor's line numbers would take a line each.
 * @param {Item} gutter
 */
function shortenGutter(gutter) {
  const text = shownText(gutter.children), numbers = text.match(/\d+/g) ?? [];
  if (numbers.length > 2 && !/\p{L}/u.test(text)) gutter.children = [`${numbers[0]}–${numbers.at(-1)}`];
}

/** @param {Found} found */
function isEmptySlot({ element, children }) {
  const { width, height } = element.getBoundingClientRect();
  return children.every(showsNothing) && !(width && height) && ![...element.children].some(child => child.getBoundingClientRect().width);
}

/** @param {Child} child @returns {boolean} */
function showsNothing(child) {
  return typeof child === 'string' ? isBlank(child) : (!child.role || child.role === 'block') && !child.label && child.children.every(showsNothing);
}

/**
 * Larger than an icon, so that what is drawn on it may be the page's content.
 * @param {Found} found
 */
function isLargeCanvas({ element, style }) {
  return element.clientWidth >= 64 && element.clientHeight >= 32 && style.pointerEvents !== 'none';
}

/**
 * Tells a pad or a map, whose listener may be far above it, from a mere picture.
 * @param {CSSStyleDeclaration} style
 */
function takesPointer({ cursor, touchAction }) {
  return !/^(auto|default)$/.test(cursor) || touchAction === 'none';
}

/**
 * What listens for clicks, and is all that a control holds, is that control.
 * @param {Child[]} children
 */
function absorbSoleContent(children) {
  const inner = outermost(children, part => part.isControl);
  if (inner.length !== 1 || inner[0].role !== 'clickable' || withoutMarks(shownText(children)) !== withoutMarks(shownText(inner))) return;
  if (!isBlank(shownText(inner)) || children.every(child => showsNothing(child) || outermost([child], part => part === inner[0]).length)) {
    Object.assign(inner[0], { role: '', label: inner[0].name, name: '', states: [], isControl: false, hasRef: false });
  }
}

/**
 * A custom element often has a button's role and name, and a real button with the same in it.
 * @param {Item} item
 */
function repeatsInnerControl({ role, name, content, states }) {
  if (!/^(button|clickable|link)$/.test(role)) return false;
  const inner = outermost(content, part => part.isControl);
  if (inner.length !== 1 || (role !== 'clickable' && inner[0].role !== role)) return false;
  const isSaid = states.every(state => inner[0].states.includes(state) || /^(icon=|focused)/.test(state));
  const addsText = withoutMarks(shownText(content)) !== withoutMarks(shownText(inner));
  return isSaid && !addsText && (!name || withoutMarks(name) === withoutMarks(inner[0].name));
}

/** @param {Found} found */
function clickableRole({ element, style, children }) {
  if (element.localName === 'a') return 'link';
  return !children.length && style.content.startsWith('url(') ? 'image' : 'clickable';
}

/**
 * @param {Item} item
 * @param {Found} found
 * @param {Context} context
 * @param {Pass} pass
 */
function fillIn(item, found, context, pass) {
  const { element, role } = item;
  const read = context.naming ? null : (/** @type {Element} */ source) => readForName(source, element, pass);
  item.name = singleSpaced(givenName(element, read) || nativeName(element, read));
  if (!item.name && NAMED_BY_CONTENT.has(role)) nameByContent(item);
  const isWordless = !item.name && (item.isControl || !item.children.length) && isBlank(shownText(item.children));
  if (!item.name && (isWordless || FIELDS.has(role) || role === 'frame')) item.name = singleSpaced(lastResortName(element));
  if (element instanceof HTMLInputElement && element.type !== 'file' && element.type !== 'image') {
    // A label or aria-label may say something else than the button does.
    const text = buttonText(element);
    if (text && text !== item.name) item.children = [text];
  }
  item.value = valueIn(item, pass);
  if (context.naming) return;

  if (isWordless && !item.name && item.isControl && !FIELDS.has(role)) nameIcon(item);
  if (item.isControl || role === 'row' || CELLS.has(role) || role === 'listitem') {
    const known = { isDisabled: context.isDisabled && item.isControl, isFocused: element === pass.focused && item.isControl };
    item.states.unshift(...statesOf(element, role, known));
  }
  if (/^(input|textarea|select)$/.test(element.localName)) watch.fields.set(element, signatureOf(element));
  if (element instanceof HTMLSelectElement) item.children = optionsOf(element, context);
  if (element instanceof HTMLImageElement && element.useMap) item.children = areasOf(element);
  if (role === 'heading') item.number = Number(element.getAttribute('aria-level') ?? element.localName[1]) >>> 0 || 2;
  if (role === 'frame') placeFrame(item);
  if (role === 'row') finishRow(item);
  if (role === 'list') numberItems(item, found.style.listStyleType);
  if (TABLES.has(role)) alignColumns(item);
  if (item.name && (role === 'group' || role === 'radiogroup')) {
    outermost(item.children, inner => inner.element.localName === 'legend').slice(0, 1)
      .forEach(legend => { legend.isMuted = withoutMarks(shownText(legend.children)) === withoutMarks(item.name); });
  }
}

/**
 * The name takes the place of the text. What is left under it is what the name does not cover.
 * @param {Item} item
 */
function nameByContent(item) {
  const rest = outermost(item.children, inner => inner.isControl || inner.isAriaHidden || SUBLISTS.has(inner.role));
  // A summary with links in it reads better as the text that it is.
  if (item.role === 'summary' && rest.some(inner => inner.isControl)) return;
  item.name = nameFrom(item.children);
  // A link is printed as its text, in which what is hidden from its name keeps its place.
  if (item.role === 'link' && rest.length && rest.every(inner => inner.isAriaHidden && !inner.isControl)) return;
  if (item.name) item.children = rest.filter(inner => inner.isControl || inner.children.length);
}

/** @param {Item} item */
function nameIcon(item) {
  const titled = item.element.querySelector('title, [title], [aria-label], img[alt]:not([alt=""])');
  const title = titled?.localName === 'title' ? titled.textContent : titled && (titled.getAttribute('title') || titled.getAttribute('aria-label') || titled.getAttribute('alt'));
  item.name = singleSpaced(title ?? '');
  const icon = !item.name && iconOf(item.element);
  if (icon) item.states.push(`icon=${icon}`);
}

/**
 * @param {Item} item
 * @param {Pass} pass
 */
function valueIn(item, pass) {
  const surface = pass.surfaces.get(item.element);
  if (surface) return editorText(surface);
  if (/^(textbox|searchbox)$/.test(item.role) && item.children.length) return null;
  const value = valueOf(item.element, item.role);
  if (value !== null || item.role !== 'combobox' || outermost(item.children, inner => inner.isControl).length) return value;
  // A list that the page draws itself shows its choice as its text.
  const text = singleSpaced(shownText(item.children));
  item.children = [];
  return text;
}

/**
 * What an element without a role gives to the name of the control around it.
 * @param {Item} item
 * @param {Context} context
 * @param {Pass} pass
 */
function labelOfPart({ element, children }, context, pass) {
  const given = givenName(element, context.naming ? null : source => readForName(source, element, pass));
  return given || (isBlank(shownText(children)) ? nativeName(element, null) || (element.getAttribute('title') ?? '') : '');
}

/**
 * @param {Item} item
 * @param {Pass} pass
 */
function isPartial({ element, role, children }, pass) {
  const surface = pass.surfaces.get(element);
  if (surface || isEditingHost(element)) return hidesLines(surface ?? element);
  if (TABLES.has(role) && (hidesTableRows(element) || hidesColumns(element))) return true;
  if (role !== 'block' && countsMore(element, role)) return true;
  return children.length > 0 && element.localName !== 'tbody' && hidesRows(element) && ![...pass.drawn].some(drawn => element.contains(drawn));
}

/**
 * A label around its field says what the field's name says.
 * @param {Item} label
 */
function muteLabel(label) {
  const controls = outermost(label.children, inner => inner.isControl);
  const words = (/** @type {Child[]} */ all) => all.map(/** @returns {string} */ child =>
    typeof child === 'string' ? child : child.isControl ? '' : words(child.children)).join('');
  const squeezed = (/** @type {string} */ text) => withoutMarks(text).replaceAll(' ', '');
  label.isMuted = controls.length === 1 && squeezed(words(label.children)) === squeezed(controls[0].name);
}

/**
 * @param {HTMLSelectElement | HTMLOptGroupElement} list
 * @param {Context} context
 * @returns {Item[]}
 */
function optionsOf(list, context) {
  const parts = [...list.querySelectorAll('option, optgroup')].filter(part => part.parentElement?.closest('optgroup, select') === list);
  return parts.filter(part => getComputedStyle(part).display !== 'none').map(part => {
    const item = part instanceof HTMLOptGroupElement ? new Item(part, 'group', optionsOf(part, context)) : new Item(part, 'option', []);
    item.name = singleSpaced(givenName(part, null) || nativeName(part, null));
    item.isControl = item.hasRef = item.role === 'option';
    if (item.isControl) item.states = statesOf(part, 'option', { isDisabled: context.isDisabled, isFocused: false });
    return item;
  });
}

/** @param {HTMLImageElement} image */
function areasOf(image) {
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  return [...root.querySelectorAll(`map[name="${CSS.escape(image.useMap.slice(1))}"] area[href]`)].map(area => {
    const item = new Item(area, 'link', []);
    item.name = singleSpaced(givenName(area, null) || nativeName(area, null) || lastResortName(area));
    item.isControl = item.hasRef = true;
    return item;
  });
}

/** @param {Item} item */
function placeFrame(item) {
  const { element } = item;
  if (element.clientWidth <= 1 || element.clientHeight <= 1) return void Object.assign(item, { role: '', name: '' });
  if (!frameElements.includes(element)) frameElements.push(element);
  item.number = frameElements.indexOf(element);
}
