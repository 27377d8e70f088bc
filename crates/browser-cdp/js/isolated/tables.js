// Rows and columns, and the numbers of lists.

import { Item, isBlank, outermost, shownText, singleSpaced } from './item.js';
import { CELLS, TABLES } from './roles.js';

/** No real table is wider, and a span may claim any number. */
const MAX_SPAN = 200;
/** Where the cell stands that spans an empty one. */
export const FROM_ABOVE = 1, FROM_LEFT = 2;

/**
 * Leaves a row with one child for each cell. A lone cell that holds a section is no row of data.
 * @param {Item} row
 */
export function finishRow(row) {
  const cells = outermost(row.children, item => CELLS.has(item.role) || item.isControl || !!item.name);
  if (!cells.some(cell => CELLS.has(cell.role))) {
    row.children = [new Item(row.element, 'cell', row.children)];
  } else if (cells.length === 1 && outermost(cells[0].children, item => /^(heading|form|code|listitem)$/.test(item.role) || TABLES.has(item.role)).length) {
    row.role = cells[0].role = 'block';
  } else {
    row.children = row.children.flatMap(child => typeof child === 'string' ? [] : cellsIn(child));
  }
}

/**
 * @param {Item} item
 * @returns {Item[]}
 */
function cellsIn(item) {
  if (CELLS.has(item.role)) return [item];
  if (!outermost(item.children, inner => CELLS.has(inner.role)).length) return isFiller(item) ? [] : [item];
  const parts = item.children.flatMap(child => typeof child === 'string' ? [] : cellsIn(child));
  const [title, ...headers] = parts;
  // A group of columns may have its title above their headers, in the same row.
  const isGroup = !CELLS.has(title.role) && headers.length && headers.every(header => header.role === 'columnheader');
  return isGroup ? headers.map(header => underTitle(header, singleSpaced(shownText([title])))) : parts;
}

/**
 * What stands between a grid's cells, to space them or to change their width.
 * @param {Item} item
 */
function isFiller({ element, name, children }) {
  const isEmpty = !name && isBlank(shownText(children)) && !outermost(children, inner => inner.isControl).length;
  return isEmpty && (element.matches('[role=none], [role=presentation]') || element.getBoundingClientRect().width <= 10);
}

/**
 * A copy, since the header itself may serve a later reading.
 * @param {Item} header
 * @param {string} title
 * @returns {Item}
 */
function underTitle(header, title) {
  return Object.assign(Object.create(header), { children: [`${title} `, ...header.children], content: [`${title} `, ...header.content] });
}

/**
 * @param {Element} cell
 * @param {string} name
 */
function spanOf(cell, name) {
  const span = parseInt(cell.getAttribute(name) ?? cell.getAttribute(`aria-${name}`) ?? '1', 10);
  return span === 0 && name === 'rowspan' ? Infinity : span > 1 ? span : 1;
}

/** @param {Item} cell */
function indexOf(cell) {
  return Number(cell.element.getAttribute('aria-colindex'));
}

/**
 * A grid with pinned columns has each row in several parts, which share its index. It also keeps rows
 * and cells in any order. Their indices then say where each stands.
 * @param {Item} table
 * @param {Item[]} parts
 */
function joinPinnedRows(table, parts) {
  const numberOf = (/** @type {Item} */ row) => Number(row.element.getAttribute('aria-rowindex'));
  const cellsOf = (/** @type {Item} */ row) => /** @type {Item[]} */ (row.children).filter(cell => indexOf(cell));
  const isInOrder = (/** @type {number[]} */ numbers) => numbers.every((number, at) => !at || number > numbers[at - 1]);
  const indexed = parts.filter(row => cellsOf(row).length);
  if (!indexed.length || !indexed.every(numberOf) || (isInOrder(indexed.map(numberOf)) && indexed.every(row => isInOrder(cellsOf(row).map(indexOf))))) return parts;
  const rows = [...Map.groupBy(indexed, numberOf)].sort(([a], [b]) => a - b).map(([, same]) => {
    const row = new Item(same[0].element, 'row', same.flatMap(cellsOf).sort((a, b) => indexOf(a) - indexOf(b)));
    return Object.assign(row, { isBlock: true, states: same[0].states, isControl: same[0].isControl, hasRef: same[0].hasRef });
  });
  // Whatever else the grid holds, such as an open editor, follows the rows.
  const rest = outermost(table.children, item => !outermost([item], inner => indexed.includes(inner)).length || indexed.includes(item)).filter(item => !parts.includes(item));
  table.children = table.content = [...rows, ...rest];
  return rows;
}

