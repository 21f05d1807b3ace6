// Elements' ids, and the tree as it is drawn.
// The files of this folder are joined into one function scope, which `main.js` ends.

const DOC = Math.random().toString(36).slice(2);

/** @type {WeakMap<Node, number>} */
const idOf = new WeakMap();
/** @type {Map<number, WeakRef<any>>} */
const nodes = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => nodes.delete(id));
let lastId = 0;

/** @param {Node} target */
function identify(target) {
  let id = idOf.get(target);
  if (!id) {
    idOf.set(target, (id = ++lastId));
    if (target.nodeType === 1) {
      nodes.set(id, new WeakRef(target));
      collected.register(target, id);
    }
  }
  return id;
}

/** @param {number} id @returns {any} */
const node = (id) => nodes.get(id)?.deref();
const words = (/** @type {string} */ list) => new Set(list.split(' '));
const squeeze = (/** @type {string | null} */ text) => (text ?? '').replace(/\s+/g, ' ').trim();
const clip = (/** @type {string} */ text, /** @type {number} */ most) =>
  text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

const UNSEEN = words('script style noscript template head datalist defs title desc');
const HEADINGS = 'h1,h2,h3,h4,h5,h6';
const NESTED = '[role=group],[role=menu],[role=tree],[role=listbox],li > ul';

/** @param {any} el @returns {any} the parent as it is drawn, across slots and shadow roots */
const parentOf = (el) => el.assignedSlot ?? el.parentElement ?? el.parentNode?.host;

/** @param {any} el @returns {Iterable<any>} */
function childrenOf(el) {
  if (el.shadowRoot) return el.shadowRoot.childNodes;
  if (el.localName === 'slot' && el.assignedNodes().length) return el.assignedNodes();
  if (el.localName === 'details' && !el.open) return el.querySelectorAll(':scope > summary');
  return el.childNodes;
}

/** @param {Element} outer @param {any} el */
function holds(outer, el) {
  while (el && el !== outer) el = parentOf(el);
  return Boolean(el);
}

/** @param {Element} el */
function isShown(el) {
  if (!el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true })) {
    return getComputedStyle(el).display === 'contents' && [...el.children].some((child) => child.checkVisibility());
  }
  return [el, ...el.children].some((part) => {
    const { width, height } = part.getBoundingClientRect();
    return width > 0 && height > 0;
  });
}

// Worked out at most once for each call from the daemon.
/** @type {{ labels?: Map<Node, Map<Element, HTMLLabelElement[]>>, hover?: string, large?: boolean, uses?: Map<string, number> }} */
let memo = {};

/** `el.labels` scans the document for each control. @param {Element} el */
function labelsOf(el) {
  const root = /** @type {Document} */ (el.getRootNode());
  let byControl = (memo.labels ??= new Map()).get(root);
  if (!byControl) {
    memo.labels.set(root, (byControl = new Map()));
    for (const label of root.querySelectorAll('label')) {
      if (label.control) byControl.set(label.control, [...(byControl.get(label.control) ?? []), label]);
    }
  }
  return /** @type {HTMLLabelElement[]} */ (byControl.get(el) ?? []);
}
