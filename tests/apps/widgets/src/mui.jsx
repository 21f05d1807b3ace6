import * as M from '@mui/material';
import { DatePicker, LocalizationProvider } from '@mui/x-date-pickers';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import { useState } from 'react';
import { FRUIT, lookUp, showReact, useHeld } from './show.jsx';

const items = FRUIT.map((one) => <M.MenuItem key={one} value={one}>{one}</M.MenuItem>);
const field = (params) => <M.TextField {...params} label="Fruit" />;

function Select({ first = 'Apple', multiple = false }) {
  const [value, set] = useHeld(first, (held) => (multiple ? [...held].sort() : held));
  return (
    <M.FormControl fullWidth>
      <M.InputLabel id="l">Fruit</M.InputLabel>
      <M.Select labelId="l" id="s" label="Fruit" multiple={multiple} value={value} onChange={(event) => set(event.target.value)}>{items}</M.Select>
    </M.FormControl>
  );
}

function Tags() {
  const [value, set] = useHeld(['Apple', 'Cherry'], (held) => [...held].sort());
  return <M.Autocomplete multiple options={FRUIT} value={value} onChange={(_, now) => set(now)} renderInput={field} />;
}

function Dated({ sections }) {
  const [value, set] = useHeld(null, (held) => held?.format('YYYY-MM-DD'));
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <DatePicker label="Due" value={value} onChange={set} enableAccessibleFieldDOMStructure={sections} desktopModeMediaQuery="@media all" />
    </LocalizationProvider>
  );
}

showReact({
  text() {
    const [value, set] = useHeld('old');
    return <M.TextField label="Notes" multiline fullWidth value={value} onChange={(event) => set(event.target.value)} />;
  },
  select: () => <Select />,
  multiple: () => <Select multiple first={['Apple', 'Cherry']} />,
  autocomplete() {
    const [value, set] = useHeld('Apple');
    return <M.Autocomplete options={FRUIT} value={value} onChange={(_, now) => set(now)} renderInput={field} />;
  },
  tags: Tags,
  dialog() {
    const [open, setOpen] = useState(true);
    return <M.Dialog open={open} fullWidth onClose={() => setOpen(false)}><M.DialogContent><Tags /><p>More</p></M.DialogContent></M.Dialog>;
  },
  remote() {
    const [value, set] = useHeld(null);
    const [options, setOptions] = useState([]);
    const search = (_, words) => words && lookUp(words).then(setOptions);
    return <M.Autocomplete options={options} filterOptions={(all) => all} value={value} onChange={(_, now) => set(now)} onInputChange={search} renderInput={field} />;
  },
  slider() {
    const [value, set] = useHeld(30);
    return <M.Slider aria-label="Volume" value={value} onChange={(_, now) => set(now)} />;
  },
  switch() {
    const [value, set] = useHeld(false);
    return <><M.FormControlLabel label="Gift" control={<M.Switch checked={value} onChange={(_, now) => set(now)} />} />{value && <p>Wrapped as a gift</p>}</>;
  },
  date: () => <Dated sections={false} />,
  sections: () => <Dated sections />,
});
