// JSON that a person typed. It is refused where reading it would change what it says.

/** A string, with its colon if it is a key, or a number. */
const TOKEN = /"(?:[^"\\]|\\.)*"\s*:?|-?\d[\d.eE+-]*/g;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** @param {string} number */
const digits = (number) => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
/** @param {string} json */
const tokens = (json) => json.match(TOKEN) ?? [];
/** @param {string} json */
const countKeys = (json) => tokens(json).filter((token) => token.endsWith(":")).length;

/** @param {string} typed */
export function parseNumber(typed) {
  if (!NUMBER.test(typed)) throw new Error("Enter a number, such as 12 or 0.5.");
  const number = Number(typed);
  if (!Number.isFinite(number) || digits(String(number)) !== digits(typed))
    throw new Error(`The number ${typed} cannot be sent exactly.`);
  return number;
}

/** @param {string} json */
export function parseJson(json) {
  let parsed;
  try {
    parsed = JSON.parse(json);
  } catch (cause) {
    throw new Error("This is not valid JSON. Check its quotes, commas and brackets.", { cause });
  }
  for (const token of tokens(json)) if (!token.startsWith('"')) parseNumber(token);
  if (countKeys(json) !== countKeys(JSON.stringify(parsed))) throw new Error("This has the same key twice.");
  return parsed;
}
