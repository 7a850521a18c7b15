// What has to run before an example, so that it works in an empty shell.

/** @typedef {import("./openapi.js").Example} Example */
/** @typedef {import("./openapi.js").OpenApi} OpenApi */

/** The examples that have to run first, in order, and then this one. @param {OpenApi} api @param {Example} example @returns {Example[]} */
export function stepsOf(api, example) {
  return [...new Set([...example.after.flatMap((id) => stepsOf(api, api.example(id))), example])];
}

/** The variables that the steps use, and that none of them sets. @param {OpenApi} api @param {Example[]} steps */
export function variablesOf(api, steps) {
  const used = steps.flatMap(({ source }) => source.match(/(?<=\$)\w+/g) ?? []);
  return api.variables.filter(({ name }) => used.includes(name));
}

/** Sets those of the variables that the reader need not supply. @param {import("./openapi.js").Variable[]} variables */
export function setupOf(variables) {
  return variables.flatMap(({ name, value }) => (value ? [`${name}=${value}`] : [])).join("\n");
}

/** @param {OpenApi} api @param {Example[]} steps */
export function scriptOf(api, steps) {
  return [setupOf(variablesOf(api, steps)), ...steps.map(({ source }) => source)].join("\n\n");
}
