// Prints what Chromium itself says of the page at an address: `node oracle.mjs PORT URL`. It changes that page.
const [port, url] = process.argv.slice(2);
const targets = await (await fetch(`http://127.0.0.1:${port}/json`)).json();
const socket = new WebSocket(targets.find((target) => target.type === 'page' && target.url === url).webSocketDebuggerUrl);
await new Promise((done) => (socket.onopen = done));
const waiting = [];
socket.onmessage = ({ data }) => (({ id, result }) => waiting[id]?.(result))(JSON.parse(data));
const ask = (method, params) => new Promise((done) => socket.send(JSON.stringify({ id: waiting.push(done) - 1, method, params })));

const CONTROLS = /^(button|link|textbox|searchbox|combobox|listbox|checkbox|radio|switch|slider|spinbutton|tab|menuitem\w*|option|treeitem|DisclosureTriangle)$/;

/** Chromium's trees keep what is transparent, clipped to nothing or parked beside the page. */
function isInSight(el) {
  if (getComputedStyle(el).display === 'contents') return true;
  const box = el.getBoundingClientRect();
  if (!el.checkVisibility({ opacityProperty: true }) || Math.min(box.right + scrollX, box.bottom + scrollY) < -900) return false;
  for (let up = el; up && up !== document.body; up = up.parentElement) {
    const [{ width, height }, style] = [up.getBoundingClientRect(), getComputedStyle(up)];
    if ((Math.min(width, height) <= 1 && style.overflow === 'hidden') || /^rect\((\dpx,? ?){4}\)$/.test(style.clip)) return false;
  }
  return true;
}

function textInSight(isInSight) {
  const hidden = [...document.body.querySelectorAll(':not(option,optgroup)')].filter((el) => !isInSight(el));
  for (const el of [...hidden, ...document.querySelectorAll('select')]) el.style?.setProperty('display', 'none', 'important');
  return document.body.innerText;
}

async function isSeen({ backendDOMNodeId }) {
  const { object } = await ask('DOM.resolveNode', { backendNodeId: backendDOMNodeId });
  const functionDeclaration = `function () { return this.getBoundingClientRect().width > 1 && !this.closest('select option') && (${isInSight})(this) }`;
  return (await ask('Runtime.callFunctionOn', { objectId: object.objectId, functionDeclaration, returnByValue: true })).result.value;
}

const nodes = (await ask('Accessibility.getFullAXTree')).nodes.filter((node) => !node.ignored);
const named = nodes.filter((node) => CONTROLS.test(node.role.value) && node.backendDOMNodeId);
const seen = await Promise.all(named.map(isSeen));
const controls = named.filter((_, at) => seen[at]).map((node) => [node.role.value, node.name?.value ?? '']);
// Rendered text leaves out shadow trees and what CSS draws. The text nodes of the tree that have no element are the second.
const drawn = nodes.filter((node) => /StaticText|ListMarker/.test(node.role.value) && !node.backendDOMNodeId).map((node) => node.name.value);
const { result } = await ask('Runtime.evaluate', { expression: `(${textInSight})(${isInSight})`, returnByValue: true });
console.log(JSON.stringify({ controls, text: result.value, drawn: drawn.join(' ') }));
socket.close();
