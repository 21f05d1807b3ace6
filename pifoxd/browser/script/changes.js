// Notices how the page changes, with an observer and listeners only: nothing is patched.
import { followRedrawn } from './redrawn.js';

/** Elements changed since the last look. @type {Set<any>} */
export const touched = new Set();

/** Nodes that change by themselves, such as a clock; they say nothing about an action. */
export const noisy = new Set();

export const page = {
  /** From the start of an action to the look after it. */
  acting: false,
  /** It holds typed input that was not submitted. */
  edited: false,
  changes: 0,
  changedAt: -Infinity,
  onChange: () => {},
};

const observer = new MutationObserver((records) => {
  const before = page.changes;
  followRedrawn(records);
  for (const { target, addedNodes } of records) {
    const el = target.nodeType === 1 ? target : (target.parentElement ?? /** @type {any} */ (target).host);
    if (touched.size < 200) {
      touched.add(el);
      for (const added of addedNodes) if (added.nodeType === 1 && touched.size < 200) touched.add(added);
    }
    if (!page.acting && noisy.size < 200) noisy.add(el);
    else if (!noisy.has(el)) page.changes++;
  }
  page.changedAt = performance.now();
  if (page.changes > before) page.onChange();
});

/** @param {Node} root */
export function observe(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

addEventListener('input', (event) => (page.edited ||= event.isTrusted), true);
addEventListener('submit', () => (page.edited = false), true);
