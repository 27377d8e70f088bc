import { python } from '@codemirror/lang-python';
import { EditorView, basicSetup } from 'codemirror';
import { file, report, root } from './report.js';

const listener = EditorView.updateListener.of(update => update.docChanged && report(update.state.doc.toString()));
const height = EditorView.theme({ '&': { height: '400px' } });
new EditorView({ doc: await file(), extensions: [basicSetup, python(), height, listener], parent: root });
