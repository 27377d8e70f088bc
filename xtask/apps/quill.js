import Quill from 'quill';
import 'quill/dist/quill.snow.css';
import { report, root } from './report.js';

const editor = new Quill(root, { theme: 'snow' });
editor.on('text-change', () => report(editor.getText()));
