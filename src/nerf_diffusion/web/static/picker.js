// Shows a photo with a box on each face. The user clicks a box, or drags a new one.

const BOX_PER_FACE_WIDTH = 1.6;
const LEAST_CROP_PX = 24; // each way. Anything less is a click that slipped.
const LEAST_SHARE_OF_FACE = 0.5; // of a face's box, for a drag that starts on one

export class Picker {
  #photo;
  #person;

  /** `onChoose` is given {photo, face} or {photo, crop}, and the photo itself. */
  constructor(element, onChoose) {
    Object.assign(this, { element, image: element.querySelector("img"), boxes: element.querySelector("div") });
    this.choose = (choice) => onChoose({ photo: this.#photo.photo, ...choice }, this.#photo);
    let start, face, least;
    const isCrop = (event) => start && Math.min(Math.abs(event.x - start.x), Math.abs(event.y - start.y)) >= least;
    element.onpointerdown = (event) => {
      if (event.button) return;
      [start, face] = [event, event.target.closest("button")];
      least = Math.max(LEAST_CROP_PX, LEAST_SHARE_OF_FACE * (face?.offsetWidth ?? 0));
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => start && this.#mark(isCrop(event) && this.#between(start, event));
    element.onpointerup = element.onpointercancel = (event) => {
      if (start && event.type === "pointerup") {
        if (isCrop(event)) this.choose({ crop: this.#between(start, event) });
        else if (face) this.choose({ face: Number(face.value) });
      }
      start = null;
      this.#mark();
    };
  }

  /** Show a photo, or none, with this person picked out if they are in it. */
  show(photo, person) {
    if (photo !== this.#photo) {
      URL.revokeObjectURL(this.image.src);
      if (photo) this.image.src = URL.createObjectURL(photo.file);
    }
    this.#photo = photo;
    this.#person = photo && person?.photo === photo.photo ? person : {};
    if (photo) this.#mark();
  }

  #mark(dragged) {
    const { face, crop } = dragged ? { crop: dragged } : this.#person;
    const boxes = this.#photo.faces.map(({ x, y, width }, number) => {
      const half = (width * BOX_PER_FACE_WIDTH) / 2;
      const button = this.#box("button", [x - half, y - half, x + half, y + half], face === number);
      Object.assign(button, { value: number, ariaLabel: `Face ${number + 1}` });
      button.onclick = (event) => event.detail || this.choose({ face: number }); // from the keyboard
      return button;
    });
    this.boxes.replaceChildren(...boxes, ...(crop ? [this.#box("div", crop, true)] : []));
  }

  #box(tag, [left, top, right, bottom], chosen) {
    const box = document.createElement(tag);
    const { width, height } = this.#photo;
    const shares = { left: left / width, top: top / height, width: (right - left) / width, height: (bottom - top) / height };
    for (const [side, share] of Object.entries(shares)) box.style[side] = `${100 * share}%`;
    box.classList.toggle("chosen", chosen);
    return box;
  }

  /** The box between two pointer events, in the photo's pixels. */
  #between(...events) {
    const bounds = this.element.getBoundingClientRect();
    const pixels = (axis) => events.map((event) => Math.round(((event[axis] - bounds[axis]) * this.#photo.width) / bounds.width));
    const [across, down] = [pixels("x"), pixels("y")];
    return [Math.min(...across), Math.min(...down), Math.max(...across), Math.max(...down)];
  }
}
