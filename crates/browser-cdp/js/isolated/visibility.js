// The ways in which something that is rendered still cannot be seen.

import { elementAt, encloses, inViewport, lineage, shareOfViewport } from './dom.js';

/**
 * Whether it is transparent where a person is looking. Further down, scrolling may still reveal a
 * section, but not an icon or a part of a cell.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isFadedOut(element, style) {
  if (style.opacity !== '0') return false;
  const isDetail = element.getAttribute('aria-hidden') === 'true' || !!element.parentElement?.closest('td, th, [role$=cell], [role$=header]');
  return (isDetail || !!inViewport(element.getBoundingClientRect()))
    && !element.getAnimations().some(animation => animation.playState === 'running');
}

/**
 * Whether it cuts off all of its content, as a collapsed section does.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isCollapsed(element, style) {
  return style.overflowY !== 'visible' && element instanceof HTMLElement && element !== document.body && element !== document.documentElement
    && (element.clientHeight === 0 || (element.clientWidth === 0 && style.overflowX !== 'visible'));
}

/**
 * Whether it is cut down to a pixel, so that only a screen reader tells of it.
 * @param {Element} element
 */
export function isClipped(element) {
  return lineage(element, 4).some(outer => outer instanceof HTMLElement && (outer.offsetWidth <= 1 || outer.offsetHeight <= 1)
    && getComputedStyle(outer).overflow !== 'visible' && outer !== document.body && outer !== document.documentElement);
}

/**
 * Whether it escapes from a collapsed element, by being placed relative to something outside it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Element} collapsed
 */
export function escapes(element, style, collapsed) {
  if (style.position !== 'fixed' && style.position !== 'absolute') return false;
  return element instanceof HTMLElement && !encloses(collapsed, element.offsetParent);
}

/**
 * For what the page has hidden from assistive technology: whether a person cannot see it either,
 * since it lies beside the window or behind a modal.
 * @param {Element} element
 * @param {Element | null} modal
 */
export function isOutOfSight(element, modal) {
  if (modal && encloses(element, modal)) return false;
  if (modal && !encloses(modal, element)) return true;
  const box = element.getBoundingClientRect();
  if (box.width > 0 && (box.right <= 0 || box.left >= innerWidth)) return true;
  const shown = inViewport(box);
  const cover = shown && element.firstElementChild && elementAt(shown.x + shown.width / 2, shown.y + shown.height / 2);
  return !!cover && lineage(cover).some(layer => getComputedStyle(layer).position === 'fixed'
    && shareOfViewport(layer) > 0.9 && !encloses(layer, element) && !encloses(element, layer));
}

/**
 * The dialog that keeps a person from the rest of the page.
 * @param {(Document | ShadowRoot)[]} roots
 */
export function openModal(roots) {
  const dialogs = roots.flatMap(root => [...root.querySelectorAll('dialog:modal, [aria-modal=true]')]);
  const shown = dialogs.filter(dialog => dialog.checkVisibility({ visibilityProperty: true }) && shareOfViewport(dialog) > 0
    && !dialog.closest('[aria-hidden=true], [inert]'));
  const isOnTop = (/** @type {Element} */ dialog) => {
    const box = inViewport(dialog.getBoundingClientRect());
    return !!box && encloses(dialog, elementAt(box.x + box.width / 2, box.y + box.height / 2));
  };
  return shown.findLast(isOnTop) ?? null;
}
