// The Download panel. Each file shows only the options that apply to it.

import { element, page } from "./dom.js";
import { recall, remember } from "./session.js";
import { wishOf } from "./store.js";

const LINK_LIFE_MS = 60_000;
const LOOP_SIDE_PX = 512;

const isFor = (part, file) => part.dataset.for.split(" ").includes(file);

export function downloadPanel(store, viewer) {
  const form = page["download-form"];
  const fields = [...form.elements].filter(({ name }) => name);
  const property = ({ type }) => (type === "checkbox" ? "checked" : "value");
  const chosen = () => Object.fromEntries(fields.map((field) => [field.name, field[property(field)]]));
  const option = (name, value) => form.elements[name].querySelector(`[value="${value}"]`);
  let recording = store.design.recording?.id;

  function render() {
    const can = store.told?.can ?? {};
    const { elements } = form;
    option("file", "in-photo").disabled = !can.photo;
    option("camera", "orbit").disabled = store.model.range.yaw < 180;
    option("motion", "idle").disabled = !can.move;
    option("motion", "recording").disabled = !store.design.recording;
    if (recording !== (recording = store.design.recording?.id) && recording) elements.motion.value = "recording";
    for (const select of form.querySelectorAll("select")) {
      if (store.told && select.selectedOptions[0]?.disabled !== false) select.selectedIndex = 0;
    }
    for (const part of form.querySelectorAll("[data-for]")) {
      part.hidden = !isFor(part, elements.file.value) || ("moves" in part.dataset && !can.move);
    }
    page["file-hint"].textContent = elements.file.selectedOptions[0]?.dataset.hint;
    page.download.disabled = !store.told;
    remember("download", chosen());
  }

  function wish(choices, { yaw = 0, pitch = 0 }) {
    const applies = (name) => isFor(form.elements[name].closest("[data-for]"), choices.file);
    const { file, camera, side, triangles, depth, eye_contact } = choices;
    const asked = wishOf(store.design, applies("side") ? Number(side) : LOOP_SIDE_PX);
    const moves = store.told.can.move;
    return {
      ...asked,
      ...{ file, yaw, pitch, depth, triangles: Number(triangles) || null },
      camera: applies("camera") ? camera : "swing",
      motion: (moves && applies("motion") && { idle: "idle", recording: asked.motion }[choices.motion]) || null,
      eye_contact: moves && applies("eye_contact") && eye_contact,
    };
  }

  form.onsubmit = () => {
    const [choices, view] = [chosen(), { ...viewer }];
    store.jobs.enqueue("Preparing the download", () => wish(choices, view), async (call, asked) => {
      const made = await call("api/make", JSON.stringify(asked));
      const link = element("a", { href: URL.createObjectURL(made.file), download: made.name });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), LINK_LIFE_MS);
    });
  };
  const kept = recall("download") ?? chosen();
  for (const field of fields) field[property(field)] = kept[field.name];
  form.onchange = render;
  store.watch(render);
}
