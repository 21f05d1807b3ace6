import Choices from 'choices.js';
import 'choices.js/public/assets/styles/choices.css';
import noUiSlider from 'nouislider';
import 'nouislider/dist/nouislider.css';
import TomSelect from 'tom-select';
import 'tom-select/dist/css/tom-select.css';
import { FRUIT, showPlain } from './show.jsx';

const drawn = (draw, multiple) => (parent) => {
  parent.innerHTML = `<label for=f>Fruit</label><select id=f ${multiple ? 'multiple' : ''}>${FRUIT.map((one, at) => `<option ${at ? '' : 'selected'}>${one}`).join('')}</select>`;
  const select = parent.querySelector('select');
  draw(select);
  return () => (multiple ? [...select.selectedOptions].map((one) => one.value).sort() : select.value);
};
const tom = (select) => new TomSelect(select, { plugins: select.multiple ? ['remove_button'] : [] });
const choices = (select) => new Choices(select, { removeItemButton: select.multiple });

showPlain({
  tom: drawn(tom),
  tomMultiple: drawn(tom, true),
  choices: drawn(choices),
  choicesMultiple: drawn(choices, true),
  slider(parent) {
    const slider = noUiSlider.create(parent, { start: 20, step: 1, range: { min: 0, max: 100 } });
    return () => Number(slider.get());
  },
});
