// The Edit panel: the prompt, how it was read, and examples to click.

import { element, fromTemplate, keyedChildren, page } from "./dom.js";
import { NO_EDIT } from "./store.js";

const UNCHOSEN_COLOUR = "#808080";

/** Returns the function that applies a prompt. */
export function editPanel(store) {
  const { offers, listsEdits } = store.model;
  const groups = Map.groupBy(offers, ({ group }) => group);
  let offer = offers.find(({ title }) => title === "Hair colour") ?? offers[0];
  let typing = false; // since the last job began. The box is then left alone while it has the focus.

  function tweak(tweak) {
    typing = false;
    store.change({}, { tweak });
  }

  async function apply(prompt) {
    typing = false;
    if ((await store.change({ prompt })) !== "failed") return;
    page.prompt.value = prompt; // so that a slip can be mended
    page.prompt.ariaInvalid = true;
  }

  function editRow(slot) {
    const row = fromTemplate("edit-row");
    row.querySelector("input").onchange = ({ target }) => tweak({ slot, colour: target.value });
    row.querySelector("select").onchange = ({ target }) => tweak({ slot, strength: Number(target.value) });
    row.querySelector("button").onclick = () => tweak({ slot });
    return row;
  }

  function renderRow(row, { phrase, note, colour, strength }) {
    row.querySelector(".phrase").textContent = phrase;
    row.querySelector(".note").textContent = note ?? "";
    row.classList.toggle("skipped", Boolean(note));
    const [swatch, degree, remove] = row.querySelectorAll("input, select, button");
    Object.assign(swatch, { hidden: colour === undefined, value: colour ?? UNCHOSEN_COLOUR, ariaLabel: `Colour of ${phrase}` });
    swatch.classList.toggle("unchosen", !colour);
    Object.assign(degree, { hidden: !strength, value: strength, ariaLabel: `Strength of ${phrase}` });
    remove.ariaLabel = `Remove ${phrase}`;
  }

  function renderOffers() {
    const buttons = (parent, names, isOn, onClick) => {
      const create = (name) => element("button", { textContent: name, onclick: () => onClick(name) });
      for (const button of keyedChildren(parent, names, create)) button.ariaPressed = isOn(button.key);
    };
    const browse = (chosen) => {
      offer = chosen;
      renderOffers();
    };
    const [siblings, said] = [groups.get(offer.group), store.told?.rows.map(({ phrase }) => phrase) ?? []];
    buttons(page.groups, [...groups.keys()], (name) => name === offer.group, (name) => browse(groups.get(name)[0]));
    const titled = (name) => offers.find(({ title }) => title === name);
    buttons(page.kinds, siblings.map(({ title }) => title), (name) => name === offer.title, (name) => browse(titled(name)));
    buttons(page.examples, offer.examples, (name) => said.includes(name), (toggle) => tweak({ toggle }));
  }

  function render() {
    const { prompt, noise_seed, prompt_weight } = store.design;
    const rows = store.told?.rows ?? [];
    if (!typing || page.prompt !== document.activeElement) page.prompt.value = prompt;
    page.prompt.ariaInvalid = false;
    page.read.hidden = !prompt;
    keyedChildren(page.rows, rows.map(({ slot }) => slot), editRow).forEach((row, place) => renderRow(row, rows[place]));
    const passedOver = store.told?.small_talk.join(", ") ?? "";
    Object.assign(page["small-talk"], { hidden: !passedOver, textContent: `Taken as small talk: ${passedOver}` });
    page.retake.hidden = !store.told?.can.retake;
    page.take.textContent = noise_seed ? `, take ${noise_seed + 1}` : "";
    page.weight.value = prompt_weight;
    page.weight.closest("label").hidden = listsEdits && prompt_weight === NO_EDIT.prompt_weight; // its edits each have one
    renderOffers();
  }

  page.prompt.oninput = () => (typing = true);
  page["prompt-form"].onsubmit = () => apply(page.prompt.value.trim());
  page.clear.onclick = () => store.change(NO_EDIT);
  page.retake.onclick = () => store.change({ noise_seed: store.wanted.noise_seed + 1 });
  page.weight.onchange = () => store.change({ prompt_weight: Number(page.weight.value) });
  store.watch(render);
  return apply;
}
