import { registerRichText } from '@lexical/rich-text';
import ace from 'ace-builds';
import 'ace-builds/src-noconflict/mode-python.js';
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from 'lexical';
import { createRoot } from 'react-dom/client';
import * as Slate from 'slate';
import * as Drawn from 'slate-react';
import { showPlain } from './show.jsx';

const OLD = ['old one', 'old two'];

showPlain({
  ace(parent) {
    parent.style.height = '300px';
    const editor = ace.edit(parent, { mode: 'ace/mode/python', value: OLD.join('\n') });
    return () => editor.getValue();
  },
  lexical(parent) {
    Object.assign(parent, { contentEditable: true, role: 'textbox', ariaLabel: 'Text' });
    const editor = createEditor();
    editor.setRootElement(parent);
    registerRichText(editor);
    editor.update(() => $getRoot().append(...OLD.map((line) => $createParagraphNode().append($createTextNode(line)))));
    return () => editor.read(() => $getRoot().getChildren().map((line) => line.getTextContent()).join('\n'));
  },
  slate(parent) {
    const editor = Drawn.withReact(Slate.createEditor());
    const first = OLD.map((text) => ({ children: [{ text }] }));
    createRoot(parent).render(<Drawn.Slate editor={editor} initialValue={first}><Drawn.Editable aria-label="Text" /></Drawn.Slate>);
    return () => editor.children.map((line) => Slate.Node.string(line)).join('\n');
  },
});
