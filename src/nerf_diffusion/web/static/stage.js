// The stage: the viewer, what lies behind the head, the compare line and the buttons under them.

import { page } from "./dom.js";
import { Viewer } from "./viewer.js";

const SPLIT_KEYS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, Home: -100, End: 100 };

/** Returns the viewer, or null in a browser that cannot draw. Downloads still work there. */
export function stage(store) {
  let viewer = null;
  try {
    viewer = new Viewer(page.view, store.model.camera, store.model.range, ({ yaw, pitch, zoom }) => {
      page.angles.textContent = `yaw ${Math.round(yaw)}°, pitch ${Math.round(pitch)}°${zoom > 1.04 ? `, ${zoom.toFixed(1)}×` : ""}`;
      page.angles.disabled = !yaw && !pitch && zoom === 1;
    });
  } catch (error) {
    page["no-viewer"].textContent = error.message;
  }
  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  let playing = !calm.matches;
  let split = 50;
  let backdrop;

  function splitAt(percent) {
    split = Math.max(0, Math.min(100, percent));
    page.divider.style.left = `${split}%`;
    page.divider.ariaValueNow = Math.round(split);
    if (viewer) viewer.split = page.comparison.hidden ? 0 : split / 100;
  }

  function play(on) {
    page.play.ariaPressed = playing = on;
    if (viewer) viewer.playing = on;
  }

  function paintBehind({ background }, colour) {
    page.frame.classList.toggle("see-through", colour === "transparent");
    page.frame.style.backgroundColor = colour[0] === "#" ? colour : "";
    page.behind.hidden = !background;
    if (background === backdrop) return;
    URL.revokeObjectURL(page.behind.src);
    if ((backdrop = background)) page.behind.src = URL.createObjectURL(new Blob([background], { type: "image/jpeg" }));
  }

  function render() {
    const { design, before, after } = store;
    page.undo.disabled = store.place === 0;
    page.redo.disabled = store.place === store.history.length - 1;
    page.play.hidden = !after?.frames;
    page.compare.disabled = !after || !design.prompt;
    page.compare.ariaPressed = store.comparing && Boolean(before) && !page.compare.disabled;
    page.comparison.hidden = page.compare.ariaPressed === "false";
    splitAt(split);
    if (!after) return;
    page.stage.style.setProperty("--aspect", after.lens[3]);
    paintBehind(after, design.background);
    viewer?.show(before, after);
  }

  page.divider.onpointerdown = (event) => page.divider.setPointerCapture(event.pointerId);
  page.divider.onpointermove = (event) => {
    const { left, width } = page.frame.getBoundingClientRect();
    if (page.divider.hasPointerCapture(event.pointerId)) splitAt((100 * (event.x - left)) / width);
  };
  page.divider.onkeydown = (event) => {
    if (!SPLIT_KEYS[event.key]) return;
    event.preventDefault();
    splitAt(split + SPLIT_KEYS[event.key]);
  };
  page.angles.onclick = () => viewer.turnTo(0, 0, 1);
  page.compare.onclick = () => store.compare(page.compare.ariaPressed === "false");
  page.undo.onclick = () => store.travel(-1);
  page.redo.onclick = () => store.travel(1);
  page.play.onclick = () => play(!playing);
  calm.onchange = () => play(!calm.matches);
  play(playing);
  store.watch(render);
  return viewer;
}
