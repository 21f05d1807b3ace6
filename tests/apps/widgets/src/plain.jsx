import '@shoelace-style/shoelace/dist/components/input/input.js';
import '@shoelace-style/shoelace/dist/components/option/option.js';
import '@shoelace-style/shoelace/dist/components/range/range.js';
import '@shoelace-style/shoelace/dist/components/select/select.js';
import '@shoelace-style/shoelace/dist/themes/light.css';
import { createGrid } from 'ag-grid-community';
import 'ag-grid-community/styles/ag-grid.css';
import 'ag-grid-community/styles/ag-theme-quartz.css';
import $ from 'jquery';
import { map } from 'leaflet';
import 'leaflet/dist/leaflet.css';
import addSelect2 from 'select2';
import 'select2/dist/css/select2.css';
import { FRUIT, ROOMS, showPlain } from './show.jsx';

addSelect2(window, $);

function shoelace(parent, markup) {
  parent.innerHTML = markup;
  return () => parent.firstChild.value;
}

function select2(parent, multiple) {
  parent.innerHTML = `<label for=w>Fruit</label> <select id=w style="width:300px" ${multiple}>${FRUIT.map((one) => `<option>${one}`).join('')}</select>`;
  $('#w').val(multiple ? ['Apple', 'Cherry'] : 'Apple').select2();
  return () => $('#w').val();
}

function grid(parent) {
  Object.assign(parent, { className: 'ag-theme-quartz', style: 'height:400px' });
  const rowData = ROOMS.map((room, n) => ({ room, beds: n % 4 }));
  return createGrid(parent, { rowData, rowSelection: { mode: 'multiRow', enableClickSelection: true }, columnDefs: [{ field: 'room' }, { field: 'beds' }] });
}

const options = FRUIT.map((one) => `<sl-option value=${one}>${one}</sl-option>`).join('');

showPlain({
  input: (parent) => shoelace(parent, '<sl-input label=Notes value=old></sl-input>'),
  select: (parent) => shoelace(parent, `<sl-select label=Fruit value=Apple>${options}</sl-select>`),
  multiple: (parent) => shoelace(parent, `<sl-select label=Fruit multiple value="Apple Cherry">${options}</sl-select>`),
  range: (parent) => shoelace(parent, '<sl-range label=Volume></sl-range>'),
  select2: (parent) => select2(parent, ''),
  select2Multiple: (parent) => select2(parent, 'multiple'),
  grid(parent) {
    const api = grid(parent);
    return () => api.getLastDisplayedRowIndex() >= 199 && api.getFirstDisplayedRowIndex() <= 199;
  },
  map(parent) {
    Object.assign(parent, { style: 'height:300px', ariaLabel: 'Map' });
    const made = map(parent).setView([50, 0], 5);
    return () => made.getZoom() > 5;
  },
});
