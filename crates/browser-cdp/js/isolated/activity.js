// Whether the page is still reacting.

import { catchUp, watch } from './changes.js';
import { encloses, lineage } from './dom.js';

/** For this long after a change or a scroll, another may follow. */
const CALM_AFTER = 100;
/** A hidden tab draws no frames. */
const LONGEST_FRAME = 120;
/** A longer animation is decoration, and not worth waiting for. */
const SHORT_ANIMATION = 600;

let lastScroll = -Infinity;
/** When each pane last scrolled. @type {WeakMap<EventTarget, number>} */
const scrolledAt = new WeakMap();
/** Waits for one frame without a change. @type {{changes: number, since: number, isDrawn: boolean} | null} */
let probe = null;

let hasAskedForDownload = false;

export function listenToActivity() {
  // The protocol tells of a download only once its server has answered.
  window.navigation?.addEventListener('navigate', event => { hasAskedForDownload ||= event.downloadRequest !== null; });
  addEventListener('scroll', ({ target }) => {
    lastScroll = performance.now();
    if (target) scrolledAt.set(target, lastScroll);
  }, { capture: true, passive: true });
}

export function isCalm() {
  catchUp();
  return performance.now() - Math.max(watch.lastChange, lastScroll) > CALM_AFTER;
}

/** The short animations that move, show or hide something. */
function transitions() {
  return document.getAnimations().flatMap(({ playState, effect }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect) || !effect.target || effect.pseudoElement) return [];
    const moves = effect.getKeyframes().flatMap(Object.keys).some(name => /^(transform|translate|scale|opacity|visibility|top|left|right|bottom)$|height|width|margin|grid/i.test(name));
    return moves ? [{ target: effect.target, isShort: Number(effect.getComputedTiming().endTime) <= SHORT_ANIMATION }] : [];
  });
}

/** @param {Element} element */
export function isMoving(element) {
  // A virtual list draws its rows again, and corrects its position, a moment after it has scrolled.
  const isSettling = lineage(element).some(pane => performance.now() - (scrolledAt.get(pane) ?? -Infinity) < CALM_AFTER);
  return isSettling || transitions().some(({ target, isShort }) => (isShort || target !== element) && encloses(target, element));
}

/**
 * Asks our script in the page's own world, which alone knows of timers.
 * @param {'input' | 'any'} kind
 */
function hasTimers(kind) {
  return !dispatchEvent(new Event(`hermes-timers-${kind}`, { cancelable: true }));
}

/** How much there is to see: nothing, a word such as "Loading", or more. */
function amountOfContent() {
  const body = document.body ?? document.documentElement;
  if (!(body instanceof HTMLElement)) return body ? 'some' : 'none';
  if (body.getElementsByTagName('*').length > 500) return 'some';
  const length = body.innerText.trim().length;
  const parts = [...body.querySelectorAll('*')].filter(part => part.shadowRoot || part.matches('a[href], button, input, select, textarea, iframe, frame, video, [contenteditable]'));
  if (length > 40 || parts.some(part => part.checkVisibility())) return 'some';
  return length || body.querySelector('img, svg, canvas') ? 'little' : 'none';
}

/** @param {{isFirst: boolean, isNewPage: boolean}} request */
export function activity({ isFirst, isNewPage }) {
  catchUp();
  if (isFirst || !probe || probe.changes !== watch.count) {
    const started = { changes: watch.count, since: performance.now(), isDrawn: false };
    probe = started;
    requestAnimationFrame(() => { started.isDrawn = true; });
  }
  const content = isNewPage ? amountOfContent() : 'some';
  const isDownloading = hasAskedForDownload;
  hasAskedForDownload = false;
  return {
    isDownloading,
    isLoaded: document.readyState === 'complete',
    content,
    isClosing: closed,
    isChanging: !probe.isDrawn && performance.now() - probe.since < LONGEST_FRAME,
    isAnimating: transitions().some(({ isShort }) => isShort),
    hasTimers: hasTimers(content === 'some' ? 'input' : 'any'),
  };
}
