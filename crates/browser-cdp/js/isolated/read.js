// Readings of the document: whole, or only what has changed since the caller's last one.

/** @import { Child } from './item.js' */
/** @import { Target } from './target.js' */
import { catchUp, forgetChanges, knownRoots, markStale, staleParts, watch } from './changes.js';
import { focusedElement } from './dom.js';
import { END_RAISE, Item, RAISE, STRIKE, isBlank } from './item.js';
import { assignRefs, dropRefs, refs } from './refs.js';
import { notReady } from './refusal.js';
import { facesOf, resolve } from './target.js';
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
  /** The field that the current command is filling in, in several steps. @type {Element | null} */
  filling: null,
  /** What the current command acts on. @type {Element | null} */
  subject: null,
};

/**
 * @param {{isWhole: boolean, isShown: boolean, budget?: number, seen?: Map<Element, Item>}} options
 * @throws {TooMuchToRead}
 */
export function readTree({ isWhole, isShown, budget = Infinity, seen }) {
  catchUp();
  const focused = focusedElement();
  if (focused !== page.focused) [focused, page.focused].forEach(markStale);
  const stale = isWhole || watch.isAllStale ? null : staleParts();
  if (!stale) watch.fields.clear();
  const pass = new Pass(stale, budget, openModal(knownRoots()), focused);
  pass.seen = seen ?? null;
  const root = new Item(document.documentElement, '', []);
  // A reading that is cut short leaves some items new and some old.
  watch.isAllStale = true;
  pass.enter(document);
  breakText();
  if (document.documentElement) visit(document.documentElement, root.children, OUTERMOST, pass);
  forgetChanges();
  if (!stale) dropRefs(entry => !entry.element.isConnected);
  assignRefs(root, { isShown, edited: page.edited ?? page.filling });
  Object.assign(page, { size: pass.size, focused, edited: null });
  return root;
}

export function isSmall() {
  return page.size <= SMALL_PAGE;
}

/** A whole reading, with an item for each element in sight. The first also starts the report of changes. */
export function readSeen() {
  /** @type {Map<Element, Item>} */
  const seen = new Map();
  const root = readTree({ isWhole: true, isShown: !page.shown, seen });
  if (!page.shown) showWhole(root);
  return { root, seen };
}

/**
 * @param {object} request
 * @param {boolean} request.isShown
 * @param {Target | null} request.within
 * @param {boolean} request.urls
 * @param {{x: number, y: number} | null} request.origin If boxes are wanted, where this document lies in the window.
 */
export function readAll({ isShown, within, urls, origin }) {
  const element = within && resolve(within), seen = element ? new Map() : undefined;
  const root = readTree({ isWhole: true, isShown, seen });
  /** @param {Item} item */
  const extras = ({ element: own, hasRef, role }) => {
    const url = urls && role === 'link' && own.getAttribute('href') !== null && URL.parse(own.getAttribute('href') ?? '', own.baseURI)?.href;
    const box = origin && hasRef && facesOf(own).map(face => face.getBoundingClientRect()).find(place => place.width > 1);
    const sides = box && origin && [box.x + origin.x, box.y + origin.y, box.width, box.height].map(Math.round);
    return [...url ? [`url=${url}`] : [], ...sides ? [`box=${sides.join()}`] : []];
  };
  const part = element ? seen?.get(element) : root;
  if (!part) throw notReady('it is hidden');
  if (isShown && element) showWhole(root);
  else if (isShown) showFrom(root);
  return serialise([part], isShown ? show : currentRef, urls || origin ? extras : null);
}

/** @param {Item} root */
function showWhole(root) {
  serialise(root.children, show);
  showFrom(root);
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
 * @param {((item: Item) => string[]) | null} extras More states for an item.
 */
function serialise(children, refOf, extras = null) {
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
      const ref = refOf(child), { role, name, value } = child;
      const states = extras ? child.states.concat(extras(child)) : child.states, number = role === 'cell' ? null : child.number;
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
