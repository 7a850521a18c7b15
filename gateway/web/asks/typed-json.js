// JSON that a person typed. It is refused where reading it would change what it says.

/** A string, with its colon if it is a key, or a number. */
const TOKEN = /"(?:[^"\\]|\\.)*"\s*:?|-?\d[\d.eE+-]*/g;

/** @param {string} number */
const digits = (number) => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
/** @param {string} json */
const tokens = (json) => json.match(TOKEN) ?? [];
/** @param {string} json */
const countKeys = (json) => tokens(json).filter((token) => token.endsWith(":")).length;

/** @param {string} typed */
export function parseNumber(typed) {
  const number = Number(typed);
  if (!Number.isFinite(number) || digits(String(number)) !== digits(typed))
    throw new Error(`The number ${typed} cannot be sent exactly.`);
  return number;
}

/** @param {string} json */
export function parseArguments(json) {
  let parsed;
  try {
    parsed = JSON.parse(json);
  } catch (cause) {
    throw new Error(`The arguments are not JSON: ${/** @type {Error} */ (cause).message}`, { cause });
  }
  for (const token of tokens(json)) if (!token.startsWith('"')) parseNumber(token);
  if (countKeys(json) !== countKeys(JSON.stringify(parsed))) throw new Error("The arguments have the same key twice.");
  return parsed;
}
