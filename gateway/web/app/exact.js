// Text in which no character goes unseen.

/** Characters that show as nothing, or that reorder the text around them. Tabs and line ends show as themselves. */
const HIDDEN = /(?![\t\n]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** The hidden characters that emoji and many scripts are spelt with: joiners, direction marks, and a flag's tags. */
const SPELLING = /((?<=[^\p{ASCII}\p{Cf}])[\u200c-\u200f]|\u{1f3f4}[\u{e0030}-\u{e007a}]{3,6}\u{e007f})/u;

/** For code and arguments: a hidden character is written as its escape. @param {string} text */
export function exact(text) {
  /** @param {string} unit */
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(HIDDEN, (char) => char.split("").map(escape).join(""));
}

/** For words that may hold a command: as `exact`, but emoji and other scripts stay whole. @param {string} text */
export function legible(text) {
  return text
    .split(SPELLING)
    .map((part, n) => (n % 2 ? part : exact(part)))
    .join("");
}
