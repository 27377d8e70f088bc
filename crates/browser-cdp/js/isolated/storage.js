// The local storage of this document's origin.

export function readStorage() {
  return Object.keys(localStorage).sort().map(name => ({ name, value: localStorage.getItem(name) }));
}

/** @param {{name: string, value: string}[]} entries */
export function writeStorage(entries) {
  for (const { name, value } of entries) localStorage.setItem(name, value);
}
