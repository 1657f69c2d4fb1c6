// Builds the page's elements. Strings only ever become text nodes, never markup.

export const byId = /** @type {import("./page").ById} */ ((id) => document.getElementById(id));

/** The buttons within the element that has this id. */
export const buttonsIn = (id) => [...byId(id).querySelectorAll("button")];

/** `element("p.note", {title}, "text", child)`. Children that are false or null are left out. */
export function element(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  return fill(made, contents);
}

export function drawing(tag, ...contents) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), contents);
}

function fill(parent, contents) {
  for (const content of contents.flat()) {
    if (typeof content === "string" || content instanceof Node) parent.append(content);
    else for (const [name, value] of Object.entries(content || {})) assign(parent, name, value);
  }
  return parent;
}

function assign(target, name, value) {
  if (name === "onclick") target.addEventListener("click", value);
  else if (name.startsWith("--")) target.style.setProperty(name, value);
  else target.setAttribute(name, value);
}

export function refill(parent, ...contents) {
  parent.replaceChildren();
  return fill(parent, contents);
}
