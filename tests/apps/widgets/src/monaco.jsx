import * as monaco from 'monaco-editor/esm/vs/editor/edcore.main.js';
import 'monaco-editor/esm/vs/basic-languages/python/python.contribution.js';
import { showPlain } from './show.jsx';

self.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([]))) };

function editor(parent, options) {
  parent.style.height = '300px';
  return monaco.editor.create(parent, { value: 'old one\nold two', language: 'python', ariaLabel: 'Text', ...options });
}

const text = (made) => () => made.getValue({ lineEnding: '\n' });

showPlain({
  editor: (parent) => text(editor(parent, {})),
  textarea: (parent) => text(editor(parent, { editContext: false })),
  long(parent) {
    const made = editor(parent, { value: Array.from({ length: 300 }, (_, n) => `item_${n + 1} = 0`).join('\n') });
    return () => made.getVisibleRanges()[0].startLineNumber > 100;
  },
});
