// Text as it is laid out: its white space, its case, and the gaps that only styling makes.

import { END_RAISE, RAISE, STRIKE } from './item.js';

/** The last text node on this line, unless white space or one of our marks follows it. @type {Text | null} */
let lastText = null;

export function breakText() {
  lastText = null;
}

/**
 * @param {Text} node
 * @param {CSSStyleDeclaration} style That of its parent.
 * @param {{inCode: boolean, isStruck: boolean}} context
 */
export function textOf(node, style, context) {
  let text = node.data;
  if (/[\n\t\r\f]| {2}/.test(text)) {
    const mode = style.whiteSpaceCollapse;
    if (mode === 'collapse') text = text.replace(/[ \n\t\r\f]+/g, ' ');
    else if (mode === 'preserve-breaks') text = text.replace(/[ \t]*\n[ \t]*/g, '\n').replace(/[ \t]+/g, ' ');
  }
  text = withoutInvisibles(text);
  if (!text.trim()) {
    if (text) lastText = null;
    return text;
  }
  text = inCase(text, style.textTransform);
  const seam = lastText && !/^\s/.test(text) ? seamBetween(lastText, node, context.inCode) : '';
  lastText = /\s$/.test(text) ? null : node;
  if (context.isStruck) text = around(text, STRIKE, STRIKE);
  return seam === RAISE ? around(text, RAISE, END_RAISE) : seam + text;
}

/**
 * Without soft hyphens, spaces of no width and the glyphs of icon fonts.
 * @param {string} text
 */
function withoutInvisibles(text) {
  return /[^\n -~]/.test(text) ? text.replace(/[\u00ad\u200b\ufeff\p{Co}]/gu, '').replaceAll('\u00a0', ' ') : text;
}

/**
 * @param {string} text
 * @param {string} start
 * @param {string} end
 */
function around(text, start, end) {
  const core = text.trim(), at = text.indexOf(core);
  return text.slice(0, at) + start + core + end + text.slice(at + core.length);
}

/**
 * @param {string} text
 * @param {string} transform
 */
function inCase(text, transform) {
  switch (transform) {
    case 'uppercase': return text.toUpperCase();
    case 'lowercase': return text.toLowerCase();
    case 'capitalize': return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter, at) => at === 0 && lastText ? letter : letter.toUpperCase());
    default: return text;
  }
}

/**
 * What parts two texts that meet without white space: a space, a raise, or nothing. It measures the
 * two characters that meet, so it does not matter by which rules of CSS they came apart.
 * @param {Text} left
 * @param {Text} right
 * @param {boolean} inCode Highlighting cuts code anywhere, so there only words are measured.
 */
function seamBetween(left, right, inCode) {
  if (left.nextSibling === right) return '';
  const pair = left.data.slice(-1) + right.data[0];
  const areWords = /^[\p{L}\p{N}]{2}$/u.test(pair);
  if (inCode && !areWords) return '';
  const [a, b] = [boxOf(left, left.length - 1), boxOf(right, 0)];
  if (!a || !b) return '';
  if (b.top >= a.bottom - 1 || a.top >= b.bottom - 1) {
    // Scripts without spaces wrap anywhere.
    return /[\u2e80-\u9fff\u0e00-\u0e7f]|[,.;:!?)\]]$/.test(pair) ? '' : ' ';
  }
  const gap = Math.max(b.left - a.right, a.left - b.right);
  const isSmaller = b.height < 0.85 * a.height;
  if (gap > 0.5 * a.height) return ' ';
  if (isSmaller && b.bottom < a.bottom - 0.2 * a.height && /[\p{L}\p{N}]$/u.test(pair)) return RAISE;
  const differInSize = isSmaller || a.height < 0.85 * b.height;
  return (areWords && gap > 0.1 * a.height) || (differInSize && /^\d\d$/.test(pair)) ? ' ' : '';
}

/**
 * @param {Text} node
 * @param {number} offset
 */
function boxOf(node, offset) {
  // One range serves all, since each live range slows down every change of the DOM.
  measure ??= new Range();
  measure.setStart(node, offset);
  measure.setEnd(node, offset + 1);
  return measure.getClientRects()[0];
}

/** @type {Range | undefined} */
let measure;

/**
 * The text that a style sheet puts before or after an element.
 * @param {Element} element
 * @param {'::before' | '::after'} part
 */
export function generatedText(element, part) {
  const style = getComputedStyle(element, part), content = style.content;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0') return '';
  let text = '';
  for (const [token, quoted] of content.matchAll(/[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|"((?:[^"\\]|\\.)*)"|\//g)) {
    // What follows a slash is the author's own wording of it.
    if (token === '/') text = '';
    else if (quoted) text += quoted.replace(/\\([\da-f]{1,6}) ?|\\(.)/g, (_, hex, same) => same ?? String.fromCodePoint(parseInt(hex, 16)));
  }
  text = withoutInvisibles(text).replace(/\s+/g, ' ');
  if (!text) return '';
  const meetsDigit = part === '::before' ? /\d$/.test(text) : /^\d/.test(text);
  lastText = null;
  return style.display === 'inline' && !meetsDigit ? text : ` ${text} `;
}
