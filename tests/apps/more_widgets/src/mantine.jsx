import * as M from '@mantine/core';
import '@mantine/core/styles.css';
import { FRUIT, ROOMS, showReact, useHeld } from './show.jsx';

const widget = (Widget, first, props, told) => () => {
  const [value, set] = useHeld(first, told);
  return <M.MantineProvider><Widget value={value} onChange={set} {...props} /></M.MantineProvider>;
};
const sorted = (held) => [...held].sort();

showReact({
  select: widget(M.Select, 'Apple', { label: 'Fruit', data: FRUIT }),
  search: widget(M.Select, null, { label: 'Fruit', data: ROOMS, searchable: true, limit: 10 }),
  multiple: widget(M.MultiSelect, ['Apple'], { label: 'Fruit', data: FRUIT }, sorted),
  number: widget(M.NumberInput, 3, { label: 'Amount', thousandSeparator: ',', prefix: '$' }, Number),
  code: widget(M.PinInput, '', { length: 6, ariaLabel: 'Code' }),
  slider: widget(M.Slider, 20, { thumbLabel: 'Volume' }),
});
