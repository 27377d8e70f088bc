// Runs in the page's own world, and notes whether a script has made a closed shadow root. Searching
// for those takes long, and few pages have any.
(() => {
  let mayHaveAny = false;
  /** @type {[any, string][]} */
  const makers = [[Element.prototype, 'attachShadow'], [Element.prototype, 'setHTMLUnsafe'], [ShadowRoot.prototype, 'setHTMLUnsafe'], [Document, 'parseHTMLUnsafe'], [Document.prototype, 'write']];
  for (const [owner, name] of makers.filter(([holder, key]) => holder[key])) {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, parameters) {
        const result = Reflect.apply(original, self, parameters);
        mayHaveAny ||= !(result instanceof ShadowRoot) || result.mode === 'closed';
        return result;
      },
    });
  }
  addEventListener('hermes-roots-asked', event => mayHaveAny || event.preventDefault());
})();
