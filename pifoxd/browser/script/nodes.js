// The numbers by which the daemon names this document and its nodes.

export const DOC = Math.random().toString(36).slice(2);

/** @type {WeakMap<Node, number>} */
export const idOf = new WeakMap();

/** @type {Map<number, WeakRef<any>>} */
const nodes = new Map();

const collected = new FinalizationRegistry((/** @type {number} */ id) => nodes.get(id)?.deref() || nodes.delete(id));
let lastId = 0;

/** @param {Node} target */
export function identify(target) {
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
export const node = (id) => nodes.get(id)?.deref();

/** Gives an element's number to the one that takes its place. @param {Element} from @param {Element} to */
export function passOn(from, to) {
  const id = idOf.get(from);
  if (!id || idOf.has(to)) return;
  idOf.delete(from);
  idOf.set(to, id);
  nodes.set(id, new WeakRef(to));
  collected.register(to, id);
}
