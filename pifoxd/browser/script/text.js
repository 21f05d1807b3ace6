// Small things done to text.

export const words = (/** @type {string} */ list) => new Set(list.split(' '));
export const squeeze = (/** @type {string | null} */ text) => (text ?? '').replace(/\s+/g, ' ').trim();
export const clip = (/** @type {string} */ text, /** @type {number} */ most) =>
  text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
