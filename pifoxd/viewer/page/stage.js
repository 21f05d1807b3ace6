// The picture of the tab, and the person's input on it.

const BUTTONS = ['left', 'middle', 'right'];
const TAP_PIXELS = 8;
const LINE_PIXELS = 40;

export class Stage {
  /** @param {HTMLCanvasElement} canvas @param {HTMLTextAreaElement} keys @param {(message: object) => void} send @param {() => void} leave */
  constructor(canvas, keys, send, leave) {
    this.canvas = canvas;
    this.keys = keys;
    this.pageWidth = 0;
    this.send = (/** @type {object} */ message) => keys.hidden || send(message);
    this.hearMouse();
    this.hearTouch();
    this.hearKeys(leave);
  }

  /** @param {Blob} picture @param {number} pageWidth */
  async draw(picture, pageWidth) {
    const image = await createImageBitmap(picture);
    if (this.canvas.width !== image.width || this.canvas.height !== image.height) Object.assign(this.canvas, { width: image.width, height: image.height });
    this.canvas.getContext('2d')?.drawImage(image, 0, 0);
    this.pageWidth = pageWidth || image.width;
    image.close();
  }

  clear() {
    this.canvas.getContext('2d')?.reset();
    this.pageWidth = 0;
  }

  /** In the page's own pixels. @param {{ clientX: number, clientY: number }} event */
  point({ clientX, clientY }) {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    return { x: ((clientX - left) * this.pageWidth) / width, y: ((clientY - top) * this.pageWidth) / width };
  }

  hearMouse() {
    let isDown = false;
    const tell = (/** @type {string} */ kind, /** @type {MouseEvent} */ event) =>
      this.pageWidth && this.send({ type: 'mouse', kind, ...this.point(event), button: BUTTONS[event.button] ?? 'left', count: Math.min(event.detail, 3) });
    this.canvas.addEventListener('mousedown', (event) => {
      event.preventDefault();
      this.keys.focus({ preventScroll: true });
      isDown = true;
      tell('down', event);
    });
    addEventListener('mousemove', (event) => (isDown || event.target === this.canvas) && tell('move', event));
    addEventListener('mouseup', (event) => {
      if (isDown) tell('up', event);
      isDown = false;
    });
    this.canvas.addEventListener('contextmenu', (event) => this.keys.hidden || event.preventDefault());
    const wheel = (/** @type {WheelEvent} */ event) => {
      if (this.keys.hidden || event.ctrlKey) return;
      event.preventDefault();
      const unit = event.deltaMode ? LINE_PIXELS : 1;
      this.send({ type: 'wheel', ...this.point(event), dx: event.deltaX * unit, dy: event.deltaY * unit });
    };
    this.canvas.addEventListener('wheel', wheel, { passive: false });
  }

  /** A finger that moves scrolls. A tap comes as a mouse's click by itself. */
  hearTouch() {
    let last = { x: 0, y: 0 };
    this.canvas.addEventListener('touchstart', (event) => (last = this.point(event.touches[0])), { passive: true });
    const move = (/** @type {TouchEvent} */ event) => {
      const now = this.point(event.touches[0]);
      if (event.touches.length > 1 || Math.hypot(now.x - last.x, now.y - last.y) < TAP_PIXELS) return;
      this.send({ type: 'wheel', ...now, dx: last.x - now.x, dy: last.y - now.y });
      last = now;
    };
    this.canvas.addEventListener('touchmove', move, { passive: true });
  }

  /** Text comes by way of a hidden field, so that pasting, dead keys and a phone's keyboard work. @param {() => void} leave */
  hearKeys(leave) {
    const { keys } = this;
    let escapedAt = -Infinity;
    keys.addEventListener('keydown', (event) => {
      const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
      const writes = [...event.key].length === 1 && (!isCommand || event.key.toLowerCase() === 'v');
      if (writes || event.isComposing || /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/.test(event.key)) return;
      event.preventDefault();
      if (event.key === 'Escape' && event.timeStamp - escapedAt < 600) return leave();
      if (event.key === 'Escape') escapedAt = event.timeStamp;
      const held = [isCommand && 'ControlOrMeta', event.altKey && 'Alt', event.shiftKey && 'Shift'].filter(Boolean);
      this.send({ type: 'key', name: [...held, event.key].join('+') });
    });
    const flush = () => {
      if (keys.value) this.send({ type: 'text', text: keys.value.toWellFormed() });
      keys.value = '';
    };
    keys.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || flush());
    keys.addEventListener('compositionend', flush);
    keys.addEventListener('beforeinput', (event) => event.inputType === 'deleteContentBackward' && !keys.value && this.send({ type: 'key', name: 'Backspace' }));
  }
}
