// The Frame panel: its shape, the size of the head in it, and what lies behind.

import { onFiles, page } from "./dom.js";

export function framePanel(store) {
  const shapes = [...page.shapes.children];
  const kindOf = (background) => (background[0] === "#" ? "colour" : ["photo", "transparent"].includes(background) ? background : "picture");

  function render() {
    const { shape, zoom, background } = store.design;
    const kind = kindOf(background);
    for (const button of shapes) button.ariaPressed = button.textContent === shape;
    page.zoom.value = Math.log2(zoom);
    for (const button of page.backgrounds.children) button.ariaPressed = button.value === kind;
    page.backgrounds.querySelector("[value=photo]").disabled = !store.told?.can.backdrop;
    page.colour.closest("label").hidden = kind !== "colour";
    if (kind === "colour") page.colour.value = background;
  }

  for (const button of shapes) button.onclick = () => store.change({ shape: button.textContent });
  page.zoom.onchange = () => store.change({ zoom: 2 ** page.zoom.value });
  page.colour.onchange = () => store.change({ background: page.colour.value });
  for (const button of page.backgrounds.children) {
    const { value } = button;
    button.onclick = () => (value === "picture" ? page.backdrop.click() : store.change({ background: value === "colour" ? page.colour.value : value }));
  }
  onFiles(page.backdrop, ([file]) => {
    const first = async (call, design) => (design.background = (await store.upload(call, "background", file)).id);
    store.change({}, { label: "Opening the background", first });
  });
  store.watch(render);
}
