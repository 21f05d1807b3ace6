// Swaps the page for a blank one, unless it has added to the history, where the next page could go back to it.

/** @param {number} most entries that the history may have */
export function run(most) {
  if (history.length > most) return '0';
  sessionStorage.clear();
  window.name = '';
  location.replace('about:blank');
  return String(history.length);
}