/**
 * Puts an empty cell wherever another one spans or none is given, so that each stands in its column.
 * @param {Item} table
 */
export function alignColumns(table) {
  const ownCells = (/** @type {Item} */ row) => /** @type {Item[]} */ (row.children).filter(cell => cell.element !== table.element);
  const rows = joinPinnedRows(table, outermost(table.children, item => item.role === 'row' || TABLES.has(item.role)).filter(row => row.role === 'row'));
  const firstIndex = rows.reduce((least, row) => Math.min(least, (ownCells(row)[0] && indexOf(ownCells(row)[0])) || Infinity), Infinity);
  /** For each column, how many more rows a cell above takes up. @type {number[]} */
  let taken = [];
  let section = null;
  for (const row of rows) {
    if (row.element.localName === 'tr' && row.element.parentElement !== section) [taken, section] = [[], row.element.parentElement];
    /** @type {Item[]} */
    const cells = [];
    const pad = (isSpanned = false) => cells.push(Object.assign(new Item(table.element, 'cell', []), { number: isSpanned ? FROM_LEFT : taken[cells.length] > 0 ? FROM_ABOVE : null }));
    for (const cell of ownCells(row)) {
      const column = Math.min(indexOf(cell) - firstIndex, cells.length + MAX_SPAN);
      while (taken[cells.length] > 0 || cells.length < column) pad();
      const height = spanOf(cell.element, 'rowspan'), end = cells.length + Math.min(spanOf(cell.element, 'colspan'), MAX_SPAN);
      for (let at = cells.length; height > 1 && at < end; at++) taken[at] = height;
      cells.push(cell);
      while (cells.length < end) pad(true);
    }
    while (cells.length <= taken.findLastIndex(count => count > 0)) pad();
    taken = taken.map(count => count - 1);
    row.children = cells;
  }
}

/**
 * @param {Item} list
 * @param {string} style Its `list-style-type`.
 */
export function numberItems(list, style) {
  const ordered = list.element;
  if (!(ordered instanceof HTMLOListElement) || /none|disc|circle|square/.test(style)) return;
  const items = outermost(list.children, item => item.role === 'listitem');
  const step = ordered.reversed ? -1 : 1;
  let next = ordered.reversed && !ordered.hasAttribute('start') ? items.length : ordered.start;
  for (const item of items) {
    const number = item.element instanceof HTMLLIElement && item.element.hasAttribute('value') ? item.element.value : next;
    const letters = inLetters(number, style);
    if (!letters) item.number = number;
    else if (!item.summary) item.children.unshift(`${letters}. `);
    next = number + step;
  }
}

/**
 * @param {number} number
 * @param {string} style
 */
function inLetters(number, style) {
  let letters = '';
  if (/alpha|latin/.test(style)) {
    for (let rest = number; rest > 0; rest = Math.floor((rest - 1) / 26)) letters = String.fromCharCode(97 + (rest - 1) % 26) + letters;
  } else if (style.includes('roman') && number < 4000) {
    let rest = number;
    for (const [symbol, worth] of Object.entries({ m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 })) {
      for (; rest >= worth; rest -= worth) letters += symbol;
    }
  }
  return style.startsWith('upper') ? letters.toUpperCase() : letters;
}
