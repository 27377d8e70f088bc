// Runs in the page's own world, which alone can know what the page has put off until later. No guard
// rests on it: a page that lies here is only waited for too long or too little.
(() => {
  /** A longer delay is no reaction to input, and a much longer one no part of starting up. */
  const [REACTION, START_UP] = [500, 10_000];
  const INPUT = /^(pointer|mouse|click|key|input|beforeinput|change|submit|focus|blur|paste|scroll|wheel)/;
  const now = performance.now.bind(performance);
  /** @type {Map<unknown, {due: number, isReaction: boolean}>} */
  const pending = new Map();
  const dropPast = () => pending.forEach(({ due }, id) => due + 5 < now() && pending.delete(id));

  window.setTimeout = new Proxy(window.setTimeout, {
    apply(original, self, parameters) {
      const id = Reflect.apply(original, self, parameters), delay = typeof parameters[1] === 'number' ? parameters[1] : 0;
      if (pending.size > 500) dropPast();
      if (delay <= START_UP && pending.size <= 500) {
        pending.set(id, { due: now() + delay, isReaction: delay <= REACTION && INPUT.test(window.event?.type ?? '') });
      }
      return id;
    },
  });
  window.clearTimeout = new Proxy(window.clearTimeout, {
    apply(original, self, parameters) {
      pending.delete(parameters[0]);
      return Reflect.apply(original, self, parameters);
    },
  });
  for (const kind of ['input', 'any']) {
    addEventListener(`hermes-timers-${kind}`, event => {
      dropPast();
      if ([...pending.values()].some(({ isReaction }) => isReaction || kind === 'any')) event.preventDefault();
    });
  }
})();
