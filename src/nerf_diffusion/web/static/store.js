// The design on screen, which changes only when a job succeeds, and those before and after it for Undo.

import { Refusal } from "./api.js";
import { heldBy, Scene } from "./scene.js";
import { recall, remember } from "./session.js";

export const NO_EDIT = { prompt: "", noise_seed: 0, prompt_weight: 1.5 };
export const FIRST_DESIGN = {
  person: { seed: 7 }, // or {photos: [{photo, face or crop}]}, or {saved, name}
  ...NO_EDIT,
  expression: {},
  recording: null, // {id, name}
  shape: "1:1",
  zoom: 1,
  background: "#cccccc", // or "transparent", "photo", or the id of an upload
};
const MOST_UNDOS = 50;
const SCENE_SIDE_PX = 720;

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const stem = (name) => name.replace(/\.[^.]*$/, "");

const isPlain = (background) => background.startsWith("#") || background === "transparent";

export const usesUploads = ({ person, recording, background }) => !("seed" in person) || recording || !isPlain(background);

/** A design in the server's words, which wish.py describes, with a frame whose short side has so many pixels. */
export function wishOf({ person, recording, shape, ...rest }, side) {
  const ratio = shape.split(":").map(Number);
  return {
    ...rest,
    seed: person.seed,
    saved: person.saved,
    photos: person.photos?.map(({ photo, face, crop }) => ({ id: photo.id, face, crop })),
    name: stem(person.name ?? person.photos?.[0].photo.name ?? ""),
    motion: recording?.id,
    size: ratio.map((part) => 2 * Math.round((side * part) / Math.min(...ratio) / 2)),
  };
}

export class Store {
  /** What the server said of the design: {rows, notes, small_talk, can}. It is null until there is a head. */
  told = null;
  after = null;
  before = null; // unedited, and fetched only for comparing
  comparing = false;
  #pending = null; // the job in hand's {design, tweaks, place}, so that a quick second click builds on the first
  #listeners = [];

  constructor(jobs, model) {
    Object.assign(this, { jobs, model }, recall("history") ?? { history: [FIRST_DESIGN], place: 0 });
  }

  get design() {
    return this.history[this.place];
  }

  /** The design that the last click asked for, which may not be on screen yet. */
  get wanted() {
    return this.#pending?.design ?? this.design;
  }

  /** Call `render` now, and whenever a change has ended, however it ended. */
  watch(render) {
    this.#listeners.push(render);
    render();
  }

  /**
   * Make the head with some fields of the design changed. `first` may upload files, and change the design further.
   * It resolves to "done", "failed" or "cancelled", or to nothing if another change took its place.
   */
  change(changes, { label = "Making the head", first, tweak } = {}) {
    const earlier = "prompt" in changes ? [] : (this.#pending?.tweaks ?? []);
    return this.#make({ design: { ...this.wanted, ...changes }, tweaks: earlier.concat(tweak ?? []) }, label, first);
  }

  /** Go so many steps through the history: -1 undoes, and 0 makes the present design again. */
  travel(steps) {
    const place = (this.#pending?.place ?? this.place) + steps;
    if (this.history[place]) return this.#make({ design: this.history[place], tweaks: [], place }, "Making the head");
  }

  compare(on) {
    this.comparing = on;
    if (on && !this.before) this.change({});
    else this.#render();
  }

  /** Leave out of the design every upload, and forget the history. */
  withoutUploads() {
    const { person, background } = this.design;
    const design = {
      ...this.design,
      person: "seed" in person ? person : FIRST_DESIGN.person,
      background: isPlain(background) ? background : FIRST_DESIGN.background,
      recording: null,
    };
    this.#pending = null;
    this.#record([design], 0);
  }

  /** Send a file, and resolve to what the server says of it. */
  upload(call, kind, file) {
    const most = this.model.maxBytes[kind];
    if (file.size > most) throw new Refusal(`${file.name} is over ${most / 2 ** 20} MB, which is the most that the studio takes.`);
    return call(`api/${kind}`, file).catch((error) => {
      throw error instanceof Refusal ? new Refusal(error.message.replace(/^That (file|zip)/, () => file.name)) : error;
    });
  }

  async #make(next, label, first) {
    this.#pending = next;
    const outcome = await this.jobs.change(label, async (call, signal) => {
      await first?.(call, next.design);
      const fetchScene = async (design, tweaks, ...scenes) => {
        const held = heldBy(this.before, this.after, ...scenes);
        const reply = await call("api/make", JSON.stringify({ ...wishOf(design, SCENE_SIDE_PX), tweaks, held: [...held.keys()] }));
        return [await Scene.from(reply, held), reply];
      };
      const [after, { prompt, rows, notes, small_talk, can }] = await fetchScene(next.design, next.tweaks);
      const [design, unedited] = [{ ...next.design, prompt }, { ...next.design, ...NO_EDIT }];
      let before = same(unedited, { ...this.design, ...NO_EDIT }) ? this.before : null;
      if (!prompt) before = after;
      else if (this.comparing) before ??= (await fetchScene(unedited, [], after))[0];
      signal.throwIfAborted();

      Object.assign(this, { before, after, told: { rows, notes, small_talk, can } });
      if ("place" in next) this.#record(this.history, next.place);
      else if (!same(design, this.design)) {
        const history = [...this.history.slice(0, this.place + 1), design].slice(-MOST_UNDOS - 1);
        this.#record(history, history.length - 1);
      }
    });
    if (this.#pending !== next) return;
    this.#pending = null;
    this.#render();
    return outcome;
  }

  #record(history, place) {
    Object.assign(this, { history, place });
    remember("history", { history, place });
  }

  #render() {
    for (const render of this.#listeners) render();
  }
}
