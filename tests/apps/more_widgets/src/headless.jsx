import * as H from '@headlessui/react';
import { useState } from 'react';
import { FRUIT, ROOMS, showReact, useHeld } from './show.jsx';

const panel = { anchor: 'bottom', style: { background: 'white', width: 200 } };

function List({ multiple }) {
  const [value, set] = useHeld(multiple ? ['Apple'] : 'Apple', (held) => (multiple ? [...held].sort() : held));
  return (
    <H.Field>
      <H.Label>Fruit</H.Label>
      <H.Listbox value={value} onChange={set} multiple={multiple}>
        <H.ListboxButton>{[value].flat().join(', ') || 'None'}</H.ListboxButton>
        <H.ListboxOptions {...panel}>{FRUIT.map((one) => <H.ListboxOption key={one} value={one}>{one}</H.ListboxOption>)}</H.ListboxOptions>
      </H.Listbox>
    </H.Field>
  );
}

function Search() {
  const [value, set] = useHeld(null);
  const [words, setWords] = useState('');
  const found = ROOMS.filter((one) => one.includes(words)).slice(0, 10);
  return (
    <H.Combobox value={value} onChange={set}>
      <H.ComboboxInput aria-label="Fruit" onChange={(event) => setWords(event.target.value)} />
      <H.ComboboxOptions {...panel}>{found.map((one) => <H.ComboboxOption key={one} value={one}>{one}</H.ComboboxOption>)}</H.ComboboxOptions>
    </H.Combobox>
  );
}

showReact({ select: () => <List />, multiple: () => <List multiple />, search: Search });
