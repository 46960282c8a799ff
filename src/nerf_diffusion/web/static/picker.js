// Shows a photo with a box on each face. The user clicks a box, or drags a new one.

import { previewOf } from "./api.js";
import { element as create } from "./dom.js";

const BOX_PER_FACE_WIDTH = 1.6;
const LEAST_CROP_PX = 24; // each way. Anything less is a click that slipped.
const LEAST_SHARE_OF_FACE = 0.5; // of a face's box, for a drag that starts on one

export class Picker {
  #chosen = {};
  #faces;
  #crop = create("div", { className: "box chosen" });

  /** `onChoose` is given {face} or {crop}. */
  constructor(element, photo, onChoose) {
    Object.assign(this, { element, photo });
    const image = element.querySelector("img");
    Object.assign(image, { width: photo.width, height: photo.height, alt: photo.name });
    element.style.setProperty("--aspect", photo.width / photo.height);
    image.onload = () => URL.revokeObjectURL(image.src);
    previewOf(photo.id).then((address) => address && (image.src = address));

    this.#faces = photo.faces.map(({ x, y, width }, face) => {
      const half = (width * BOX_PER_FACE_WIDTH) / 2;
      const button = create("button", { className: "box", value: face, ariaLabel: `Face ${face + 1}` });
      this.#place(button, [x - half, y - half, x + half, y + half]);
      button.onclick = (event) => event.detail || onChoose({ face }); // from the keyboard
      return button;
    });
    element.append(...this.#faces, this.#crop);

    let start, face, least;
    const isCrop = (event) => Math.min(Math.abs(event.x - start.x), Math.abs(event.y - start.y)) >= least;
    element.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      [start, face] = [event, event.target.closest("button")];
      least = Math.max(LEAST_CROP_PX, LEAST_SHARE_OF_FACE * (face?.offsetWidth ?? 0));
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (event.pointerId === start?.pointerId) this.#mark(isCrop(event) ? { crop: this.#between(start, event) } : this.#chosen);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      if (event.pointerId !== start?.pointerId) return;
      if (event.type === "pointerup" && isCrop(event)) onChoose({ crop: this.#between(start, event) });
      else if (event.type === "pointerup" && face) onChoose({ face: Number(face.value) });
      start = null;
      this.#mark(this.#chosen);
    };
  }

  /** Pick out a face, a crop, or neither. */
  show(chosen) {
    this.#mark((this.#chosen = chosen));
  }

  #mark({ face, crop }) {
    this.#faces.forEach((button, number) => {
      button.ariaPressed = button.classList.toggle("chosen", number === face);
    });
    this.#crop.hidden = !crop;
    if (crop) this.#place(this.#crop, crop);
  }

  /** By its middle, so that a small box can grow to the size of a finger. */
  #place(box, [left, top, right, bottom]) {
    const { width, height } = this.photo;
    const middle = { left: (left + right) / 2 / width, top: (top + bottom) / 2 / height };
    const shares = { ...middle, width: (right - left) / width, height: (bottom - top) / height };
    for (const [side, share] of Object.entries(shares)) box.style[side] = `${100 * share}%`;
  }

  /** The box between two pointer events, in the photo's pixels. */
  #between(...events) {
    const bounds = this.element.getBoundingClientRect();
    const pixels = (axis) => events.map((event) => Math.round(((event[axis] - bounds[axis]) * this.photo.width) / bounds.width));
    const [across, down] = [pixels("x"), pixels("y")];
    return [Math.min(...across), Math.min(...down), Math.max(...across), Math.max(...down)];
  }
}
