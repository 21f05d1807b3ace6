// Navigates from within the page, sending no referrer.

/** @param {string} url */
export function run(url) {
  const link = /** @type {HTMLAnchorElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'a'));
  Object.assign(link, { href: url, target: '_self', referrerPolicy: 'no-referrer' }).click();
}
