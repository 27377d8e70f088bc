import * as monaco from 'monaco-editor/editor/editor.api.js';
import 'monaco-editor/languages/definitions/python/register.js';
import { file, report, root } from './report.js';

root.style.height = '400px';
const editor = monaco.editor.create(root, { value: await file(), language: 'python' });
editor.onDidChangeModelContent(() => report(editor.getValue()));
