// Sends the form that leads to DuckDuckGo's next page of results, if there is one.

export function run() {
  const form = /** @type {HTMLInputElement | null} */ (document.querySelector('.nav-link input[type=submit][value^=Next]'))?.form;
  if (form) setTimeout(() => form.submit());
  return JSON.stringify(Boolean(form));
}
