// Scrolling what a wheel would.

/** @import { Target } from './target.js' */
import { knownRoots } from './changes.js';
import { frameElements } from './describe.js';
import { elementAt, encloses, inViewport, isRendered, lineage, shareOfViewport } from './dom.js';
import { facesOf, resolve } from './target.js';
import { openModal } from './visibility.js';

/** @param {Element} element */
function scrolls(element) {
  if (element.scrollHeight <= element.clientHeight + 1) return false;
  if (element !== document.scrollingElement) return element !== document.body && /auto|scroll/.test(getComputedStyle(element).overflowY)
    || element === document.body && getComputedStyle(document.documentElement).overflowY !== 'visible' && /auto|scroll/.test(getComputedStyle(element).overflowY);
  const [root, body] = [document.documentElement, document.body ?? document.documentElement].map(part => getComputedStyle(part).overflowY);
  return !/hidden|clip/.test(root === 'visible' ? body : root);
}

/** @param {Element} pane */
function isUncovered(pane) {
  const box = inViewport(pane.getBoundingClientRect());
  return !!box && encloses(pane, elementAt(box.x + box.width / 2, box.y + box.height / 2));
}

/**
 * What lies over the page and keeps the wheel from it, whether or not it says that it is modal.
 * @param {Element[]} middle The elements in the middle of the window, from the inside out.
 */
function overlayIn(middle) {
  return openModal(knownRoots()) ?? middle.find(layer => layer.matches('dialog, [role=dialog], [role=alertdialog]')
    || (getComputedStyle(layer).position === 'fixed' && shareOfViewport(layer) > 0.5));
}

/**
 * Tries a modal, or else: a pane that fills most of the window, the page, and the largest pane in view.
 * @param {{pixels: number}} request
 * @returns {'Moved' | 'AtEnd' | {Frame: number} | {Wheel: {x: number, y: number}}}
 */
export function scrollBy({ pixels }) {
  const point = { x: Math.floor(innerWidth / 2), y: Math.floor(innerHeight / 2) };
  const middle = lineage(elementAt(point.x, point.y)), overlay = overlayIn(middle);
  const isPane = (/** @type {Element} */ element) => scrolls(element) || element.localName === 'iframe';
  const largestIn = (/** @type {ParentNode[]} */ roots) => roots.flatMap(root => [...root.querySelectorAll('*')])
    .filter(pane => isPane(pane) && isUncovered(pane)).sort((a, b) => shareOfViewport(b) - shareOfViewport(a)).slice(0, 1);
  const whole = document.scrollingElement;
  let panes = overlay ? [...largestIn([overlay]), ...lineage(overlay).filter(outer => outer !== whole && scrolls(outer))]
    : [...middle.filter(pane => pane !== whole && scrolls(pane) && shareOfViewport(pane) > 0.5), ...(whole && scrolls(whole) ? [whole] : [])];
  if (!panes.length && !overlay) panes = largestIn(knownRoots());
  for (const pane of panes) {
    if (pane.localName === 'iframe') {
      if (!frameElements.includes(pane)) frameElements.push(pane);
      return { Frame: frameElements.indexOf(pane) };
    }
    const before = pane.scrollTop;
    pane.scrollBy({ top: pixels, behavior: 'instant' });
    if (pane.scrollTop !== before) return 'Moved';
  }
  // Editors and canvases scroll by listening to the wheel.
  return panes.length ? 'AtEnd' : { Wheel: point };
}

/** @param {Target} target */
export function scrollToRef(target) {
  const element = resolve(target);
  (facesOf(element).find(isRendered) ?? element).scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
}
