// Readings of the document: whole, or only what has changed since the caller's last one.

/** @import { Child } from './item.js' */
import { catchUp, forgetChanges, knownRoots, markStale, staleParts, watch } from './changes.js';
import { focusedElement } from './dom.js';
import { END_RAISE, Item, RAISE, STRIKE, isBlank } from './item.js';
import { assignRefs, dropRefs, refs } from './refs.js';
import { breakText } from './text.js';
import { openModal } from './visibility.js';
import { OUTERMOST, Pass, TooMuchToRead, visit } from './walk.js';

/** Up to this many elements, reading everything again costs little, and also sees what only CSS changed. */
const SMALL_PAGE = 600;
/** The elements that an action may have read again for its report. */
const REPORT_BUDGET = 6000;

export const page = {
  /** The tree that the caller knows. @type {Item | null} */
  shown: null,
  size: 0,
  /** @type {Element | null} */
  focused: null,
  /** A field that the caller has edited since the last reading. @type {Element | null} */
  edited: null,
  /** What the current command acts on. @type {Element | null} */
  subject: null,
};

/**
 * @param {{isWhole: boolean, isShown: boolean, budget?: number}} options
 * @throws {TooMuchToRead}
 */
export function readTree({ isWhole, isShown, budget = Infinity }) {
  catchUp();
  const focused = focusedElement();
  if (focused !== page.focused) [focused, page.focused].forEach(markStale);
  const stale = isWhole || watch.isAllStale ? null : staleParts();
  if (!stale) watch.fields.clear();
  const pass = new Pass(stale, budget, openModal(knownRoots()), focused);
  const root = new Item(document.documentElement, '', []);
  // A reading that is cut short leaves some items new and some old.
  watch.isAllStale = true;
  pass.enter(document);
  breakText();
  if (document.documentElement) visit(document.documentElement, root.children, OUTERMOST, pass);
  forgetChanges();
  if (!stale) dropRefs(entry => !entry.element.isConnected);
  assignRefs(root, { isShown, edited: page.edited });
  Object.assign(page, { size: pass.size, focused, edited: null });
  return root;
}

export function isSmall() {
  return page.size <= SMALL_PAGE;
}

/** @param {boolean} isShown */
export function readAll(isShown) {
  const root = readTree({ isWhole: true, isShown });
  if (isShown) showFrom(root);
  return serialise(root.children, isShown ? show : currentRef);
}

/** @param {Item} root */
function showFrom(root) {
  page.shown = root;
  refs.renumbered.clear();
}

/** Whether reading the page only to have something to compare with would cost too much. */
export function isLarge() {
  return document.getElementsByTagName('*').length > REPORT_BUDGET;
}

/**
 * The parts of the page that were read anew, as they were and as they are. Null if that is too much.
 * @param {boolean} isNew Whether the whole document counts as a change.
 */
export function readChanges(isNew) {
  const before = page.shown;
  if (!before && !isNew) return null;
  markStale(page.subject);
  let root;
  try {
    root = readTree({ isWhole: isSmall(), isShown: true, budget: REPORT_BUDGET });
  } catch (error) {
    if (!(error instanceof TooMuchToRead)) throw error;
    page.shown = null;
    return null;
  }
  /** @type {Set<Item>} */
  const kept = new Set();
  const after = serialise(root.children, item => item.wasShown && before ? void kept.add(item) : show(item));
  const renumbered = [...refs.renumbered].filter(item => item.shownRef !== currentRef(item) && item.element.isConnected);
  const changes = {
    before: serialise(before?.children ?? [], item => kept.has(item) ? undefined : item.shownRef),
    after: after.concat(serialise(renumbered.flatMap(item => [new Item(item.element, 'block', [item])]), show)),
    frames: root.summary?.frames ?? [],
  };
  showFrom(root);
  return changes;
}

/** @param {Item} item */
function currentRef(item) {
  return item.entry?.number ?? null;
}

/** @param {Item} item */
function show(item) {
  item.wasShown = true;
  return item.shownRef = currentRef(item);
}

/**
 * Lists the nodes as hermes-browser-snapshot reads them.
 * @param {Child[]} children
 * @param {(item: Item) => number | null | undefined} refOf Undefined leaves the item out.
 */
function serialise(children, refOf) {
  /** @type {unknown[][]} */
  const nodes = [];
  let text = '';
  /** @param {number} depth @param {boolean} keepsSpace */
  const flush = (depth, keepsSpace) => {
    if (text && (keepsSpace || !isBlank(text))) nodes.push([depth, text.replaceAll(STRIKE + STRIKE, '').replaceAll(END_RAISE + RAISE, '')]);
    text = '';
  };
  /** @param {Child[]} all @param {number} depth @param {boolean} isMuted @param {boolean} inCode */
  const list = (all, depth, isMuted, inCode) => {
    for (const child of all) {
      if (typeof child === 'string') {
        if (!isMuted) text += !inCode && child[0] === ' ' && text.endsWith(' ') ? child.slice(1) : child;
        continue;
      }
      const ref = refOf(child), { role, name, states, value, number } = child;
      if (!role && ref !== undefined) {
        list(child.children, depth, isMuted || child.isMuted, inCode);
        continue;
      }
      flush(depth, inCode || role === 'link' || role === 'image');
      if (ref === undefined) {
        if (nodes.at(-1)?.[2] !== 'block' || nodes.at(-1)?.[0] !== depth || nodes.at(-1)?.[1]) nodes.push([depth, '', 'block']);
        continue;
      }
      const isPlain = ref === null && !states.length && value === null && number === null;
      const node = isPlain ? [depth, name, role] : [depth, name, role, ref, child.isControl, states, value, number];
      const count = nodes.push(node);
      list(child.children, depth + 1, (isMuted || child.isMuted) && !child.isControl, inCode || role === 'code');
      // A block that holds only text carries it as its name, which halves the nodes.
      if (role === 'block' && nodes.length === count) [node[1], text] = [text.replaceAll(STRIKE + STRIKE, ''), ''];
      flush(depth + 1, inCode || /[\ufdd0-\ufdd4]/.test(text));
    }
  };
  list(children, 0, false, false);
  flush(0, false);
  return nodes;
}
