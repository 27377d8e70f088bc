// The DOM as it is rendered: through slots and shadow roots, open or closed.

/** Closed roots by their host. Only the protocol can find them. @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

/** @param {Element} element */
export function shadowOf(element) {
  return element instanceof HTMLFormElement ? null : (element.shadowRoot ?? closedRoots.get(element) ?? null);
}

/**
 * A form's fields hide its properties of the same name, so those are read through the prototype.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = Reflect.get(Node.prototype, 'parentNode', node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find(slot => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * The element and those around it, from the inside out.
 * @param {Element | null} element
 */
export function lineage(element, limit = Infinity) {
  const all = [];
  for (let next = element; next && all.length < limit; next = parentOf(next)) all.push(next);
  return all;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
export function encloses(outer, inner) {
  return lineage(inner).includes(outer);
}

/**
 * A node gets the classes of the frame that first asks for it, and `instanceof` then fails in its own.
 * @template {Node} T
 * @param {T} node
 */
export function asOwn(node) {
  if (node instanceof Node) return node;
  const ownClass = Reflect.get(globalThis, Object.getPrototypeOf(node).constructor.name);
  return /** @type {T} */ (Object.setPrototypeOf(node, ownClass.prototype));
}

/**
 * The children in the order in which a person reads them.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length) return assigned.map(asOwn);
  const children = [];
  const first = element instanceof HTMLFormElement
    ? Reflect.get(Node.prototype, 'firstChild', element) : (shadowOf(element) ?? element).firstChild;
  for (let child = first; child; child = child.nextSibling) children.push(asOwn(child));
  return children.length > 2 ? inColumnOrder(children) : children;
}

/**
 * Editors and virtual lists place their rows by hand, and reuse them in any order.
 * @param {Node[]} children
 */
function inColumnOrder(children) {
  /** @type {{child: Node, box: DOMRect}[]} */
  const rows = [];
  for (const child of children) {
    if (!(child instanceof HTMLElement) || !/(^|[ ;])top:|translate/.test(child.getAttribute('style') ?? '')) return children;
    rows.push({ child, box: child.getBoundingClientRect() });
  }
  if (rows.some(({ box }) => box.left !== rows[0].box.left)) return children;
  return rows.sort((a, b) => a.box.top - b.box.top).map(({ child }) => child);
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/**
 * What a click at this point of the viewport would land on.
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element;) {
    if (inner.getRootNode() !== shadowOf(element)) break;
    element = inner;
  }
  return element;
}

/** @param {Element} element */
export function isRendered(element) {
  return element.checkVisibility({ visibilityProperty: true })
    || (getComputedStyle(element).display === 'contents' && [...element.children].some(child => child.checkVisibility()));
}

/**
 * The part of a box that is in the viewport.
 * @param {DOMRect} box
 */
export function inViewport(box) {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [right, bottom] = [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
  return right > left && bottom > top ? new DOMRect(left, top, right - left, bottom - top) : null;
}

/**
 * The share of the viewport that the element fills.
 * @param {Element} element
 */
export function shareOfViewport(element) {
  const box = inViewport(element.getBoundingClientRect());
  return box ? (box.width * box.height) / (innerWidth * innerHeight) : 0;
}

/** @param {Element} element */
export function labelsOf(element) {
  return [...(/** @type {HTMLInputElement} */ (element).labels ?? [])];
}

/**
 * Such as `<div#banner>`, for a message.
 * @param {Element} element
 */
export function tagOf(element) {
  const [id, firstClass] = [element.getAttribute('id'), element.classList[0]];
  const suffix = id ? `#${id}` : firstClass ? `.${firstClass}` : '';
  return `<${element.localName}${/^[#.][\w-]{1,40}$/.test(suffix) ? suffix : ''}>`;
}
