// Each page tells the test's server what its library holds, so that no check goes through the browser tool.
let last = Promise.resolve();

export function report(state) {
  last = last.then(() => fetch('/report', { method: 'POST', body: JSON.stringify(state) }));
}

export const file = () => fetch('/file').then(answer => answer.text());
export const root = document.getElementById('root');
