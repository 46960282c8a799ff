// Ties the page's controls to the server and the viewer. The controls are drawn from `state`, and from nothing else.

import { Refusal } from "./api.js";
import { readGlb } from "./glb.js";
import { Jobs } from "./jobs.js";
import { Picker } from "./picker.js";
import { Viewer } from "./viewer.js";

const page = new Proxy({}, { get: (_, id) => document.getElementById(id) });
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const model = await (await fetch("api/model")).json();

// The head on screen, which changes only when a job succeeds. `person` is {seed}, {photo, face} or {photo, crop}.
let state = { person: null, photo: null, prompt: "", reading: [], notes: [] };
let wanted = null; // what the job in hand is making, so that a quick second click builds on the first
let typing = null; // the box typed in since the last job began, which is left alone while it has the focus
let unused = null; // an uploaded photo that gave no head, in which the user can still choose

const jobs = new Jobs({
  onProgress({ stage, done, total }) {
    page.doing.textContent = stage;
    if (done < total && done > 0) page.progress.value = done / total;
    else page.progress.removeAttribute("value");
  },
  onBusy: (busy) => (page.busy.hidden = !busy),
  onError: showError,
});

function showError(message) {
  page.error.textContent = message;
  page.error.hidden = !message;
}

function render() {
  for (const [box, value] of [[page.seed, state.person?.seed ?? ""], [page.prompt, state.prompt]]) {
    if (box !== typing || box !== document.activeElement) box.value = value;
  }
  page.prompt.ariaInvalid = false;
  for (const chip of page.edits.querySelectorAll("button")) {
    chip.ariaPressed = state.reading.some(({ edit }) => edit === chip.value);
  }
  page.notes.replaceChildren(...state.notes.map((textContent) => element("li", { textContent })));

  const [main, spare] = state.photo ? [state.photo, unused] : [unused, null];
  page.photo.hidden = !main;
  page.spare.hidden = !spare;
  pickers[0].show(main, state.person);
  pickers[1].show(spare, state.person);
  const count = main?.faces.length;
  page["photo-hint"].textContent =
    count > 1 ? `Found ${count} faces. Click one, or drag a box around a head.` : "Drag a box around a head to choose it.";

  page.downloads.disabled = !state.person;
  page.compare.disabled = !state.prompt;
  compare();
}

function compare() {
  const on = page.compare.checked && !page.compare.disabled;
  page.comparison.hidden = !on;
  page.divider.style.left = `${page.split.value}%`;
  if (viewer) viewer.split = on ? page.split.value / 100 : 0;
}

/** Make the head with some of `person`, `photo` and `prompt` changed. `first` may call the server for more changes. */
async function change(changes, label = "Making the head", first = () => {}) {
  typing = null;
  const next = (wanted = { ...(wanted ?? state), ...changes });
  const outcome = await jobs.change(label, async (call, signal) => {
    await first(call, next);
    next.person ??= { seed: Number(page.seed.defaultValue) }; // the very first head was cancelled
    const make = async (prompt) => {
      const { file, notes, reading, focal } = await call("api/make", JSON.stringify({ ...next.person, prompt }));
      return { notes, reading, focal, layers: await readGlb(file) };
    };
    const before = next.person === state.person ? state.before : await make("");
    const { layers, ...told } = next.prompt ? await make(next.prompt) : before;
    signal.throwIfAborted();
    state = { ...next, ...told, before };
    viewer?.show(before.layers, layers, before.focal);
    if (!viewer) showError(noViewer);
  });
  if (wanted !== next) return;
  wanted = null;
  if (outcome === "failed" && next.photo !== state.photo) unused = next.photo;
  if (unused === state.photo) unused = null;
  render();
  return outcome;
}

async function applyTyped() {
  const prompt = page.prompt.value.trim();
  if ((await change({ prompt })) !== "failed") return;
  page.prompt.value = prompt; // so that a slip can be mended
  page.prompt.ariaInvalid = true;
}

function openPhoto(file) {
  if (!file) return;
  change({}, "Opening the photo", async (call, next) => {
    if (file.size > model.maxUploadBytes) {
      throw new Refusal(`${file.name} is over ${model.maxUploadBytes / 2 ** 20} MB: save a smaller copy.`);
    }
    unused = null;
    const photo = await call(`api/photo?keep=${state.photo?.photo ?? ""}`, file);
    next.photo = photo;
    if (!photo.faces.length) {
      throw new Refusal("No face was found in that photo. If there is one, drag a box around the head.");
    }
    next.person = { photo: photo.photo, face: 0 };
  });
}

function download(file) {
  jobs.enqueue("Preparing the download", () => ({ ...state.person, prompt: state.prompt, file }), async (call, wish) => {
    const made = await call("api/make", JSON.stringify(wish));
    const link = element("a", { href: URL.createObjectURL(made.file), download: made.name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

/** Edits of one group do not combine, so a click takes the group's other edit off. */
function toggleEdit({ name, group }) {
  const rivals = model.edits.filter((edit) => edit.group === group).map((edit) => edit.name);
  const current = (wanted ?? state).reading;
  const reading = current.filter(({ edit }) => !rivals.includes(edit));
  if (!current.some(({ edit }) => edit === name)) reading.push({ phrase: name, edit: name });
  change({ reading, prompt: reading.map(({ phrase }) => phrase).join(", ") });
}

const heading = ({ group }) => (model.edits.filter((edit) => edit.group === group).length > 1 ? group : "more");
for (const title of new Set(model.edits.map(heading))) {
  const row = element("div", { className: "row" });
  for (const edit of model.edits.filter((edit) => heading(edit) === title)) {
    row.append(element("button", { textContent: edit.name, value: edit.name, onclick: () => toggleEdit(edit) }));
  }
  page.edits.append(element("span", { className: "hint", textContent: title }), row);
}

const pickers = [page.picker, page["spare-picker"]].map((each) => new Picker(each, (person, photo) => change({ person, photo })));
let viewer, noViewer;
try {
  viewer = new Viewer(page.view, model.camera, model.range, (yaw, pitch) => {
    page.angles.textContent = `yaw ${Math.round(yaw)}°, pitch ${Math.round(pitch)}°`;
  });
} catch (error) {
  noViewer = error.message; // downloads still work
}

const showSeed = () => change({ person: { seed: Number(page.seed.value) } });
addEventListener("submit", (event) => event.preventDefault());
page["seed-form"].onsubmit = showSeed;
page["prompt-form"].onsubmit = applyTyped;
page.seed.oninput = page.prompt.oninput = (event) => (typing = event.target);
page.roll.onclick = () => change({ person: { seed: Math.floor(Math.random() * 100_000) } });
page.clear.onclick = () => change({ prompt: "", reading: [] });
page.dismiss.onclick = () => {
  unused = null;
  showError("");
  render();
};
page.cancel.onclick = () => jobs.cancel();
page.compare.onchange = page.split.oninput = compare;
for (const button of page.downloads.querySelectorAll("button")) button.onclick = () => download(button.value);

page.file.onchange = () => {
  openPhoto(page.file.files[0]);
  page.file.value = ""; // so that the same file can be chosen again
};
addEventListener("paste", (event) => openPhoto(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openPhoto(event.dataTransfer.files[0]);
  });
}

showSeed();
