// Runs in the page's own world, which alone knows the text that a code editor has not rendered. A page
// that lies here could as well have shown that text.
(() => {
  /** Each asks one kind of editor. @type {((element: any, page: any) => unknown)[]} */
  const READERS = [
    element => (element.cmTile?.root ?? element.cmView?.rootView ?? element.cmView)?.view?.state.doc.toString(),
    element => element.closest('.CodeMirror')?.CodeMirror?.getValue(),
    element => element.closest('.ace_editor')?.env?.editor?.getValue(),
    (element, page) => page.monaco?.editor?.getEditors?.().findLast((/** @type {any} */ editor) => editor.getDomNode()?.contains(element))?.getValue(),
  ];
  addEventListener('hermes-editor-asked', event => {
    const [element] = event.composedPath();
    const detail = READERS.values().map(read => read(element, window)).find(text => typeof text === 'string');
    if (detail !== undefined) element.dispatchEvent(new CustomEvent('hermes-editor-answered', { detail }));
  }, true);
})();
