// Telling that a list, a grid or an editor has rendered only the part that is in view.

import { lineage } from './dom.js';

/** @param {Element | null | undefined} element */
function isMadeTall(element) {
  const style = element?.getAttribute('style');
  return !!style && /(?:^|[ ;])(?:(?:min-)?height|padding(?:-top|-bottom)?):[^;]*(?:\d{3}|e\+)/.test(style);
}

/**
 * The pane that cuts the element off, if there is one nearby.
 * @param {Element} element
 */
function paneAround(element) {
  const height = element.getBoundingClientRect().height;
  return lineage(element, 5).find(outer => outer !== document.documentElement && outer !== document.body
    && getComputedStyle(outer).overflowY !== 'visible' && outer.clientHeight < Math.max(height, outer.scrollHeight));
}

/**
 * The children that have text, if there are enough of one kind to make a list.
 * @param {Element} list
 */
function rowsOf(list) {
  const rows = [...list.querySelectorAll(':scope > *')].filter(row => row.textContent.trim());
  return rows.length >= 3 && rows.every(row => row.localName === rows[0].localName) ? rows : null;
}

/**
 * Virtual lists keep their scroll bar true in two ways: an empty spacer beside the rows, or a tall
 * element around them. Either is sized by a style attribute.
 * @param {Element} element
 */
export function hidesRows(element) {
  const first = element.firstElementChild, last = element.lastElementChild;
  if (!first || !last) return false;
  for (const end of [first, last]) {
    const isSized = isMadeTall(end) || (end.localName === 'tr' && isMadeTall(end.firstElementChild));
    if (isSized && (isSpacer(end, element) || isOuterSpacer(end, [first, last]))) return true;
  }
  return isMadeTall(element) && hasRoomForMore(element);
}

/**
 * The rows may have an element of their own, with a spacer on either side.
 * @param {Element} spacer
 * @param {[Element, Element]} ends
 */
function isOuterSpacer(spacer, [first, last]) {
  const list = first.nextElementSibling;
  return !!list && list.nextElementSibling === last && [first, last].every(end => end.matches('[style*=height]:empty')) && isSpacer(spacer, list);
}

/**
 * A table's spacers may stand in a section of their own.
 * @param {Element} table
 */
export function hidesTableRows(table) {
  const sections = [...table.querySelectorAll(':scope > tbody, [role=rowgroup]')];
  const pads = sections.filter(section => section.childElementCount === 1 && [section, ...section.querySelectorAll('tr, td')].some(isMadeTall));
  return sections.some(section => hidesRows(section) || pads.some(pad => isSpacer(pad, section)));
}

/**
 * Whether a grid counts more columns than it has, and keeps room for them. The count alone may
 * include columns that the user has switched off.
 * @param {Element} grid
 */
export function hidesColumns(grid) {
  const count = Number(grid.getAttribute('aria-colcount'));
  if (!count) return false;
  const cells = [...grid.querySelectorAll('[aria-colindex]:not(tr, [role=row])')];
  if (count > 0 && new Set(cells.map(cell => cell.getAttribute('aria-colindex'))).size >= count) return false;
  const rows = [...grid.querySelectorAll('tr, [role=row]')].slice(0, 200).map(row => [...row.querySelectorAll('td, th, [role$=cell], [role$=header]')]);
  const widest = rows.reduce((most, row) => row.length > most.length ? row : most, []);
  const pane = lineage(widest[0]?.parentElement ?? null, 8).find(outer => getComputedStyle(outer).overflowX !== 'visible' && outer.scrollWidth > outer.clientWidth);
  const widths = widest.map(cell => cell.getBoundingClientRect().width).filter(Boolean);
  return !!pane && pane.scrollWidth - widths.reduce((sum, width) => sum + width, 0) >= Math.min(...widths);
}

/**
 * @param {Element} spacer
 * @param {Element} list
 */
function isSpacer(spacer, list) {
  if (spacer.textContent.trim() || spacer.matches('img, svg, canvas, video, iframe, textarea') || spacer.querySelector('img, svg, canvas, video, iframe, input')) return false;
  const rows = rowsOf(list);
  return !!rows && spacer.getBoundingClientRect().height >= 3 * rows[0].getBoundingClientRect().height
    && (list.matches('ul, ol, tbody, [role]') || !!paneAround(list));
}

/** @param {Element} holder */
function hasRoomForMore(holder) {
  let list = holder, rows = rowsOf(list);
  for (let depth = 0; !rows && depth < 5; depth++) {
    const inner = [...list.querySelectorAll(':scope > *')].sort((a, b) => b.textContent.length - a.textContent.length)[0];
    if (!inner) return false;
    [list, rows] = [inner, rowsOf(inner)];
  }
  const pane = paneAround(holder);
  if (!rows || pane === holder || (!pane && getComputedStyle(rows[0]).position !== 'absolute')) return false;
  const boxes = [...list.querySelectorAll(':scope > *')].map(row => row.getBoundingClientRect()).filter(box => box.height);
  if (!boxes.length) return false;
  const top = boxes.reduce((least, box) => Math.min(least, box.top), Infinity);
  const bottom = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity);
  const whole = holder.getBoundingClientRect(), row = (bottom - top) / boxes.length;
  const above = list === holder || getComputedStyle(list).position !== 'static' || getComputedStyle(list).transform !== 'none' ? top - whole.top : 0;
  // Rows that end before the pane does are all there are, however far it scrolls on.
  const fillsPane = bottom >= (pane?.getBoundingClientRect().bottom ?? innerHeight) - row;
  return above > 2 * row || (fillsPane && whole.bottom - bottom > 2 * row);
}

/**
 * Whether an element says that it has more rows or items than there are.
 * @param {Element} element
 * @param {string} role
 */
export function countsMore(element, role) {
  const rows = element.getAttribute('aria-rowcount');
  if (rows) return rows === '-1' || Number(rows) > element.querySelectorAll('tr, [role=row]').length;
  if (!/^(list|listbox|feed|tree)$/.test(role)) return false;
  const items = element.querySelectorAll('[aria-setsize]'), size = items[0]?.getAttribute('aria-setsize');
  return size === '-1' || Number(size) > items.length;
}

/** @param {Element} content What holds an editor's lines. */
export function hidesLines(content) {
  const line = 1.5 * parseFloat(getComputedStyle(content).fontSize);
  const isGap = (/** @type {Element} */ child) => !child.textContent.trim() && child.getBoundingClientRect().height > 3 * line
    && !child.matches('img, svg, canvas, video, iframe, hr, table') && !child.querySelector('img, svg, canvas, video, iframe, hr, table, br');
  if (content instanceof HTMLElement && content.isContentEditable) {
    // A very long line has gaps within it.
    const cutsLine = content.querySelector('span[contenteditable=false][style*=width]:empty');
    if (cutsLine || [...content.children].some(isGap)) return true;
  }
  return lineage(content, 3).some(hidesRows) || [...content.querySelectorAll(':scope > *, :scope > * > *')].slice(0, 20).some(hidesRows)
    || countsMore(content, '');
}
