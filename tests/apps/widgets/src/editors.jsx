import { python } from '@codemirror/lang-python';
import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { basicSetup, EditorView } from 'codemirror';
import CodeMirror from 'codemirror5';
import 'codemirror5/addon/edit/closebrackets.js';
import 'codemirror5/lib/codemirror.css';
import Quill from 'quill';
import 'quill/dist/quill.snow.css';
import { showPlain } from './show.jsx';

const OLD = 'old one\nold two';

showPlain({
  codemirror(parent) {
    const named = EditorView.contentAttributes.of({ 'aria-label': 'Text' });
    const view = new EditorView({ parent, doc: OLD, extensions: [basicSetup, python(), named, EditorView.theme({ '&': { height: '300px' } })] });
    return () => view.state.doc.toString();
  },
  codemirror5(parent) {
    const editor = CodeMirror(parent, { value: OLD, lineNumbers: true, autoCloseBrackets: true, screenReaderLabel: 'Text' });
    return () => editor.getValue();
  },
  tiptap(element) {
    const editor = new Editor({ element, extensions: [StarterKit], content: '<p>old one</p><p>old two</p>', editorProps: { attributes: { 'aria-label': 'Text' } } });
    return () => editor.getText({ blockSeparator: '\n' });
  },
  quill(parent) {
    const quill = new Quill(parent, { theme: 'snow', modules: { toolbar: false } });
    quill.setText(OLD);
    quill.root.ariaLabel = 'Text';
    return () => quill.getText().slice(0, -1).replaceAll('\xa0', ' ');
  },
  terminal(parent) {
    const terminal = new Terminal();
    let got = '';
    terminal.open(parent);
    terminal.onData((data) => (got += data));
    return () => got;
  },
});
