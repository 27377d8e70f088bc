// Scrolling what a wheel would.

/** @import { Target } from './target.js' */
import { knownRoots } from './changes.js';
import { frameElements } from './describe.js';
import { elementAt, encloses, inViewport, isRendered, lineage, shareOfViewport } from './dom.js';
import { facesOf, resolve } from './target.js';
import { openModal } from './visibility.js';

/** @typedef {{right: number, down: number}} Distance */
/** @typedef {'Moved' | 'AtEnd' | 'NoPane' | {Frame: number}} Scrolled */

/**
 * @param {Element} element
 * @param {Distance} by
 */
function scrolls(element, by) {
  if (by.down ? element.scrollHeight <= element.clientHeight + 1 : element.scrollWidth <= element.clientWidth + 1) return false;
  const overflowOf = (/** @type {Element} */ part) => getComputedStyle(part)[by.down ? 'overflowY' : 'overflowX'];
  const root = overflowOf(document.documentElement);
  // The body's own overflow is that of the page, unless the root has one.
  if (element !== document.scrollingElement) return /auto|scroll/.test(overflowOf(element)) && (element !== document.body || root !== 'visible');
  return !/hidden|clip/.test(root === 'visible' ? overflowOf(document.body ?? element) : root);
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
 * @param {Distance} by
 */
export function scrollPage(by) {
  const middle = lineage(elementAt(innerWidth / 2, innerHeight / 2)), overlay = overlayIn(middle);
  const isPane = (/** @type {Element} */ element) => scrolls(element, by) || element.localName === 'iframe';
  const largestIn = (/** @type {ParentNode[]} */ roots) => roots.flatMap(root => [...root.querySelectorAll('*')])
    .filter(pane => isPane(pane) && isUncovered(pane)).sort((a, b) => shareOfViewport(b) - shareOfViewport(a)).slice(0, 1);
  const whole = document.scrollingElement;
  const panes = overlay ? [...largestIn([overlay]), ...lineage(overlay).filter(outer => outer !== whole && scrolls(outer, by))]
    : [...middle.filter(pane => pane !== whole && scrolls(pane, by) && shareOfViewport(pane) > 0.5), ...(whole && scrolls(whole, by) ? [whole] : [])];
  return scrollFirst(panes.length || overlay ? panes : largestIn(knownRoots()), by);
}

/**
 * Tries the element and the largest pane in it; or else the one around it, short of the page.
 * @param {Target & Distance} request
 */
export function scrollIn({ right, down, ...target }) {
  const element = resolve(target), by = { right, down };
  const area = (/** @type {Element} */ pane) => pane.clientWidth * pane.clientHeight;
  const inner = [element, ...element.querySelectorAll('*')].filter(pane => scrolls(pane, by) && area(pane) > 0.2 * area(element)).sort((a, b) => area(b) - area(a));
  // What cuts its content off without a scroll bar, or is a canvas, listens to the wheel.
  const isOwnPane = (/** @type {Element} */ outer) => outer !== document.scrollingElement && (scrolls(outer, by) || outer.localName === 'canvas'
    || (getComputedStyle(outer).overflow === 'hidden' && outer.scrollHeight > 1.5 * outer.clientHeight + 50));
  const outer = lineage(facesOf(element)[0]).find(isOwnPane);
  return scrollFirst(element.localName === 'iframe' ? [element] : inner.length ? [inner[0]] : outer && scrolls(outer, by) ? [outer] : [], by);
}

/**
 * @param {Element[]} panes
 * @param {Distance} by
 * @returns {Scrolled}
 */
function scrollFirst(panes, by) {
  for (const pane of panes) {
    if (pane.localName === 'iframe') {
      if (!frameElements.includes(pane)) frameElements.push(pane);
      return { Frame: frameElements.indexOf(pane) };
    }
    const before = pane.scrollTop + pane.scrollLeft;
    pane.scrollBy({ left: by.right, top: by.down, behavior: 'instant' });
    if (pane.scrollTop + pane.scrollLeft !== before) return 'Moved';
  }
  return panes.length ? 'AtEnd' : 'NoPane';
}

/** @param {Target} target */
export function scrollToRef(target) {
  const element = resolve(target);
  (facesOf(element).find(isRendered) ?? element).scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
}
