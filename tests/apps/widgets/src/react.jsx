import { closestCenter, DndContext, PointerSensor, useSensor, useSensors } from '@dnd-kit/core';
import { arrayMove, SortableContext, useSortable } from '@dnd-kit/sortable';
import * as Menu from '@radix-ui/react-dropdown-menu';
import * as Radix from '@radix-ui/react-select';
import * as Slider from '@radix-ui/react-slider';
import { ContentState, Editor, EditorState } from 'draft-js';
import 'draft-js/dist/Draft.css';
import { OTPInput } from 'input-otp';
import { IMaskInput } from 'react-imask';
import Select from 'react-select';
import AsyncSelect from 'react-select/async';
import { FRUIT, lookUp, pairs, showReact, useHeld } from './show.jsx';

const POPUP = { background: 'white', border: '1px solid', padding: 4 };

function One({ Kind = Select, ...props }) {
  const [value, set] = useHeld(pairs(FRUIT)[0], (held) => held.label);
  return <><label htmlFor="w">Fruit</label><Kind inputId="w" value={value} onChange={set} {...props} /></>;
}

function Masked({ label, ...props }) {
  const [, set] = useHeld('');
  return <label>{label} <IMaskInput unmask onAccept={set} {...props} /></label>;
}

function Card({ id }) {
  const { attributes, listeners, setNodeRef, transform } = useSortable({ id });
  const style = { padding: 12, border: '1px solid', transform: transform && `translateY(${transform.y}px)` };
  return <div ref={setNodeRef} style={style} {...attributes} {...listeners}>{id}</div>;
}

showReact({
  select: () => <One options={pairs(FRUIT)} />,
  fixed: () => <One options={pairs(FRUIT)} isSearchable={false} />,
  remote: () => <One Kind={AsyncSelect} loadOptions={(words) => lookUp(words).then((found) => found.map((label) => ({ label, value: label })))} />,
  multiple() {
    const [value, set] = useHeld([pairs(FRUIT)[0], pairs(FRUIT)[2]], (held) => held.map((one) => one.label).sort());
    return <Select aria-label="Fruit" isMulti options={pairs(FRUIT)} value={value} onChange={set} />;
  },
  radix() {
    const [value, set] = useHeld('Apple');
    const items = FRUIT.map((one) => <Radix.Item key={one} value={one}><Radix.ItemText>{one}</Radix.ItemText></Radix.Item>);
    return (
      <form>
        <Radix.Root value={value} onValueChange={set}>
          <Radix.Trigger aria-label="Fruit"><Radix.Value /></Radix.Trigger>
          <Radix.Portal><Radix.Content style={POPUP}><Radix.Viewport>{items}</Radix.Viewport></Radix.Content></Radix.Portal>
        </Radix.Root>
      </form>
    );
  },
  menu() {
    const [value, set] = useHeld('Apple');
    const items = FRUIT.map((one) => <Menu.RadioItem key={one} value={one}>{one}</Menu.RadioItem>);
    return (
      <Menu.Root>
        <Menu.Trigger aria-label="Fruit">{value}</Menu.Trigger>
        <Menu.Portal><Menu.Content style={POPUP}><Menu.RadioGroup value={value} onValueChange={set}>{items}</Menu.RadioGroup></Menu.Content></Menu.Portal>
      </Menu.Root>
    );
  },
  slider() {
    const [value, set] = useHeld(30);
    return (
      <Slider.Root value={[value]} onValueChange={([now]) => set(now)} step={0.5} style={{ position: 'relative', display: 'flex', alignItems: 'center', height: 20 }}>
        <Slider.Track style={{ flexGrow: 1, height: 4, background: 'gray' }} />
        <Slider.Thumb aria-label="Volume" style={{ display: 'block', width: 20, height: 20, background: 'blue' }} />
      </Slider.Root>
    );
  },
  phone: () => <Masked label="Phone" mask="(000) 000-0000" lazy={false} />,
  money: () => <Masked label="Amount" mask={Number} radix="." thousandsSeparator="," />,
  whole: () => <Masked label="Amount" mask={Number} scale={0} />,
  code() {
    const [value, set] = useHeld('');
    const draw = ({ slots }) => <div style={{ display: 'flex', height: 40 }}>{slots.map((slot, n) => <b key={n} style={{ width: 30, border: '1px solid' }}>{slot.char}</b>)}</div>;
    return <OTPInput aria-label="Code" maxLength={6} value={value} onChange={set} render={draw} />;
  },
  sortable() {
    const [value, set] = useHeld(FRUIT.slice(0, 3));
    const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { delay: 250, tolerance: 5 } }));
    const drop = ({ active, over }) => over && set(arrayMove(value, value.indexOf(active.id), value.indexOf(over.id)));
    return <DndContext sensors={sensors} collisionDetection={closestCenter} onDragEnd={drop}><SortableContext items={value}>{value.map((id) => <Card key={id} id={id} />)}</SortableContext></DndContext>;
  },
  draft() {
    const [value, set] = useHeld(EditorState.createWithContent(ContentState.createFromText('old one\nold two')), (held) => held.getCurrentContent().getPlainText());
    return <Editor ariaLabel="Text" editorState={value} onChange={set} />;
  },
});
