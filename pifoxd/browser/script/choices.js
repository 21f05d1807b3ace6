// The options of a select. Reading tens of thousands takes long, so they are read again only if its markup has changed.
import { squeeze } from './text.js';

/** @type {WeakMap<Element, { markup: string, labels: string[] }>} */
const known = new WeakMap();

/** @param {HTMLSelectElement} select */
export function labelsIn(select) {
  const [last, markup] = [known.get(select), select.innerHTML];
  const labels = last?.markup === markup ? last.labels : Array.from(select.options, (option) => squeeze(option.label));
  known.set(select, { markup, labels });
  return labels;
}

/** With `near`, only those whose label has one of these texts. @param {HTMLSelectElement} select @param {string[]} near in lower case */
export function optionsIn(select, near) {
  const labels = labelsIn(select);
  const places = [...labels.keys()].filter((at) => !near.length || near.some((text) => labels[at].toLowerCase().includes(text)));
  const options = places.map((at) => ({ label: labels[at], value: select.options[at].value, disabled: select.options[at].matches(':disabled') }));
  return { multiple: select.multiple, places, options };
}
