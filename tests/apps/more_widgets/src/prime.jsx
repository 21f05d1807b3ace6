import { Dropdown } from 'primereact/dropdown';
import { InputMask } from 'primereact/inputmask';
import { InputNumber } from 'primereact/inputnumber';
import { MultiSelect } from 'primereact/multiselect';
import 'primereact/resources/themes/saga-blue/theme.css';
import { Slider } from 'primereact/slider';
import { FRUIT, ROOMS, showReact, useHeld } from './show.jsx';

const widget = (Widget, first, props, told) => () => {
  const [value, set] = useHeld(first, told);
  return <Widget value={value} onChange={(event) => set(event.value)} style={{ width: 400 }} {...props} />;
};

showReact({
  select: widget(Dropdown, 'Apple', { options: FRUIT, 'aria-label': 'Fruit' }),
  virtual: widget(Dropdown, 'Room 1', { options: ROOMS, 'aria-label': 'Fruit', virtualScrollerOptions: { itemSize: 38 } }),
  multiple: widget(MultiSelect, ['Apple'], { options: FRUIT, 'aria-label': 'Fruit', display: 'chip' }, (held) => [...held].sort()),
  phone: widget(InputMask, '', { mask: '(999) 999-9999', unmask: true, 'aria-label': 'Phone' }),
  number: widget(InputNumber, 3, { mode: 'currency', currency: 'USD', locale: 'en-US', 'aria-label': 'Amount' }),
  slider: widget(Slider, 20, { 'aria-label': 'Volume' }),
});
