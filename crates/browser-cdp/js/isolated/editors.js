// The text of editors, which is not the value of any element.

import { childrenOf, lineage } from './dom.js';

/**
 * Code editors and terminals take keys through a field that nobody sees, and draw the text elsewhere.
 * @param {Element} field
 * @returns The element with that text, known by its text cursor.
 */
export function surfaceOf(field) {
  if (!isUnseenField(field)) return null;
  for (const widget of lineage(field, 5).slice(1)) {
    if (widget === document.body || widget.localName === 'form') break;
    const queue = [...widget.children];
    for (let at = 0; at < queue.length && at < 200; at++) {
      const next = queue[at], holdsField = next.contains(field);
      if (!holdsField && next.firstElementChild && getComputedStyle(next).cursor === 'text' && next.checkVisibility()) return next;
      queue.push(...[...next.children].slice(0, 30));
    }
  }
  return null;
}

/** @param {Element} field */
function isUnseenField(field) {
  if ('editContext' in field && field.editContext) return true;
  if (!(field instanceof HTMLTextAreaElement) || field.matches('[aria-hidden=true], [role=searchbox], [role=combobox]') || !field.checkVisibility({ visibilityProperty: true })) return false;
  const box = field.getBoundingClientRect();
  return box.width <= 10 || box.height <= 4 || field.parentElement?.clientHeight === 0 || getComputedStyle(field).opacity === '0';
}

/**
 * The lines as they are shown. A break at the end of a block adds none, as in layout.
 * @param {Element} root
 */
export function editorText(root) {
  const isDrawn = !(root instanceof HTMLElement && root.isContentEditable);
  /** @type {string[]} */
  const lines = [];
  /** @type {string | null} */
  let line = null;
  let endsInSpace = false;
  const endLine = () => {
    lines.push(endsInSpace ? (line ?? '').slice(0, -1) : (line ?? ''));
    [line, endsInSpace] = [null, false];
  };
  /** @param {Element} element @param {CSSStyleDeclaration} style */
  const read = (element, style) => {
    const collapses = style.whiteSpaceCollapse === 'collapse';
    for (const child of childrenOf(element)) {
      if (child instanceof Text) {
        let text = collapses ? child.data.replace(/[ \n\t\r\f]+/g, ' ') : child.data;
        if (collapses && (line === null || endsInSpace)) text = text.replace(/^ /, '');
        text.split('\n').forEach((part, index) => {
          if (index) endLine();
          if (part) [line, endsInSpace] = [(line ?? '') + part, collapses && part.endsWith(' ')];
        });
      } else if (child instanceof Element) {
        const own = getComputedStyle(child);
        const isDecoration = child.matches('[aria-hidden=true], [data-slate-placeholder]') && !isDrawn;
        const isGutter = isDrawn && own.cursor !== style.cursor && own.position === 'absolute';
        if (own.display === 'none' || own.visibility !== 'visible' || isDecoration || isGutter) continue;
        if (child.localName === 'br') endLine();
        else if (own.display.startsWith('inline') || own.display === 'contents') read(child, own);
        else readBlock(child, own);
      }
    }
  };
  /** @param {Element} block @param {CSSStyleDeclaration} style */
  const readBlock = (block, style) => {
    if (line !== null) endLine();
    const count = lines.length;
    read(block, style);
    const isEmptyLine = isDrawn && lines.length === count && block.parentElement?.textContent
      && block.clientHeight > 0 && block.clientHeight < 3 * parseFloat(style.fontSize);
    if (line !== null || isEmptyLine) endLine();
  };
  readBlock(root, getComputedStyle(root));
  return lines.join('\n').replaceAll('\u00a0', ' ').replace(/[\u200b\ufeff]/g, '');
}

/**
 * The whole text of a code editor that our script in the page's own world knows.
 * @param {Element} field
 */
export function modelText(field) {
  /** @type {string | null} */
  let text = null;
  const hear = (/** @type {Event} */ event) => { text = String(/** @type {CustomEvent} */ (event).detail); };
  field.addEventListener('hermes-editor-answered', hear);
  field.dispatchEvent(new Event('hermes-editor-asked', { composed: true }));
  field.removeEventListener('hermes-editor-answered', hear);
  return /** @type {string | null} */ (text);
}

/**
 * What the editor would put on the clipboard for its selection. The real clipboard is not touched.
 * @param {Element} field
 */
export function copiedText(field) {
  const clipboardData = new DataTransfer();
  field.dispatchEvent(new ClipboardEvent('copy', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  return clipboardData.types.includes('text/plain') ? clipboardData.getData('text/plain').replaceAll('\r\n', '\n') : null;
}

/**
 * Editors indent and close brackets for typed text, but take pasted text as it is.
 * @param {Element} field
 * @param {string} text
 * @returns Whether the editor took it.
 */
export function paste(field, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  if (field.matches('.ProseMirror')) clipboardData.setData('text/html', asProseMirrorCopy(text));
  return !field.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

/**
 * Of plain text, ProseMirror drops the empty lines, and Tiptap reads it as Markdown. A copy of their
 * own they take as it is.
 * @param {string} text
 */
function asProseMirrorCopy(text) {
  const paragraphs = text.split('\n').map(line => Object.assign(document.createElement('p'), { textContent: line }));
  paragraphs[0].dataset.pmSlice = '1 1 []';
  return paragraphs.map(paragraph => paragraph.outerHTML).join('');
}
