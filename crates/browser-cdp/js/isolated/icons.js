// A hint of what an icon without a name shows, from what its author called it.

const NAMED_CLASS = /^(?:(?:fa|bi|mdi|ti|ri|pi|ph|bx|la|lucide|feather|octicon|codicon|glyphicon|anticon|i)-|.*icons?(?:--?|_+)|.*icon(?=[A-Z]))(.+)$|^(.+?)[-_]?[iI]con$/;
const SIZE_OR_STYLE = /^(solid|regular|light|thin|brands|duotone|outlined?|filled|fw|lg|sm|md|xs|xl|\d.*|small|large|medium|only|left|right|button|btn|svg|ui|el|ant|material|has|with|wrapper|container|root)$/i;

/** @param {string | null | undefined} address */
function stemOf(address) {
  if (!address || /^(data|blob):/.test(address)) return '';
  const [path, fragment] = address.split('#');
  return fragment || (path.split('?')[0].split('/').pop() ?? '').replace(/\.\w+$/, '');
}

/** @param {Element} element */
function fileOf(element) {
  if (element instanceof HTMLImageElement || element instanceof HTMLInputElement) return stemOf(element.getAttribute('src'));
  if (element.localName === 'use') return stemOf(element.getAttribute('href') ?? element.getAttribute('xlink:href'));
  const style = getComputedStyle(element);
  const file = stemOf(/url\("([^"]+)"\)/.exec(`${style.content} ${style.maskImage} ${style.backgroundImage}`)?.[1]);
  // One file of many icons says nothing about this one.
  return /sprite|icons/i.test(file) ? '' : file;
}

/** @param {Element} element */
function classOf(element) {
  const given = element.getAttribute('data-icon') ?? element.getAttribute('icon');
  const names = [...element.classList].map(name => NAMED_CLASS.exec(name)).map(found => found?.[1] ?? found?.[2] ?? '');
  return given ?? names.findLast(name => name && !SIZE_OR_STYLE.test(name)) ?? '';
}

/**
 * @param {Element} control
 * @returns Empty if nothing tells.
 */
export function iconOf(control) {
  const parts = [control, ...[...control.querySelectorAll('*')].slice(0, 8)];
  const hints = [...parts.map(classOf), ...parts.map(fileOf), control.classList[0] ?? ''];
  const words = hints.map(hint => hint.replace(/^.*:|^icons?[-_]|[-_]icon$/gi, ''));
  return words.find(word => /^[a-z][\w-]{0,29}$/i.test(word) && !SIZE_OR_STYLE.test(word) && !/\d.*\d.*\d/.test(word)) ?? '';
}
