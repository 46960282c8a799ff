// Shows a head, plays its motion, and turns it under the pointer or the fingers.

import { Painter } from "./painter.js";
import { heldBy } from "./scene.js";

const DEGREES_ACROSS = 140;
const MOST_ZOOM = 4;
const WHEEL_PX_PER_DOUBLING = 400;
const LEAST_SIDE_PX = 1024; // the frames' own sampling density, so that fine texture does not shimmer
const LEAST_SAMPLES = 2; // across each CSS pixel, which smooths the edges
const LEAST_FRAME_MS = 25;
const KEYS = {
  ArrowLeft: [5, 0, 1],
  ArrowRight: [-5, 0, 1],
  ArrowUp: [0, -5, 1],
  ArrowDown: [0, 5, 1],
  "+": [0, 0, 1.25],
  "=": [0, 0, 1.25],
  "-": [0, 0, 0.8],
};
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export class Viewer {
  yaw = 0;
  pitch = 0;
  zoom = 1;
  #painter;
  #before = null;
  #after = null;
  #split = 0;
  #playing = false;
  #overrides = new Map();
  #drawing = false;
  #drawnAt = 0;

  /** `onTurn` is given the viewer. */
  constructor(canvas, camera, range, onTurn) {
    Object.assign(this, { canvas, camera, range, onTurn });
    const gl = canvas.getContext("webgl2", { antialias: false });
    if (!gl) throw new Error("This browser has WebGL 2 turned off, so the head cannot be shown here.");
    this.#painter = new Painter(gl);
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks for it back
    canvas.addEventListener("webglcontextrestored", () => {
      this.#painter = new Painter(gl);
      this.#redraw();
    });
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    this.#listen();
    this.turnTo(0, 0);
  }

  /** Show the scene `after`, through its lens. `before`, if there is one, is on the left of the split. */
  show(before, after) {
    if (before === this.#before && after === this.#after && !this.#overrides.size) return;
    [this.#before, this.#after] = [before, after];
    this.#overrides.clear();
    this.#painter.keepOnly([...heldBy(before, after).values()]);
    this.#redraw();
  }

  /** From 0, which shows only `after`, to 1. */
  set split(share) {
    if (share !== this.#split) this.#redraw();
    this.#split = share;
  }

  set playing(playing) {
    this.#playing = playing;
    this.#redraw();
  }

  /** Hold some morph targets at a weight until the next scene, so that the face follows a slider as it moves. */
  preview(shapes, weight) {
    for (const shape of shapes) this.#overrides.set(shape, weight);
    this.#redraw();
  }

  turnTo(yaw, pitch, zoom = this.zoom) {
    const { range } = this;
    this.yaw = range.yaw < 180 ? clamp(yaw, -range.yaw, range.yaw) : yaw - 360 * Math.round(yaw / 360);
    this.pitch = clamp(pitch, -range.pitch, range.pitch);
    this.zoom = clamp(zoom, 1, MOST_ZOOM);
    this.onTurn(this);
    this.#redraw();
  }

  #listen() {
    const { canvas } = this;
    const pointers = new Map();
    let pinched = false; // until every finger has lifted, since they never lift together
    const move = (yaw, pitch, scale) => this.turnTo(this.yaw + yaw, this.pitch + pitch, this.zoom * scale);
    const spread = () => {
      const [one, other] = pointers.values();
      return Math.max(Math.hypot(one.x - other.x, one.y - other.y), 1);
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pinched = pointers.set(event.pointerId, event).size > 1;
    };
    canvas.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      const apart = pointers.size > 1 && spread();
      pointers.set(event.pointerId, event);
      const scale = DEGREES_ACROSS / canvas.clientWidth;
      if (apart) move(0, 0, spread() / apart);
      else if (!pinched) move((last.x - event.x) * scale, (event.y - last.y) * scale, 1);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onwheel = (event) => {
      event.preventDefault();
      move(0, 0, 2 ** (-event.deltaY / WHEEL_PX_PER_DOUBLING));
    };
    canvas.ondblclick = () => this.turnTo(0, 0, 1);
    canvas.onkeydown = (event) => {
      if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      move(...KEYS[event.key]);
    };
  }

  #redraw() {
    if (this.#drawing || !this.#after) return;
    this.#drawing = true;
    requestAnimationFrame((now) => {
      this.#drawing = false;
      const moving = this.#playing && this.#after.frames > 0;
      if (moving) this.#redraw();
      if (moving && now - this.#drawnAt < LEAST_FRAME_MS) return;
      this.#drawnAt = now;
      this.#draw(moving ? now / 1000 : null);
    });
  }

  #draw(seconds) {
    const { canvas, zoom } = this;
    const [focal, across, down, aspect] = this.#after.lens;
    const samples = Math.max(devicePixelRatio, LEAST_SAMPLES);
    const width = Math.round(Math.max(LEAST_SIDE_PX * Math.min(aspect, 1), canvas.clientWidth * samples));
    const height = Math.round(width / aspect);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    const front = new DOMMatrix([0, 1, 2, 3].flatMap((column) => this.camera.toHead.map((row) => row[column])));
    const toHead = new DOMMatrix().rotateAxisAngle(0, 1, 0, this.yaw).rotateAxisAngle(1, 0, 0, -this.pitch).multiply(front);
    this.#painter.look(toHead.inverse(), [focal * zoom, across, down, aspect]);

    const split = this.#before ? Math.round(this.#split * width) : 0;
    for (const [scene, left, right] of [[this.#before, 0, split], [this.#after, split, width]]) {
      if (left === right) continue;
      const pose = scene.poseAt(seconds);
      for (const [shape, weight] of this.#overrides) pose.weights[shape] = weight;
      this.#painter.draw(scene, pose, left, right);
    }
  }
}
