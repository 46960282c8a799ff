// The Person panel: a seed, photos of one person, or a saved head.

import { forgetUploads, Refusal } from "./api.js";
import { fromTemplate, keyedChildren, onFiles, page, showList } from "./dom.js";
import { Picker } from "./picker.js";
import { FIRST_DESIGN, NO_EDIT, usesUploads } from "./store.js";

const SAVED = /\.(zip|safetensors)$/i;

/** Returns the function that opens dropped or pasted files. */
export function personPanel(store) {
  // A photo that gave no head, in which the user can still choose one, with the photos that came with it.
  let spare = null;
  const sightings = (design = store.wanted) => design.person.photos ?? [];

  /** Only a photo has a background of its own. */
  function become(person) {
    const lost = !person.photos && store.wanted.background === "photo";
    return { person, ...(lost && { background: FIRST_DESIGN.background }) };
  }

  const usePhotos = (photos) => store.change(become(photos.length ? { photos } : FIRST_DESIGN.person));

  async function openPhotos(files, joins) {
    const joined = joins ? sightings() : [];
    let uploaded;
    const first = async (call, design) => {
      if (joined.length + files.length > store.model.maxPhotos) {
        throw new Refusal(`Use at most ${store.model.maxPhotos} photos of one person.`);
      }
      const photos = [];
      for (const file of files) {
        const { id, width, height, faces } = await store.upload(call, "photo", file);
        photos.push({ id, width, height, faces, name: file.name });
      }
      const faceless = photos.filter(({ faces }) => !faces.length);
      const found = photos.filter(({ faces }) => faces.length).map((photo) => ({ photo, face: 0 }));
      const photo = faceless[0] ?? photos.at(-1);
      uploaded = { photo, joins, others: found.filter((each) => each.photo !== photo) };
      if (faceless.length) {
        const names = faceless.map(({ name }) => name).join(" or ");
        throw new Refusal(`No face was found in ${names}. If there is one, drag a box around the head.`);
      }
      design.person = { photos: [...joined, ...found] };
    };
    spare = null;
    if ((await store.change({}, { label: "Opening the photo", first })) === "failed") spare = uploaded;
    render();
  }

  function open(files) {
    if (!files.some(({ name }) => SAVED.test(name))) return openPhotos(files, false);
    const first = async (call, design) => {
      if (files.length > 1) throw new Refusal("Open a saved head on its own, without other files.");
      const { id, edit } = await store.upload(call, "saved", files[0]);
      const name = "prompt" in edit ? "" : files[0].name; // a zip's name has its edits in it already
      Object.assign(design, become({ saved: id, name, file: files[0].name }), edit);
    };
    store.change({ ...NO_EDIT, expression: {} }, { label: "Opening the saved head", first });
  }

  function photoCard(photo, onChoose, onRemove) {
    const card = fromTemplate("photo-card");
    card.picker = new Picker(card.querySelector(".picker"), photo, onChoose);
    Object.assign(card.querySelector(".remove"), { onclick: onRemove, ariaLabel: `Remove ${photo.name}` });
    return card;
  }

  function usedCard(id) {
    const { photo } = sightings(store.design).find((each) => each.photo.id === id);
    const choose = (choice) => usePhotos(sightings().map((each) => (each.photo.id === id ? { photo, ...choice } : each)));
    return photoCard(photo, choose, () => usePhotos(sightings().filter((each) => each.photo.id !== id)));
  }

  function spareCard() {
    const { photo, joins, others } = spare;
    const dismiss = () => {
      spare = null;
      store.jobs.onError("");
      render();
    };
    return photoCard(photo, (choice) => usePhotos([...(joins ? sightings() : []), ...others, { photo, ...choice }]), dismiss);
  }

  function render() {
    const { person } = store.design;
    const used = sightings(store.design);
    if (used.some(({ photo }) => photo.id === spare?.photo.id)) spare = null;
    keyedChildren(page.photos, used.map(({ photo }) => photo.id), usedCard).forEach((card, place) => {
      const { photo, face, crop } = used[place];
      card.picker.show({ face, crop });
      const chosen = crop ? "Your box is chosen." : `Face ${face + 1} of ${photo.faces.length} is chosen.`;
      card.querySelector("figcaption").textContent = crop || photo.faces.length > 1 ? chosen : "";
    });
    for (const card of keyedChildren(page.spare, spare ? [spare.photo.id] : [], spareCard)) {
      card.picker.show({});
      card.querySelector("figcaption").textContent = "This photo is not in use. Choose a head in it, or remove it.";
    }
    page["with-photos"].hidden = !used.length;
    page["add-photo"].hidden = used.length >= store.model.maxPhotos;
    page.forget.hidden = !spare && !store.history.some(usesUploads);
    page["saved-name"].textContent = person.saved ? `Showing ${person.file}` : "";
    if (!page.seed.typed || page.seed !== document.activeElement) page.seed.value = person.seed ?? "";
    showList(page.notes, store.told?.notes ?? []);
  }

  function showSeed(seed) {
    page.seed.typed = false;
    store.change(become({ seed }));
  }

  page.seed.oninput = () => (page.seed.typed = true);
  page["seed-form"].onsubmit = () => showSeed(Number(page.seed.value));
  page.roll.onclick = () => showSeed(Math.floor(Math.random() * 100_000));
  page.forget.onclick = () => {
    spare = null;
    store.jobs.cancel();
    store.withoutUploads();
    store.change({}, { first: forgetUploads });
  };
  onFiles(page.file, open);
  onFiles(page["more-photos"], (files) => openPhotos(files, true));
  store.watch(render);
  return open;
}
