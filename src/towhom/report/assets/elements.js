// Builds the page's elements. Strings only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);

/** `element("p.note", {title}, "text", child)`. Children that are false or null are left out. */
function element(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  return fill(made, contents);
}

function drawing(tag, ...contents) {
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

function refill(parent, ...contents) {
  parent.replaceChildren();
  return fill(parent, contents);
}

/** The browser's storage, which may be full or forbidden. */
const storage = {
  keys(start) {
    try {
      const found = Object.keys(localStorage).filter((key) => key.startsWith(`towhom:${start}`));
      return found.map((key) => key.slice("towhom:".length));
    } catch {
      return [];
    }
  },
  read(key) {
    try {
      return JSON.parse(localStorage.getItem(`towhom:${key}`));
    } catch {
      return null;
    }
  },
  write(key, value) {
    try {
      localStorage.setItem(`towhom:${key}`, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
};
