// Checking input at the moment that it arrives, and stopping it if it would reach something else.

const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'contextmenu', 'dblclick'];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'keyup'];
/** A person may use the window too, so a guard that nobody took down ends by itself. */
const LIFETIME = 10_000;

/**
 * @typedef {object} Guard
 * @property {string[]} types
 * @property {(event: Event) => boolean} allows
 * @property {number} until
 * @property {'unseen' | 'passed' | 'stopped'} verdict
 */

/** @type {Guard | null} */
let guard = null;

/** @param {Event} event */
function inspect(event) {
  if (!guard || !event.isTrusted || !guard.types.includes(event.type) || performance.now() > guard.until) return;
  // The first event of a click decides for the rest, since the page may react to it.
  const isDecided = guard.verdict === 'stopped' || (guard.verdict === 'passed' && (guard.types === POINTER_EVENTS || event.type === 'keyup'));
  if (!isDecided) guard.verdict = guard.allows(event) ? 'passed' : 'stopped';
  if (guard.verdict !== 'stopped') return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Called before any script of the page, so as to be the first listener. `document.open` removes it. */
export function listenToInput() {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, inspect, true);
}

/**
 * @param {'pointer' | 'keys'} kind
 * @param {(event: Event) => boolean} allows
 */
export function arm(kind, allows) {
  listenToInput();
  guard = { types: kind === 'pointer' ? POINTER_EVENTS : KEY_EVENTS, allows, until: performance.now() + LIFETIME, verdict: 'unseen' };
}

/** What became of the input so far. Where scripts are off, no listener runs and nothing can be known. */
export function verdict() {
  if (guard?.verdict !== 'unseen') return guard?.verdict ?? 'passed';
  let isHeard = false;
  const probe = document.createElement('i');
  probe.addEventListener('probe', () => { isHeard = true; });
  probe.dispatchEvent(new Event('probe'));
  return isHeard ? 'unseen' : 'passed';
}

export function disarm() {
  const last = verdict();
  guard = null;
  return last;
}
