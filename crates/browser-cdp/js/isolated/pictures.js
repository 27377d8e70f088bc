// The page's images, and what is drawn over the page for a screenshot.

import { knownRoots } from './changes.js';
import { inViewport, isRendered } from './dom.js';
import { refs } from './refs.js';
import { facesOf } from './target.js';

/** @type {HTMLElement | null} */
let overlay = null;

export function images() {
  return knownRoots().flatMap(root => [...root.querySelectorAll('img')])
    .map(image => ({ src: image.currentSrc || image.src, alt: image.alt, width: image.naturalWidth, height: image.naturalHeight }))
    .filter(({ src }) => src && !src.startsWith('data:'));
}

/**
 * @param {DOMRect} box
 * @param {string} style
 */
function drawBox(box, style) {
  if (!overlay) {
    overlay = document.documentElement.appendChild(document.createElement('hermes-overlay'));
    overlay.style.cssText = 'all: initial; position: absolute; top: 0; left: 0; pointer-events: none';
    // The top layer, so that it shows over a modal too.
    overlay.popover = 'manual';
    overlay.showPopover();
  }
  const drawn = overlay.appendChild(document.createElement('hermes-box'));
  drawn.style.cssText = `all: initial; position: absolute; box-sizing: border-box; left: ${box.x + scrollX}px; top: ${box.y + scrollY}px;
    width: ${box.width}px; height: ${box.height}px; ${style}`;
  return drawn;
}

/**
 * @param {{numbers: number[], isFull: boolean}} request
 * @returns The numbers that are in the picture.
 */
export function drawRefs({ numbers, isFull }) {
  const found = numbers.flatMap(number => {
    const element = refs.byNumber.get(number)?.element;
    const box = element && facesOf(element).filter(isRendered).map(face => face.getBoundingClientRect()).find(own => own.width > 1);
    return box && (isFull || inViewport(box)) ? [{ number, box }] : [];
  });
  for (const { number, box } of found) {
    const label = drawBox(box, 'border: 2px solid #e11').appendChild(document.createElement('hermes-label'));
    label.style.cssText = `all: initial; position: absolute; left: -2px; ${box.y + scrollY < 14 ? 'top' : 'bottom'}: 100%;
      background: #e11; color: #fff; font: bold 11px/14px monospace; padding: 0 2px`;
    label.textContent = String(number);
  }
  return found.map(({ number }) => number);
}

/**
 * Blacks out what was typed as a secret: in fields, and unless it is an ordinary word, in text.
 * @param {{secrets: [string, boolean][]}} request
 * @returns How many places that were.
 */
export function coverSecrets({ secrets }) {
  const boxes = [];
  for (const root of knownRoots()) {
    for (const field of root.querySelectorAll('input:not([type=password]), textarea')) {
      const { value } = /** @type {HTMLInputElement} */ (field);
      if (secrets.some(([secret]) => value.includes(secret))) boxes.push(field.getBoundingClientRect());
    }
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
      const node = /** @type {Text} */ (walker.currentNode);
      for (const [secret, isWord] of secrets) {
        if (isWord && !node.parentElement?.isContentEditable) continue;
        for (let at = node.data.indexOf(secret); at >= 0; at = node.data.indexOf(secret, at + 1)) {
          range.setStart(node, at);
          range.setEnd(node, at + secret.length);
          boxes.push(...range.getClientRects());
        }
      }
    }
  }
  boxes.forEach(box => drawBox(box, 'background: #000'));
  return boxes.length;
}

export function removeOverlay() {
  overlay?.remove();
  overlay = null;
}
