// Puts the page together. Each panel draws its controls from the store, and from nothing else.

import { page } from "./dom.js";
import { downloadPanel } from "./downloads.js";
import { editPanel } from "./edits.js";
import { facePanel } from "./face.js";
import { framePanel } from "./frame.js";
import { Jobs } from "./jobs.js";
import { personPanel } from "./person.js";
import { stage } from "./stage.js";
import { Store } from "./store.js";

const NEAREST = /The nearest prompt that works is "([^"]+)"\.$/;

function showError(message) {
  page.error.hidden = !message;
  page.message.textContent = message;
  page.nearest.value = NEAREST.exec(message)?.[1] ?? "";
  page.nearest.hidden = !page.nearest.value;
}

const jobs = new Jobs({
  onProgress({ stage, done, total }) {
    page.doing.textContent = stage;
    if (done < total && done > 0) page.progress.value = done / total;
    else page.progress.removeAttribute("value");
  },
  onBusy: (busy) => (page.busy.hidden = !busy),
  onError: showError,
});
const store = new Store(jobs, await (await fetch("api/model")).json());
const viewer = stage(store);
const openPerson = personPanel(store);
const applyPrompt = editPanel(store);
const openRecording = facePanel(store, viewer);
framePanel(store);
downloadPanel(store, viewer);

function open(files) {
  if (files.length === 1 && /\.csv$/i.test(files[0].name)) openRecording(files);
  else if (files.length) openPerson([...files]);
}

page.cancel.onclick = () => jobs.cancel();
page.nearest.onclick = () => applyPrompt(page.nearest.value);
page.dismiss.onclick = () => showError("");
addEventListener("submit", (event) => event.preventDefault());
addEventListener("paste", (event) => open(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files);
  });
}
addEventListener("keydown", (event) => {
  const inText = event.target === page.prompt || event.target === page.seed; // which have an undo of their own
  if (inText || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  store.travel(event.shiftKey ? 1 : -1);
});

// After a restart or a long absence the server has lost the uploads, but the edits can still be shown.
if ((await store.travel(0)) === "failed" && page.message.textContent.includes("no longer holds")) {
  const cause = page.message.textContent;
  store.withoutUploads();
  if ((await store.travel(0)) === "done") showError(cause);
}
