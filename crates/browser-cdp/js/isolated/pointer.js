// Finding a point at which the pointer really reaches an element.

/** @import { Target } from './target.js' */
import { isCalm, isMoving } from './activity.js';
import { catchUp, watch } from './changes.js';
import { frameElements } from './describe.js';
import { elementAt, encloses, inViewport, isRendered, lineage, tagOf } from './dom.js';
import { arm, verdict } from './guard.js';
import { page } from './read.js';
import { refs } from './refs.js';
import { Refusal, notReady, unfit } from './refusal.js';
import { FIELDS, roleOf } from './roles.js';
import { facesOf, refuseIfDisabled, resolve } from './target.js';
import { listening } from './walk.js';

/** @typedef {{x: number, y: number}} Point */

/** Where to try within a box, as shares of its sides: the middle first. */
const SHARES = [0.5, 0.25, 0.75, 0.05, 0.95];

/** The element's box when it was aimed at, and the point. @type {{box: DOMRect, point: Point} | null} */
let aimed = null;

/** Where something is to be dropped on an element, from its corner. @type {WeakMap<Element, Point>} */
const offsets = new WeakMap();

/**
 * @param {Target & {alignment: ScrollLogicalPosition | null, purpose: 'Press' | 'Hover' | 'Drop'}} request
 * @returns Null for an option of a `<select>`, which is chosen and not pointed at.
 */
export function aim({ alignment, purpose, ...target }) {
  const element = resolve(target);
  if (purpose === 'Press') refuseIfDisabled(element);
  if (element instanceof HTMLOptionElement && purpose === 'Press') return null;
  const faces = facesOf(element).filter(face => isRendered(face) || face.localName === 'area');
  const face = faces.find(own => own.getBoundingClientRect().width > 1) ?? faces[0] ?? element;
  if (alignment) face.scrollIntoView({ block: alignment, inline: 'nearest', behavior: 'instant' });
  // At a given point, and for a drop, whatever is in the element will do.
  const isHit = (/** @type {Element | null} */ hit) => target.offset || purpose === 'Drop'
    ? faces.some(own => encloses(own, hit)) : reaches(hit, element, facesOf(element));
  const point = target.offset ? pointIn(face, target.offset, !!alignment, isHit) : findPoint(element, faces, isHit);
  const box = element.getBoundingClientRect(), changes = watch.count;
  aimed = { box, point };
  if (purpose === 'Drop') offsets.set(element, { x: point.x - box.x, y: point.y - box.y });
  if (purpose === 'Press') arm('pointer', event => event instanceof MouseEvent && isUnchanged(target, changes) && isHit(elementAt(event.clientX, event.clientY)));
  return { point, isCalm: !alignment && isCalm(), isMoving: isMoving(element) };
}

/**
 * @param {Target} target
 * @param {number} changes How many changes had been seen when the ref was checked.
 */
