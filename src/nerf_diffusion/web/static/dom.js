// Small helpers for the page's elements.

/** `page.name` is the element with that id. */
export const page = new Proxy({}, { get: (_, id) => document.getElementById(id) });

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const fromTemplate = (id) => page[id].content.firstElementChild.cloneNode(true);

/** Give `parent` one child for each key, in order. A child that stays is not touched, so it keeps the focus. */
export function keyedChildren(parent, keys, create) {
  for (const child of [...parent.children]) if (!keys.includes(child.key)) child.remove();
  return keys.map((key, place) => {
    const child = [...parent.children].find((each) => each.key === key) ?? Object.assign(create(key), { key });
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    return child;
  });
}

export function showList(list, lines) {
  keyedChildren(list, [...new Set(lines)], (textContent) => element("li", { textContent }));
}

/** Call `open` with the files that are chosen in a file input. */
export function onFiles(input, open) {
  input.onchange = () => {
    if (input.files.length) open([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  };
}
