import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';
import { report, root } from './report.js';

const editor = new Editor({ element: root, extensions: [StarterKit] });
editor.on('update', () => report(editor.getText({ blockSeparator: '\n' })));
