// The browser's storage, which may be full or forbidden.

export const storage = Object.seal({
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
      return JSON.parse(localStorage.getItem(`towhom:${key}`) ?? "null");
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
});
