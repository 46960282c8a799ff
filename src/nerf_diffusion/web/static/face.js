// The Expression panel: sliders for the rig's shapes, and a recording to play.

import { element, onFiles, page } from "./dom.js";

/** Returns the function that opens a recording. */
export function facePanel(store, viewer) {
  const names = store.model.shapes;
  const sliders = [...page.face.querySelectorAll("input[type=range]")];
  const shapesOf = (slider) => (slider.dataset.shapes ?? page.shape.value).split(" ");
  const express = (values) => store.change({ expression: { ...store.wanted.expression, ...values } });

  function openRecording([file]) {
    const first = async (call, design) => {
      design.recording = { id: (await store.upload(call, "motion", file)).id, name: file.name };
    };
    store.change({}, { label: "Opening the recording", first });
  }

  function render() {
    const { expression, recording } = store.design;
    page.face.hidden = store.told?.can.move === false;
    for (const slider of sliders) {
      const [shape] = shapesOf(slider);
      if (!slider.dragged) slider.value = expression[shape] ?? store.after?.weights[names.indexOf(shape)] ?? 0;
    }
    page.relax.checked = expression.neutral > 0;
    page["own-face"].disabled = !Object.keys(expression).length;
    page.recorded.hidden = !recording;
    page["recording-name"].textContent = recording?.name ?? "";
  }

  page.shape.append(...names.map((name) => element("option", { textContent: name, selected: name === "tongueOut" })));
  page.shape.onchange = render;
  for (const slider of sliders) {
    slider.oninput = () => {
      slider.dragged = true;
      viewer?.preview(shapesOf(slider).map((shape) => names.indexOf(shape)), Number(slider.value));
    };
    slider.onpointerup = slider.onblur = () => (slider.dragged = false);
    slider.onchange = () => {
      slider.dragged = false;
      express(Object.fromEntries(shapesOf(slider).map((shape) => [shape, Number(slider.value)])));
    };
  }
  page.relax.onchange = () => express({ neutral: page.relax.checked ? 1 : undefined });
  page["own-face"].onclick = () => store.change({ expression: {} });
  page["stop-recording"].onclick = () => store.change({ recording: null });
  onFiles(page.recording, openRecording);
  store.watch(render);
  return openRecording;
}
