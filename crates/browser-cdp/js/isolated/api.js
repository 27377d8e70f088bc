// What the driver calls. Nothing here waits: a sandboxed page never fires a timer.

import { activity, isCalm, listenToActivity } from './activity.js';
import { markStale, observe, watch } from './changes.js';
import { frameElements } from './describe.js';
import { adoptClosedRoots, adoptListeners, countClosedRoots, forgetListeners, isWithoutNewRoots, searchScope } from './discovery.js';
import { extract, extractSelection } from './extract.js';
import { filledValue, findChoices, forgetFillings, leaveField, planFill, returnToField } from './fill.js';
import { beforeKey, checkFileInput, chooseOptions, findFileInput, findOptions, keepsOptions, setFiles } from './forms.js';
import { disarm, listenToInput } from './guard.js';
import { findAll, findAt } from './locate.js';
import { coverSecrets, drawRefs, images, removeOverlay } from './pictures.js';
import { afterPress, aim, cornersOf, dropPoint, outOfFrame, throughFrame } from './pointer.js';
import { isLarge, page, readAll, readChanges, readTree } from './read.js';
import { dropRefs, refs } from './refs.js';
import { Refusal } from './refusal.js';
import { scrollIn, scrollPage, scrollToRef } from './scroll.js';
import { readStorage, writeStorage } from './storage.js';
import { isEnabled, resolve } from './target.js';
import { approachValue, checkSelection, endTyping, insertText, keepsFocus, pasteText, releaseSlider, selectedText, setValue, startTyping, takeFocus, typedSoFar } from './typing.js';

/**
 * Before a key or a scroll, which name no ref. What the page changed by itself is settled first, so
 * that it cannot pass for the caller's own edit.
 * @param {{isEditing: boolean}} request
 */
function prepare(request) {
  disarm();
  if (page.shown) readTree({ isWhole: false, isShown: false });
  markStale(page.subject);
  const focused = beforeKey(request), frame = focused ? frameElements.indexOf(focused) : -1;
  return { frame: frame < 0 ? null : frame, isCalm: isCalm() };
}

/** @type {Record<string, (request: any) => unknown>} */
const COMMANDS = {
  activity, disarm, isLarge, prepare, readAll, readChanges, extract, extractSelection, findAll, findAt,
  afterPress, aim, cornersOf, dropPoint, outOfFrame, throughFrame, scrollIn, scrollPage, scrollToRef,
  approachValue, checkSelection, endTyping, insertText, keepsFocus, pasteText, releaseSlider, selectedText, setValue, startTyping, takeFocus, typedSoFar,
  checkFileInput, chooseOptions, findFileInput, findOptions, keepsOptions, setFiles,
  filledValue, findChoices, leaveField, planFill, returnToField,
  coverSecrets, drawRefs, images, removeOverlay, readStorage, writeStorage,
  facts: () => ({ title: document.title, isPdf: document.contentType === 'application/pdf' }),
  frameNumber: target => frameElements.indexOf(resolve(target)),
  frames: () => readTree({ isWhole: false, isShown: false }).summary?.frames,
  isEnabled: target => isEnabled(resolve(target)),
  isMac: () => navigator.platform.startsWith('Mac'),
  markAllStale: () => { watch.isAllStale = true; },
  middle: () => ({ x: innerWidth / 2, y: innerHeight / 2 }),
};

let lastCommand = 0;

/**
 * @param {string} name
 * @param {{reference?: number} | null} request
 * @param {number} next The first number that no ref of the session has.
 * @param {number} acknowledged The driver has heard of this document's numbers below it.
 * @param {number} command The same for all calls that serve one command of the caller's.
 */
function call(name, request, next, acknowledged, command) {
  if (command !== lastCommand) forgetFillings();
  lastCommand = command;
  // Numbers in a reply that was lost may have gone to another document since.
  if (refs.next > acknowledged && [...refs.byNumber.keys()].some(number => number >= acknowledged)) {
    dropRefs(entry => entry.number >= acknowledged);
    watch.isAllStale = true;
  }
  refs.next = next;
  const role = refs.byNumber.get(request?.reference ?? 0)?.meaning.role || null;
  let result;
  try {
    result = { Ok: COMMANDS[name](request) ?? null };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    result = { Err: error.reason };
  }
  return JSON.stringify({ next: refs.next, role, result });
}

listenToInput();
listenToActivity();
observe(document);
Object.assign(globalThis, {
  hermes: {
    call, adoptClosedRoots, adoptListeners, countClosedRoots, forgetListeners, isWithoutNewRoots, searchScope,
    frameElement: (/** @type {number} */ number) => frameElements[number],
    subject: () => page.subject,
    setSubject: (/** @type {Element} */ element) => { page.subject = element; },
  },
});
