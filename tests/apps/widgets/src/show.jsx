// Shows the widget that the address names. `state()` gives what the application holds.
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

export const FRUIT = ['Apple', 'Banana', 'Cherry', 'Grape', 'Grapefruit', 'Mango'];
export const ROOMS = Array.from({ length: 600 }, (_, n) => `Room ${n + 1}`);
export const pairs = (labels) => labels.map((label, n) => ({ label, value: `id${n}` }));
export const labelsOf = (ids, labels = FRUIT) => ids.map((id) => labels[id.slice(2)]);
export const lookUp = (words) => new Promise((done) => setTimeout(() => done(ROOMS.filter((one) => one.includes(words)).slice(0, 8)), 250));

export function useHeld(first, told = (value) => value) {
  const [value, set] = useState(first);
  window.state = () => told(value);
  return [value, set];
}

function frame() {
  document.body.innerHTML = '<main style="margin:40px;width:640px"><h1>Order</h1><div id=root></div><p>Some text below.</p></main>';
  return document.getElementById('root');
}

export function showReact(widgets) {
  const Widget = widgets[location.search.slice(1)];
  createRoot(frame()).render(<Widget />);
}

/** Each widget is a function that draws into an element, and gives its `state`. */
export async function showPlain(widgets) {
  window.state = await widgets[location.search.slice(1)](frame());
}
