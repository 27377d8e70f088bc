// What an item shows, as bare text or as a table: without refs, roles or names that nobody sees.

/** @import { Child } from './item.js' */
import { CODE, Item, isBlank, outermost, singleSpaced } from './item.js';
import { buttonText } from './names.js';
import { unfit } from './refusal.js';
import { FROM_ABOVE, FROM_LEFT } from './tables.js';

/** Stands on both sides of a frame's number, for the driver to put in that frame's text. */
const FRAME = '\ufdd5';
// The end of a block, and white space that must outlast the tidying.
const BREAK = '\ufdd6', SPACE = '\ufdd7', TAB = '\ufdd8', LINE_END = '\ufdd9';

/**
 * One line for each block, and a tab between cells.
 * @param {Item} item
 */
export function plainText(item) {
  return written(item, true).replaceAll(CODE, '').replace(/ +/g, ' ').replace(/ ?\n ?/g, '\n')
    .replace(/[ \n]*\ufdd6[\s\ufdd6]*/g, '\n').replace(/(?<=^|\n)(\d+\.)\ufdd7\n/g, '$1 ').trim()
    .replaceAll(SPACE, ' ').replaceAll(TAB, '\t').replaceAll(LINE_END, '\n');
}

/**
 * The page's own words in the item, without what fields hold.
 * @param {Item} item
 */
export function wordsOf(item) {
  return singleSpaced(written(item, false).replace(/[\ufdd6-\ufdd9]/g, ' '));
}

/** @param {string} text */
function kept(text) {
  return text.replaceAll(' ', SPACE).replaceAll('\t', TAB).replaceAll('\n', LINE_END);
}

/**
 * @param {Child} child
 * @param {boolean} isWhole Whether fields and frames count.
 * @returns {string}
 */
function written(child, isWhole) {
  if (typeof child === 'string') return child;
  const { element, role } = child;
  if (child.isMuted && child.isAriaHidden) return '';
  if (role === 'frame') return isWhole ? BREAK + FRAME + child.number + FRAME + BREAK : '';
  let text;
  if (isWhole && element instanceof HTMLSelectElement && role !== 'cell') text = [...element.selectedOptions].map(option => option.label).join(', ');
  else if (isWhole && child.value) text = kept(child.value);
  else if (element instanceof HTMLInputElement) text = /file|image/.test(element.type) ? '' : buttonText(element);
  else if (isWhole && role === 'row') text = cellsOf(child).map(cell => kept(singleSpaced(cellText(cell)))).join(TAB);
  else text = child.content.map(inner => written(inner, isWhole)).join('');
  if (child.keepsSpace) text = kept(text.replaceAll(BREAK, '').replace(/\n$/, ''));
  if (isWhole && role === 'listitem' && child.number !== null) text = `${child.number}.${SPACE}${text.trimStart()}`;
  return child.isBlock ? BREAK + text + BREAK : child.isControl && role !== 'link' && role !== 'clickable' ? ` ${text} ` : text;
}

/** @param {Item} row */
function cellsOf(row) {
  return /** @type {Item[]} */ (row.children);
}

/**
 * Without what the page hides from screen readers, such as the word that an icon's font draws.
 * @param {Item} item
 * @returns {Item}
 */
function withoutDecoration(item) {
  const content = item.content.flatMap(/** @returns {Child[]} */ child => typeof child === 'string' ? [child] : child.isAriaHidden ? [] : [withoutDecoration(child)]);
  return Object.assign(Object.create(item), { content });
}

/**
 * A cell without words goes by the state of its tick box, or the name of its picture.
 * @param {Item} cell
 */
function cellText(cell) {
  // A sign for the order would change a column's name with each sorting.
  const text = (cell.role === 'columnheader' && plainText(withoutDecoration(cell)).trim()) || plainText(cell).trim();
  if (!isBlank(text)) return text;
  const isTickBox = (/** @type {Item} */ inner) => inner.states.includes('checked') || inner.states.includes('unchecked');
  const parts = outermost(isTickBox(cell) ? [cell] : cell.content, inner => isTickBox(inner) || (inner.role === 'image' && !!inner.name && !inner.isAriaHidden));
  return cell.role === 'columnheader' ? '' : parts.map(part => isTickBox(part) ? String(part.states.includes('checked')) : part.name).join(' ');
}

/**
 * A grid may write a group's heading between its rows, in no row. It counts as one, as it does in a `<table>`.
 * @param {Item} item
 */
function rowsIn(item) {
  const isRow = (/** @type {Item} */ inner) => inner.role === 'row';
  const isPart = (/** @type {Item} */ inner) => isRow(inner) || inner.element.matches('[role=rowgroup]');
  const parts = outermost([item], inner => isRow(inner) || (isPart(inner) && !outermost(inner.children, isPart).length && !isBlank(wordsOf(inner))));
  // What stands before the first row would push the head into the body.
  const first = parts.findIndex(isRow);
  return first < 0 ? [] : parts.slice(first).map(part => isRow(part) ? part : new Item(part.element, 'row', [part]));
}

/**
 * The rows of the one table in the item, with a name for each column if it has a head.
 * @param {Item} item
 */
export function tableOf(item) {
  const rows = rowsIn(item);
  if (!rows.length) return null;
  const tableAround = (/** @type {Item} */ row) => row.element.closest('table, [role=table], [role=grid], [role=treegrid]');
  const isHeading = (/** @type {Item} */ row) => !row.element.closest('tfoot') && (!!row.element.closest('thead')
    || (cellsOf(row).some(cell => cell.role === 'columnheader') && cellsOf(row).every(cell => cell.role === 'columnheader' || !cellText(cell))));
  const firstOfBody = rows.findIndex(row => !isHeading(row)), headSize = firstOfBody < 0 ? rows.length : firstOfBody;
  // A head that stays in view is often a table of its own.
  const count = new Set(rows.slice(headSize).map(tableAround)).size;
  if (count > 1) throw unfit(`it holds ${count} tables`, 'name one of them');

  /** @type {string[][]} */
  const grid = [];
  for (const [at, row] of rows.entries()) {
    /** @type {string[]} */
    const texts = [];
    for (const cell of cellsOf(row)) {
      const spanned = cell.number === FROM_ABOVE ? grid[at - 1]?.[texts.length] : cell.number === FROM_LEFT && at < headSize ? texts.at(-1) : null;
      texts.push(spanned ?? cellText(cell));
    }
    grid.push(texts);
  }
  // Rows that only measure the columns, or space the others, hold no data.
  const isData = (/** @type {string[]} */ texts, /** @type {number} */ at) => at >= headSize && texts.some(Boolean)
    && !(rows[at].element.closest('tfoot') && texts.join() === grid[headSize - 1]?.join())
    && rows[at].element.getBoundingClientRect().height + Number(getComputedStyle(rows[at].element).display === 'contents') > 0;
  return { head: grid.slice(0, headSize), rows: grid.filter(isData) };
}