function isUnchanged(target, changes) {
  try {
    catchUp();
    if (watch.count !== changes) refuseIfDisabled(resolve(target));
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
  return true;
}

/**
 * @param {Element} face
 * @param {Point} offset
 * @param {boolean} mayScroll
 * @param {(hit: Element | null) => boolean} isHit
 */
function pointIn(face, offset, mayScroll, isHit) {
  const { width, height } = face.getBoundingClientRect();
  const place = () => { const box = face.getBoundingClientRect(); return { x: Math.round(box.x + offset.x), y: Math.round(box.y + offset.y) }; };
  if (mayScroll && !elementAt(place().x, place().y)) scrollBy({ left: place().x - innerWidth / 2, top: place().y - innerHeight / 2, behavior: 'instant' });
  const point = place(), hit = elementAt(point.x, point.y);
  if (isHit(hit)) return point;
  if (offset.x >= width || offset.y >= height) throw unfit(`it is only ${Math.round(width)} by ${Math.round(height)} pixels`);
  throw notReady(hit && !encloses(hit, face) ? `it is covered by ${tagOf(hit)}` : 'it cannot be brought into view');
}

/**
 * Where a drag that has begun must end. What is dragged may cover the element by now.
 * @param {number} reference
 */
export function dropPoint(reference) {
  const element = refs.byNumber.get(reference)?.element, offset = element && offsets.get(element);
  if (!element?.isConnected || !offset) return null;
  const place = () => { const box = element.getBoundingClientRect(); return { x: Math.round(box.x + offset.x), y: Math.round(box.y + offset.y) }; };
  const isInSight = () => document.elementsFromPoint(place().x, place().y).some(hit => encloses(element, hit) || (hit.shadowRoot && encloses(hit, element)));
  if (!isInSight()) element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  return place();
}

/**
 * Brings the element into view, and gives two opposite corners of it.
 * @param {Target} target
 */
export function cornersOf(target) {
  const element = resolve(target), face = facesOf(element).find(own => own.getBoundingClientRect().width > 1) ?? element;
  face.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const box = face.getBoundingClientRect();
  if (!box.width || !box.height) throw notReady('it has no size');
  return [{ x: box.left, y: box.top }, { x: box.right, y: box.bottom }];
}

/**
 * @param {Element} element
 * @param {Element[]} faces
 * @param {(hit: Element | null) => boolean} isHit
 * @returns {Point}
 */
function findPoint(element, faces, isHit) {
  const boxes = faces.flatMap(boxesOf);
  // A field of no size is drawn by what stands around it.
  if (isField(element) && boxes.every(box => box.width <= 2 || box.height <= 2)) boxes.push(...lineage(element, 3).slice(1).flatMap(boxesOf));
  let cover = null;
  for (const box of boxes.slice(0, 30).map(inViewport)) {
    if (!box) continue;
    for (const down of SHARES) {
      for (const across of SHARES) {
        // Whole pixels, since that is what an event tells.
        const point = { x: Math.floor(box.x + box.width * across), y: Math.floor(box.y + box.height * down) };
        const hit = elementAt(point.x, point.y);
        if (isHit(hit)) return point;
        if (hit && !encloses(hit, element)) cover ??= hit;
      }
    }
  }
  if (cover) throw notReady(encloses(element, cover) ? 'other controls fill it' : `it is covered by ${tagOf(cover)}`);
  if (!boxes.length) throw notReady('it has no size');
  throw notReady(getComputedStyle(element).pointerEvents === 'none' ? 'it takes no clicks' : 'it cannot be brought into view');
}

/**
 * One box for each line of the element; or those of its content, if that floats out of it.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
export function boxesOf(element) {
  if (element instanceof HTMLAreaElement) return boxesOfArea(element);
  const own = [...element.getClientRects()].filter(box => box.width > 0 && box.height > 0);
  if (own.length) return own;
  const range = new Range();
  range.selectNodeContents(element);
  return [...range.getClientRects()].filter(box => box.width > 0 && box.height > 0);
}

/** @param {HTMLAreaElement} area */
function boxesOfArea(area) {
  const root = /** @type {Document | ShadowRoot} */ (area.getRootNode());
  const image = root.querySelector(`img[usemap="#${CSS.escape(area.closest('map')?.name ?? '')}"]`);
  if (!image) return [];
  image.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const whole = image.getBoundingClientRect(), numbers = area.coords.split(/[ ,]+/).map(Number);
  if (numbers.length < 3) return [whole];
  const corners = numbers.length === 3 ? [numbers[0] - 1, numbers[1] - 1, numbers[0] + 1, numbers[1] + 1] : numbers;
  const [xs, ys] = [0, 1].map(axis => corners.filter((_, at) => at % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(whole.x + left, whole.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/** @param {Element} element */
function isField(element) {
  return FIELDS.has(roleOf(element, '')) || element.localName === 'input';
}

/**
 * Whether a click on `hit` is a click on the element: it lies in one of its faces or is its skin, and
 * is no other control.
 * @param {Element | null} hit
 * @param {Element} element
 * @param {Element[]} faces
 */
function reaches(hit, element, faces) {
  const path = lineage(hit);
  const inFace = path.findIndex(outer => faces.includes(outer));
  if (inFace >= 0) return !path.slice(0, inFace).some(inner => isOtherControl(inner, element));
  // The words of a control often leave the clicks to it.
  if (!isField(element)) return !!hit && !refs.byElement.has(element) && refs.byElement.has(hit) && encloses(hit, element) && getComputedStyle(element).pointerEvents === 'none';
  const widget = lineage(element, 4).slice(1).find(outer => path.includes(outer));
  if (!widget || path.slice(0, path.indexOf(widget)).some(inner => isOtherControl(inner, element))) return false;
  const box = element.getBoundingClientRect(), style = getComputedStyle(widget);
  const isUnseen = box.width <= 2 || box.height <= 2 || lineage(element, 2).some(outer => getComputedStyle(outer).opacity === '0');
  const takesClicks = listening.has(widget) || style.cursor === 'pointer' || style.cursor === 'text';
  return (takesClicks || (isUnseen && hit !== widget)) && widget.querySelectorAll('input:not([type=hidden]), select, textarea').length <= 1
    && widget.getBoundingClientRect().height <= Math.max(3 * box.height, 64);
}

/**
 * @param {Element} inner
 * @param {Element} element
 */
function isOtherControl(inner, element) {
  const meaning = refs.byElement.get(inner)?.meaning;
  if (!meaning || inner === element || /^(heading|gridcell|columnheader|region|navigation)$/.test(meaning.role)) return false;
  // A tab or a menu item may consist of one link, which says the same.
  return inner.textContent.trim() !== element.textContent.trim() || !element.textContent.trim() && inner.getBoundingClientRect().width < 0.8 * element.getBoundingClientRect().width;
}

/**
 * What became of the press, and where to release it: pressing may have moved the element.
 * @returns How far it has moved.
 */
export function afterPress() {
  const shift = { x: 0, y: 0 }, element = page.subject;
  if (aimed && element?.isConnected && !reaches(elementAt(aimed.point.x, aimed.point.y), element, facesOf(element))) {
    const box = element.getBoundingClientRect();
    if (box.width) Object.assign(shift, { x: Math.round(box.x - aimed.box.x), y: Math.round(box.y - aimed.box.y) });
  }
  return { verdict: verdict(), shift };
}

/**
 * Where a frame's document starts, and by how much it is scaled.
 * @param {Element | undefined} frame
 */
function placeOfFrame(frame) {
  if (!(frame instanceof HTMLElement) || !frame.isConnected) throw new Refusal('Gone');
  const box = frame.getBoundingClientRect(), style = getComputedStyle(frame), scale = box.width / frame.offsetWidth;
  return { x: box.x + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale, y: box.y + (frame.clientTop + parseFloat(style.paddingTop)) * scale, scale };
}

/**
 * @param {Element} frame
 * @param {Point} point
 */
export function intoFrame(frame, point) {
  const { x, y, scale } = placeOfFrame(frame);
  return { x: Math.round((point.x - x) / scale), y: Math.round((point.y - y) / scale) };
}

/** @param {{frame: number, point: Point}} request */
export function outOfFrame({ frame, point }) {
  const { x, y, scale } = placeOfFrame(frameElements[frame]);
  return { x: Math.round(x + point.x * scale), y: Math.round(y + point.y * scale) };
}

/**
 * Carries a point in a frame over to this document, where nothing else may get the click.
 * @param {{frame: number, point: Point, purpose: string}} request
 */
export function throughFrame(request) {
  const element = frameElements[request.frame], point = outOfFrame(request), hit = elementAt(point.x, point.y);
  if (hit !== element) throw notReady(hit && !encloses(hit, element) ? `it is covered by ${tagOf(hit)}` : 'it cannot be brought into view');
  if (request.purpose === 'Press') arm('pointer', () => false);
  return { point, isCalm: isCalm(), isMoving: isMoving(element) };
}
