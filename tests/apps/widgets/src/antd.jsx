import * as A from 'antd';
import { FRUIT, labelsOf, pairs, ROOMS, showReact, useHeld } from './show.jsx';

const labelled = (label, widget) => <A.Form layout="vertical"><A.Form.Item label={label} htmlFor="w">{widget}</A.Form.Item></A.Form>;

function Select({ labels = FRUIT, ...props }) {
  const [value, set] = useHeld('id0', (id) => labelsOf([id], labels)[0]);
  return labelled('Fruit', <A.Select id="w" options={pairs(labels)} value={value} onChange={set} {...props} />);
}

showReact({
  select: () => <Select />,
  virtual: () => <Select labels={ROOMS} />,
  search: () => <Select labels={ROOMS} showSearch optionFilterProp="label" />,
  multiple() {
    const [value, set] = useHeld(['id0', 'id2'], (ids) => labelsOf(ids).sort());
    return labelled('Fruit', <A.Select id="w" mode="multiple" options={pairs(FRUIT)} value={value} onChange={set} />);
  },
  checkbox() {
    const [value, set] = useHeld(false);
    return <><A.Checkbox checked={value} onChange={(event) => set(event.target.checked)}>Gift</A.Checkbox>{value && <p>Wrapped as a gift</p>}</>;
  },
  slider() {
    const [value, set] = useHeld(30);
    return <A.Slider ariaLabelForHandle="Volume" max={1000} value={value} onChange={set} />;
  },
  number() {
    const [value, set] = useHeld(1);
    return labelled('Amount', <A.InputNumber id="w" precision={2} value={value} onChange={set} />);
  },
  date() {
    const [value, set] = useHeld(null, (held) => held?.format('YYYY-MM-DD'));
    return labelled('Due', <A.DatePicker id="w" value={value} onChange={set} />);
  },
  code() {
    const [value, set] = useHeld('');
    return <A.Input.OTP value={value} onChange={set} />;
  },
});
