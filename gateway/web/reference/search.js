// Finding operations by words.

/** @typedef {import("./openapi.js").Operation} Operation */

/**
 * The operations that have every word: first those with all of them in their name, and then those that need their
 * description, fields or examples for it. An alias is found only if nothing else is.
 * @param {import("./openapi.js").OpenApi} api @param {string} query
 */
export function search(api, query) {
  const words = query.toLowerCase().split(/\s+/);
  const all = api.groups.flatMap(({ operations }) => operations);
  /** @param {(operation: Operation) => unknown[]} textsOf */
  const having = (textsOf) =>
    all.filter((operation) => {
      const text = textsOf(operation).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  const found = [...new Set([...having(namesOf), ...having((it) => [...namesOf(it), ...detailsOf(api, it)])])];
  const originals = found.filter(({ aliasOf }) => !aliasOf);
  return originals.length ? originals : found;
}

/** @param {Operation} operation */
function namesOf({ id, method, path, summary, tag, examples }) {
  return [id, method, path, summary, tag, ...examples.map(({ label }) => label)];
}

/** @param {import("./openapi.js").OpenApi} api @param {Operation} operation */
function detailsOf(api, { description, parameters, requestBody, security }) {
  const { properties = {} } = api.resolve(requestBody?.content["application/json"]?.schema);
  const scopes = security.flatMap(Object.values).flat();
  return [description, ...parameters.map(({ name }) => name), ...Object.keys(properties), ...scopes];
}
