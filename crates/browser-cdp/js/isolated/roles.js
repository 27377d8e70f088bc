// What kind of thing an element is.

import { lineage } from './dom.js';

/** @param {string} words */
export function setOf(words) {
  return new Set(words.split(' '));
}

export const FIELDS = setOf('textbox searchbox spinbutton combobox listbox slider checkbox radio switch date datetime time color editable');
export const CONTROLS = new Set([...FIELDS,
  ...setOf('link button summary option tab treeitem menuitem menuitemcheckbox menuitemradio')]);
export const CHECKABLE = setOf('checkbox radio switch menuitemcheckbox menuitemradio');
export const CELLS = setOf('cell gridcell columnheader rowheader');
export const TABLES = setOf('table grid treegrid');
export const LANDMARKS = setOf('main navigation banner contentinfo complementary search region');

const KNOWN = new Set([...CONTROLS, ...CELLS, ...TABLES, ...LANDMARKS, ...setOf(
  'alert alertdialog application article blockquote code definition dialog feed figure form group heading image list '
  + 'listitem log menu menubar meter progressbar radiogroup row status tablist tabpanel term timer toolbar tooltip tree')]);

const BY_TAG = new Map(Object.entries({
  article: 'article', aside: 'complementary', audio: 'audio', blockquote: 'blockquote', button: 'button', dd: 'definition',
  dialog: 'dialog', dt: 'term', fieldset: 'group', figure: 'figure', form: 'form', frame: 'frame', iframe: 'frame',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading', img: 'image', li: 'listitem',
  main: 'main', menu: 'list', meter: 'meter', nav: 'navigation', ol: 'list', optgroup: 'group', option: 'option',
  output: 'status', pre: 'code', progress: 'progressbar', search: 'search', section: 'region', svg: 'image',
  textarea: 'textbox', ul: 'list', video: 'video',
}));

const BY_INPUT_TYPE = new Map(Object.entries({
  button: 'button', submit: 'button', reset: 'button', image: 'button', file: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', search: 'searchbox', color: 'color', date: 'date', time: 'time',
  'datetime-local': 'datetime', month: 'datetime', week: 'datetime',
}));

/**
 * @param {Element} element
 * @param {string} table The role of the table around it; empty if that only lays the page out.
 * @returns Empty for an element that is nothing in particular.
 */
export function roleOf(element, table) {
  const given = element.getAttribute('role');
  if (given) {
    for (const word of given.toLowerCase().split(/\s+/)) {
      if (word === 'img') return 'image';
      if (KNOWN.has(word)) return word;
    }
    // A control cannot be made nothing.
    if (/none|presentation|generic/.test(given)) {
      const own = nativeRole(element, table);
      return CONTROLS.has(own) || own === 'frame' ? own : '';
    }
  }
  return nativeRole(element, table);
}

/**
 * @param {Element} element
 * @param {string} table
 * @returns {string}
 */
function nativeRole(element, table) {
  const tag = element.localName;
  switch (tag) {
    case 'a': case 'area': return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : '';
    case 'input': {
      const input = /** @type {HTMLInputElement} */ (element);
      const role = BY_INPUT_TYPE.get(input.type) ?? 'textbox';
      return input.list && /box$/.test(role) && role !== 'checkbox' ? 'combobox' : role;
    }
    case 'select': {
      const select = /** @type {HTMLSelectElement} */ (element);
      return select.multiple || select.size > 1 ? 'listbox' : 'combobox';
    }
    case 'summary': return element.parentElement?.localName === 'details' ? 'summary' : '';
    case 'header': case 'footer':
      if (lineage(element).some(outer => outer.matches('article, aside, main, nav, section, dialog, [role=main], [role=dialog]'))) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'object': return /** @type {HTMLObjectElement} */ (element).contentWindow ? 'frame' : '';
    case 'table': return isLayoutTable(/** @type {HTMLTableElement} */ (element)) ? '' : 'table';
    case 'tr': return table && 'row';
    case 'td': return table && (table === 'table' ? 'cell' : 'gridcell');
    case 'th': return table && (isRowHeader(element) ? 'rowheader' : 'columnheader');
    default: return BY_TAG.get(tag) ?? '';
  }
}

/** @param {HTMLTableElement} table */
function isLayoutTable(table) {
  if (table.tHead || table.caption || table.querySelector(':scope > * > tr > th')) return false;
  return !!table.querySelector(table.rows.length <= 3 ? 'table, h1, h2, h3' : 'table');
}

/** @param {Element} header */
function isRowHeader(header) {
  const scope = header.getAttribute('scope');
  return scope ? scope.startsWith('row') : !header.closest('thead') && !!header.parentElement?.querySelector(':scope > td');
}

/**
 * Whether this is where editable content starts.
 * @param {Element} element
 */
export function isEditingHost(element) {
  if (element === document.body && document.designMode === 'on') return true;
  return element.hasAttribute('contenteditable') && element instanceof HTMLElement
    && element.isContentEditable && !element.parentElement?.isContentEditable;
}

/**
 * Whether a snapshot can print this as a role.
 * @param {string} word
 */
export function isRole(word) {
  return KNOWN.has(word) || [...BY_TAG.values(), ...BY_INPUT_TYPE.values(), 'block', 'clickable', 'canvas'].includes(word);
}
